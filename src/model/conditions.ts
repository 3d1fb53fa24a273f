import type { Condition } from '../api/fields.ts';
import { printable } from '../support/text.ts';
import { toTimestamp } from '../support/time.ts';

export const LONGEST_MESSAGE = 2000;

export function conditionOf<C extends { type: string }>(
  status: { conditions?: C[] } | undefined,
  type: string,
): C | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Builds a condition. It keeps the time of `previous` for as long as its status is the same. */
export function nextCondition(
  { type, status, reason, message }: Pick<Condition, 'type' | 'status' | 'reason' | 'message'>,
  previous: Condition | undefined,
  { generation, now }: { generation: number | undefined; now: number },
): Condition {
  return {
    type,
    status,
    reason,
    message: printable(message, LONGEST_MESSAGE),
    observedGeneration: generation,
    lastTransitionTime: previous?.status === status ? previous.lastTransitionTime : toTimestamp(now),
  };
}
