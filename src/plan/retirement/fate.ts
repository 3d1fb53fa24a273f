import { ANNOTATION } from '../../api/names.ts';
import { type Deployment, isAsleep, wantedPods } from '../../model/deployments.ts';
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

  const wereSwept = version.deployments.length === 0;
  if (version.elsewhere && (wereSwept || !version.deployments.every(isRetired))) {
    const waitingFor = `you to delete its Deployments once no workflow needs them: they poll ${version.elsewhere}, where the controller cannot count`;
    // Asleep, it would not notice a task there.
    return {
      workers: wereSwept || version.deployments.some(isAsleep) ? 'drain' : 'leave',
      waitingFor,
      supersededAt: fate.supersededAt,
    };
  }
  if (isReceiving(context, version)) return keep(`the workflows that are moved from build ${context.move?.from}`);
  // Without a record it shows no backlog, and only its pods can make one again.
  // Under `replicas: 0` it cannot wake, so the wait must also end by itself.
  if (context.temporal && !version.record && version.deployments.some(isAsleep) && !hasLostItsRecord(context, version))
    return keep('Temporal to list it again');
  const until = leftBehindUntil(context, version);
  const isLeaving = isMoving(context.move) && context.move.from === version.buildID;
  if (fate.workers !== 'scaleDown' || until === undefined || context.reached(until)) return fate;
  const waitingFor = 'sunset.scaledownDelay to pass after the move';
  return { ...fate, workers: 'leave', waitingFor, afterWait: 'ScaleDown', until: isLeaving ? undefined : until };
}

/** Whether we took its pods away on a count of zero. An autoscaler's zero, or the spec's, says nothing of its workflows. */
const isRetired = (live: Deployment) =>
  wantedPods(live) === 0 && live.metadata.annotations?.[ANNOTATION.scaledDown] === 'true';

/** While the analysis watches its successor, the previous build must be able to take all the traffic back at once. */
function isKeptForGoingBack({ rollout, target, deletion, recovering }: Context, { buildID }: Version): boolean {
  const isWatched = target?.status === 'Current' || (!!target && target === recovering);
  return rollout.watch?.previous === buildID && isWatched && !rollout.aborted && !deletion;
}
