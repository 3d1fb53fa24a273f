# One `rollout` block for every WorkerDeployment. Copy this directory, and list it under `components` in your production
# overlay. It replaces the fields that it names and keeps the others, such as a worker's own gate. The overlay's own
# patches come after it. A worker with the label `rollout-defaults: "off"` is left alone.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { group: temporal.io, kind: WorkerDeployment, labelSelector: rollout-defaults!=off }
    patch: |
      apiVersion: temporal.io/v1alpha1
      kind: WorkerDeployment
      metadata:
        name: any
      spec:
        rollout:
          strategy: Progressive
          steps:
            - { rampPercentage: 5, pauseDuration: 10m }
            - { rampPercentage: 25, pauseDuration: 10m }
            - { rampPercentage: 50, pauseDuration: 10m }
          analysis:
            workflows: { maxFailurePercentage: 5, minSample: 20 }
            watchFor: 15m
          progressDeadlineAbort: true
