{{- if .Values.admissionPolicy.create }}
{{- $kinds := list }}
{{- $plurals := list }}
{{- range include "shiftboss.allowed" . | fromJsonArray }}
  {{- $kinds = append $kinds .name }}
  {{- $plurals = append $plurals (printf `\"%s\":\"%s\"` .name .plural) }}
{{- end }}
{{- $variants := .Files.Get "files/policy.generated.json"
  | replace "@PLURALS@" (join "," $plurals)
  | replace "@KINDS@" (join ", " $kinds | default "there is none")
  | fromJson }}
{{- $name := printf "%s-workerresourcetemplates.shiftboss" (include "shiftboss.prefix" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "shiftboss.labels" . | nindent 4 }}
spec:
  {{- ternary $variants.stripped $variants.prefixed .Values.workerResourceTemplate.hpaMatchLabelsStripTemporalPrefix | toYaml | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "shiftboss.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  {{- with .Values.rbac.restrictWatchNamespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
  {{- end }}
{{- end }}
