# docs/guides/install.md and docs/reference/chart.md explain these. The release's notes name each key that has no effect.

image:
  # No image is published. Build one, push it, and name it here.
  repository: shiftboss
  # Empty means v<appVersion>.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One leads and the others stand by.
replicas: 2
terminationGracePeriodSeconds: 10

# Enough for 1,000 WorkerDeployments. See docs/contributing/benchmarks.md.
resources:
  requests: { cpu: 50m, memory: 192Mi }
  limits: { memory: 256Mi }

controller:
  logLevel: info
  # Turns pruning of Temporal's version records on wherever sunset.minVersionsToKeep is not set.
  defaultMinVersionsToKeep: null
  # Holds a new build back while this many old ones cannot be deleted yet.
  maxVersionsIneligibleForDeletion: null
  # Empty means <release>/<namespace>.
  identity: ""
  # Manager identities in Temporal that this controller takes over.
  predecessorIdentities: []
  # Makes this release a shard, with a Lease of its own.
  watchLabelSelector: ""
  # The Prometheus that rollout.analysis.prometheus queries.
  prometheusAddress: ""
  # A Secret in this namespace whose key holds a bearer token for that Prometheus.
  prometheusBearerTokenSecret: { name: "", key: token }
  # A Secret in this namespace with one key for each header to send to it, such as X-Scope-OrgID.
  prometheusHeadersSecret: { name: "" }
  settledCheckInterval: ""

notifications:
  # What they call this cluster.
  clusterName: ""
  # Each has a name, a type (slack, teams or webhook) and a secret in this namespace. See docs/reference/notifications.md.
  destinations: []

crds:
  # They are upgraded with the release, and never deleted.
  create: true

admissionPolicy:
  # Without it, whoever may write a WorkerResourceTemplate may make any allowed kind, and no command's user is verified.
  create: true

workerResourceTemplate:
  # This list sets the controller's flags, its rights and the admission policy.
  allowedResources:
    - kinds: [HorizontalPodAutoscaler]
      apiGroups: [autoscaling]
      resources: [horizontalpodautoscalers]
  hpaMatchLabelsStripTemporalPrefix: false

rbac:
  create: true
  # Watch only these namespaces, with a Role in each. They must exist.
  restrictWatchNamespaces: []
  # Allows sunset.holdConfig, with the right to patch ConfigMaps and Secrets.
  holdConfig: false
  # Allows rollout.replay and --check, with the right to create and delete pods. Those run this image too.
  replay: false
  # An unbound editor and viewer ClusterRole for each kind, and the operator role.
  createEndUserRoles: true

serviceAccount:
  create: true
  # Empty means <release>-service-account.
  name: ""

# Mounts a token of the controller's ServiceAccount, for ClusterConnections that name the same audience.
serviceAccountToken:
  audience: ""
  expirationSeconds: 3600

namespace:
  # For `helm template`. With `helm install`, pass --create-namespace instead.
  create: false

metrics:
  enabled: true
  port: 8080
  # Serves plain HTTP to anyone, in place of HTTPS with a token review.
  disableAuth: false

# These need the Prometheus Operator.
prometheus:
  # A ServiceMonitor.
  enabled: false
  # A Secret in this namespace with the token to scrape with. Without one, Prometheus sends its own.
  bearerTokenSecret: { name: "", key: token }
  # A PrometheusRule.
  rules:
    enabled: false
    # Where your team reads docs/guides/runbook.md. Each alert then gets a runbook_url that leads to its section.
    runbookURL: ""
  # For both.
  labels: {}

grafanaDashboard:
  # A ConfigMap for Grafana's dashboard sidecar.
  enabled: false
  labels:
    grafana_dashboard: "1"

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
topologySpreadConstraints: []
affinity: {}
# Prefers separate nodes while `affinity` is empty.
defaultPodAntiAffinity: true
priorityClassName: ""
priority: null
hostNetwork: false
# Empty means ClusterFirst, or ClusterFirstWithHostNet with hostNetwork.
dnsPolicy: ""

# The defaults meet the restricted Pod Security Standard. A non-empty value replaces its default whole.
podSecurityContext: {}
containerSecurityContext: {}
securityContext:
  seccompProfile:
    # Part of the default podSecurityContext.
    enabled: true

extraEnv: []
extraVolumes: []
extraVolumeMounts: []
