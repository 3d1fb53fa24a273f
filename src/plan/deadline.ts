import type { Desired } from '../api/desired.ts';
import { formatDuration } from '../api/duration.ts';
import { listed } from '../support/text.ts';
import { fromTimestamp } from '../support/time.ts';
import type { Context } from './context.ts';
import { periodAfter } from './facts.ts';
import { conditionOf } from './pods.ts';
import { degraded, type Verdict } from './verdict.ts';
import type { Version } from './versions.ts';

/** Most pods start within this time, and looking at them would only cost calls. */
const DIAGNOSE_AFTER_MS = 3_000;

/**
 * Times a wait for the target's pods or pollers, and adds its likely cause to the verdict. We keep the time ourselves,
 * because Kubernetes' own deadline misses a Deployment that is scaled up from zero, and pods that never poll.
 */
export function underDeadline(
  context: Context,
  target: Version,
  desired: Desired,
  { verdict, overdue: whenOverdue }: { verdict: Verdict; overdue?: Verdict },
): { verdict: Verdict; waitingSince: number } {
  const { reported, specIsReported, now } = context;
  // An edit may be the fix, so it starts the clock again.
  const sameWait = specIsReported && reported.rollout?.buildID === target.buildID;
  const waitingSince = (sameWait ? fromTimestamp(reported.rollout?.waitingSince) : undefined) ?? now;
  if (verdict.phase === 'Degraded') return { verdict, waitingSince };

  const overdue = context.reached(waitingSince + desired.progressDeadlineMs);
  const cause =
    overdue || context.reached(waitingSince + DIAGNOSE_AFTER_MS)
      ? podTrouble(context, target, now - waitingSince)
      : undefined;
  if (!overdue)
    return { verdict: cause ? { ...verdict, message: `${verdict.message}: ${cause}` } : verdict, waitingSince };
  if (whenOverdue && !cause) return { verdict: whenOverdue, waitingSince };
  const message = `build ${target.buildID} has had no available, polling pods for ${formatDuration(desired.progressDeadlineMs)}: ${cause ?? verdict.message}. Fix the cause, or change or revert the pod template`;
  return { verdict: degraded('ProgressDeadlineExceeded', message), waitingSince };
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
  const pods = context.facts.ask('pods', null, { everyMs: periodAfter(waitedMs, 32_000) }).value ?? [];
  const ofPods = pods.flatMap((pod) => (pod.buildID === buildID && pod.trouble) || []);
  return listed([...new Set([...ofDeployments, ...ofPods])].sort(), 2, '; ') || undefined;
}
