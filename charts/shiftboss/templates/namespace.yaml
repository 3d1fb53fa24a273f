{{- if .Values.namespace.create }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace | quote }}
  annotations:
    {{- /* Its UID is part of the controller's identity in Temporal. */}}
    helm.sh/resource-policy: keep
{{- end }}
