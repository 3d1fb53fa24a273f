# Scales each build on its own backlog. Use it instead of hpa.yaml, not beside it.
# Needs KEDA 2.20+ and Temporal 1.30+, and ScaledObject.keda.sh in --allowed-resources.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: keda
spec:
  workerDeploymentRef: { name: orders }
  template:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    spec:
      scaleTargetRef: {}
      minReplicaCount: 1
      maxReplicaCount: 20
      triggers:
        - type: temporal
          metadata:
            endpoint: temporal-frontend.temporal:7233
            taskQueue: orders
            targetQueueSize: "20"
            # These three are filled in for each build.
            namespace: ""
            workerDeploymentName: ""
            workerDeploymentBuildId: ""
