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

{{/* workerResourceTemplate.allowedResources as a JSON list. As in RBAC, each kind is allowed in each group of its entry. */}}
{{- define "shiftboss.allowed" -}}
{{- $allowed := list }}
{{- range $index, $entry := .Values.workerResourceTemplate.allowedResources }}
  {{- $isOnePair := and (eq (len .kinds) 1) (eq (len .resources) 1) }}
  {{- range $kind := .kinds }}
    {{- $plural := "" }}
    {{- range $entry.resources }}
      {{- if or $isOnePair (regexMatch (printf "^%s(y|ys|ies|s|es)?$" (lower $kind | trimSuffix "y")) .) }}
        {{- $plural = . }}
      {{- end }}
    {{- end }}
    {{- if not $plural }}
      {{- fail (printf "workerResourceTemplate.allowedResources[%d].resources: cannot tell which is the plural of %s; give that kind an entry of its own, with one resource" $index $kind) }}
    {{- end }}
    {{- range $group := $entry.apiGroups }}
      {{- $allowed = append $allowed (dict "name" (printf "%s.%s" $kind ($group | default "core")) "group" $group "plural" $plural) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- uniq $allowed | toJson }}
{{- end }}

{{/* A Kubernetes quantity, such as 128Mi or 50m, as a plain number. */}}
{{- define "shiftboss.quantity" -}}
{{- $units := dict "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- $unit := regexFind "[A-Za-z]*$" (toString .) }}
{{- mulf (trimSuffix $unit (toString .)) (get $units $unit | default 1) }}
{{- end }}

{{/* The container's resources. Kubernetes refuses a request above its limit, as our default is once only the limit is lowered. */}}
{{- define "shiftboss.resources" -}}
{{- $resources := deepCopy (.Values.resources | default dict) }}
{{- range $name, $limit := $resources.limits }}
  {{- $request := get ($resources.requests | default dict) $name }}
  {{- if and $limit (gt (include "shiftboss.quantity" $request | float64) (include "shiftboss.quantity" $limit | float64)) }}
    {{- $_ := set $resources.requests $name $limit }}
  {{- end }}
{{- end }}
{{- toJson $resources }}
{{- end }}

{{/* The credentials that the chart mounts, as a JSON list. Each has a volume, and a flag that names the file or directory. */}}
{{- define "shiftboss.credentials" -}}
{{- $mounted := list }}
{{- with .Values.controller.prometheusBearerTokenSecret }}
  {{- if .name }}
    {{- $secret := dict "secretName" .name "items" (list (dict "key" .key "path" "token")) }}
    {{- $mounted = append $mounted (dict "flag" "prometheus-bearer-token-file" "file" "/token" "volume" (dict "name" "prometheus-token" "secret" $secret)) }}
  {{- end }}
{{- end }}
{{- with .Values.controller.prometheusHeadersSecret.name }}
  {{- $mounted = append $mounted (dict "flag" "prometheus-headers-dir" "file" "" "volume" (dict "name" "prometheus-headers" "secret" (dict "secretName" .))) }}
{{- end }}
{{- with .Values.serviceAccountToken }}
  {{- if .audience }}
    {{- $token := dict "audience" .audience "expirationSeconds" (int .expirationSeconds) "path" "token" }}
    {{- $projected := dict "sources" (list (dict "serviceAccountToken" $token)) }}
    {{- $mounted = append $mounted (dict "flag" "service-account-token-path" "file" "/token" "volume" (dict "name" "temporal-token" "projected" $projected)) }}
  {{- end }}
{{- end }}
{{- toJson $mounted }}
{{- end }}
