// What we know of workflows, as plain data. None of it holds a payload, or a failure's message or stack.

import type { VersionName } from '../model.ts';

/** Up to this many workflows are described one by one, to answer one question. */
export const MOST_WORKFLOWS_INSPECTED = 100;
/** Up to this many workflows are listed in one call. More than that are counted, and sampled. */
export const MOST_WORKFLOWS_LISTED = 200;

/** A choice of workflows. Each field that is set narrows it. */
export interface WorkflowSelection {
  /** Those that are pinned to the build, or that last finished a task on it. */
  version?: VersionName;
  /** Those of any of its builds. Beside `versionlessOn`, either will do. */
  deploymentName?: string;
  /** Those on these queues that have no version: they run on unversioned workers, or have not finished a task yet. */
  versionlessOn?: string[];
  queues?: string[];
  behavior?: 'Pinned' | 'AutoUpgrade';
  state?: Exclude<WorkflowState, 'stopped'>;
  /** Those that Temporal has marked, after five failures of a workflow task. None before 1.30. */
  marked?: boolean;
  startedFrom?: number;
  startedBy?: number;
  types?: string[];
  exceptTypes?: string[];
  workflowIDs?: string[];
  runIDs?: string[];
  idPrefix?: string;
  exceptIDPrefix?: string;
  /** A filter that a user wrote in Temporal's own language. */
  query?: string;
}

export const openPinnedTo = (version: VersionName): WorkflowSelection => ({
  version,
  behavior: 'Pinned',
  state: 'open',
});

/** Continuing as new counts as completed, and timing out as failed. `stopped` is cancelled or terminated. */
export type WorkflowState = 'open' | 'completed' | 'failed' | 'stopped';

export interface WorkflowCounts {
  started: number;
  open: number;
  completed: number;
  failed: number;
}

export interface Execution {
  workflowID: string;
  /** Empty for the latest run. */
  runID: string;
}

export interface ListedWorkflow extends Execution {
  type: string;
  taskQueue: string;
  startedAt: number;
  closedAt?: number;
  state: WorkflowState;
  version?: VersionName;
  autoUpgrade: boolean;
  marked: boolean;
}

export interface RetryingActivity {
  type: string;
  attempt: number;
  timedOut: boolean;
  /** The name of the error's class. */
  errorType?: string;
}

/** One workflow as it is right now. Lists and counts lag, and show none of this. */
export interface Inspection extends Execution {
  type: string;
  status: 'Running' | 'Completed' | 'Failed' | 'Canceled' | 'Terminated' | 'TimedOut';
  /** Only the entries that hold a JSON string. */
  memo: Record<string, string>;
  /** The build that last finished one of its tasks. */
  ranOn?: string;
  /** Whether its own code asks to upgrade. */
  autoUpgrade: boolean;
  /** The build that an override pins it to. */
  pinnedTo?: string;
  /** The build that has its pending task, and has not finished one of it yet. It stays so while that task fails. */
  movingTo?: VersionName;
  /** Of its pending workflow task, from 1. Zero when it has none. */
  taskAttempt: number;
  /** The activity that has failed most often. */
  retrying?: RetryingActivity;
  /** Whether a worker is in the middle of one of its tasks. */
  atWork: boolean;
  /** The task queues of its activities that are running, or waiting to. */
  activityQueues: string[];
  /** Absent unless it was asked for. */
  failure?: LastFailure;
}

/** What the end of a workflow's history says of its failure, or of that of its workflow task. */
export interface LastFailure {
  /** When its workflow task began to fail. Absent when that is too far back to see. */
  since?: number;
  nonDeterministic: boolean;
  activityType?: string;
  /** The name of the error's class. */
  errorType?: string;
}

/** From which attempt on a workflow task, or an activity, counts as stuck. */
export interface Patience {
  task: number;
  activity: number;
}

/** A build on trial is compared with another, which evens out passing failures. */
export const ON_TRIAL: Patience = { task: 2, activity: 3 };
/** With nothing to compare with, a failure must last. By default these attempts come after about 15 s. */
export const IN_SERVICE: Patience = { task: 3, activity: 5 };

/** What an open workflow is stuck on, if anything. */
export function stuckOn(
  { status, taskAttempt, retrying }: Inspection,
  patience: Patience,
): 'task' | 'activity' | undefined {
  if (status !== 'Running') return undefined;
  if (taskAttempt >= patience.task) return 'task';
  return (retrying?.attempt ?? 0) >= patience.activity ? 'activity' : undefined;
}

/** The workflows that an operator asks about. */
export interface Holders {
  /** With `stuck`, only those among the inspected. */
  total: number;
  /** Set when there are more open workflows than could be inspected. */
  uninspected?: number;
  /** Oldest first. */
  oldest: (ListedWorkflow & { inspection?: Inspection })[];
}

/** What the analysis asks about a build and the one that it replaces. */
export interface SurveyRequest {
  buildID: string;
  /** The build's workflow queues. */
  queues: string[];
  since: number;
  /** Absent for unversioned workers. */
  baselineBuildID?: string;
  /** Whether the baseline gets no new workflows any more, so that those of as long a time before `since` stand in. */
  baselineIsPast: boolean;
  ignoreTypes: string[];
  exceptIDPrefix: string;
  /** IDs of workflows that were stuck last time. A sample might miss them. */
  suspects: string[];
}

/** The workflows of one type in one cohort. */
export interface TypeFigures extends WorkflowCounts {
  /** Absent for all the types that have no figures of their own. */
  type?: string;
  /** Of some that completed. */
  durations: { workflowID: string; ms: number }[];
  /** A random sample of the open ones. */
  inspected: Inspection[];
  /** A few of those that failed. */
  failures: Inspection[];
}

export interface Survey {
  target: TypeFigures[];
  baseline: TypeFigures[];
  /** Those with no version, which include all that fail their first task. With unversioned workers it is the baseline. */
  versionless: TypeFigures[];
  /** Stuck workflows that follow the routing, from a sample that takes in those that began earlier. */
  upgrading: Inspection[];
}

/** What the health check asks about a deployment. */
export interface CensusRequest {
  buildIDs: string[];
  /** The deployment's workflow queues. */
  queues: string[];
  exceptIDPrefix: string;
  /** Whether to describe a sample, which alone shows an activity that retries. */
  inspect: boolean;
  /** The builds of which a sample is described even so: a whole one, or a single workflow. */
  glance?: { buildIDs: string[]; isWhole: boolean };
  suspects: string[];
}

/** The open workflows of one build. */
export interface BuildCensus {
  /** Absent for those with no version. */
  buildID?: string;
  open: number;
  autoUpgrade: number;
  marked: number;
  /** Unmarked ones are a random sample. */
  inspected: (Inspection & { marked: boolean })[];
}

/** What one look at a whole namespace suggests of a deployment's workflows. */
export interface WorkflowSigns {
  open: boolean;
  stuck: boolean;
  /** The builds that have open workflows. Absent when the namespace has too many for the look to tell. */
  builds?: string[];
}
