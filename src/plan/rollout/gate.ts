import type { Desired } from '../../api/desired.ts';
import { parseDuration } from '../../api/duration.ts';
import { gateIDPrefix } from '../../api/names.ts';
import type { Gate } from '../../api/rollout-spec.ts';
import type { TestWorkflow } from '../../api/worker-deployment-status.ts';
import { describeFailure } from '../../model/culprit.ts';
import { templateHash } from '../../render/build-id.ts';
import { sha256Hex } from '../../support/hash.ts';
import { listed } from '../../support/text.ts';
import { type Inspection, ON_TRIAL, stuckOn } from '../../temporal/workflows/model.ts';
import type { Context } from '../core/context.ts';
import { culpritIn, howToSee } from '../core/culprit.ts';
import { degraded, rollingOut, type Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { pollSoon, QUEUE_GRACE_MS, type Ready, wantsPods } from './readiness.ts';

/** Memo key for what a run checked. The workflow ID is fixed, and names only the build and the queue. */
const CHECKED = 'shiftboss/gate';
/** Memo key for when the rollout began that started a run. */
const ROLLOUT = 'shiftboss/rollout';
const DEFAULT_TIMEOUT_MS = 3_600_000;
const RECHECK_FAILED_MS = 16_000;

export interface GateOutcome {
  runs: TestWorkflow[];
  /** Absent once the gate has passed. */
  verdict?: Verdict;
  /** Once it cannot pass, why. */
  failure?: string;
}

/** Runs the gate once on each of the target's workflow queues, and again on a retry, or when the gate or the pod templates change. */
export function planGate(
  context: Context,
  target: Version,
  desired: Desired,
  { gate, step }: { gate: Gate; step?: number },
  ready: Ready,
): GateOutcome {
  const { buildID } = target;
  const polled = ready.queues.filter(({ type }) => type === 'workflow').map(({ name }) => name);
  const queues = [...new Set(gate.taskQueues ?? polled)];
  const unpolled = queues.filter((name) => !polled.includes(name));
  if (queues.length === 0 || unpolled.length > 0) {
    if (!wantsPods(desired)) {
      const message = `build ${buildID} has replicas: 0, so no worker can register a queue for gate ${gate.workflowType}; raise replicas`;
      return { runs: [], verdict: rollingOut('WaitingForPollers', message) };
    }
    pollSoon(context, ready.readySince);
    const message =
      unpolled.length > 0
        ? `build ${buildID} polls no workflow task queue ${listed(unpolled)}, so gate ${gate.workflowType} cannot run there. Correct the gate's taskQueues, or have the worker poll them`
        : `build ${buildID} polls no workflow task queue, so gate ${gate.workflowType} cannot run. Remove rollout.gate, or have the worker poll for workflows`;
    const late = context.reached(ready.readySince + Math.min(QUEUE_GRACE_MS, desired.progressDeadlineMs));
    return {
      runs: [],
      failure: late ? message : undefined,
      verdict: late ? degraded('GateFailed', message) : rollingOut('WaitingForPollers', message),
    };
  }

  const { retries = 0 } = context.rollout;
  const templateHashes = desired.groups.map(({ template }) => templateHash(template));
  const fingerprint = sha256Hex(JSON.stringify([gate, templateHashes, retries])).slice(0, 16);
  const runs = queues.flatMap(
    (taskQueue) => findOrStartRun(context, buildID, { gate, step, taskQueue, fingerprint }) ?? [],
  );

  const failed = runs.filter(({ status }) => status !== 'Running' && status !== 'Completed');
  if (failed.length > 0) {
    context.wakeAt(context.facts.endOfPeriod(RECHECK_FAILED_MS));
    const endings = listed(failed.map(({ workflowID, status }) => `${workflowID} ended ${status}`));
    const failure = `build ${buildID} failed its gate: workflow ${endings}`;
    const message = `${failure}. Ship a fix or revert, or run it again with \`shiftboss retry\``;
    return { runs, failure, verdict: { ...degraded('GateFailed', message), event: 'GateWorkflowFailed' } };
  }
  const open = queues.filter(
    (name) => !runs.some(({ taskQueue, status }) => taskQueue === name && status === 'Completed'),
  );
  if (open.length === 0) return { runs };
  pollSoon(
    context,
    Math.max(ready.readySince, context.rolloutStartedAt, context.temporal?.routing.ramp?.changedAt ?? 0),
  );
  const message = `build ${buildID} is waiting for gate ${gate.workflowType} to complete on ${listed(open)}`;
  return { runs, verdict: rollingOut(target.status === 'Ramping' ? 'Ramping' : 'WaitingForPromotion', message) };
}

/** The run that checks this very gate and code on one queue. Where there is none, this starts it. */
function findOrStartRun(
  context: Context,
  buildID: string,
  { gate, step, taskQueue, fingerprint }: { gate: Gate; step?: number; taskQueue: string; fingerprint: string },
): TestWorkflow | undefined {
  const workflowID = `${gateIDPrefix(context.temporalName)}${buildID}-${taskQueue}${step === undefined ? '' : `-at-${step}`}`;
  const { known, value: run } = context.facts.ask('run', { workflowID }, { essential: true });
  if (!known) return undefined;
  if (run && stands(context, run, buildID, fingerprint)) {
    warnIfStuck(context, run);
    return { workflowID, runID: run.runID, status: run.status, taskQueue };
  }
  context.act({
    kind: 'startGate',
    buildID,
    workflowID,
    taskQueue,
    gate,
    memo: { [CHECKED]: fingerprint, [ROLLOUT]: context.rollout.startedAt ?? '' },
    timeoutSeconds: Math.ceil((parseDuration(gate.timeout ?? '') ?? DEFAULT_TIMEOUT_MS) / 1000),
    replace: !!run,
    why: `start gate workflow ${workflowID}`,
    event: 'GateStarted',
  });
  return undefined;
}

/** Whether a run's outcome, present or to come, counts for this gate and code. */
function stands({ rollout }: Context, run: Inspection, buildID: string, fingerprint: string): boolean {
  // A run that Temporal's Go controller started has no fingerprint, and stands until a retry.
  const checked = run.memo[CHECKED] ?? (rollout.retries ? '' : fingerprint);
  // A run that has been moved ends on another build's workers, and proves nothing of this one.
  const wasMoved = (run.pinnedTo ?? buildID) !== buildID;
  // We end the runs of a build that is superseded. That is no verdict, should the build come back.
  const wasGivenUp = run.status === 'Terminated' && (run.memo[ROLLOUT] ?? rollout.startedAt) !== rollout.startedAt;
  return checked === fingerprint && !wasMoved && !wasGivenUp;
}

/** A run that keeps failing a task stays Running until its timeout. */
function warnIfStuck(context: Context, run: Inspection): void {
  const stuck = stuckOn(run, ON_TRIAL);
  if (!stuck) return;
  const culprit = culpritIn(run, ON_TRIAL);
  const hint =
    stuck === 'task'
      ? `. Check that the worker on this queue has that workflow type, or set the gate's taskQueues`
      : '';
  const message = `gate workflow ${run.workflowID} is stuck: ${describeFailure(culprit)}${hint}${howToSee(context.snapshot, culprit)}`;
  context.warn('GateStuck', message, run.runID);
}
