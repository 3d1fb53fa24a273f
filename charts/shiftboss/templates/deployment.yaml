{{- $values := .Values }}
{{- $kinds := list }}
{{- range include "shiftboss.allowed" . | fromJsonArray }}
  {{- $kinds = append $kinds (printf "%s=%s" .name .plural) }}
{{- end }}
{{- $credentials := include "shiftboss.credentials" . | fromJsonArray }}
{{- $volumes := $values.extraVolumes | default list }}
{{- $mounts := $values.extraVolumeMounts | default list }}
{{- range $credentials }}
  {{- $volumes = append $volumes .volume }}
  {{- /* A whole directory is mounted, because Kubernetes never updates a subPath. */}}
  {{- $mounts = append $mounts (dict "name" .volume.name "mountPath" (print "/var/run/shiftboss/" .volume.name) "readOnly" true) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "shiftboss.metadata" (list . "manager") | nindent 2 }}
  {{- with include "shiftboss.unused" . | fromJson }}
  annotations:
    {{- /* For those who never see the release's notes, as under Argo CD. */}}
    shiftboss/values-without-effect: {{ keys . | sortAlpha | join ", " | quote }}
  {{- end }}
spec:
  replicas: {{ int $values.replicas }}
  selector:
    matchLabels: {{- include "shiftboss.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge dict ($values.podLabels | default dict) (include "shiftboss.labels" . | fromYaml) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "shiftboss.serviceAccount" . | quote }}
      terminationGracePeriodSeconds: {{ int $values.terminationGracePeriodSeconds }}
      securityContext:
        {{- if $values.podSecurityContext }}
        {{- toYaml $values.podSecurityContext | nindent 8 }}
        {{- else }}
        runAsNonRoot: true
        {{- if $values.securityContext.seccompProfile.enabled }}
        seccompProfile:
          type: RuntimeDefault
        {{- end }}
        {{- end }}
      containers:
        - name: manager
          {{- $image := printf "%s:%s" $values.image.repository ($values.image.tag | default (print "v" .Chart.AppVersion)) }}
          image: {{ quote $image }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          args:
            - run
            - --leader-elect
            - --health-probe-bind-address=:8081
            - --metrics-bind-address={{ ternary (printf ":%d" (int $values.metrics.port)) "0" $values.metrics.enabled }}
            {{- if include "shiftboss.secureMetrics" . }}
            - --metrics-secure
            {{- end }}
            {{- with $values.controller }}
            - --log-level={{ .logLevel }}
            {{- if not (kindIs "invalid" .defaultMinVersionsToKeep) }}
            - --default-min-versions-to-keep={{ int .defaultMinVersionsToKeep }}
            {{- end }}
            {{- range $flag, $value := dict
              "predecessor-identities" (join "," .predecessorIdentities)
              "watch-label-selector" .watchLabelSelector
              "prometheus-address" .prometheusAddress
              "settled-check-interval" .settledCheckInterval }}
            {{- if $value }}
            - {{ printf "--%s=%s" $flag $value | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- with $values.notifications }}
            {{- with .clusterName }}
            - {{ print "--cluster-name=" . | quote }}
            {{- end }}
            {{- range .destinations }}
            - {{ print "--notification-destination=" (toJson .) | quote }}
            {{- end }}
            {{- end }}
            {{- if $values.rbac.replay }}
            - {{ print "--replay-image=" $image | quote }}
            {{- end }}
            {{- range $credentials }}
            - --{{ .flag }}=/var/run/shiftboss/{{ .volume.name }}{{ .file }}
            {{- end }}
          env:
            - name: CONTROLLER_IDENTITY
              value: {{ $values.controller.identity | default (printf "%s/%s" .Release.Name .Release.Namespace) | quote }}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: ALLOWED_KINDS
              value: {{ join "," $kinds | quote }}
            - name: WRT_HPA_MATCH_LABELS_STRIP_TEMPORAL_PREFIX
              value: {{ quote $values.workerResourceTemplate.hpaMatchLabelsStripTemporalPrefix }}
            {{- with $values.rbac.restrictWatchNamespaces }}
            - name: WATCH_NAMESPACES
              value: {{ join "," . | quote }}
            {{- end }}
            {{- if not (kindIs "invalid" $values.controller.maxVersionsIneligibleForDeletion) }}
            - name: CONTROLLER_MAX_DEPLOYMENT_VERSIONS_INELIGIBLE_FOR_DELETION
              value: {{ int $values.controller.maxVersionsIneligibleForDeletion | quote }}
            {{- end }}
            {{- with $values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: health
              containerPort: 8081
            {{- if $values.metrics.enabled }}
            - name: metrics
              containerPort: {{ int $values.metrics.port }}
            {{- end }}
          livenessProbe:
            httpGet: { path: /healthz, port: health }
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: health }
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            {{- if $values.containerSecurityContext }}
            {{- toYaml $values.containerSecurityContext | nindent 12 }}
            {{- else }}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            {{- end }}
          {{- range $field, $value := dict "resources" (include "shiftboss.resources" . | fromJson) "volumeMounts" $mounts }}
          {{- with $value }}
          {{ $field }}: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- end }}
      {{- with $values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ if kindIs "string" . }}{{ quote . }}{{ else }}{{ quote .name }}{{ end }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := merge (pick $values "affinity" "nodeSelector" "tolerations" "topologySpreadConstraints" "priorityClassName") (dict "volumes" $volumes) }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with $values.dnsPolicy | default (ternary "" "ClusterFirstWithHostNet" (empty $values.hostNetwork)) }}
      dnsPolicy: {{ . }}
      {{- end }}
      {{- if not (kindIs "invalid" $values.priority) }}
      priority: {{ int $values.priority }}
      {{- end }}
      {{- if and $values.defaultPodAntiAffinity (not $values.affinity) }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "shiftboss.selector" . | nindent 20 }}
      {{- end }}
