{{/* Values that were given and do nothing, as a JSON map from the key to the reason. */}}
{{- define "shiftboss.unused" -}}
{{- $unused := dict }}
{{- $known := .Files.Get "files/known-values.generated.json" | fromJson }}
{{- include "shiftboss.findUnknown" (dict "given" .Values "known" $known "prefix" "" "found" $unused) }}
{{- $reasons := dict
  "webhook" "there is no webhook; the CRDs' rules and an admission policy validate"
  "certmanager" "there is no webhook, so no certificate is needed"
  "cert-manager" "this chart neither needs nor installs cert-manager"
  "kubeRBACProxy" "there is no sidecar; the controller checks each scrape's token itself"
  "authProxy" "there is no sidecar; see metrics.disableAuth"
  "metrics.serviceMonitor" "set prometheus.enabled for a ServiceMonitor"
  "controller.replicaCount" "set replicas"
  "replicaCount" "set replicas"
  "enabled" "it counts only as the condition of a parent chart's dependency" }}
{{- range $key, $reason := $reasons }}
  {{- if hasKey $unused $key }}{{ $_ := set $unused $key $reason }}{{ end }}
{{- end }}
{{- if and .Values.enabled (not .Chart.IsRoot) }}{{ $_ := unset $unused "enabled" }}{{ end }}

{{- with .Values.prometheus }}
  {{- if and .labels (not (or .enabled .rules.enabled)) }}
    {{- $_ := set $unused "prometheus.labels" "neither prometheus.enabled nor prometheus.rules.enabled is set" }}
  {{- end }}
  {{- if and .rules.runbookURL (not .rules.enabled) }}
    {{- $_ := set $unused "prometheus.rules.runbookURL" "prometheus.rules.enabled is not set" }}
  {{- end }}
  {{- if and .bearerTokenSecret.name (not (and .enabled (include "shiftboss.secureMetrics" $))) }}
    {{- $_ := set $unused "prometheus.bearerTokenSecret" "it needs prometheus.enabled, without metrics.disableAuth" }}
  {{- end }}
{{- end }}

{{- $plurals := list }}
{{- range include "shiftboss.allowed" . | fromJsonArray }}{{ $plurals = append $plurals .plural }}{{ end }}
{{- range $index, $entry := .Values.workerResourceTemplate.allowedResources }}
  {{- range $place, $resource := .resources }}
    {{- if not (has $resource $plurals) }}
      {{- $key := printf "workerResourceTemplate.allowedResources[%d].resources[%d]" $index $place }}
      {{- $_ := set $unused $key (printf "%s is the plural of no allowed kind" $resource) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $unused }}
{{- end }}

{{/* Adds to `found` each key of `given` that the tree `known` lacks. */}}
{{- define "shiftboss.findUnknown" -}}
{{- range $key, $value := .given }}
  {{- $known := get $.known $key }}
  {{- $path := print $.prefix $key }}
  {{- if kindIs "map" $known }}
    {{- include "shiftboss.findUnknown" (dict "given" $value "known" $known "prefix" (print $path ".") "found" $.found) }}
  {{- else if not $known }}
    {{- $_ := set $.found $path "this chart has no such value; check its spelling against values.yaml" }}
  {{- end }}
{{- end }}
{{- end }}
