import type { FreezeStatus } from '../api/history.ts';
import { LONGEST_REASON, LONGEST_USER } from '../api/names.ts';
import type { RolloutFreeze } from '../api/rollout-command.ts';
import { printable } from '../support/text.ts';

/** The oldest of a namespace's freezes speaks for all. */
export function freezeIn(freezes: RolloutFreeze[]): FreezeStatus | undefined {
  const orderOf = ({ metadata }: RolloutFreeze) => `${metadata.creationTimestamp} ${metadata.name}`;
  const [oldest] = freezes.toSorted((a, b) => orderOf(a).localeCompare(orderOf(b)));
  if (!oldest) return undefined;
  const { requestedBy, verified, reason } = oldest.spec ?? {};
  return {
    since: oldest.metadata.creationTimestamp ?? '',
    requestedBy: requestedBy && printable(requestedBy, LONGEST_USER),
    verified,
    reason: reason && printable(reason, LONGEST_REASON),
  };
}
