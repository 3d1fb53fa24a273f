{{/* The Go controller's selector, which is immutable, so that its release can be upgraded to this chart. */}}
{{- define "shiftboss.selector" -}}
app.kubernetes.io/name: temporal-worker-controller
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "shiftboss.labels" -}}
{{ include "shiftboss.selector" . }}
app.kubernetes.io/part-of: shiftboss
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root, the name after the release's, and optionally more labels. */}}
{{- define "shiftboss.metadata" -}}
{{- $root := index . 0 -}}
name: {{ $root.Release.Name }}-{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- $more := ternary (last .) dict (eq (len .) 3) | default dict }}
  {{- merge dict $more (include "shiftboss.labels" $root | fromYaml) | toYaml | nindent 2 }}
{{- end }}

{{/* For what lives outside the release's namespace, where releases of one name could collide. */}}
{{- define "shiftboss.prefix" -}}
{{ .Release.Name }}-{{ .Release.Namespace }}
{{- end }}

{{- define "shiftboss.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (printf "%s-service-account" .Release.Name) }}
{{- end }}

{{/* Non-empty when scrapes are checked. */}}
{{- define "shiftboss.secureMetrics" -}}
{{ if and .Values.metrics.enabled (not .Values.metrics.disableAuth) }}true{{ end }}
{{- end }}

{{/* workerResourceTemplate.allowedResources as a JSON list, with each kind matched to its group and plural. */}}
{{- define "shiftboss.allowed" -}}
{{- $allowed := list }}
{{- range $index, $entry := .Values.workerResourceTemplate.allowedResources }}
  {{- $field := printf "workerResourceTemplate.allowedResources[%d]" $index }}
  {{- if ne (len .apiGroups) 1 }}
    {{- fail (printf "%s.apiGroups: name one group, and write another entry for each other group" $field) }}
  {{- end }}
  {{- if ne (len .kinds) (len .resources) }}
    {{- fail (printf "%s.resources: name one resource for each kind" $field) }}
  {{- end }}
  {{- $group := first .apiGroups }}
  {{- range $kind := .kinds }}
    {{- $plural := "" }}
    {{- range $entry.resources }}
      {{- if or (eq (len $entry.kinds) 1) (regexMatch (printf "^%s(y|ys|ies|s|es)?$" (lower $kind | trimSuffix "y")) .) }}
        {{- $plural = . }}
      {{- end }}
    {{- end }}
    {{- if not $plural }}
      {{- fail (printf "%s.resources: cannot tell which is the plural of %s; give that kind an entry of its own" $field $kind) }}
    {{- end }}
    {{- $allowed = append $allowed (dict "name" (printf "%s.%s" $kind ($group | default "core")) "group" $group "plural" $plural) }}
  {{- end }}
{{- end }}
{{- uniq $allowed | toJson }}
{{- end }}

{{/* Values that were given and do nothing, as a JSON map to the reason. */}}
{{- define "shiftboss.unused" -}}
{{- $unused := dict }}
{{- $reasons := dict
  "webhook" "there is no webhook; the CRDs' rules and an admission policy validate"
  "certmanager" "there is no webhook, so no certificate is needed"
  "kubeRBACProxy" "there is no sidecar; the controller checks each scrape's token itself"
  "authProxy" "there is no sidecar; see metrics.disableAuth" }}
{{- range $key, $reason := $reasons }}
  {{- if get $.Values $key }}{{ $_ := set $unused $key $reason }}{{ end }}
{{- end }}
{{- if and .Values.prometheus.labels (not (or .Values.prometheus.enabled .Values.prometheus.rules.enabled)) }}
  {{- $_ := set $unused "prometheus.labels" "neither prometheus.enabled nor prometheus.rules.enabled is set" }}
{{- end }}
{{- toJson $unused }}
{{- end }}
