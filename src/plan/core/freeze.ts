import type { FreezeStatus, History } from '../../api/history.ts';
import { describeDeed } from '../../model/requesters.ts';
import { freezeIn } from '../../model/freeze.ts';
import { rejectionOf } from '../../model/history.ts';
import type { Snapshot } from './snapshot.ts';
import type { Verdict } from './verdict.ts';
import type { Version } from './versions.ts';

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

interface Frozen {
  freeze?: FreezeStatus;
  history?: History;
  current?: Version;
  target?: Version;
}

/** The freeze, if it holds the target. It lets the spec go back from a build that was judged bad, as it lets an undo. */
export function freezeOnTarget({ freeze, history, current, target }: Frozen): FreezeStatus | undefined {
  const isSound = target?.lastCurrentAt !== undefined && !rejectionOf(history, target.buildID);
  return isSound && rejectionOf(history, current?.buildID) ? undefined : freeze;
}
