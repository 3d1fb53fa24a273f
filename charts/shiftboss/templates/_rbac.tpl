{{/* A role and its binding to the controller. Without a namespace they are cluster-wide. */}}
{{- define "shiftboss.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}-role
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "shiftboss.labels" .root | nindent 4 }}
rules: {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}-rolebinding
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "shiftboss.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}-role
subjects:
  - kind: ServiceAccount
    name: {{ include "shiftboss.serviceAccount" .root | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{- define "shiftboss.rules.manager" -}}
- apiGroups: [temporal.io]
  resources: [workerdeployments, connections, workerresourcetemplates, temporalworkerdeployments, temporalconnections]
  verbs: [get, list, watch, patch]
- apiGroups: [temporal.io]
  resources:
    - workerdeployments/status
    - connections/status
    - workerresourcetemplates/status
    - temporalworkerdeployments/status
    - temporalconnections/status
  verbs: [patch]
{{- if not .Values.rbac.restrictWatchNamespaces }}
- apiGroups: [temporal.io]
  resources: [clusterconnections]
  verbs: [get, list, watch, patch]
- apiGroups: [temporal.io]
  resources: [clusterconnections/status]
  verbs: [patch]
{{- end }}
# Commands are created only as a dry run, which shows whether the admission policy vouches for their names.
- apiGroups: [shiftboss.dev]
  resources: [rolloutcommands, rolloutfreezes]
  verbs: [get, list, watch, create, delete]
- apiGroups: [shiftboss.dev]
  resources: [rolloutcommands/status]
  verbs: [patch]
# Where owner references are guarded, as on OpenShift, setting them takes this rule.
- apiGroups: [temporal.io]
  resources: [workerdeployments/finalizers, workerresourcetemplates/finalizers]
  verbs: [update]
# A WorkerDeployment's templates are deleted with it.
- apiGroups: [temporal.io]
  resources: [workerresourcetemplates]
  verbs: [delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [list, watch, create, patch, delete]
# To say why a build is not ready, or what holds a deletion.
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [list]
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
# Read by name only. In a Role, `namespaces` means that Role's own.
- apiGroups: [""]
  resources: [secrets, configmaps, namespaces]
  verbs: [get]
{{- if .Values.rbac.replay }}
- apiGroups: [""]
  resources: [pods]
  verbs: [create, delete]
{{- end }}
{{- if .Values.rbac.holdConfig }}
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [patch]
{{- end }}
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- range include "shiftboss.allowed" . | fromJsonArray }}
- apiGroups: [{{ quote .group }}]
  resources: [{{ quote .plural }}]
  verbs: [get, list, watch, create, patch, delete]
{{- end }}
{{- end }}

{{- define "shiftboss.rules.home" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, patch]
# Its UID is part of the controller's identity.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
{{- with (.Values.notifications | default dict).destinations }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames:
    {{- range . }}
    - {{ quote .secret }}
    {{- end }}
  verbs: [get]
{{- end }}
{{- end }}

{{- define "shiftboss.rules.reviews" -}}
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}
