# A worker with a gated, analysed ramp. It runs in `shiftboss sandbox` as it is, where a stand-in polls in the
# container's place and the Connection named temporal exists already. In a cluster, create that first:
#
#   apiVersion: temporal.io/v1alpha1
#   kind: Connection
#   metadata: {name: temporal}
#   spec: {hostPort: temporal-frontend.temporal:7233}
apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata:
  name: orders
spec:
  workerOptions:
    connectionRef: { name: temporal }
    temporalNamespace: default
  deployment:
    replicas: 3
    strategy:
      rollingUpdate: { maxUnavailable: 5%, maxSurge: 10% }
    template:
      spec:
        containers:
          - name: worker
            image: orders:v1
  rollout:
    strategy: Progressive
    gate: { workflowType: checkOrders }
    steps:
      - { rampPercentage: 10, pauseDuration: 30s }
      - { rampPercentage: 50, pauseDuration: 30s }
    analysis:
      workflows: { maxFailurePercentage: 5, minSample: 20 }
      # With too little traffic to judge by, go on.
      maxWait: 10s
      onInconclusive: Promote
  sunset:
    minVersionsToKeep: 10
