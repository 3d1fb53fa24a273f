// What we know of Temporal, as plain data. Times are epoch milliseconds on the server's clock.

export interface Endpoint {
  hostPort: string;
  namespace: string;
}

export interface VersionName {
  deploymentName: string;
  buildID: string;
}

export type VersionStatus = 'Created' | 'Inactive' | 'Ramping' | 'Current' | 'Draining' | 'Drained';

export interface VersionRecord {
  buildID: string;
  status: VersionStatus;
  createdAt: number;
  /** Absent when the version has never been current or ramping. */
  firstActivatedAt?: number;
  /** When it last became current. Servers before 1.30 tell only while it is. */
  lastCurrentAt?: number;
  /** When it last stopped being current or ramping. */
  deactivatedAt?: number;
  drainedAt?: number;
}

export interface Ramp {
  /** Empty for a ramp to unversioned workers. */
  buildID: string;
  percentage: number;
  since?: number;
  /** When the build or the percentage last changed. */
  changedAt?: number;
}

export interface Routing {
  /** Absent while new workflows go to unversioned workers. */
  current?: string;
  ramp?: Ramp;
}

export interface DeploymentState {
  /** False until a first worker has polled. */
  exists: boolean;
  routing: Routing;
  /** When the current version was last set or unset, and when that or the ramp was. Only a loss of data sets them back. */
  currentChangedAt?: number;
  routingChangedAt?: number;
  versions: VersionRecord[];
  /** Empty when anyone may change the routing. */
  manager: string;
  lastModifier: string;
  /** Base64. */
  conflictToken: string;
  /**
   * Whether the server is older than 1.30. It then gives every version the figures of the queue that they share, and
   * does not mark stuck workflows. Unknown, and so absent, while the deployment does not exist.
   */
  serverBefore130?: boolean;
}

export const NO_DEPLOYMENT: DeploymentState = {
  exists: false,
  routing: {},
  versions: [],
  manager: '',
  lastModifier: '',
  conflictToken: '',
};

export interface DeploymentSummary {
  name: string;
  routing: Routing;
  latestBuildID?: string;
}

export interface TaskQueue {
  name: string;
  type: 'workflow' | 'activity' | 'nexus';
}

export const nameOfQueue = ({ name, type }: TaskQueue) => `${name} (${type})`;

/** Those of `queues` that `others` lacks. */
export function queuesNotIn(queues: TaskQueue[], others: TaskQueue[]): TaskQueue[] {
  return queues.filter((queue) => !others.some(({ name, type }) => name === queue.name && type === queue.type));
}

export interface VersionDetail {
  record: VersionRecord;
  taskQueues: TaskQueue[];
  /** Only the entries that hold a JSON string. */
  metadata: Record<string, string>;
}

/** Which workflows show that a task queue is in use. */
export interface QueueUse {
  names: string[];
  /** Besides open workflows, those count that closed within this time. */
  withinMs: number;
  /** Workflows whose ID starts with this do not count. */
  exceptIDPrefix: string;
}

/** One build's share of a task queue. Rates are tasks a second over the last half minute, and leave out sticky queues. */
export interface QueueLoad extends TaskQueue {
  backlog: number;
  backlogAgeMs: number;
  addRate: number;
  dispatchRate: number;
}

/** What a running worker last said of itself. */
export interface Heartbeat {
  /** Tells one process from another. A process has a worker for each task queue. */
  process: string;
  taskQueue: string;
  at: number;
  /** Activities, local ones too, and Nexus operations. */
  runningTasks: number;
}

export interface Poller {
  identity: string;
  lastSeenAt: number;
  /** Absent for an unversioned worker. */
  version?: { deploymentName: string; buildID: string };
}

export type FaultKind =
  /** No answer: the server is down, unreachable or too slow. */
  | 'unavailable'
  /** Rate limited, by the server or by our own budget. */
  | 'busy'
  | 'namespaceNotFound'
  | 'notFound'
  | 'denied'
  /** The credentials cannot be had, so no call was made. */
  | 'secretMissing'
  | 'secretInvalid'
  /** The object may not use its connection, so no call was made. */
  | 'notAllowed'
  /** The TLS handshake failed. */
  | 'untrustedServer'
  | 'badServerCertificate'
  | 'clientCertificateRefused'
  /** The routing changed since we read it. */
  | 'conflict'
  /** A count of deployments or versions is at its cap. */
  | 'limit'
  /** The present state does not allow the call. */
  | 'refused'
  /** The server keeps traffic from a version that lacks a busy task queue of the current one. */
  | 'queuesMissing'
  | 'alreadyExists'
  | 'unsupported'
  | 'invalid'
  | 'internal';

export interface Fault {
  kind: FaultKind;
  message: string;
  /** Our own budget kept the call back, so the server is not to blame. */
  isOwnBudget?: boolean;
}

/** Whether a fault stays until a person mends something. */
export function needsPerson({ kind }: Fault): boolean {
  const credentials = [
    'secretMissing',
    'secretInvalid',
    'notAllowed',
    'untrustedServer',
    'badServerCertificate',
    'clientCertificateRefused',
  ];
  return ['namespaceNotFound', 'denied', 'invalid', 'unsupported', ...credentials].includes(kind);
}
