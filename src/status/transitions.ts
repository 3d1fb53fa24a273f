import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { conditionOf } from '../model/conditions.ts';
import type { Notice } from '../model/notice.ts';
import type { Verdict } from '../plan/core/verdict.ts';

/** A change of status, and the verdict that the new one stands on. */
interface Change {
  before: WorkerDeploymentStatus;
  after: WorkerDeploymentStatus;
  verdict: Verdict;
}

/** An Event about the new status. Its message and its occurrence are the usual ones unless given. */
type Telling = Pick<Notice, 'type' | 'reason'> & Partial<Notice>;

const normal = (reason: string): Telling => ({ type: 'Normal', reason });
const warning = (reason: string): Telling => ({ type: 'Warning', reason });

/** The Events that a change of status deserves. Actions tell of themselves, so this covers only waits and faults. */
export function transitions(
  before: WorkerDeploymentStatus,
  after: WorkerDeploymentStatus,
  verdict: Verdict | undefined,
): Notice[] {
  const tellings = [
    ...ofCapacity(before, after, verdict),
    ...ofAbort(before, after, verdict),
    ...(verdict ? ofPhase({ before, after, verdict }) : []),
  ];
  return tellings.map((telling) => ({
    message: after.message ?? '',
    // A pass that is repeated because its status write failed names the same occurrence.
    occurrence: JSON.stringify([after.observedGeneration, before.conditions]),
    ...telling,
  }));
}

function ofCapacity(
  before: WorkerDeploymentStatus,
  after: WorkerDeploymentStatus,
  verdict: Verdict | undefined,
): Telling[] {
  const capacity = conditionOf(after, 'VersionCapacity');
  const hadRoom = conditionOf(before, 'VersionCapacity')?.status !== 'False';
  if (capacity?.status !== 'False' || !hadRoom || capacity.reason === verdict?.reason) return [];
  return [{ ...warning(capacity.reason), message: capacity.message }];
}

/** An abort is told when it is stored, and not each time that it shows again from behind a graver fault. */
function ofAbort(
  before: WorkerDeploymentStatus,
  after: WorkerDeploymentStatus,
  verdict: Verdict | undefined,
): Telling[] {
  const { buildID, aborted } = after.rollout ?? {};
  if (!aborted || (before.rollout?.aborted && before.rollout.buildID === buildID)) return [];
  const isShown = verdict?.reason === 'RolloutAborted';
  const message = isShown ? (after.message ?? '') : `the rollout of build ${buildID} is aborted: ${aborted.message}`;
  // The abort's own time would not do, since a pass whose status write fails decides it again a moment later.
  return [{ ...warning('RolloutAborted'), message, occurrence: `${buildID} ${before.rollout?.startedAt}` }];
}

function ofPhase(change: Change): Telling[] {
  const { before, verdict } = change;
  switch (verdict.phase) {
    case 'Degraded':
      if (verdict.reason === 'RolloutAborted') return [];
      return hasNewCause(change) || hasNewTarget(change) ? [warning(verdict.event ?? verdict.reason)] : [];
    case 'Unknown':
      return before.phase === 'Unknown' ? [] : [warning(verdict.reason)];
    case 'Deleting':
      return ofDeleting(change);
    case 'Paused':
      return ofPaused(change);
    case 'RollingOut':
      if (hasRecovered(change)) return [normal('Recovered')];
      return hasNewCause(change) && ['RollingPods', 'Watching'].includes(verdict.reason)
        ? [normal(verdict.reason)]
        : [];
    case 'Running':
    case 'ScalingUp':
    case 'ScalingDown':
      return ofServing(change);
  }
}

function ofDeleting(change: Change): Telling[] {
  const { reason } = change.verdict;
  if (!hasNewCause(change)) return [];
  // The stages that only wait can come round again, once for each record, and are told only the first time.
  return [reason === 'Blocked' ? warning('DeletionBlocked') : { ...normal(reason), occurrence: '' }];
}

function ofPaused(change: Change): Telling[] {
  const { reason } = change.verdict;
  if (!hasNewCause(change) && !hasNewTarget(change)) return [];
  const wasAskedFor = !['ManagedElsewhere', 'AnalysisInconclusive', 'ReplayInconclusive'].includes(reason);
  return [wasAskedFor ? normal(reason) : warning(reason)];
}

function ofServing(change: Change): Telling[] {
  const { reason } = change.verdict;
  const wasComplete = conditionOf(change.before, 'Ready')?.status === 'True';
  const hadLostPollers = wasComplete && lastReason(change) === 'WaitingForPollers';
  const tellings: Telling[] = [];
  if (hasRecovered(change) && !wasComplete) tellings.push(normal('Recovered'));
  else if (!wasComplete || hasNewTarget(change)) tellings.push(normal('RolloutComplete'));
  if (reason === 'WaitingForPollers' && !hadLostPollers) tellings.push(warning(reason));
  if (reason === 'ActivePollers' && hadLostPollers) tellings.push(normal(reason));
  return tellings;
}

const lastReason = ({ before }: Change) => conditionOf(before, 'Progressing')?.reason;

function hasNewCause(change: Change): boolean {
  const { before, after, verdict } = change;
  const hasOtherSpecProblem = verdict.reason === 'InvalidSpec' && before.message !== after.message;
  return before.phase !== verdict.phase || lastReason(change) !== verdict.reason || hasOtherSpecProblem;
}

const hasNewTarget = ({ before, after }: Change) => before.targetVersion?.buildID !== after.targetVersion?.buildID;

/** Whether a fault has ended with no other build having been shipped. */
function hasRecovered(change: Change): boolean {
  return (change.before.phase === 'Degraded' || change.before.phase === 'Unknown') && !hasNewTarget(change);
}
