import type { TroubleKind } from '../../model/troubles.ts';
import type { Row } from '../../view/row.ts';
import { type Tone, toneOf } from '../../view/tone.ts';
import { Badge } from './parts.tsx';

/** For the troubles that the phase does not tell. A worker with one of these must not look simply green. */
const BESIDE_PHASE: Partial<Record<TroubleKind, [word: string, tone: Tone]>> = {
  outage: ['Outage', 'bad'],
  deletionBlocked: ['Blocked', 'bad'],
  stuck: ['Stuck workflows', 'bad'],
  nearCap: ['Near the cap', 'warning'],
  warning: ['Warning', 'warning'],
};

const troubleOf = ({ needs }: Row) => needs && BESIDE_PHASE[needs.kind];

export const toneOfRow = (row: Row): Tone => troubleOf(row)?.[1] ?? (row.phase ? toneOf(row.phase) : 'warning');

/** The phase, and whatever else a glance must take in. */
export function Standing({ row }: { row: Row }) {
  const trouble = troubleOf(row);
  const isInDoubt = !!trouble || !row.isObserved;
  return (
    <span class="standing">
      {trouble && <Badge word={trouble[0]} tone={trouble[1]} />}
      {row.phase ? (
        <Badge word={row.phase} tone={isInDoubt && row.phase === 'Running' ? 'neutral' : undefined} />
      ) : (
        <Badge word="Not seen" tone="warning" />
      )}
      {row.phase && !row.isObserved && <Badge word="Edit not seen" tone="warning" />}
      {row.managedBy && <Badge word="Managed elsewhere" tone="warning" shape="lock" />}
      {row.isFrozen && <Badge word="Frozen" tone="busy" shape="frozen" />}
    </span>
  );
}
