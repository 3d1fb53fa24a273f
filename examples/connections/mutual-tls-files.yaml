# The chart's extraVolumes and extraVolumeMounts put the files into the controller's pod. Each namespace gives its
# workers a certificate of their own:
# kubectl create secret tls temporal-workers --cert=worker.crt --key=worker.key
apiVersion: temporal.io/v1alpha1
kind: ClusterConnection
metadata:
  name: temporal
spec:
  hostPort: temporal.example.com:7233
  mutualTLSFilePaths:
    certPath: /var/run/secrets/temporal/tls.crt
    keyPath: /var/run/secrets/temporal/tls.key
  workerCredentials:
    mutualTLSSecretRef: { name: temporal-workers }
  namespaceSelector:
    matchExpressions:
      - { key: kubernetes.io/metadata.name, operator: In, values: [orders, billing] }
