import { formatDuration } from '../../api/duration.ts';
import type { Context } from '../core/context.ts';

/** Reports clocks that disagree. The pass goes by Temporal's, so it is other software that is at risk. */
export function noteClockSkew(context: Context): void {
  const { cluster = 0, temporal = 0 } = context.snapshot.skewMs ?? {};
  warn(context, -cluster, "the clock of the controller's node", "the API server's");
  warn(context, -temporal, "the cluster's clock", "Temporal's");
}

function warn(context: Context, aheadMs: number, subject: string, other: string): void {
  if (aheadMs === 0) return;
  const direction = aheadMs > 0 ? 'ahead of' : 'behind';
  const message = `${subject} is about ${formatDuration(Math.abs(aheadMs))} ${direction} ${other}. The controller allows for that; check their time service`;
  context.warn('ClockSkew', message, `${subject} ${direction}`);
}
