{{- if and .Values.rbac.create .Values.rbac.createEndUserRoles }}
{{- $verbs := dict "viewer" "get, list, watch" "editor" "get, list, watch, create, update, patch, delete" }}
{{- range $kind := list "workerdeployment" "connection" "clusterconnection" "workerresourcetemplate" "temporalworkerdeployment" "temporalconnection" }}
{{- range $role, $may := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "shiftboss.prefix" $ }}-{{ $kind }}-{{ $role }}-role
  labels: {{- include "shiftboss.labels" $ | nindent 4 }}
rules:
  - apiGroups: [temporal.io]
    resources: [{{ $kind }}s]
    verbs: [{{ $may }}]
  - apiGroups: [temporal.io]
    resources: [{{ $kind }}s/status]
    verbs: [get]
{{- end }}
{{- end }}
{{- end }}
