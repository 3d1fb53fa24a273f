# Gives each build machines of its own, through Cluster API.
# Needs MachineDeployment.cluster.x-k8s.io in --allowed-resources, and the Cluster in this namespace.
# To put the workers on them, add this to the WorkerDeployment's pod spec:
#
#   nodeSelector:
#     node.cluster.x-k8s.io/orders-build: "{{temporal_worker_build_id}}"
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: machines
spec:
  workerDeploymentRef: { name: orders }
  # No versionStatuses: a build needs its machines before it can register.
  template:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    spec:
      clusterName: production
      replicas: 2 # leave it out if the cluster autoscaler owns the count
      selector:
        matchLabels: {} # becomes the build's labels, here and on the machines
      template:
        metadata:
          labels:
            # Cluster API copies labels in this domain to the nodes.
            node.cluster.x-k8s.io/orders-build: "{{temporal_worker_build_id}}"
        spec:
          clusterName: production
          version: v1.34.3
          bootstrap:
            configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: workers }
          infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: workers }
