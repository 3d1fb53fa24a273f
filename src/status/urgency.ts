import type { DeprecatedEntry, TargetEntry, WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { asStored, isSameJson } from '../support/json.ts';

/**
 * Whether two statuses differ only in how far things have got: counts, messages, and the stage of each build. Such a
 * change may be written a little later, together with the next. Every field that is not named here is written at once.
 */
export function differsOnlyInProgress(before: WorkerDeploymentStatus, after: WorkerDeploymentStatus): boolean {
  // The deadline counts from the start of a wait, which only the status remembers.
  const startsWait = ![undefined, before.rollout?.waitingSince].includes(after.rollout?.waitingSince);
  return !startsWait && isSameJson(withoutProgress(before), withoutProgress(after));
}

function withoutProgress(status: WorkerDeploymentStatus): unknown {
  const { message, pods, replicas, readyReplicas, availableReplicas, upToDateReplicas, ...uncounted } = status;
  const { versionCount, versionConflictToken, conditions, rollout, versionRecords, ...rest } = uncounted;
  return asStored({
    ...rest,
    conditions: conditions?.map(({ type, status: holds }) => `${type} ${holds}`),
    rollout: rollout && { ...rollout, waitingSince: undefined },
    versionRecords: versionRecords && { ...versionRecords, withoutDeployment: undefined },
    targetVersion: entryWithoutProgress(rest.targetVersion),
    currentVersion: entryWithoutProgress(rest.currentVersion),
    deprecatedVersions: rest.deprecatedVersions?.map(entryWithoutProgress),
  });
}

function entryWithoutProgress(entry: (TargetEntry & DeprecatedEntry) | undefined): unknown {
  if (!entry) return undefined;
  const { status, deployment, workerGroups, healthySince, registeredAt, taskQueues, ...started } = entry;
  const { drainedSince, eligibleForDeletion, waitingFor, afterWait, waitingUntil, pinnedWorkflows, ...rest } = started;
  return { ...rest, hasWorkflows: !!pinnedWorkflows };
}
