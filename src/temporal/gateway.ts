import type {
  DeploymentState,
  DeploymentSummary,
  Heartbeat,
  Poller,
  QueueLoad,
  QueueUse,
  TaskQueue,
  VersionDetail,
  VersionName,
} from './model.ts';
import type {
  Execution,
  Inspection,
  LastFailure,
  ListedWorkflow,
  WorkflowCounts,
  WorkflowSelection,
} from './workflows/model.ts';

/** Rollouts are served first. Housekeeping gives up when it would have to wait long. */
export type Priority = 'rollout' | 'housekeeping';

export interface RoutingChange {
  deploymentName: string;
  conflictToken: string;
  /** Takes the manager identity first. */
  claim: boolean;
  /** Empty for unversioned workers, or with percentage 0 to clear a ramp. */
  buildID: string;
  /** Sets the ramp when present, and the current version otherwise. */
  percentage?: number;
  ignoreMissingTaskQueues: boolean;
}

export interface PinnedStart {
  version: VersionName;
  workflowID: string;
  workflowType: string;
  taskQueue: string;
  input?: { data: Uint8Array; metadata: Record<string, string> };
  memo: Record<string, string>;
  timeoutSeconds: number;
  /** Ends and replaces an earlier run with this ID. Without it, an earlier run makes the start do nothing. */
  replace: boolean;
}

export interface Page {
  size: number;
  /** Absent for the first. */
  token?: string;
}

export interface WorkflowPage {
  workflows: ListedWorkflow[];
  next?: string;
}

/** The port to one Temporal namespace. Every failure is a TemporalError. */
export interface TemporalGateway {
  /** Makes a call that a worker's credentials allow too. */
  checkAccess(): Promise<void>;
  describeDeployment(deploymentName: string): Promise<DeploymentState>;
  /** Eventually consistent: a deployment may be missing or listed twice. */
  listDeployments(): Promise<DeploymentSummary[]>;
  describeVersion(version: VersionName, priority: Priority): Promise<VersionDetail | undefined>;
  /** Open workflows pinned to any of the builds. `likelyZero` changes only the cost, never the answer. */
  countPinned(deploymentName: string, buildIDs: string[], priority: Priority, likelyZero?: boolean): Promise<number>;
  count(selection: WorkflowSelection, priority: Priority): Promise<WorkflowCounts>;
  /** Open ones first, and the newest first among them. `next` is absent after the last page. */
  list(selection: WorkflowSelection, page: Page, priority: Priority): Promise<WorkflowPage>;
  /** Undefined when there is no such run. */
  inspect(execution: Execution, priority: Priority): Promise<Inspection | undefined>;
  /** Undefined when there is no such run. */
  lastFailure(execution: Execution, priority: Priority): Promise<LastFailure | undefined>;
  /** Sends it to a build by an override, or with none removes its override. Succeeds too when the run has closed. */
  repin(execution: Execution, version: VersionName | undefined): Promise<void>;
  /** Succeeds too when the run has closed. */
  terminate(execution: Execution, reason: string): Promise<void>;
  /** Some of the queues that workflows use. Empty only when they use none. */
  someQueuesInUse(use: QueueUse, now: number): Promise<string[]>;
  /** Undefined when the version is not found. The server caches it for 5 s. */
  load(version: VersionName): Promise<QueueLoad[] | undefined>;
  /** Empty when the server or the SDK does not tell. */
  heartbeats(version: VersionName): Promise<Heartbeat[]>;
  pollers(queue: TaskQueue, priority: Priority): Promise<Poller[]>;
  startPinned(start: PinnedStart): Promise<void>;
  route(change: RoutingChange): Promise<void>;
  claim(deploymentName: string, conflictToken: string): Promise<void>;
  setMetadata(version: VersionName, entries: Record<string, string>): Promise<void>;
  /** Does what a worker's first poll does, and so fails as that would. Needs Temporal 1.31. */
  createVersion(version: VersionName, deploymentExists: boolean): Promise<void>;
  deleteVersion(version: VersionName, skipDrainage: boolean): Promise<void>;
  deleteDeployment(deploymentName: string): Promise<void>;
}
