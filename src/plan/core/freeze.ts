import type { FreezeStatus } from '../../api/history.ts';
import { describeDeed } from '../../model/commands.ts';
import { freezeIn } from '../../model/freeze.ts';
import type { Snapshot } from './snapshot.ts';
import type { Verdict } from './verdict.ts';

/** While the freezes cannot be read, the last that we reported stands. */
export function freezeOf({ freezes, object }: Snapshot): FreezeStatus | undefined {
  return freezes ? freezeIn(freezes) : object.status?.freeze;
}

/** `held` says what the freeze holds. */
export function frozenVerdict(snapshot: Snapshot, freeze: FreezeStatus, held: string): Verdict {
  const until = `\`shiftboss thaw -n ${snapshot.object.metadata.namespace}\``;
  const message = `${describeDeed(freeze, 'froze the namespace')}, until ${until}: ${held}`;
  return { phase: 'Paused', reason: 'RolloutFrozen', message };
}
