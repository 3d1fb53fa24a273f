# For a server that trusts the cluster's token issuer. Install the chart with the same audience:
# --set serviceAccountToken.audience=temporal
apiVersion: temporal.io/v1alpha1
kind: ClusterConnection
metadata:
  name: temporal
spec:
  hostPort: temporal.example.com:7233
  serviceAccountToken: { audience: temporal, expirationSeconds: 3600 }
  namespaceSelector:
    matchLabels: { team: payments }
