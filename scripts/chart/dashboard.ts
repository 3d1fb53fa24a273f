const CHOSEN = 'namespace=~"$namespace", name=~"$name"';
const OBJECT = '{{namespace}}/{{name}}';
/** Other controllers export series of the same names, so these are narrowed to the chosen job. */
const JOB = 'job=~"$job"';
const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };

/** The maximum, since two replicas may both have a series around a change of leader. */
const perObject = (metric: string, ...labels: string[]) =>
  `max by (${['namespace', 'name', ...labels].join(', ')}) (${metric}{${CHOSEN}})`;
const rateOf = (metric: string, labels: string) => `sum by (${labels}) (rate(${metric}{${JOB}}[$__rate_interval]))`;
const p99 = (metric: string, label: string) =>
  `histogram_quantile(0.99, ${rateOf(`${metric}_bucket`, `le, ${label}`)})`;

const PANELS: [title: string, unit: string, expr: string, legend: string][] = [
  ['WorkerDeployments by phase', 'short', `count by (phase) (${perObject('shiftboss_phase', 'phase')})`, '{{phase}}'],
  ['Ramp', 'percent', perObject('shiftboss_ramp_percentage'), OBJECT],
  ['Age of rollouts in flight', 's', `time() - ${perObject('shiftboss_rollout_start_time_seconds')}`, OBJECT],
  ['Builds by status', 'short', `sum by (status) (${perObject('shiftboss_versions', 'status')})`, '{{status}}'],
  ['Stuck workflows', 'short', perObject('shiftboss_stuck_workflows', 'build_id'), `${OBJECT} {{build_id}}`],
  ['Pinned workflows', 'short', perObject('shiftboss_pinned_workflows', 'build_id'), `${OBJECT} {{build_id}}`],
  [
    'Builds with work but no worker',
    'short',
    perObject('shiftboss_build_outage', 'build_id'),
    `${OBJECT} {{build_id}}`,
  ],
  [
    'Version records against the cap',
    'percentunit',
    `${perObject('shiftboss_version_records')} / ${perObject('shiftboss_version_records_limit')}`,
    OBJECT,
  ],
  [
    'Records pruned in the last hour',
    'short',
    `sum by (namespace, name) (increase(shiftboss_version_records_pruned_total{${CHOSEN}}[1h]))`,
    OBJECT,
  ],
  ['Age of deletions', 's', `time() - ${perObject('shiftboss_deletion_start_time_seconds')}`, OBJECT],
  [
    'Rollouts ended in the last hour',
    'short',
    `sum by (outcome) (increase(shiftboss_rollouts_total{${CHOSEN}}[1h]))`,
    '{{outcome}}',
  ],
  [
    'Median rollout duration over a day',
    's',
    `histogram_quantile(0.5, sum by (le, outcome) (increase(shiftboss_rollout_duration_seconds_bucket{${JOB}}[1d])))`,
    '{{outcome}}',
  ],
  ['Temporal calls', 'reqps', rateOf('shiftboss_temporal_calls_total', 'method, result'), '{{method}} {{result}}'],
  ['Passes', 'ops', rateOf('controller_runtime_reconcile_total', 'controller, result'), '{{controller}} {{result}}'],
  ['Time of a pass, p99', 's', p99('controller_runtime_reconcile_time_seconds', 'controller'), '{{controller}}'],
  ['Time in the queue, p99', 's', p99('workqueue_queue_duration_seconds', 'name'), '{{name}}'],
  ['Queue depth', 'short', `sum by (name) (workqueue_depth{${JOB}})`, '{{name}}'],
  ['Leader', 'short', `leader_election_master_status{${JOB}}`, '{{instance}}'],
  ['Memory', 'bytes', `process_resident_memory_bytes{${JOB}}`, '{{instance}}'],
];

function choiceOf(label: string, series: string) {
  const query = `label_values(${series}, ${label})`;
  return { name: label, type: 'query', datasource: DATASOURCE, query, refresh: 2, multi: true, includeAll: true };
}

export function dashboard(): object {
  return {
    uid: 'shiftboss',
    title: 'Shiftboss',
    schemaVersion: 39,
    time: { from: 'now-6h', to: 'now' },
    refresh: '1m',
    templating: {
      list: [
        { name: 'datasource', type: 'datasource', query: 'prometheus' },
        choiceOf('job', 'shiftboss_temporal_calls_total'),
        choiceOf('namespace', 'shiftboss_phase'),
        choiceOf('name', 'shiftboss_phase{namespace=~"$namespace"}'),
      ],
    },
    panels: PANELS.map(([title, unit, expr, legendFormat], index) => ({
      id: index + 1,
      type: 'timeseries',
      title,
      datasource: DATASOURCE,
      gridPos: { x: (index % 3) * 8, y: Math.floor(index / 3) * 8, w: 8, h: 8 },
      fieldConfig: { defaults: { unit, min: 0 }, overrides: [] },
      targets: [{ refId: 'A', expr, legendFormat }],
    })),
  };
}
