import type { History, PastRollout } from '../../api/history.ts';
import type { WorkerDeploymentStatus } from '../../api/worker-deployment-status.ts';
import { reportedEntries } from '../../model/builds.ts';
import { describeCulprit } from '../../model/culprit.ts';
import { isInPlace, rejectionOf } from '../../model/history.ts';
import { listed } from '../../support/text.ts';
import type { News } from './news.ts';

/** How the rollout has moved on. `history` is as it was before, and may have come from a backup. */
export function newsOfRollout(
  before: WorkerDeploymentStatus,
  after: WorkerDeploymentStatus,
  history: History | undefined,
): News[] {
  const progress = ofProgress(before, after, history);
  const isPromotion = progress.some(({ type }) => type === 'promoted');
  return [...progress, ...ofAbort(before, after), ...(isPromotion ? [] : ofReturn(before, after))];
}

/** A status that has never described Temporal is a new object's, or one that a restore has made anew. */
const isFresh = (status: WorkerDeploymentStatus) => status.versionRecords === undefined;

function ofProgress(
  before: WorkerDeploymentStatus,
  after: WorkerDeploymentStatus,
  history: History | undefined,
): News[] {
  const rollouts = after.history?.rollouts ?? [];
  const [present, last] = [rollouts.at(-1), history?.rollouts.at(-1)];
  if (!present) return [];
  const wasOpen =
    last?.outcome === 'InProgress' && last.buildID === present.buildID && last.startedAt === present.startedAt;
  if (present.outcome === 'InProgress')
    return wasOpen || isOldRollout(before, after, history) ? [] : [started(present)];

  const left = rollouts.findLast((rollout) => rollout.buildID === present.previousBuildID);
  const isRevert = left?.outcome === 'Reverted' && left.endedAt === present.endedAt;
  return present.outcome === 'Promoted' && wasOpen && !isRevert ? [promoted(present)] : [];
}

/** Whether a rollout that the history lacks began before a restore, or under an earlier release. */
function isOldRollout(
  before: WorkerDeploymentStatus,
  { targetVersion }: WorkerDeploymentStatus,
  history: History | undefined,
): boolean {
  if (isFresh(before)) return targetVersion?.status === 'Ramping';
  return !history && before.targetVersion?.buildID === targetVersion?.buildID;
}

function replacing(rollout: PastRollout, words: string): string {
  if (isInPlace(rollout)) return ', with new code in place';
  return rollout.previousBuildID ? `, ${words} build ${rollout.previousBuildID}` : '';
}

function started(rollout: PastRollout): News {
  const message = `the rollout of build ${rollout.buildID} (${listed(rollout.images, 3)}) has started${replacing(rollout, 'to replace')}`;
  return { type: 'started', reason: 'RolloutStarted', message };
}

function promoted(rollout: PastRollout): News {
  return {
    type: 'promoted',
    reason: 'Promoted',
    message: `build ${rollout.buildID} is current${replacing(rollout, 'in place of')}`,
  };
}

function ofAbort(before: WorkerDeploymentStatus, after: WorkerDeploymentStatus): News[] {
  const { buildID, aborted, analysis } = after.rollout ?? {};
  const wasAborted = before.rollout?.aborted && before.rollout.buildID === buildID;
  if (!aborted || wasAborted || isFresh(before)) return [];
  const culprit = aborted.by === 'Analysis' && analysis?.culprit ? describeCulprit(analysis.culprit) : '';
  const evidence = aborted.message.includes(culprit) ? aborted.message : `${aborted.message}. The cause: ${culprit}`;
  return [
    { type: 'aborted', reason: 'RolloutAborted', message: `the rollout of build ${buildID} is aborted: ${evidence}` },
  ];
}

/** A build that was judged bad has lost its traffic. */
function ofReturn(before: WorkerDeploymentStatus, after: WorkerDeploymentStatus): News[] {
  const withTraffic = (status: WorkerDeploymentStatus) =>
    reportedEntries(status).flatMap(({ buildID, status }) =>
      status === 'Current' || status === 'Ramping' ? buildID : [],
    );
  const left = withTraffic(before).find(
    (buildID) => rejectionOf(after.history, buildID) && !withTraffic(after).includes(buildID),
  );
  if (!left || after.phase === 'Deleting' || after.recovery) return [];
  const current = after.currentVersion?.buildID;
  const message = `build ${left} gets no more new workflows. They go to ${current ? `build ${current}` : 'unversioned workers'}`;
  return [
    { type: 'rolledBack', reason: 'RolledBack', message, buildID: current, previousBuildID: left, percentage: 100 },
  ];
}
