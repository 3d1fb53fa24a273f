# Routes for the chart's alerts. Merge them into your Alertmanager's configuration. An alert resolves by itself, which a
# page needs and a notification cannot do.
route:
  receiver: default
  routes:
    # Work with no worker, no leader, and workflows that are stuck wake somebody.
    - matchers: ['alertname=~"Shiftboss.*"', severity="critical"]
      receiver: shiftboss-page
      group_by: [alertname, namespace, name]
    - matchers: [alertname="ShiftbossWorkflowsStuck"]
      receiver: shiftboss-page
      group_by: [alertname, namespace, name]
    # The rest can wait for the morning.
    - matchers: ['alertname=~"Shiftboss.*"']
      receiver: shiftboss-chat
      group_by: [namespace, name]
      repeat_interval: 12h

inhibit_rules:
  # A build with no worker makes its object Degraded too.
  - source_matchers: [alertname="ShiftbossBuildWithoutWorkers"]
    target_matchers: [alertname="ShiftbossDegraded"]
    equal: [namespace, name]

receivers:
  - name: default
  - name: shiftboss-page
    pagerduty_configs:
      - routing_key_file: /etc/alertmanager/secrets/pagerduty/key
        description: "{{ range .Alerts }}{{ .Annotations.summary }} {{ end }}"
        # The first is a link, which needs the chart's prometheus.rules.runbookURL. The second is a path in the repository.
        details: { runbook: "{{ or .CommonAnnotations.runbook_url .CommonAnnotations.runbook }}" }
  - name: shiftboss-chat
    slack_configs:
      - api_url_file: /etc/alertmanager/secrets/slack/url
        send_resolved: true
        text: "{{ range .Alerts }}{{ .Annotations.summary }} {{ or .Annotations.runbook_url .Annotations.runbook }}\n{{ end }}"
