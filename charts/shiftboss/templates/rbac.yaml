{{- if .Values.rbac.create }}
{{- $prefix := include "shiftboss.prefix" . }}
{{- range .Values.rbac.restrictWatchNamespaces | default (list "") }}
{{- include "shiftboss.grant" (dict "root" $ "name" (print $prefix "-manager") "namespace" . "rules" "shiftboss.rules.manager") }}
{{- end }}
{{- include "shiftboss.grant" (dict "root" . "name" (print .Release.Name "-leader-election") "namespace" .Release.Namespace "rules" "shiftboss.rules.home") }}
{{- if include "shiftboss.secureMetrics" . }}
{{- include "shiftboss.grant" (dict "root" . "name" (print $prefix "-proxy") "rules" "shiftboss.rules.reviews") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-metrics-reader
  labels: {{- include "shiftboss.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
{{- end }}
