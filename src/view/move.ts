import type { MoveStatus } from '../api/old-build-status.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { reportedEntries } from '../model/builds.ts';
import { describeChanges } from '../model/moves.ts';
import { counted } from '../support/text.ts';
import { fromTimestamp } from '../support/time.ts';

export interface MoveView {
  text: string;
  hasTrouble: boolean;
  endedAt?: string;
}

/** How long a move that has ended stays on the screen. */
const RECENT_MS = 3_600_000;

export function describeMove(move: MoveStatus): string {
  const { from, to, unpin, message } = move;
  return `${unpin ? `unpinning on ${from}` : `${from} → ${to}`}: ${progressOf(move)}${message ? `; ${message}` : ''}`;
}

function progressOf(move: MoveStatus): string {
  const { from, state, total, remaining, only, changed } = move;
  const left = `${remaining} of ${counted(total, 'workflow')} left`;
  if (state !== 'Completed') return state === 'Moving' ? left : `stopped, ${left}`;
  if (changed !== undefined) return `complete${describeChanges(move)}`;
  return `complete, with no ${only ? 'such ' : ''}workflow left on ${from}`;
}

/** A move that has ended is old news once another rollout begins, or the build that it emptied is gone. */
export function moveView({ status }: WorkerDeployment, now: number): MoveView | undefined {
  const move = status?.move;
  if (!move) return undefined;
  const view = { text: describeMove(move), hasTrouble: !!move.message, endedAt: move.endedAt };
  const endedAt = fromTimestamp(move.endedAt);
  if (endedAt === undefined) return view;
  const isOvertaken = (fromTimestamp(status.rollout?.startedAt) ?? 0) > endedAt;
  const isSourceGone = reportedEntries(status).every(({ buildID }) => buildID !== move.from);
  return isOvertaken || isSourceGone || now - endedAt > RECENT_MS ? undefined : view;
}
