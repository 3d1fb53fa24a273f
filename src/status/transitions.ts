import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import type { Notice } from '../plan/context.ts';
import type { Verdict } from '../plan/verdict.ts';

/** The Events that a change of status deserves. Actions tell of themselves, so this covers only waits and faults. */
export function transitions(
  before: WorkerDeploymentStatus,
  after: WorkerDeploymentStatus,
  verdict: Verdict | undefined,
): Notice[] {
  const condition = (status: WorkerDeploymentStatus, type: string) =>
    status.conditions?.find((candidate) => candidate.type === type);
  // A pass that is repeated because its status write failed names the same occurrence.
  const occurrence = () => JSON.stringify([after.observedGeneration, before.conditions]);
  const notices: Notice[] = [];
  const tell = (type: Notice['type'], reason: string, message = after.message ?? '') =>
    notices.push({ type, reason, message, occurrence: occurrence() });

  const capacity = condition(after, 'VersionCapacity');
  if (
    capacity?.status === 'False' &&
    condition(before, 'VersionCapacity')?.status !== 'False' &&
    capacity.reason !== verdict?.reason
  ) {
    tell('Warning', capacity.reason, capacity.message);
  }
  if (!verdict) return notices;

  const last = condition(before, 'Progressing');
  const sameBuild = before.targetVersion?.buildID === after.targetVersion?.buildID;
  const sameCause =
    last?.reason === verdict.reason && (verdict.reason !== 'InvalidSpec' || before.message === after.message);
  const isNew = before.phase !== verdict.phase || !sameCause;
  const wasFaulty = before.phase === 'Degraded' || before.phase === 'Unknown';
  switch (verdict.phase) {
    case 'Degraded':
      if (isNew || !sameBuild) tell('Warning', verdict.event ?? verdict.reason);
      break;
    case 'Unknown':
      if (before.phase !== 'Unknown') tell('Warning', verdict.reason);
      break;
    case 'Deleting':
      if (verdict.reason === 'Blocked' && isNew) tell('Warning', 'DeletionBlocked');
      // The stages that only wait can come round again, once for each record.
      else if (isNew)
        notices.push({ type: 'Normal', reason: verdict.reason, message: after.message ?? '', occurrence: '' });
      break;
    case 'Paused':
      if (isNew || !sameBuild)
        tell(
          ['ManagedElsewhere', 'AnalysisInconclusive'].includes(verdict.reason) ? 'Warning' : 'Normal',
          verdict.reason,
        );
      break;
    case 'RollingOut':
      if (wasFaulty && sameBuild) tell('Normal', 'Recovered');
      else if (isNew && verdict.reason === 'RollingPods') tell('Normal', verdict.reason);
      break;
    case 'Running':
    case 'ScalingUp':
    case 'ScalingDown': {
      const wasComplete = condition(before, 'Ready')?.status === 'True';
      const hadLostPollers = wasComplete && last?.reason === 'WaitingForPollers';
      if (!wasComplete || !sameBuild) tell('Normal', wasFaulty && sameBuild ? 'Recovered' : 'RolloutComplete');
      if (verdict.reason === 'WaitingForPollers' && !hadLostPollers) tell('Warning', verdict.reason);
      if (verdict.reason === 'ActivePollers' && hadLostPollers) tell('Normal', verdict.reason);
    }
  }
  return notices;
}
