# kubectl create secret generic temporal-cloud --from-file=controller=controller.key
# kubectl create secret generic temporal-cloud-workers --from-file=worker=worker.key
apiVersion: temporal.io/v1alpha1
kind: Connection
metadata:
  name: temporal-cloud
spec:
  hostPort: your-namespace.your-account.tmprl.cloud:7233
  apiKeySecretRef: { name: temporal-cloud, key: controller }
  # Optional. Without it the pods get the controller's key.
  workerCredentials:
    apiKeySecretRef: { name: temporal-cloud-workers, key: worker }
