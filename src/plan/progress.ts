import type { Desired } from '../api/desired.ts';
import { abortedVerdict } from './abort.ts';
import type { Context } from './context.ts';
import { groupOf } from './pods.ts';
import { type Progress, planRollout } from './rollout.ts';
import { planServing } from './serving.ts';
import { isPaused, trackPause } from './steps.ts';
import type { Version } from './versions.ts';

/** Hands the target to the policy for its situation. Undefined when nothing can be said, for want of a spec or of Temporal. */
export function planProgress(context: Context): Progress | undefined {
  const { desired, temporal, target, specProblem, reported } = context;
  if (!desired || !target || specProblem) return undefined;
  if (context.rollout.aborted) return planAborted(context, desired);

  // Pods can be judged without Temporal, provided that this very build was in place when we last looked.
  if (target.status === 'Current' && (temporal || reported.targetVersion?.buildID === target.buildID)) {
    // What operators asked of the rollout is done. It must not apply again if the routing is moved by hand.
    const { buildID, startedAt, waitingSince, retries, analysis } = context.rollout;
    context.rollout = { buildID, startedAt, waitingSince, retries, analysis };
    return planServing(context, target, desired);
  }

  trackPause(context, target.status === 'Ramping' ? temporal?.routing.ramp : undefined);
  if (!temporal) return undefined;
  context.rollout.step = undefined;
  const progress = planRollout(context, target, desired);
  if (!isPaused(context) || progress.verdict.phase === 'Degraded') return progress;
  const until = desired.paused ? 'spec.rollout.paused is removed' : '`shiftboss resume`';
  return {
    ...progress,
    verdict: {
      phase: 'Paused',
      reason: 'RolloutPaused',
      message: `paused until ${until}: ${progress.verdict.message}`,
    },
  };
}

function planAborted(context: Context, desired: Desired): Progress {
  const { wanted, temporal } = context;
  if (context.rollout.aborted?.heldOn === undefined || wanted?.status === 'Current')
    return { verdict: abortedVerdict(context) };
  if (!wanted || !temporal)
    return {
      verdict: abortedVerdict(
        context,
        wanted ? 'waiting for Temporal to answer' : 'nothing is left of the earlier build',
      ),
    };
  const { verdict, waitingSince } = planRollout(context, wanted, asItRan(wanted, desired));
  return { verdict: abortedVerdict(context, verdict.message), waitingSince };
}

/** An earlier build must be ready in the groups that it had, which need not be the spec's. */
function asItRan({ saved, deployments }: Version, desired: Desired): Desired {
  const templates = new Map([
    ...saved,
    ...deployments.map((deployment) => [groupOf(deployment), deployment.spec?.template ?? {}] as const),
  ]);
  const groups = [...templates].map(([name, template]) => ({
    settings: {},
    ...desired.groups.find((group) => group.name === name),
    name,
    template,
  }));
  return { ...desired, groups };
}
