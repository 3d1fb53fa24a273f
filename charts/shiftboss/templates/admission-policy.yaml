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
{{- $refusals := ternary $variants.stripped $variants.prefixed .Values.workerResourceTemplate.hpaMatchLabelsStripTemporalPrefix }}
{{- range list
  (dict "name" "workerresourcetemplates" "spec" $refusals "action" "Deny")
  (dict "name" "workerresourcetemplate-warnings" "spec" $variants.warnings "action" "Warn")
  (dict "name" "rolloutcommands" "spec" $variants.requester "action" "Deny") }}
{{- $name := printf "%s-%s.shiftboss" (include "shiftboss.prefix" $) .name }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "shiftboss.labels" $ | nindent 4 }}
spec:
  {{- toYaml .spec | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "shiftboss.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [{{ .action }}]
  {{- with $.Values.rbac.restrictWatchNamespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
