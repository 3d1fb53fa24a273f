import { isAsleep } from '../../model/deployments.ts';
import type { Context } from '../core/context.ts';
import type { Version } from '../core/versions.ts';
import { type Fate, hasLostItsRecord, needsWorkers, sunsetOf } from './sunset.ts';
import { isMoving, isReceiving, leftBehindUntil } from './workflow-move.ts';

/** A version's sunset, except where a count of zero does not show that it has no work. */
export function fateOf(context: Context, version: Version, hurried: boolean): Fate {
  const fate = sunsetOf(context, version, hurried);
  if (isKeptForGoingBack(context, version))
    return { pinned: fate.pinned, workers: 'serve', waitingFor: 'analysis.watchFor to pass' };
  if (needsWorkers(fate) || context.deletion === 'Immediate') return fate;
  const keep = (waitingFor: string): Fate => ({
    ...fate,
    workers: 'drain',
    waitingFor,
    afterWait: undefined,
    until: undefined,
  });

  if (isReceiving(context, version)) return keep(`the workflows that are moved from build ${context.move?.from}`);
  // Its workflows may be on another server, where we see no backlog. Awake, it is judged by where its pods poll.
  // Under `replicas: 0` it cannot wake, so the wait must also end by itself.
  if (context.temporal && !version.record && version.deployments.some(isAsleep) && !hasLostItsRecord(context, version))
    return keep('Temporal to list it again');
  const until = leftBehindUntil(context, version);
  const isLeaving = isMoving(context.move) && context.move.from === version.buildID;
  if (fate.workers !== 'scaleDown' || until === undefined || context.reached(until)) return fate;
  const waitingFor = 'sunset.scaledownDelay to pass after the move';
  return { ...fate, workers: 'leave', waitingFor, afterWait: 'ScaleDown', until: isLeaving ? undefined : until };
}

/** While the analysis watches its successor, the previous build must be able to take all the traffic back at once. */
function isKeptForGoingBack({ rollout, target, deletion }: Context, { buildID }: Version): boolean {
  return rollout.watch?.previous === buildID && target?.status === 'Current' && !rollout.aborted && !deletion;
}
