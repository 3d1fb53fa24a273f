import type { PastRollout } from '../api/history.ts';
import type { Notification, NotificationType } from '../api/notifications.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { reportedEntries } from '../model/builds.ts';
import { describeCulprit } from '../model/culprit.ts';
import type { RolloutLabels } from '../model/notice.ts';
import { type Trouble, type TroubleKind, troublesOf } from '../model/troubles.ts';
import type { Situation } from '../plan/core/context.ts';
import { sha256Hex } from '../support/hash.ts';
import { listed, printable } from '../support/text.ts';
import { toTimestamp } from '../support/time.ts';

const LONGEST_MESSAGE = 1500;

type News = Pick<Notification, 'reason' | 'message'> & Partial<Notification> & { type: NotificationType };

/** An abort has a notification of its own, and the other kinds are left to alerts. */
const TYPE_OF_TROUBLE: Partial<Record<TroubleKind, NotificationType>> = {
  outage: 'outage',
  degraded: 'waiting',
  waiting: 'waiting',
  nearCap: 'nearCap',
  deletionBlocked: 'deletionBlocked',
};

/** The notifications that a change of status deserves, in the order in which things happened. */
export function notificationsOf(situation: Situation, after: WorkerDeploymentStatus): Notification[] {
  const { snapshot, reported: before, now } = situation;
  const news = [
    ...ofRollout(situation, after),
    ...ofAbort(before, after),
    ...ofReturn(before, after),
    ...ofTroubles(before, after),
  ];
  return news.map((item, index) => ({
    // Only what is stored is sent, so the ID need not be the same when a pass is made again.
    id: sha256Hex([snapshot.object.metadata.uid, snapshot.object.metadata.resourceVersion, now, index].join(' ')).slice(
      0,
      32,
    ),
    time: toTimestamp(now),
    phase: after.phase,
    ...aboutRollout(after),
    ...item,
    message: printable(item.message, LONGEST_MESSAGE),
  }));
}

/** The target, the build that it replaces, and its share of new workflows. */
export function aboutRollout({ targetVersion, history }: WorkerDeploymentStatus): RolloutLabels {
  return {
    buildID: targetVersion?.buildID,
    previousBuildID: history?.rollouts.at(-1)?.previousBuildID,
    percentage: targetVersion && (targetVersion.status === 'Current' ? 100 : (targetVersion.rampPercentage ?? 0)),
  };
}

function ofRollout({ history, reported }: Situation, after: WorkerDeploymentStatus): News[] {
  const rollouts = after.history?.rollouts ?? [];
  const present = rollouts.at(-1);
  // The first history of an object that an earlier release looked after is no news.
  if (!present || (!history && reported.targetVersion?.buildID === present.buildID)) return [];
  const last = history?.rollouts.at(-1);
  const wasOpen =
    last?.outcome === 'InProgress' && last.buildID === present.buildID && last.startedAt === present.startedAt;
  if (present.outcome === 'InProgress') return wasOpen ? [] : [started(present)];
  if (present.outcome !== 'Promoted' || !wasOpen) return [];

  const { buildID, previousBuildID } = present;
  const replaced = previousBuildID ? `, in place of build ${previousBuildID}` : '';
  const left = rollouts.findLast((rollout) => rollout.buildID === previousBuildID);
  return left?.outcome === 'Reverted' && left.endedAt === present.endedAt
    ? [{ type: 'rolledBack', reason: 'RolledBack', message: `build ${buildID} is current again${replaced}` }]
    : [{ type: 'promoted', reason: 'Promoted', message: `build ${buildID} is current${replaced}` }];
}

function started({ buildID, images, previousBuildID }: PastRollout): News {
  const replacing = previousBuildID ? `, to replace build ${previousBuildID}` : '';
  const message = `the rollout of build ${buildID} (${listed(images, 3)}) has started${replacing}`;
  return { type: 'started', reason: 'RolloutStarted', message };
}

function ofAbort(before: WorkerDeploymentStatus, after: WorkerDeploymentStatus): News[] {
  const { buildID, aborted, analysis } = after.rollout ?? {};
  const wasAborted = before.rollout?.aborted && before.rollout.buildID === buildID;
  // With no phase the object has come from a backup, and its abort is an old one.
  if (!aborted || wasAborted || !before.phase) return [];
  const culprit = aborted.by === 'Analysis' && analysis?.culprit ? describeCulprit(analysis.culprit) : '';
  const evidence = aborted.message.includes(culprit) ? aborted.message : `${aborted.message}. The cause: ${culprit}`;
  return [
    { type: 'aborted', reason: 'RolloutAborted', message: `the rollout of build ${buildID} is aborted: ${evidence}` },
  ];
}

/** An aborted build has lost its traffic. */
function ofReturn(before: WorkerDeploymentStatus, after: WorkerDeploymentStatus): News[] {
  const { buildID, aborted } = after.rollout ?? {};
  const getsTraffic = (status: WorkerDeploymentStatus) =>
    reportedEntries(status).some((build) => build.buildID === buildID && ['Current', 'Ramping'].includes(build.status));
  if (!aborted || !getsTraffic(before) || getsTraffic(after)) return [];
  const current = after.currentVersion?.buildID;
  const message = `build ${buildID} gets no more new workflows. They go to ${current ? `build ${current}` : 'unversioned workers'}`;
  return [
    { type: 'rolledBack', reason: 'RolledBack', message, buildID: current, previousBuildID: buildID, percentage: 100 },
  ];
}

function ofTroubles(before: WorkerDeploymentStatus, after: WorkerDeploymentStatus): News[] {
  const [had, has] = [troublesOf(before), troublesOf(after)];
  const hasNewTarget = before.targetVersion?.buildID !== after.targetVersion?.buildID;
  const isOfRollout = ({ kind }: Trouble) => kind === 'waiting' || kind === 'degraded';
  const isSame = (a: Trouble, b: Trouble) => a.kind === b.kind && a.buildID === b.buildID;
  const isOld = (trouble: Trouble) =>
    had.some((old) => isSame(old, trouble) && (!isOfRollout(old) || (old.reason === trouble.reason && !hasNewTarget)));
  const raised = has.flatMap((trouble): News[] => {
    const type = TYPE_OF_TROUBLE[trouble.kind];
    return type && !isOld(trouble) ? [{ type, ...wordsOf(trouble) }] : [];
  });

  // A phase tells only of the gravest fault, and may hide one that goes on.
  const mayHide = ['Degraded', 'Unknown', 'Deleting'].includes(after.phase ?? '');
  const isOver = (old: Trouble) => {
    if (has.some((trouble) => isSame(old, trouble))) return false;
    if (old.kind === 'deletionBlocked' || old.kind === 'nearCap' || old.buildID) return true;
    if (mayHide && after.rollout?.aborted === undefined) return false;
    return old.kind === 'outage' || (old.kind === 'degraded' && !hasNewTarget && !mayHide);
  };
  const recovered = had
    .filter(isOver)
    .map((old): News => ({ type: 'recovered', ...wordsOf(old), message: `this is over: ${old.message}` }));
  return [...recovered, ...raised];
}

function wordsOf({ reason, message, buildID }: Trouble) {
  return { reason, message, ...(buildID && { buildID, previousBuildID: undefined, percentage: undefined }) };
}
