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
  {{- if and (eq $kind "workerdeployment") (eq $role "editor") }}
  - apiGroups: [shiftboss.dev]
    resources: [rolloutcommands]
    verbs: [get, list, watch, create, delete]
  {{- end }}
{{- end }}
{{- end }}
---
# For those on call. It steers rollouts, and can change no spec.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "shiftboss.prefix" . }}-operator-role
  labels: {{- include "shiftboss.labels" . | nindent 4 }}
rules:
  - apiGroups: [shiftboss.dev]
    resources: [rolloutcommands]
    verbs: [get, list, watch, create]
  - apiGroups: [shiftboss.dev]
    resources: [rolloutfreezes]
    verbs: [get, list, watch]
  - apiGroups: [temporal.io]
    resources: [workerdeployments, workerresourcetemplates]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, controllerrevisions]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
{{- end }}
