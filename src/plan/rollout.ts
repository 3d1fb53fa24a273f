import type { Desired } from '../api/desired.ts';
import type { TestWorkflow } from '../api/worker-deployment-status.ts';
import type { TaskQueue } from '../temporal/model.ts';
import { abort, abortedVerdict } from './abort.ts';
import type { Context } from './context.ts';
import { underDeadline, type Wait } from './deadline.ts';
import { namesOf, noteDrop } from './dropped-queues.ts';
import { planGate } from './gate.ts';
import { planHeadroom } from './headroom.ts';
import { isPolling } from './pollers.ts';
import { describeStep, holdAt, watchRamp } from './ramp.ts';
import { checkReadiness, type Ready } from './readiness.ts';
import { isFastRollback } from './rollback.ts';
import { awaitHandBack, foreignManager, handBackCommand, planMove } from './routing.ts';
import { awaitShares } from './shortfall.ts';
import { activeStep, isPaused, type Position } from './steps.ts';
import { rollingOut, type Verdict } from './verdict.ts';
import type { Version } from './versions.ts';
import type { WorkerChanges } from './workers.ts';

/** Where the target stands. */
export interface Progress {
  verdict: Verdict;
  queues?: TaskQueue[];
  gateRuns?: TestWorkflow[];
  /** Set while the progress deadline is running. */
  waitingSince?: number;
  /** When the routing is next due to change. */
  nextMoveAt?: number;
}

/** Moves traffic toward a build that is not current yet: the target, or the earlier one that an undo goes back to. */
export function planRollout(context: Context, target: Version, desired: Desired, workers: WorkerChanges): Progress {
  const { rollout } = context;
  const undo = target !== context.target;
  const manual = desired.strategy === 'Manual' && !undo && !rollout.promotedTo;
  const goingBack =
    undo ||
    (desired.strategy !== 'Manual' &&
      !rollout.retries &&
      isFastRollback(target, context.versions, desired.rollbackWindowMs, context.now));
  const trial = !goingBack && rollout.promotedTo !== 'Full';
  const stepwise = trial && desired.strategy === 'Progressive';
  const paused = !undo && isPaused(context);
  const ramp = target.status === 'Ramping' ? context.temporal?.routing.ramp : undefined;

  const stage = stepwise && ramp ? watchRamp(context, target, desired, ramp) : undefined;
  if (!undo && context.rollout.aborted) return { verdict: abortedVerdict(context) };
  const readiness = checkReadiness(context, target, desired, workers, goingBack);

  if (!readiness.ready) {
    const { timed, verdict, queues } = readiness;
    return { queues, ...(timed ? awaitPods(context, target, desired, readiness, goingBack) : { verdict }) };
  }

  const gated =
    trial && desired.gate ? planGate(context, target, desired, { gate: desired.gate }, readiness) : undefined;
  const progress = (found: Progress): Progress => ({
    ...found,
    queues: readiness.queues,
    gateRuns: [...(gated?.runs ?? []), ...(found.gateRuns ?? [])],
  });
  if (gated?.verdict) return progress({ verdict: gated.verdict });
  if (manual || foreignManager(context)) return progress({ verdict: leftToHuman(context, target, manual) });
  const held = stage && holdAt(context, target, desired, stage, readiness);
  if (held) return progress(held);
  if (paused)
    return progress({
      verdict: rollingOut(
        'WaitingForPromotion',
        `build ${target.buildID} is ${ramp ? `at ${ramp.percentage}%` : 'ready'}`,
      ),
    });

  const steps = stepwise && hasTrafficToTakeOver(context, target, readiness.queues) ? desired.steps : [];
  const index = stage ? stage.index + 1 : (activeStep(steps, ramp?.percentage ?? 0)?.index ?? 0);
  const step = steps[index];
  return progress(
    planNextMove(context, target, desired, { next: step && { index, step }, goingBack, ready: readiness }),
  );
}

/** To the given step, or with none to current. */
function planNextMove(
  context: Context,
  target: Version,
  desired: Desired,
  { next, goingBack, ready }: { next: Position | undefined; goingBack: boolean; ready: Ready },
): Progress {
  const build = `build ${target.buildID}`;
  const percentage = next?.step.percentage;
  const moving = (message: string) =>
    rollingOut(target.status === 'Ramping' ? 'Ramping' : 'WaitingForPromotion', message);
  const shares = planHeadroom(context, target, desired, percentage ?? 100);
  // Going back does not wait for the extra pods: the bad build may hold the very room that they need.
  const wait = goingBack ? undefined : awaitShares(context, target, desired, shares, percentage ?? 100);
  if (wait) return awaitPods(context, target, desired, wait, goingBack);
  noteDrop(context, target, ready.dropped);
  const leaving = ready.dropped.length > 0 ? `, leaving ${namesOf(ready.dropped)} behind` : '';
  const move = (why: string, event: string) =>
    planMove(context, {
      buildID: target.buildID,
      percentage,
      ignoreMissingTaskQueues: ready.ignoreMissingTaskQueues,
      why: `${why}${leaving}`,
      event,
    });
  if (next) move(`ramp ${build} to ${describeStep(next, desired)}`, 'Ramped');
  else if (goingBack) move(`make ${build} current again, skipping any gate and steps`, 'RolledBack');
  else move(`make ${build} current`, 'Promoted');
  return {
    verdict: moving(next ? `${build} is moving to ${describeStep(next, desired)}` : `${build} is being made current`),
  };
}

/** Aborting a rollback would leave the traffic on the very build that it is getting away from. */
function awaitPods(context: Context, target: Version, desired: Desired, wait: Wait, goingBack: boolean): Progress {
  const { missed, ...progress } = underDeadline(context, target, desired, wait);
  return missed && desired.progressDeadlineAbort && !goingBack
    ? { verdict: abort(context, 'Deadline', missed) }
    : progress;
}

/** With no current build, a ramp leaves the rest of the traffic to unversioned workers, so they must cover every queue. */
function hasTrafficToTakeOver(context: Context, target: Version, queues: TaskQueue[]): boolean {
  if (context.current || target.status === 'Ramping') return true;
  const pollers = queues
    .filter(({ type }) => type !== 'nexus')
    .map((queue) => context.facts.ask('pollers', queue, { essential: true }));
  return pollers.length > 0 && pollers.every(({ value = [] }) => isPolling(context, value, undefined));
}

function leftToHuman(context: Context, { buildID, status }: Version, manual: boolean): Verdict {
  const { temporal, snapshot } = context;
  awaitHandBack(context);
  const ramping = status === 'Ramping';
  const state = `build ${buildID} is ${ramping ? `at ${temporal?.routing.ramp?.percentage}%` : 'ready'}`;
  if (!manual) {
    const message = `${state}, but ${temporal?.manager} manages the routing. To hand it back, run ${handBackCommand(context)}`;
    return { phase: 'Paused', reason: 'ManagedElsewhere', message };
  }
  const { name, namespace } = snapshot.object.metadata;
  const message = `${state} and the strategy is Manual. Run \`shiftboss promote ${name} -n ${namespace}\`, or change the routing in Temporal`;
  return { phase: 'Paused', reason: ramping ? 'Ramping' : 'WaitingForPromotion', message };
}
