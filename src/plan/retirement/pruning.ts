import type { Desired } from '../../api/desired.ts';
import { isEmpty } from '../../model/deployments.ts';
import { listed } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { type Progress, rollingOut } from '../core/verdict.ts';
import { getsTraffic, hasDeployments, retiredAt, sunsetStart, type Version, wasPromoted } from '../core/versions.ts';
import { capacityOf, isUnanswerable, minVersionsToKeep, probeOfTarget, revealedLimit } from './capacity.ts';
import { oldestFirst, planRecordDeletion, type RecordBlocker } from './records.ts';
import type { Fate } from './sunset.ts';

/** A delete can keep the deployment locked for several seconds. */
const CLEAR_OF_ROUTE_CHANGE_MS = 15_000;
/** How long a new target has Temporal to itself. One that takes longer is stuck, and pruning goes on. */
const ROLLOUT_HEAD_START_MS = 60_000;
/** Pollers linger for five minutes. If giving up a version has not made room after that, something else holds it. */
const ROOM_EXPECTED_MS = 6 * 60_000;

/** Retired records that pruning does not have to keep, oldest first. None while pruning is off. */
function surplus(context: Context): Version[] {
  const keep = minVersionsToKeep(context);
  if (keep === undefined) return [];
  const retired = oldestFirst(
    context.versions.filter(
      (version) =>
        version.record &&
        version !== context.target &&
        version !== context.wanted &&
        !getsTraffic(version) &&
        version.status !== 'Draining',
    ),
  );
  const kept = new Set(retired.filter(wasPromoted).reverse().slice(0, keep));
  return retired.filter((version) => !kept.has(version));
}

/** The versions to give up ahead of their sunset, because the target has no room to register, or may have none. */
export function versionsInTheWay(context: Context): Version[] {
  const { count, limit } = capacityOf(context);
  const probe = probeOfTarget(context);
  const full = count === limit || revealedLimit(probe) !== undefined;
  if (!full && !isUnanswerable(probe)) return [];
  if (context.wanted?.record || !context.wanted?.deployments.length || context.specProblem) return [];
  const mayGo = surplus(context).filter((version) => {
    const hold = context.reported.versionRecords?.held?.find(({ buildID }) => buildID === version.buildID);
    // The pollers of workers that we ran will expire. Somebody else's may never.
    const holdEnds = !hold || (hold.heldBy === 'Pollers' && version.revisions.length > 0);
    // The worker may be at fault instead, and no running pod is stopped on a guess.
    const isFree = full || version.deployments.every(isEmpty);
    return holdEnds && isFree && !version.reported?.pinnedWorkflows;
  });
  const attempts = Math.floor((context.now - context.rolloutStartedAt) / ROOM_EXPECTED_MS) + 1;
  return mayGo.slice(0, Math.max(count - limit, 0) + attempts);
}

export interface PruningInput {
  desired: Desired;
  progress: Progress | undefined;
  inTheWay: Version[];
  fates: Map<Version, Fate>;
}

/** Prunes version records, one a pass. Returns what holds those that are due, or undefined when it gave way to the rollout. */
export function planPruning(
  context: Context,
  { desired, progress, inTheWay, fates }: PruningInput,
): RecordBlocker[] | undefined {
  const sunsetEnd = (version: Version) => {
    if (!wasPromoted(version)) return retiredAt(version);
    if (inTheWay.includes(version)) return context.rolloutStartedAt;
    return sunsetStart(version) + desired.scaledownDelayMs + desired.deleteDelayMs;
  };
  // Pods first, record last: any poll would register the build again.
  const due = surplus(context).filter(
    (version) =>
      !hasDeployments(version) &&
      fates.get(version)?.workers !== 'drain' &&
      (!wasPromoted(version) || context.reached(sunsetEnd(version))),
  );
  if (due.length === 0) return [];
  if (context.writesToTemporal() || (inTheWay.length === 0 && rolloutNeedsTemporal(context, progress)))
    return undefined;
  const why =
    inTheWay.length > 0
      ? `build ${context.wanted?.buildID} needs room`
      : `sunset.minVersionsToKeep is ${minVersionsToKeep(context)}`;
  return planRecordDeletion(context, due, { why, dueSince: sunsetEnd });
}

function rolloutNeedsTemporal(context: Context, progress: Progress | undefined): boolean {
  if (progress?.verdict.phase !== 'RollingOut' || progress.verdict.reason === 'RollingPods') return false;
  // The target has had its time to register, and may be waiting for the very room that pruning makes.
  if (isUnanswerable(probeOfTarget(context))) return false;
  if (progress.nextRouteChangeAt !== undefined)
    return progress.nextRouteChangeAt - context.now < CLEAR_OF_ROUTE_CHANGE_MS;
  return !context.reached(context.rolloutStartedAt + ROLLOUT_HEAD_START_MS);
}

/** A full deployment needs no person while pruning is making room, unless that takes too long. */
export function whileMakingRoom(context: Context, progress: Progress, inTheWay: Version[]): Progress {
  const { verdict, waitingSince = context.now } = progress;
  if (verdict.reason !== 'VersionLimitReached' || inTheWay.length === 0) return progress;
  if (context.reached(waitingSince + (context.desired?.progressDeadlineMs ?? 0))) return progress;
  const message = `build ${context.wanted?.buildID} is waiting for room at Temporal's version limit: ${listed(inTheWay.map(({ buildID }) => `build ${buildID}`))} is being retired early, and its record can go once Temporal forgets its pollers`;
  return { ...progress, verdict: rollingOut('WaitingForPollers', message) };
}
