{{- /* Templates, because Helm never upgrades what is in crds/. Each is annotated to outlast the release. */}}
{{- if .Values.crds.create }}
{{- range .Files.Lines "files/crds.generated.jsonl" }}
{{- if . }}
---
{{ . }}
{{- end }}
{{- end }}
{{- end }}
