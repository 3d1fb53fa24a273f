import type { Desired } from '../../api/desired.ts';
import { conditionOf } from '../../model/conditions.ts';
import { buildOf, type Deployment, groupOf, wantedPods } from '../../model/deployments.ts';
import { counted } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { podsAfter, podTrouble } from '../core/pod-trouble.ts';
import { rollingOut } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { awaitedShare, isAutoscaled, type Share } from '../workers/headroom.ts';
import type { Wait } from './deadline.ts';

// The pods that an autoscaled build is raised to must fit beside those of the current build, and they may not.

const availablePods = ({ status }: Deployment) => status?.availableReplicas ?? 0;

/**
 * Whether an autoscaled Deployment lacks only pods that are extra: those that we asked for ahead of their traffic, or
 * those that there is no room for. Kubernetes calls it unavailable, but how many of them a move needs is ours to say.
 */
export function lacksOnlyExtraPods(
  context: Context,
  version: Version,
  desired: Desired,
  deployment: Deployment,
): boolean {
  if (!isAutoscaled(context, desired, deployment) || availablePods(deployment) === 0) return false;
  if (awaitedShare(context, version, deployment) > 0) return true;
  const room = roomFor(context, deployment);
  return room !== undefined && availablePods(deployment) >= room;
}

/** The wait for the pods that a move to `percentage` needs. Undefined when enough of them are available. */
export function awaitShares(
  context: Context,
  target: Version,
  desired: Desired,
  shares: Share[],
  percentage: number,
): Wait | undefined {
  let missing = 0;
  let lacksRoom = false;
  for (const { deployment, pods } of shares) {
    const needed = Math.ceil((pods * desired.minAvailablePercentage) / 100);
    if (availablePods(deployment) >= needed) continue;
    const room = roomFor(context, deployment) ?? Infinity;
    const awaited = context.rollout.promotedTo === 'Full' ? Math.min(needed, room) : needed;
    missing += Math.max(awaited - availablePods(deployment), 0);
    lacksRoom ||= room < awaited;
  }
  if (missing === 0) return undefined;

  const asked = shares.reduce((sum, { pods }) => sum + pods, 0);
  const message = `build ${target.buildID} is waiting for ${counted(missing, 'more pod')} before it takes ${percentage}% of the traffic. The controller asked for ${asked}, as that share of the current build's pods`;
  const verdict = rollingOut(target.status === 'Ramping' ? 'Ramping' : 'WaitingForPromotion', message);
  if (!lacksRoom) return { verdict };

  const { name, namespace } = context.snapshot.object.metadata;
  const advice = `Make room, lower rollout.minAvailablePercentage, or go on with the pods that fit: \`shiftboss promote ${name} -n ${namespace} --full\``;
  context.notices.push({
    type: 'Warning',
    reason: 'NoRoomForPods',
    message: `${message}: ${podTrouble(context, target, waitedMs(context))}. ${advice}`,
    occurrence: `${context.rollout.startedAt} ${percentage}`,
  });
  return { verdict, advice };
}

/** How many of its pods fit, when a quota, an admission rule or the scheduler turns the rest away. */
function roomFor(context: Context, deployment: Deployment): number | undefined {
  const unschedulable = podsAfter(context, waitedMs(context)).filter(
    (pod) => pod.unschedulable && pod.buildID === buildOf(deployment) && pod.group === groupOf(deployment),
  );
  const refused = conditionOf(deployment.status, 'ReplicaFailure')?.status === 'True';
  if (!refused && unschedulable.length === 0) return undefined;
  const created = refused ? (deployment.status?.replicas ?? 0) : wantedPods(deployment);
  return created - unschedulable.length;
}

function waitedMs(context: Context): number {
  return context.now - (fromTimestamp(context.rollout.waitingSince) ?? context.rolloutStartedAt);
}
