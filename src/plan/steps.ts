import type { Step } from '../api/desired.ts';
import type { Ramp } from '../temporal/model.ts';

export type StepMove =
  | { kind: 'ramp'; index: number; percentage: number }
  | { kind: 'hold'; index: number; until: number | undefined }
  | { kind: 'promote' };

/**
 * One move at a time, timed from Temporal's own record of the last one. However long the controller was away,
 * no step is skipped or cut short.
 */
export function nextMove(steps: Step[], ramp: Ramp | undefined, now: number): StepMove {
  const enter = (index: number): StepMove => {
    const step = steps[index];
    return step ? { kind: 'ramp', index, percentage: step.percentage } : { kind: 'promote' };
  };
  if (!ramp) return enter(0);
  const index = Math.max(
    steps.findLastIndex(({ percentage }) => percentage <= ramp.percentage),
    0,
  );
  const step = steps[index];
  if (step?.percentage !== ramp.percentage) return enter(index);
  const until = ramp.changedAt === undefined || step.pauseMs === undefined ? undefined : ramp.changedAt + step.pauseMs;
  return until !== undefined && until <= now ? enter(index + 1) : { kind: 'hold', index, until };
}
