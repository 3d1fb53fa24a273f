# Each namespace that uses this needs both Secrets:
# kubectl create secret tls temporal-client --cert=client.crt --key=client.key
# kubectl create secret generic temporal-ca --from-file=ca.crt
apiVersion: temporal.io/v1alpha1
kind: ClusterConnection
metadata:
  name: temporal
spec:
  hostPort: temporal-frontend.temporal:7233
  tls:
    serverName: temporal.example.com
    caCertSecretRef: { name: temporal-ca }
  mutualTLSSecretRef: { name: temporal-client }
