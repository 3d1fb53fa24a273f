# A worker with a gated, analysed ramp, to copy for production. A rollout takes at least 45 minutes, and waits for a
# person when there is too little traffic to judge by. `kubectl shiftboss promote orders` ends a step sooner.
#
# It runs in `shiftboss sandbox` as it is, where a stand-in polls in the container's place and the Connection named
# temporal exists already. In a cluster, create that first:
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
            resources:
              requests: { cpu: 250m, memory: 512Mi }
  rollout:
    strategy: Progressive
    # The worker must have this workflow type. Remove the gate if yours has no such check.
    gate: { workflowType: checkOrders, timeout: 10m }
    steps:
      - { rampPercentage: 5, pauseDuration: 10m }
      - { rampPercentage: 25, pauseDuration: 10m }
      - { rampPercentage: 50, pauseDuration: 10m }
    analysis:
      workflows: { maxFailurePercentage: 5, minSample: 20 }
      watchFor: 15m
  sunset:
    minVersionsToKeep: 10
