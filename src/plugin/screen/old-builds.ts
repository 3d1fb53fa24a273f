import type { MoveStatus } from '../../api/old-build-status.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { counted, listed } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Paragraph } from './layout.ts';
import { styled } from './paint.ts';

/** How long a move that has ended stays on the screen. */
const RECENT_MS = 3_600_000;

export function describeMove({ from, to, state, total, remaining, message }: MoveStatus): string {
  const left = `${remaining} of ${counted(total, 'workflow')} left`;
  const progress =
    state === 'Completed'
      ? `complete, with no workflow left on ${from}`
      : state === 'Moving'
        ? left
        : `stopped, ${left}`;
  return `${from} → ${to}: ${progress}${message ? `; ${message}` : ''}`;
}

export function moveLines({ status }: WorkerDeployment, now: number): Paragraph[] {
  const move = status?.move;
  if (!move || now - (fromTimestamp(move.endedAt) ?? now) > RECENT_MS) return [];
  return [[styled(move.message ? 'yellow' : undefined, describeMove(move))]];
}

export function restartLines({ status }: WorkerDeployment): Paragraph[] {
  if (!status?.restart) return [];
  const [first, ...later] = status.restart.builds;
  return [[status.restart.message ?? `build ${first} is next`], later.length > 0 && [`then ${listed(later)}`]];
}
