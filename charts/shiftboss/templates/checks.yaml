{{- /* Mistakes that the values schema cannot explain well. */}}
{{- if hasSuffix "temporalio/temporal-worker-controller" .Values.image.repository }}
  {{- fail "image.repository: this is the Go controller's image; name the Shiftboss image that you built" }}
{{- end }}
{{- if and .Values.prometheus.enabled (not .Values.metrics.enabled) }}
  {{- fail "prometheus.enabled: there is nothing to scrape; set metrics.enabled too" }}
{{- end }}
{{- if and .Values.metrics.enabled (eq (int .Values.metrics.port) 8081) }}
  {{- fail "metrics.port: 8081 serves the health probes; choose another port" }}
{{- end }}
{{- with .Values.controller }}
  {{- if and (or .prometheusBearerTokenSecret.name .prometheusHeadersSecret.name) (not .prometheusAddress) }}
    {{- fail "controller.prometheusAddress: a token or headers are given for it; name the Prometheus too" }}
  {{- end }}
{{- end }}
{{- range $key, $_ := include "shiftboss.selector" . | fromYaml }}
  {{- if hasKey ($.Values.podLabels | default dict) $key }}
    {{- fail (printf "podLabels: %s is part of the Deployment's selector; remove it" $key) }}
  {{- end }}
{{- end }}
{{- $valueFor := dict
  "CONTROLLER_IDENTITY" "controller.identity"
  "POD_NAMESPACE" "the release's namespace"
  "WATCH_NAMESPACES" "rbac.restrictWatchNamespaces"
  "ALLOWED_KINDS" "workerResourceTemplate.allowedResources"
  "WRT_HPA_MATCH_LABELS_STRIP_TEMPORAL_PREFIX" "workerResourceTemplate.hpaMatchLabelsStripTemporalPrefix" }}
{{- range .Values.extraEnv }}
  {{- if hasKey $valueFor .name }}
    {{- fail (printf "extraEnv: the chart sets %s; set %s instead" .name (get $valueFor .name)) }}
  {{- end }}
{{- end }}
{{- $names := list }}
{{- range (.Values.notifications | default dict).destinations }}
  {{- if has .name $names }}
    {{- fail (printf "notifications.destinations: two are named %s; give each a name of its own" .name) }}
  {{- end }}
  {{- $names = append $names .name }}
{{- end }}
