# For `promtool test rules`. Time starts at 0, so a start time of 0 is as old as eval_time.
rule_files: [../charts/shiftboss/files/alerts.yaml]
evaluation_interval: 5m
tests:
  - name: a rollout is stuck after six hours, unless it is paused
    interval: 5m
    input_series:
      - { series: 'shiftboss_rollout_start_time_seconds{namespace="shop",name="slow"}', values: 0x80 }
      - { series: 'shiftboss_phase{namespace="shop",name="slow",phase="RollingOut"}', values: 1x80 }
      - { series: 'shiftboss_rollout_start_time_seconds{namespace="shop",name="held"}', values: 0x80 }
      - { series: 'shiftboss_phase{namespace="shop",name="held",phase="Paused"}', values: 1x80 }
    alert_rule_test:
      - { alertname: ShiftbossRolloutStuck, eval_time: 6h, exp_alerts: [] }
      - alertname: ShiftbossRolloutStuck
        eval_time: 6h15m
        exp_alerts:
          - exp_labels: { namespace: shop, name: slow, severity: warning }
            exp_annotations:
              summary: shop/slow has been rolling out for over 6 hours. Its status.message says what it waits for.
              runbook: docs/guides/runbook.md#a-rollout-does-not-move

  - name: the cap is near from 80%
    interval: 5m
    input_series:
      - { series: 'shiftboss_version_records{namespace="shop",name="full"}', values: 80x9 }
      - { series: 'shiftboss_version_records_limit{namespace="shop",name="full"}', values: 100x9 }
      - { series: 'shiftboss_version_records{namespace="shop",name="roomy"}', values: 79x9 }
      - { series: 'shiftboss_version_records_limit{namespace="shop",name="roomy"}', values: 100x9 }
    alert_rule_test:
      - alertname: ShiftbossNearVersionCap
        eval_time: 20m
        exp_alerts:
          - exp_labels: { namespace: shop, name: full, severity: warning }
            exp_annotations:
              summary: shop/full uses 80% of Temporal's version records. Set or lower sunset.minVersionsToKeep.
              runbook: docs/guides/runbook.md#temporal-is-running-out-of-versions

  - name: a deletion is stuck after an hour, and a change of leader does not restart the alert
    interval: 5m
    input_series:
      - { series: 'shiftboss_deletion_start_time_seconds{namespace="shop",name="old",pod="a"}', values: 0x13 stale }
      - { series: 'shiftboss_deletion_start_time_seconds{namespace="shop",name="old",pod="b"}', values: _x14 0x5 }
    alert_rule_test:
      - { alertname: ShiftbossDeletionStuck, eval_time: 1h, exp_alerts: [] }
      - alertname: ShiftbossDeletionStuck
        eval_time: 1h10m
        exp_alerts:
          - exp_labels: { namespace: shop, name: old, severity: warning }
            exp_annotations:
              summary: shop/old has been deleting for over an hour. Its Deleting condition says what holds it.
              runbook: docs/guides/runbook.md#a-deletion-does-not-finish

  - name: faults that need a person
    interval: 5m
    input_series:
      - { series: 'shiftboss_phase{namespace="shop",name="bad",phase="Degraded"}', values: 1x9 }
      - { series: 'shiftboss_phase{namespace="shop",name="good",phase="Running"}', values: 1x9 }
      - { series: 'shiftboss_build_outage{namespace="shop",name="bad",build_id="v1"}', values: 1x9 }
      - { series: 'shiftboss_build_missing_config{namespace="shop",name="bad",build_id="v2"}', values: 2x9 }
      - { series: 'shiftboss_stuck_workflows{namespace="shop",name="bad",build_id="v1"}', values: 3x9 }
      - { series: 'shiftboss_stuck_workflows{namespace="shop",name="good",build_id="v1"}', values: 0x9 }
    alert_rule_test:
      - alertname: ShiftbossWorkflowsStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: { namespace: shop, name: bad, build_id: v1, severity: warning }
            exp_annotations:
              summary: shop/bad has workflows that keep failing a task or an activity. Its WorkflowsHealthy condition names them.
              runbook: docs/guides/runbook.md#workflows-are-stuck
      - alertname: ShiftbossBuildLacksConfig
        eval_time: 15m
        exp_alerts:
          - exp_labels: { namespace: shop, name: bad, build_id: v2, severity: warning }
            exp_annotations:
              summary: Build v2 of shop/bad needs a ConfigMap or Secret that is gone. Its ConfigPresent condition names it.
              runbook: docs/guides/runbook.md#a-configmap-or-secret-is-gone
      - alertname: ShiftbossDegraded
        eval_time: 15m
        exp_alerts:
          - exp_labels: { namespace: shop, name: bad, phase: Degraded, severity: warning }
            exp_annotations:
              summary: shop/bad is Degraded. Its status.message says what to do.
              runbook: docs/guides/runbook.md#the-phase-is-degraded-or-unknown
      - alertname: ShiftbossBuildWithoutWorkers
        eval_time: 15m
        exp_alerts:
          - exp_labels: { namespace: shop, name: bad, build_id: v1, severity: critical }
            exp_annotations:
              summary: Build v1 of shop/bad has work but no worker. Look at its pods.
              runbook: docs/guides/runbook.md#a-build-has-work-but-no-worker

  - name: a standby is no fault while another replica leads
    interval: 5m
    input_series:
      - { series: 'leader_election_master_status{job="boss",name="98e39f52.temporal.io",pod="a"}', values: 1x3 0x5 }
      - { series: 'leader_election_master_status{job="boss",name="98e39f52.temporal.io",pod="b"}', values: 0x9 }
      - { series: 'leader_election_master_status{job="other",name="other"}', values: 0x9 }
    alert_rule_test:
      - { alertname: ShiftbossNoLeader, eval_time: 15m, exp_alerts: [] }
      - alertname: ShiftbossNoLeader
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: boss, name: 98e39f52.temporal.io, severity: critical }
            exp_annotations:
              summary: No replica of boss holds the Lease, so nothing is rolled out. Read their logs.
              runbook: docs/guides/runbook.md#the-controller-does-nothing

  - name: notifications that fail for a quarter of an hour raise an alert
    interval: 5m
    input_series:
      - { series: 'shiftboss_notifications_failing{namespace="shop",name="orders"}', values: 1x9 }
    alert_rule_test:
      - { alertname: ShiftbossNotificationsFailing, eval_time: 10m, exp_alerts: [] }
      - alertname: ShiftbossNotificationsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { namespace: shop, name: orders, severity: warning }
            exp_annotations:
              summary: Notifications about shop/orders are not delivered. Its NotificationsDelivered condition says why.
              runbook: docs/guides/runbook.md#notifications-do-not-arrive
