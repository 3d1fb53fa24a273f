# Keeps a node drain from taking several workers of one build at once.
# Needs PodDisruptionBudget.policy in --allowed-resources.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: budget
spec:
  workerDeploymentRef: { name: orders }
  versionStatuses: [Ramping, Current, Draining]
  template:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    spec:
      maxUnavailable: 1
      selector:
        matchLabels: {} # becomes the build's labels
