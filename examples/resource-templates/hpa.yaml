# Scales each build on its own CPU use. Leave `replicas` out of the WorkerDeployment, and give its pods a CPU request.
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata:
  name: hpa
spec:
  workerDeploymentRef: { name: orders }
  template:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: {} # becomes the build's Deployment
      minReplicas: 2
      maxReplicas: 20
      metrics:
        - type: Resource
          resource:
            name: cpu
            target: { type: Utilization, averageUtilization: 70 }
