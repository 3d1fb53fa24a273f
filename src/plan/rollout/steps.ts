import type { Step } from '../../api/desired.ts';
import { fromTimestamp, toExactTimestamp } from '../../support/time.ts';
import type { Ramp } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { freezeOnTarget } from '../core/freeze.ts';

export interface Position {
  index: number;
  step: Step;
}

/** The last step at or below the live ramp, or else the first. A ramp that somebody set by hand is put back to it. */
export function activeStep(steps: Step[], percentage: number): Position | undefined {
  const index = Math.max(
    steps.findLastIndex((step) => step.percentage <= percentage),
    0,
  );
  const step = steps[index];
  return step && { index, step };
}

export function isPaused(context: Context): boolean {
  return !!(context.desired?.paused || context.rollout.paused || freezeOnTarget(context));
}

/** Keeps account of time spent paused. Ending a pause needs the ramp, so that waits until Temporal has been read. */
export function trackPause(context: Context, ramp: Ramp | undefined): void {
  const { rollout, rolloutState, now, temporal } = context;
  if (isPaused(context)) return rolloutState.notePaused();
  const pausedAt = fromTimestamp(rollout.pausedSince);
  if (pausedAt === undefined || !temporal) return;
  if (ramp?.changedAt === undefined) return rolloutState.notePauseEnded(undefined);
  const pausedMs = pausedMsOf(context, ramp) + Math.max(now - Math.max(pausedAt, ramp.changedAt), 0);
  rolloutState.notePauseEnded({ seconds: pausedMs / 1000, stepStartedAt: toExactTimestamp(ramp.changedAt) });
}

function pausedMsOf({ rollout: { pausedFor } }: Context, ramp: Ramp): number {
  return pausedFor && fromTimestamp(pausedFor.stepStartedAt) === ramp.changedAt
    ? Math.round(pausedFor.seconds * 1000)
    : 0;
}

/**
 * Counted from Temporal's own record of the last move, so however long the controller was away, no step is skipped or
 * cut short. Undefined when no amount of waiting would end the step.
 */
export function stepEnd(context: Context, step: Step, ramp: Ramp): number | undefined {
  if (isPaused(context) || step.pauseMs === undefined || ramp.changedAt === undefined) return undefined;
  return (
    Math.max(ramp.changedAt, fromTimestamp(context.rollout.templateChangedAt) ?? 0) +
    step.pauseMs +
    pausedMsOf(context, ramp)
  );
}
