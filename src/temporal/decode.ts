import type { google, temporal } from '@temporalio/proto';
import { TemporalError } from './errors.ts';
import type {
  DeploymentState,
  Heartbeat,
  Poller,
  QueueLoad,
  Routing,
  TaskQueue,
  VersionDetail,
  VersionRecord,
  VersionStatus,
} from './model.ts';

type Summary = temporal.api.deployment.v1.WorkerDeploymentInfo.IWorkerDeploymentVersionSummary;
type VersionQueue = temporal.api.workflowservice.v1.DescribeWorkerDeploymentVersionResponse.IVersionTaskQueue;
type Payloads = Record<string, temporal.api.common.v1.IPayload> | null | undefined;

export const QUEUE_TYPE = { workflow: 1, activity: 2, nexus: 3 } as const;
const VERSIONED = 2;
const WORKER_RUNNING = 1;
const VERSION_STATUS: Record<number, VersionStatus> = {
  1: 'Inactive',
  2: 'Current',
  3: 'Ramping',
  4: 'Draining',
  5: 'Drained',
  6: 'Created',
};

export function millis(time: google.protobuf.ITimestamp | null | undefined): number | undefined {
  const ms = Number(time?.seconds ?? 0) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
  return ms > 0 ? ms : undefined;
}

export function decodeRouting(config: temporal.api.deployment.v1.IRoutingConfig | null | undefined): Routing {
  const buildID = config?.rampingDeploymentVersion?.buildId ?? '';
  // The wire type is float32, so 0.1 arrives as 0.10000000149.
  const percentage = Number((config?.rampingVersionPercentage ?? 0).toPrecision(7));
  const since = millis(config?.rampingVersionChangedTime);
  // Ramping another build at the same percentage moves only the first of the two times.
  const changedAt = Math.max(since ?? 0, millis(config?.rampingVersionPercentageChangedTime) ?? 0) || undefined;
  return {
    current: config?.currentDeploymentVersion?.buildId || undefined,
    ramp: buildID || percentage > 0 ? { buildID, percentage, since, changedAt } : undefined,
  };
}

function decodeRecord(summary: Summary): VersionRecord {
  // A status that we do not know may well hold workflows.
  const status = VERSION_STATUS[summary.status ?? 0] ?? 'Draining';
  return {
    buildID: summary.deploymentVersion?.buildId ?? '',
    status,
    createdAt: millis(summary.createTime) ?? 0,
    firstActivatedAt: millis(summary.firstActivationTime),
    lastCurrentAt: millis(summary.lastCurrentTime) ?? millis(summary.currentSinceTime),
    deactivatedAt: millis(summary.lastDeactivationTime),
    drainedAt: status === 'Drained' ? millis(summary.drainageInfo?.lastChangedTime) : undefined,
  };
}

export function decodeDeployment(
  response: temporal.api.workflowservice.v1.IDescribeWorkerDeploymentResponse,
): DeploymentState {
  const info = response.workerDeploymentInfo;
  const config = info?.routingConfig;
  const currentChangedAt = millis(config?.currentVersionChangedTime);
  const rampTimes = [config?.rampingVersionChangedTime, config?.rampingVersionPercentageChangedTime].map(millis);
  return {
    exists: true,
    routing: decodeRouting(config),
    currentChangedAt,
    routingChangedAt: Math.max(...[currentChangedAt, ...rampTimes].map((time) => time ?? 0)) || undefined,
    versions: (info?.versionSummaries ?? []).map(decodeRecord),
    manager: info?.managerIdentity ?? '',
    lastModifier: info?.lastModifierIdentity ?? '',
    conflictToken: Buffer.from(response.conflictToken ?? []).toString('base64'),
    // The field came with 1.30. Asking for the server's version would take a call that a namespace's key may not make.
    serverBefore130: !info?.routingConfigUpdateState,
  };
}

function decodeQueue(queue: VersionQueue): TaskQueue | undefined {
  const types = Object.keys(QUEUE_TYPE) as TaskQueue['type'][];
  const type = types.find((candidate) => QUEUE_TYPE[candidate] === Number(queue.type));
  return type && { name: queue.name ?? '', type };
}

/** A queue without figures must not read as an idle one. */
export function decodeLoad(queues: VersionQueue[]): QueueLoad[] {
  return queues.flatMap(({ stats, ...rest }) => {
    const queue = decodeQueue(rest);
    if (!queue || (!stats && queue.type === 'nexus')) return [];
    if (!stats) throw new TemporalError('unsupported', `the server gives no figures for task queue ${queue.name}`);
    return {
      ...queue,
      backlog: Number(stats.approximateBacklogCount ?? 0),
      backlogAgeMs: millis(stats.approximateBacklogAge) ?? 0,
      addRate: stats.tasksAddRate ?? 0,
      dispatchRate: stats.tasksDispatchRate ?? 0,
    };
  });
}

export function decodeHeartbeats(workers: temporal.api.worker.v1.IWorkerInfo[], buildID: string): Heartbeat[] {
  return workers.flatMap(({ workerHeartbeat: beat }) => {
    if (beat?.deploymentVersion?.buildId !== buildID || Number(beat.status) !== WORKER_RUNNING) return [];
    const slots = [beat.activityTaskSlotsInfo, beat.localActivitySlotsInfo, beat.nexusTaskSlotsInfo];
    return {
      process: `${beat.hostInfo?.hostName} ${beat.hostInfo?.processId}`,
      taskQueue: beat.taskQueue ?? '',
      at: millis(beat.heartbeatTime) ?? 0,
      runningTasks: slots.reduce((sum, kind) => sum + (kind?.currentUsedSlots ?? 0), 0),
    };
  });
}

export function decodeVersion(
  response: temporal.api.workflowservice.v1.IDescribeWorkerDeploymentVersionResponse,
): VersionDetail {
  const info = response.workerDeploymentVersionInfo ?? {};
  const taskQueues = (response.versionTaskQueues ?? []).flatMap((queue) => decodeQueue(queue) ?? []);
  const order = ({ name, type }: TaskQueue) => `${QUEUE_TYPE[type]}${name}`;
  return {
    record: decodeRecord(info),
    taskQueues: taskQueues.sort((a, b) => (order(a) < order(b) ? -1 : 1)),
    metadata: decodeStrings(info.metadata?.entries),
  };
}

export function decodePoller({
  identity,
  lastAccessTime,
  deploymentOptions,
}: temporal.api.taskqueue.v1.IPollerInfo): Poller {
  const { deploymentName, buildId, workerVersioningMode } = deploymentOptions ?? {};
  return {
    identity: identity ?? '',
    lastSeenAt: millis(lastAccessTime) ?? 0,
    version:
      Number(workerVersioningMode) === VERSIONED
        ? { deploymentName: deploymentName ?? '', buildID: buildId ?? '' }
        : undefined,
  };
}

export function decodeStrings(payloads: Payloads): Record<string, string> {
  const entries = Object.entries(payloads ?? {}).flatMap(([key, { data }]): [string, string][] => {
    try {
      const value: unknown = JSON.parse(Buffer.from(data ?? []).toString());
      return typeof value === 'string' ? [[key, value]] : [];
    } catch {
      return [];
    }
  });
  return Object.fromEntries(entries);
}
