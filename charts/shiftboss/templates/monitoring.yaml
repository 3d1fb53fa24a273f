{{- $secure := include "shiftboss.secureMetrics" . }}
{{- $scheme := ternary "http" "https" (empty $secure) }}
{{- if .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "shiftboss.metadata" (list . "metrics-service") | nindent 2 }}
spec:
  selector: {{- include "shiftboss.selector" . | nindent 4 }}
  ports:
    - name: {{ $scheme }}
      port: {{ if $secure }}8443{{ else }}{{ int .Values.metrics.port }}{{ end }}
      targetPort: metrics
{{- end }}
{{- if .Values.prometheus.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "shiftboss.metadata" (list . "metrics" .Values.prometheus.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "shiftboss.selector" . | nindent 6 }}
  endpoints:
    - port: {{ $scheme }}
      scheme: {{ $scheme }}
      # `namespace` is the WorkerDeployment's, not the controller's.
      honorLabels: true
      {{- if $secure }}
      {{- if .Values.prometheus.bearerTokenSecret.name }}
      authorization:
        credentials: {{- pick .Values.prometheus.bearerTokenSecret "name" "key" | toYaml | nindent 10 }}
      {{- else }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      {{- end }}
      # Each replica signs its own certificate when it starts.
      tlsConfig:
        insecureSkipVerify: true
      {{- end }}
{{- end }}
{{- if .Values.prometheus.rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "shiftboss.metadata" (list . "alerts" .Values.prometheus.labels) | nindent 2 }}
{{- $alerts := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- with $url := .Values.prometheus.rules.runbookURL }}
  {{- range $alerts.groups }}
    {{- range .rules }}
      {{- $anchor := splitList "#" .annotations.runbook | last }}
      {{- $_ := set .annotations "runbook_url" (printf "%s#%s" $url $anchor) }}
    {{- end }}
  {{- end }}
{{- end }}
spec: {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- if .Values.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "shiftboss.metadata" (list . "dashboard" .Values.grafanaDashboard.labels) | nindent 2 }}
data:
  shiftboss.json: {{ .Files.Get "files/dashboard.generated.json" | quote }}
{{- end }}
