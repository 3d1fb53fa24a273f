import type {
  DeploymentState,
  DeploymentSummary,
  Execution,
  Heartbeat,
  OpenWorkflow,
  Poller,
  QueueLoad,
  QueueUse,
  TaskQueue,
  VersionDetail,
  WorkflowCounts,
  WorkflowRun,
  WorkflowScope,
} from './model.ts';

/** Rollouts are served first. Housekeeping gives up when it would have to wait long. */
export type Priority = 'rollout' | 'housekeeping';

export interface VersionName {
  deploymentName: string;
  buildID: string;
}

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

/** The open workflows that are pinned to a build. */
export interface WorkflowFilter {
  version: VersionName;
  /** Only those that started no later than this. */
  startedBy?: number;
  /** Also those that last ran on it, but will upgrade by themselves. */
  withUnpinned?: boolean;
}

export interface Page {
  size: number;
  /** Absent for the first. */
  token?: string;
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
  countWorkflows(deploymentName: string, scope: WorkflowScope): Promise<WorkflowCounts>;
  countOpen(filter: WorkflowFilter, priority: Priority): Promise<number>;
  /** Newest first. `next` is absent after the last page. */
  listOpen(
    filter: WorkflowFilter,
    page: Page,
    priority: Priority,
  ): Promise<{ workflows: OpenWorkflow[]; next?: string }>;
  /** Succeeds too when the run has closed. */
  repin(execution: Execution, version: VersionName): Promise<void>;
  /** Whether a worker is in the middle of one of its tasks. False too when the run has closed. */
  isAtWork(execution: Execution): Promise<boolean>;
  /** The task queues of its activities that are running, or waiting to. None when the run has closed. */
  activityQueuesOf(execution: Execution): Promise<string[]>;
  /** Some of the queues that workflows use. Empty only when they use none. */
  someQueuesInUse(use: QueueUse, now: number): Promise<string[]>;
  /** Undefined when the version is not found. The server caches it for 5 s. */
  load(version: VersionName): Promise<QueueLoad[] | undefined>;
  /** Empty when the server or the SDK does not tell. */
  heartbeats(version: VersionName): Promise<Heartbeat[]>;
  pollers(queue: TaskQueue, priority: Priority): Promise<Poller[]>;
  latestRun(workflowID: string): Promise<WorkflowRun | undefined>;
  startPinned(start: PinnedStart): Promise<void>;
  route(change: RoutingChange): Promise<void>;
  claim(deploymentName: string, conflictToken: string): Promise<void>;
  setMetadata(version: VersionName, entries: Record<string, string>): Promise<void>;
  /** Does what a worker's first poll does, and so fails as that would. Needs Temporal 1.31. */
  createVersion(version: VersionName, deploymentExists: boolean): Promise<void>;
  deleteVersion(version: VersionName, skipDrainage: boolean): Promise<void>;
  deleteDeployment(deploymentName: string): Promise<void>;
}
