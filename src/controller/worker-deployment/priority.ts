import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { unansweredAnnotation } from '../../model/commands.ts';

const PRIORITY = { routine: 0, underWay: 1, command: 2 };

interface Circumstances {
  hasPendingCommand: boolean;
  isTemporalUnreadable: boolean;
}

/**
 * Which object gets its pass first when there are more than can run. In the order of arrival, a fleet-wide edit would put
 * every step of every rollout, and every abort, behind the whole fleet.
 */
export function priorityOf(
  object: WorkerDeployment,
  { hasPendingCommand, isTemporalUnreadable }: Circumstances,
): number {
  // Its retries would hold up the objects that have yet to report the outage.
  if (isTemporalUnreadable) return PRIORITY.routine;
  if (hasPendingCommand || unansweredAnnotation(object)) return PRIORITY.command;
  const { phase = 'Running' } = object.status ?? {};
  return phase === 'Running' ? PRIORITY.routine : PRIORITY.underWay;
}
