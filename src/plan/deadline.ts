import type { Desired } from '../api/desired.ts';
import { formatDuration } from '../api/duration.ts';
import { listed } from '../support/text.ts';
import { fromTimestamp } from '../support/time.ts';
import type { Context } from './context.ts';
import { type PodFacts, periodAfter } from './facts.ts';
import { conditionOf } from './pods.ts';
import { degraded, type Verdict } from './verdict.ts';
import type { Version } from './versions.ts';

/** Most pods start within this time, and looking at them would only cost calls. */
const DIAGNOSE_AFTER_MS = 3_000;

export interface Wait {
  verdict: Verdict;
  /** What to say after the deadline, unless the pods have a fault. */
  overdue?: Verdict;
  /** The way out, when the pods are sound and the verdict itself says what is wrong. */
  advice?: string;
}

interface Timed {
  verdict: Verdict;
  waitingSince: number;
  /** Once the deadline has passed, why. */
  missed?: string;
}

/**
 * Times a wait for the target's pods or pollers, and adds its likely cause to the verdict. We keep the time ourselves,
 * because Kubernetes' own deadline misses a Deployment that is scaled up from zero, and pods that never poll.
 */
export function underDeadline(context: Context, target: Version, desired: Desired, wait: Wait): Timed {
  const { verdict, overdue, advice } = wait;
  const { rollout, specIsReported, now } = context;
  // An edit may be the fix, so it starts the clock again.
  const waitingSince = (specIsReported ? fromTimestamp(rollout.waitingSince) : undefined) ?? now;
  const late = context.reached(waitingSince + desired.progressDeadlineMs);
  if (verdict.phase === 'Degraded') return { verdict, waitingSince, missed: late ? verdict.message : undefined };

  const cause =
    late || advice || context.reached(waitingSince + DIAGNOSE_AFTER_MS)
      ? podTrouble(context, target, now - waitingSince)
      : undefined;
  const explained = cause ? `${verdict.message}: ${cause}` : verdict.message;
  const message = advice ? `${explained}. ${advice}` : explained;
  if (!late) return { verdict: { ...verdict, message }, waitingSince };
  if (advice) return { verdict: degraded('ProgressDeadlineExceeded', message), waitingSince, missed: explained };
  if (overdue && !cause) return { verdict: overdue, waitingSince, missed: overdue.message };
  const missed = `build ${target.buildID} has lacked available, polling pods for ${formatDuration(desired.progressDeadlineMs)}: ${cause ?? verdict.message}`;
  return {
    verdict: degraded('ProgressDeadlineExceeded', `${missed}. Fix the cause, or change or revert the pod template`),
    waitingSince,
    missed,
  };
}

export function podTrouble(context: Context, { buildID, deployments }: Version, waitedMs: number): string | undefined {
  const ofDeployments = deployments.flatMap((deployment) => {
    if (deployment.spec?.paused) return [`Deployment ${deployment.metadata.name} is paused`];
    const failure = conditionOf(deployment, 'ReplicaFailure');
    // Each attempt has another pod name.
    return failure?.status === 'True'
      ? [`pods cannot be created: ${failure.message?.replace(/^pods "[^"]*" is /, '')}`]
      : [];
  });
  const ofPods = podsAfter(context, waitedMs).flatMap((pod) => (pod.buildID === buildID && pod.trouble) || []);
  return listed([...new Set([...ofDeployments, ...ofPods])].sort(), 2, '; ') || undefined;
}

/** The object's pods, looked at less often as a wait for them drags on. None while they cannot be read. */
export function podsAfter(context: Context, waitedMs: number): PodFacts[] {
  return context.facts.ask('pods', null, { everyMs: periodAfter(waitedMs, 32_000) }).value ?? [];
}
