import type { Desired } from '../../api/desired.ts';
import type { Context } from '../core/context.ts';
import { awaitHandBack, foreignManager, howToTakeOver, planRouteChange } from '../core/routing.ts';
import { type Progress, rollingOut, type Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import type { WorkerChanges } from '../workers/changes.ts';
import { planHeadroom } from '../workers/headroom.ts';
import { abort } from './abort.ts';
import { underDeadline, type Wait } from './deadline.ts';
import { namesOf, noteDrop } from './dropped-queues.ts';
import { planGate } from './gate.ts';
import { describeStep, type Stage, waitAtStep, watchRamp } from './ramp.ts';
import { checkReadiness, type Ready } from './readiness.ts';
import { awaitReplay } from './replay.ts';
import { isFastRollback } from './rollback.ts';
import { awaitShares } from './shortfall.ts';
import { activeStep, isPaused, type Position } from './steps.ts';
import { noteUnversionedWorkers } from './unversioned.ts';
import { prepareWatch } from './watch.ts';

/** How a build is to get its traffic. */
interface Course {
  /** It is the earlier build that an undo goes back to, or the one whose traffic Temporal has lost. */
  isUndo: boolean;
  /** By an undo, or by a revert within `rollbackWindow`. */
  goingBack: boolean;
  /** Whether it must pass its replay check and its gate. */
  onTrial: boolean;
  takesSteps: boolean;
  /** A person decides when it gets traffic. */
  isManual: boolean;
}

function courseOf(context: Context, target: Version, desired: Desired): Course {
  const { promotedTo, retries } = context.rollout;
  const isUndo = target !== context.target || target === context.recovering;
  const manualStrategy = desired.strategy === 'Manual';
  const isRevert =
    !manualStrategy && !retries && isFastRollback(target, context.versions, desired.rollbackWindowMs, context.now);
  const goingBack = isUndo || isRevert;
  const onTrial = !goingBack && promotedTo !== 'Full';
  return {
    isUndo,
    goingBack,
    onTrial,
    takesSteps: onTrial && desired.strategy === 'Progressive',
    isManual: manualStrategy && !isUndo && !promotedTo,
  };
}

const rampOf = ({ temporal }: Context, { status }: Version) =>
  status === 'Ramping' ? temporal?.routing.ramp : undefined;

/** Moves traffic toward a build that is not current yet: the target, or the earlier one that an undo goes back to. */
export function planRollout(context: Context, target: Version, desired: Desired, workers: WorkerChanges): Progress {
  const course = courseOf(context, target, desired);
  const ramp = rampOf(context, target);
  const { stage, aborted } = course.takesSteps && ramp ? watchRamp(context, target, desired, ramp) : {};
  if (aborted) return { verdict: aborted };

  const readiness = checkReadiness(context, target, desired, workers, course.goingBack);
  const { queues } = readiness;
  if (!readiness.ready) {
    if (!readiness.timed) return { queues, verdict: readiness.verdict };
    return { queues, ...awaitPods(context, target, desired, readiness, course.goingBack) };
  }

  noteUnversionedWorkers(context, target, readiness.queues);
  const replaying = course.onTrial ? awaitReplay(context, target, desired) : undefined;
  if (replaying) return { queues, verdict: replaying };
  const gate = course.onTrial ? desired.gate : undefined;
  const gated = gate && planGate(context, target, desired, { gate }, readiness);
  const progress: Progress = gated?.verdict
    ? { verdict: gated.verdict }
    : planTraffic(context, target, desired, { course, stage, ready: readiness });
  return { ...progress, queues, gateRuns: [...(gated?.runs ?? []), ...(progress.gateRuns ?? [])] };
}

/** Gives more traffic to a build that is ready and has passed its gate, unless a person or a step holds that. */
function planTraffic(
  context: Context,
  target: Version,
  desired: Desired,
  { course, stage, ready }: { course: Course; stage: Stage | undefined; ready: Ready },
): Progress {
  if (course.isManual || foreignManager(context)) return { verdict: leftToHuman(context, target, course.isManual) };
  const held = stage && waitAtStep(context, target, desired, stage, ready);
  if (held) return held;
  const ramp = rampOf(context, target);
  if (!course.isUndo && isPaused(context)) {
    const state = ramp ? `at ${ramp.percentage}%` : 'ready';
    return { verdict: rollingOut('WaitingForPromotion', `build ${target.buildID} is ${state}`) };
  }

  const hasTrafficToTakeOver = !!context.current || !!ramp || !!context.rollout.replacesUnversioned;
  const steps = course.takesSteps && hasTrafficToTakeOver ? desired.steps : [];
  const index = stage ? stage.index + 1 : (activeStep(steps, ramp?.percentage ?? 0)?.index ?? 0);
  const step = steps[index];
  return planNextRouteChange(context, target, desired, { next: step && { index, step }, course, ready });
}

/** To the given step, or with none to current. */
function planNextRouteChange(
  context: Context,
  target: Version,
  desired: Desired,
  { next, course, ready }: { next: Position | undefined; course: Course; ready: Ready },
): Progress {
  const { goingBack } = course;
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
    planRouteChange(context, {
      buildID: target.buildID,
      percentage,
      ignoreMissingTaskQueues: ready.ignoreMissingTaskQueues,
      why: `${why}${leaving}`,
      event,
    });
  if (!next && !course.isUndo) prepareWatch(context, desired, course.onTrial);
  const skipping = context.recovering
    ? ', because Temporal had lost its routing'
    : skippedBy(course, desired, !next && target.status !== 'Ramping');
  if (next) move(`ramp ${build} to ${describeStep(next, desired)}`, 'Ramped');
  else if (goingBack) move(`make ${build} current again${skipping}`, 'RolledBack');
  else move(`make ${build} current${skipping}`, 'Promoted');
  return {
    verdict: moving(next ? `${build} is moving to ${describeStep(next, desired)}` : `${build} is being made current`),
  };
}

/** What a promotion leaves out, and why, for its Event. */
function skippedBy({ isUndo, goingBack, onTrial, takesSteps }: Course, desired: Desired, hadNoRamp: boolean): string {
  if (isUndo) return ', skipping any gate and steps because of an undo';
  if (goingBack) return ', skipping any gate and steps because it was current within rollout.rollbackWindow';
  if (!onTrial && (desired.gate || desired.replay || desired.strategy === 'Progressive' || desired.analysis))
    return ', skipping its gates, steps and analysis because of promote --full';
  if (takesSteps && hadNoRamp)
    return ', skipping its steps because no build is current and no unversioned worker polls its queues, so the rest of the traffic would have no worker';
  return '';
}

/** Aborting a rollback would leave the traffic on the very build that it is getting away from. */
function awaitPods(context: Context, target: Version, desired: Desired, wait: Wait, goingBack: boolean): Progress {
  const { missed, ...progress } = underDeadline(context, target, desired, wait);
  return missed && desired.progressDeadlineAbort && !goingBack
    ? { verdict: abort(context, 'Deadline', missed) }
    : progress;
}

function leftToHuman(context: Context, { buildID, status }: Version, manual: boolean): Verdict {
  const { temporal } = context;
  awaitHandBack(context);
  const ramping = status === 'Ramping';
  const state = `build ${buildID} is ${ramping ? `at ${temporal?.routing.ramp?.percentage}%` : 'ready'}`;
  if (!manual) {
    const message = `${state}, but ${temporal?.manager} manages the routing. ${howToTakeOver(context)}`;
    return { phase: 'Paused', reason: 'ManagedElsewhere', message };
  }
  const message = `${state} and the strategy is Manual. Run ${context.commandLine('promote')}, or change the routing in Temporal`;
  return { phase: 'Paused', reason: ramping ? 'Ramping' : 'WaitingForPromotion', message };
}
