import type { FreezeStatus, PastRollout } from '../api/history.ts';
import type { RolloutStatus } from '../api/rollout-status.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { conditionOf } from '../model/conditions.ts';
import { listed } from '../support/text.ts';
import { adviceFor } from './advice.ts';
import { type AnalysisView, analysisView } from './analysis.ts';
import { type BuildView, buildViews, type UnversionedView, unversionedView } from './builds.ts';
import { type DeletionView, deletionView } from './deletion.ts';
import { type MoveView, moveView } from './move.ts';
import { type Row, rowOf } from './row.ts';
import type { Sources } from './sources.ts';
import { type Stage, timelineOf } from './timeline.ts';
import { targetGetsTraffic } from './traffic.ts';
import { linkToDeployment, linkToWorkflow, type WorkflowLink } from './workflows.ts';

/**
 * One WorkerDeployment as plain data: what is happening, why, and what comes next. `get` and the dashboard draw it.
 * Times stay timestamps, so that each can count down by itself. Any text in it may be a stranger's.
 */
export interface WorkerView extends Row {
  advice: string;
  /** Trouble that the message does not tell. */
  warnings: string[];
  freeze?: FreezeStatus;
  aborted?: { time: string; by: string; heldOn?: string; evidence?: string; keepsTraffic: boolean };
  deletion?: DeletionView;
  strategy: string;
  timeline: Stage[];
  step?: RolloutStatus['step'];
  pausedSince?: string;
  replays: ReplayView[];
  gates: { status: string; taskQueue: string; workflow: WorkflowLink }[];
  analysis?: AnalysisView;
  restart: string[];
  move?: MoveView;
  records?: { count: number; limit: number; held: { buildID: string; message: string }[] };
  temporalURL?: string;
  /** What is left out because the user may not read it. */
  hidden: string[];
  builds: BuildView[];
  unversioned?: UnversionedView;
  /** Oldest first. */
  rollouts: PastRollout[];
  /** By build ID, for each that was judged bad. */
  marks: Record<string, string>;
}

export interface ReplayView {
  state: string;
  purpose: string;
  buildID: string;
  message: string;
  failures: { cause: string; workflow: WorkflowLink }[];
}

/** The other conditions repeat the phase, or are shown under a build. */
const SIDE_CONDITIONS = [
  'ConnectionHealthy',
  'PodsAvailable',
  'OverridesApplied',
  'ConfigPresent',
  'Autoscaling',
  'VersionCapacity',
  'NotificationsDelivered',
];

export function workerView(sources: Sources, now: number): WorkerView {
  const { object } = sources;
  const { spec, status = {} } = object;
  return {
    ...rowOf(object),
    advice: adviceFor(object),
    warnings: warningsOf(sources),
    freeze: status.freeze,
    aborted: abortOf(object),
    deletion: deletionView(object),
    strategy: spec?.rollout?.strategy ?? 'AllAtOnce',
    timeline: timelineOf(object),
    step: status.rollout?.step,
    pausedSince: status.rollout?.pausedSince,
    replays: replaysOf(object),
    gates: gatesOf(object),
    analysis: analysisView(object),
    restart: restartOf(object),
    move: moveView(object, now),
    records: recordsOf(object),
    temporalURL: linkToDeployment(object),
    hidden: hiddenIn(sources),
    builds: buildViews(sources),
    unversioned: unversionedView(object),
    rollouts: status.history?.rollouts ?? [],
    marks: marksOf(object),
  };
}

function abortOf({ metadata, status }: WorkerDeployment): WorkerView['aborted'] {
  const aborted = status?.rollout?.aborted;
  if (!aborted || metadata.deletionTimestamp) return undefined;
  const { by, time, message, heldOn = aborted.toUnversioned ? 'unversioned workers' : undefined } = aborted;
  const evidence = status.message?.includes(message) ? undefined : message;
  return { time, by: by.toLowerCase(), heldOn, evidence, keepsTraffic: targetGetsTraffic(status) };
}

function warningsOf({ object, templates = [] }: Sources): string[] {
  const ours = SIDE_CONDITIONS.map((type) => conditionOf(object.status, type)).flatMap((condition) =>
    condition?.status === 'False' && condition.message ? condition.message : [],
  );
  // One that failed for a build is shown under that build.
  const attached = templates.flatMap((template) => {
    const ready = conditionOf(template.status, 'Ready');
    const isShown = template.status?.versions?.some(({ applyError }) => applyError);
    return ready?.status === 'False' && !isShown
      ? `WorkerResourceTemplate ${template.metadata.name}: ${ready.message || ready.reason}`
      : [];
  });
  return [...ours.filter((message) => !object.status?.message?.includes(message)), ...attached];
}

function replaysOf(object: WorkerDeployment): ReplayView[] {
  return (object.status?.replay?.checks ?? []).map(({ state, purpose, buildID, message, failures = [] }) => ({
    state,
    purpose: purpose.toLowerCase(),
    buildID,
    message,
    failures: failures.map(({ cause, workflowID, runID }) => ({
      cause,
      workflow: workflowID ? linkToWorkflow(object, workflowID) : { id: `run ${runID}` },
    })),
  }));
}

function gatesOf(object: WorkerDeployment): WorkerView['gates'] {
  const runs = object.status?.targetVersion?.testWorkflows ?? [];
  return runs.map(({ status, taskQueue, workflowID }) => ({
    status,
    taskQueue,
    workflow: linkToWorkflow(object, workflowID),
  }));
}

function restartOf({ status }: WorkerDeployment): string[] {
  if (!status?.restart) return [];
  const [first, ...later] = status.restart.builds;
  return [status.restart.message ?? `build ${first} is next`, ...(later.length > 0 ? [`then ${listed(later)}`] : [])];
}

function recordsOf({ status }: WorkerDeployment): WorkerView['records'] {
  const { limit, held = [] } = status?.versionRecords ?? {};
  return limit === undefined ? undefined : { count: status?.versionCount ?? 0, limit, held };
}

function marksOf({ status }: WorkerDeployment): WorkerView['marks'] {
  const rejected = status?.history?.rejected ?? [];
  return Object.fromEntries(rejected.map(({ buildID, outcome }) => [buildID, outcome.toLowerCase()]));
}

function hiddenIn({ deployments, templates }: Sources): string[] {
  return [
    ...(deployments ? [] : ['pods and images: you may not list Deployments']),
    ...(templates ? [] : ['attached resources: you may not list WorkerResourceTemplates']),
  ];
}
