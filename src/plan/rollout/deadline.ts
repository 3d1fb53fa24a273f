import type { Desired } from '../../api/desired.ts';
import { formatDuration } from '../../api/duration.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import { degraded, type Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';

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
  const { rollout, specIsReported, reported, snapshot, now } = context;
  // An edit may be the fix, so it starts the wait again. So does finding that the clock was wrong.
  const isSameClock = (reported.clockSkewSeconds ?? 0) * 1000 === (snapshot.skewMs?.temporal ?? 0);
  const waitingSince = (specIsReported && isSameClock ? fromTimestamp(rollout.waitingSince) : undefined) ?? now;
  const late = context.reached(waitingSince + desired.progressDeadlineMs);
  if (verdict.phase === 'Degraded') return { verdict, waitingSince, missed: late ? verdict.message : undefined };

  const cause =
    late || advice || context.reached(waitingSince + DIAGNOSE_AFTER_MS + (snapshot.patienceMs ?? 0))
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
