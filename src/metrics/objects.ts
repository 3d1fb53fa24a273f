import { Gauge, type Registry } from 'prom-client';
import { DEFAULT_GROUP } from '../api/names.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { DeprecatedEntry } from '../api/worker-deployment-status.ts';
import { reportedEntries } from '../model/builds.ts';
import { conditionOf } from '../model/conditions.ts';
import { fromTimestamp } from '../support/time.ts';

/** A value for each value of the gauge's own label, or for '' when it has none. Undefined makes no series. */
type Samples = Record<string, number | undefined>;

const seconds = (time: string | undefined) => (time === undefined ? undefined : (fromTimestamp(time) ?? 0) / 1000);
const buildsOf = ({ status }: WorkerDeployment) => [
  ...new Map(reportedEntries(status).map((entry) => [entry.buildID, entry])).values(),
];
const byBuild = (valueOf: (build: DeprecatedEntry) => number | undefined) => (object: WorkerDeployment) =>
  Object.fromEntries(buildsOf(object).map((build) => [build.buildID, valueOf(build)]));

/** Workflows with no version have an empty `build_id`. */
const workflowsByBuild =
  (field: 'open' | 'stuck' | 'autoUpgrade') =>
  ({ status }: WorkerDeployment) =>
    Object.fromEntries((status?.workflows ?? []).map((entry) => [entry.buildID ?? '', entry[field]]));

const GAUGES: [name: string, help: string, samples: (object: WorkerDeployment) => Samples, label?: string][] = [
  ['phase', '1 for the present phase.', ({ status }) => (status?.phase ? { [status.phase]: 1 } : {}), 'phase'],
  [
    'ramp_percentage',
    "The target's share while it ramps, else 0.",
    ({ status }) => ({ '': status?.targetVersion?.rampPercentage ?? 0 }),
  ],
  ['versions', 'Builds that have workers or need them, by status.', countByStatus, 'status'],
  [
    'version_records',
    'Version records in Temporal.',
    ({ status }) => ({ '': status?.versionRecords && (status.versionCount ?? 0) }),
  ],
  [
    'version_records_limit',
    'How many of those Temporal allows.',
    ({ status }) => ({ '': status?.versionRecords?.limit }),
  ],
  [
    'pinned_workflows',
    'Open workflows pinned to a build that is being retired.',
    byBuild(({ pinnedWorkflows }) => pinnedWorkflows),
    'build_id',
  ],
  ['open_workflows', 'Workflows that have been open for at least 30 seconds.', workflowsByBuild('open'), 'build_id'],
  ['auto_upgrade_workflows', 'Those of them that upgrade by themselves.', workflowsByBuild('autoUpgrade'), 'build_id'],
  [
    'stuck_workflows',
    'Those of them seen to keep failing a task or an activity.',
    workflowsByBuild('stuck'),
    'build_id',
  ],
  [
    'build_outage',
    '1 while a build has work but no worker.',
    byBuild(({ outage }) => (outage ? 1 : undefined)),
    'build_id',
  ],
  [
    'build_missing_config',
    "ConfigMaps and Secrets that a build's pods need, and that are gone.",
    byBuild(({ missingConfig }) => missingConfig?.length),
    'build_id',
  ],
  [
    'notifications_failing',
    '1 while its notifications cannot be delivered.',
    ({ status }) => ({ '': conditionOf(status, 'NotificationsDelivered')?.status === 'False' ? 1 : undefined }),
  ],
  ['rollout_start_time_seconds', 'When the rollout began, while the target is not current.', rolloutStart],
  [
    'deletion_start_time_seconds',
    'When deletion was requested.',
    ({ metadata }) => ({ '': seconds(metadata.deletionTimestamp) }),
  ],
];

const AUTOSCALING_GAUGES: [name: string, help: string, field: 'replicas' | 'backlog' | 'dispatchRate'][] = [
  ['replicas', 'The pods that autoscaling decided on.', 'replicas'],
  ['backlog', 'Tasks that were waiting.', 'backlog'],
  ['dispatch_rate', 'Tasks a second that the workers were taking.', 'dispatchRate'],
];

type Series = [labels: Record<string, string>, value: number | undefined];

/** Read from the objects at each scrape, so a series goes when its object does. */
export function objectMetrics(registry: Registry, objects: () => WorkerDeployment[]): void {
  const register = (
    suffix: string,
    help: string,
    labels: string[],
    seriesOf: (object: WorkerDeployment) => Series[],
  ) => {
    const gauge: Gauge = new Gauge({
      name: `shiftboss_${suffix}`,
      help,
      labelNames: ['namespace', 'name', ...labels],
      registers: [registry],
      collect() {
        gauge.reset();
        for (const object of objects()) {
          const { namespace, name } = object.metadata;
          for (const [own, value] of seriesOf(object))
            if (value !== undefined) gauge.set({ namespace, name, ...own }, value);
        }
      },
    });
  };
  for (const [suffix, help, samplesOf, label] of GAUGES) {
    register(suffix, help, label ? [label] : [], (object) =>
      Object.entries(samplesOf(object)).map(([key, value]) => [label ? { [label]: key } : {}, value]),
    );
  }
  for (const [suffix, help, field] of AUTOSCALING_GAUGES) {
    register(`autoscaling_${suffix}`, help, ['build_id', 'worker_group'], ({ status }) =>
      (status?.autoscaling ?? []).map((entry) => [
        { build_id: entry.buildID, worker_group: entry.workerGroup ?? DEFAULT_GROUP },
        entry[field],
      ]),
    );
  }
}

function countByStatus(object: WorkerDeployment): Samples {
  const counts: Samples = {};
  for (const { status } of buildsOf(object)) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

function rolloutStart({ status }: WorkerDeployment): Samples {
  return status?.targetVersion?.status === 'Current' ? {} : { '': seconds(status?.rollout?.startedAt) };
}
