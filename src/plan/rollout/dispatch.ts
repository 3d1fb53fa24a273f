import type { Desired } from '../../api/desired.ts';
import { describeDeed } from '../../model/requesters.ts';
import { groupOf } from '../../model/deployments.ts';
import { buildHash } from '../../render/build-id.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { freezeOnTarget, frozenVerdict } from '../core/freeze.ts';
import { endOfRestore } from '../core/loss.ts';
import { awaitHandBack, foreignManager, howToTakeOver, planClearRamp } from '../core/routing.ts';
import { type Progress, rollingOut, type Verdict } from '../core/verdict.ts';
import { hasTemplates, type Version } from '../core/versions.ts';
import type { WorkerChanges } from '../workers/changes.ts';
import { planHeadroomForReturn } from '../workers/headroom.ts';
import { abortedVerdict } from './abort.ts';
import { planRollout } from './rollout.ts';
import { planServing } from './serving.ts';
import { isPaused, trackPause } from './steps.ts';
import { noteIdleUnversionedWorkers, planReturnToUnversioned, warnOfUnservedQueues } from './unversioned.ts';
import { planWatch } from './watch.ts';

/** Hands the target to the policy for its situation. Undefined when nothing can be said, for want of a spec or of Temporal. */
export function planProgress(context: Context, workers: WorkerChanges): Progress | undefined {
  const { desired, temporal, target, specProblem, reported } = context;
  if (!desired || !target || specProblem) return undefined;
  if (context.rollout.aborted) return planAborted(context, desired, workers);

  if (context.isRecovering) return planRecovery(context, desired, workers);

  const unwanted = unwantedRamp(context, target, desired);
  if (unwanted) return unwanted.verdict && { verdict: unwanted.verdict };

  // Pods can be judged without Temporal, provided that this very build was in place when we last looked.
  if (target.status === 'Current' && (temporal || reported.targetVersion?.buildID === target.buildID)) {
    context.rolloutState.noteComplete();
    const progress = planWatch(context, target, desired, planServing(context, target, desired, workers));
    if (!context.rollout.aborted) noteIdleUnversionedWorkers(context, target, progress.queues);
    return progress;
  }

  context.rolloutState.noteTemplates(desired.customBuildID && buildHash(desired.groups).slice(0, 16));
  trackPause(context, target.status === 'Ramping' ? temporal?.routing.ramp : undefined);
  if (!temporal) return undefined;
  context.rolloutState.noteStep(undefined);
  const progress = planRollout(context, target, desired, workers);
  if (!isPaused(context) || progress.verdict.phase === 'Degraded') return progress;
  return { ...progress, verdict: pausedVerdict(context, desired, progress.verdict.message) };
}

function pausedVerdict(context: Context, desired: Desired, state: string): Verdict {
  const { snapshot, history } = context;
  const freeze = freezeOnTarget(context);
  if (freeze) return frozenVerdict(snapshot, freeze, state);
  const until = desired.paused ? 'spec.rollout.paused is removed' : '`shiftboss resume`';
  const pause = history?.rollouts.at(-1)?.commands?.findLast(({ verb, accepted }) => verb === 'pause' && accepted);
  const by = !desired.paused && pause?.requestedBy ? `; ${describeDeed(pause, 'paused it')}` : '';
  return { phase: 'Paused', reason: 'RolloutPaused', message: `paused until ${until}: ${state}${by}` };
}

/** While another build keeps a share of the traffic the spec is not met, and nothing may hold up taking it away. */
function unwantedRamp(context: Context, target: Version, desired: Desired): { verdict?: Verdict } | undefined {
  const ramping = context.versions.find((version) => version.status === 'Ramping' && version !== target);
  if (!ramping || desired.strategy === 'Manual') return undefined;
  if (!context.temporal) return {};
  const manager = foreignManager(context);
  if (!manager)
    return { verdict: rollingOut('WaitingForPromotion', `the ramp to build ${ramping.buildID} is being cleared`) };
  if (target.status !== 'Current') return undefined;
  awaitHandBack(context);
  const message = `build ${ramping.buildID} keeps ${context.temporal.routing.ramp?.percentage}% of the traffic, because ${manager} manages the routing. ${howToTakeOver(context)}`;
  return { verdict: { phase: 'Paused', reason: 'ManagedElsewhere', message } };
}

/** The rollout waits until the build that was current has its traffic back. */
function planRecovery(context: Context, desired: Desired, workers: WorkerChanges): Progress | undefined {
  const { temporal, recovery, recovering: version } = context;
  if (!temporal) return undefined;
  const lost = `Temporal has lost its routing, and build ${recovery?.buildID} is to get its traffic back`;
  const wayOut = `. To go on without it, run ${context.commandLine('promote', '--full')}`;
  if (!version || !hasTemplates(version)) {
    const waiting = `waiting until ${toTimestamp(endOfRestore(context))} for its Deployments or ControllerRevisions to be restored`;
    return { verdict: rollingOut('WaitingForPollers', `${lost}: ${waiting}${wayOut}`) };
  }
  if (context.routeChange) return { verdict: rollingOut('WaitingForPromotion', `${lost}: clearing the ramp`) };
  const { verdict, waitingSince } = planRollout(context, version, asItRan(version, desired), workers);
  const canSkip = verdict.phase === 'Degraded' && version !== context.target;
  return { verdict: { ...verdict, message: `${lost}: ${verdict.message}${canSkip ? wayOut : ''}` }, waitingSince };
}

function planAborted(context: Context, desired: Desired, workers: WorkerChanges): Progress {
  const { wanted, temporal } = context;
  if (foreignManager(context)) awaitHandBack(context);
  warnOfUnservedQueues(context);
  if (context.rollout.aborted?.toUnversioned)
    return { verdict: abortedVerdict(context, planReturnToUnversioned(context)) };
  if ((context.rollout.aborted?.heldOn === undefined && !context.recovering) || wanted?.status === 'Current')
    return { verdict: abortedVerdict(context) };
  if (!wanted || !temporal)
    return {
      verdict: abortedVerdict(
        context,
        wanted ? 'waiting for Temporal to answer' : 'nothing is left of the earlier build',
      ),
    };
  // Clearing a ramp must not depend on any read about the earlier build.
  if (context.routeChange) return { verdict: abortedVerdict(context, 'clearing the ramp') };
  // With no group to wait for, it would count as ready.
  if (!hasTemplates(wanted))
    return { verdict: abortedVerdict(context, `build ${wanted.buildID} has no workers and no saved pod templates`) };
  const { verdict, waitingSince } = planRollout(context, wanted, asItRan(wanted, desired), workers);
  if (verdict.phase === 'Degraded') {
    const occurrence = `${context.rollout.startedAt} ${verdict.reason}`;
    context.notices.push({ type: 'Warning', reason: 'UndoStalled', message: verdict.message, occurrence });
  }
  return { verdict: abortedVerdict(context, verdict.message), waitingSince };
}

/** An earlier build must be ready in the groups that it had, which need not be the spec's. */
function asItRan(version: Version, desired: Desired): Desired {
  const names = new Set([...version.savedGroups, ...version.deployments.map(groupOf)]);
  const groups = [...names].map((name) => ({
    settings: {},
    labels: {},
    ...desired.groups.find((group) => group.name === name),
    name,
    // Going back passes no gate, which alone would look at it.
    template: {},
  }));
  return { ...desired, groups };
}

/** Traffic leaves a build that is no longer wanted at once, whatever the health of the one that is. */
export function planUnwantedRamp(context: Context): void {
  const { temporal, desired, target, wanted, rollout } = context;
  const ramp = temporal?.routing.ramp;
  if (!ramp || ramp.buildID === wanted?.buildID) return;
  const ofTarget = ramp.buildID === target?.buildID;
  // Under Manual, a ramp is a person's unless a command says otherwise.
  if (!(desired && desired.strategy !== 'Manual') && !(rollout.aborted && (ofTarget || rollout.aborted.heldOn))) return;
  const whyNotTarget = rollout.aborted ? 'its rollout is aborted' : 'its rollout starts again';
  planClearRamp(context, ofTarget ? whyNotTarget : 'it is not the target');
  const ramping = context.versionNamed(ramp.buildID);
  if (ramping && !foreignManager(context)) planHeadroomForReturn(context, ramping);
}
