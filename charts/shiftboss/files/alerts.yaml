# Each takes the maximum over replicas, so that a change of leader neither repeats an alert nor renames it.
# `runbook` is a path in Shiftboss's repository. Given prometheus.rules.runbookURL, the chart adds a `runbook_url`.
groups:
  - name: shiftboss
    rules:
      - alert: ShiftbossRolloutStuck
        # A paused rollout waits on purpose, and a degraded one has its own alert.
        expr: |
          time() - max by (namespace, name) (shiftboss_rollout_start_time_seconds) > 6 * 3600
          unless on (namespace, name) shiftboss_phase{phase=~"Paused|Degraded|Deleting"}
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has been rolling out for over 6 hours. Its status.message says what it waits for."
          runbook: docs/guides/runbook.md#a-rollout-does-not-move
      - alert: ShiftbossDegraded
        expr: max by (namespace, name, phase) (shiftboss_phase{phase=~"Degraded|Unknown"}) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} is {{ $labels.phase }}. Its status.message says what to do."
          runbook: docs/guides/runbook.md#the-phase-is-degraded-or-unknown
      - alert: ShiftbossNearVersionCap
        expr: max by (namespace, name) (shiftboss_version_records / shiftboss_version_records_limit) >= 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} uses {{ $value | humanizePercentage }} of Temporal's version records. Set or lower sunset.minVersionsToKeep."
          runbook: docs/guides/runbook.md#temporal-is-running-out-of-versions
      - alert: ShiftbossDeletionStuck
        expr: time() - max by (namespace, name) (shiftboss_deletion_start_time_seconds) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has been deleting for over an hour. Its Deleting condition says what holds it."
          runbook: docs/guides/runbook.md#a-deletion-does-not-finish
      - alert: ShiftbossBuildWithoutWorkers
        expr: max by (namespace, name, build_id) (shiftboss_build_outage) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Build {{ $labels.build_id }} of {{ $labels.namespace }}/{{ $labels.name }} has work but no worker. Look at its pods."
          runbook: docs/guides/runbook.md#a-build-has-work-but-no-worker
      - alert: ShiftbossWorkflowsStuck
        expr: max by (namespace, name, build_id) (shiftboss_stuck_workflows) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has workflows that keep failing a task or an activity. Its WorkflowsHealthy condition names them."
          runbook: docs/guides/runbook.md#workflows-are-stuck
      - alert: ShiftbossBuildLacksConfig
        expr: max by (namespace, name, build_id) (shiftboss_build_missing_config) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Build {{ $labels.build_id }} of {{ $labels.namespace }}/{{ $labels.name }} needs a ConfigMap or Secret that is gone. Its ConfigPresent condition names it."
          runbook: docs/guides/runbook.md#a-configmap-or-secret-is-gone
      - alert: ShiftbossNotificationsFailing
        expr: max by (namespace, name) (shiftboss_notifications_failing) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Notifications about {{ $labels.namespace }}/{{ $labels.name }} are not delivered. Its NotificationsDelivered condition says why."
          runbook: docs/guides/runbook.md#notifications-do-not-arrive
      - alert: ShiftbossNoLeader
        # Other controllers export this series too, under the names of their own Leases.
        expr: max by (job, name) (leader_election_master_status{name=~"98e39f52.temporal.io.*"}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No replica of {{ $labels.job }} holds the Lease, so nothing is rolled out. Read their logs."
          runbook: docs/guides/runbook.md#the-controller-does-nothing
