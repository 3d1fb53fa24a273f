# A Vault agent or a CSI driver writes the key into the controller's pod. The workers get no key from Shiftboss:
# mount theirs in the pod template, or add workerCredentials.
apiVersion: temporal.io/v1alpha1
kind: ClusterConnection
metadata:
  name: temporal-cloud
spec:
  hostPort: your-namespace.your-account.tmprl.cloud:7233
  apiKeyFile: /vault/secrets/temporal-key
  namespaceSelector:
    matchLabels: { team: payments }
