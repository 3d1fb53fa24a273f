import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { LONGEST_MESSAGE } from '../model/conditions.ts';
import { buildOf, sumOf } from '../model/deployments.ts';
import { temporalURLOf } from '../plan/core/culprit.ts';
import { foreignManager } from '../plan/core/routing.ts';
import type { Verdict } from '../plan/core/verdict.ts';
import { hasDeployments } from '../plan/core/versions.ts';
import type { Plan } from '../plan/plan.ts';
import { capacityOf } from '../plan/retirement/capacity.ts';
import { asStored } from '../support/json.ts';
import { printable } from '../support/text.ts';
import { conditionsOf } from './conditions.ts';
import { deprecatedEntries, targetEntry, versionEntry } from './versions.ts';

const MOST_HELD_RECORDS = 10;

/** The whole status, from the snapshot that the plan was made from. With no verdict, the last one stands. */
export function statusOf(plan: Plan, verdict: Verdict | undefined): WorkerDeploymentStatus {
  const { snapshot, reported, target, current } = plan.situation;
  const targetVersion = target && targetEntry(plan, target);
  const deprecated = deprecatedEntries(plan);
  const status: WorkerDeploymentStatus = {
    observedGeneration: snapshot.object.metadata.generation,
    phase: verdict?.phase ?? reported.phase,
    message: verdict ? printable(verdict.message, LONGEST_MESSAGE) : reported.message,
    conditions: conditionsOf(plan, verdict),
    ...counters(plan),
    targetVersion,
    currentVersion: current && {
      ...versionEntry(plan, current),
      taskQueues: current === target ? targetVersion?.taskQueues : undefined,
    },
    deprecatedVersions: deprecated.length > 0 ? deprecated : undefined,
    ...plan.stored,
    workflows: plan.workflows.builds.length > 0 ? plan.workflows.builds : undefined,
    takesRolloutCommands: snapshot.commands && true,
    temporalURL: temporalURLOf(snapshot),
    clockSkewSeconds: (snapshot.skewMs?.temporal ?? 0) / 1000 || undefined,
    autoscaling: plan.scaling.entries.length > 0 ? plan.scaling.entries : undefined,
    ...temporalFields(plan),
  };
  // So that the result can be compared with what is stored.
  return asStored(status) as WorkerDeploymentStatus;
}

function counters({ situation: { snapshot, target } }: Plan): WorkerDeploymentStatus {
  const { deployments } = snapshot;
  const [replicas, readyReplicas] = [sumOf(deployments, 'replicas'), sumOf(deployments, 'readyReplicas')];
  return {
    replicas,
    readyReplicas,
    availableReplicas: sumOf(deployments, 'availableReplicas'),
    upToDateReplicas: sumOf(
      deployments.filter((deployment) => buildOf(deployment) === target?.buildID),
      'replicas',
    ),
    pods: `${readyReplicas}/${replicas}`,
  };
}

function temporalFields({ situation, blockers }: Plan): WorkerDeploymentStatus {
  const { temporal, reported, versions } = situation;
  if (!temporal) {
    return {
      versionCount: reported.versionCount,
      versionRecords: reported.versionRecords,
      versionConflictToken: reported.versionConflictToken,
      lastModifierIdentity: reported.lastModifierIdentity,
      managerIdentity: reported.managerIdentity,
      managedElsewhere: reported.managedElsewhere,
    };
  }
  const { count, limit, configuredLimit } = capacityOf(situation);
  const held =
    blockers
      ?.slice(0, MOST_HELD_RECORDS)
      .map((blocker) => ({ ...blocker, message: printable(blocker.message, 500) })) ?? reported.versionRecords?.held;
  return {
    versionCount: count || undefined,
    versionRecords: {
      limit,
      configuredLimit,
      withoutDeployment: versions.filter((version) => version.record && !hasDeployments(version)).length,
      held: held?.length ? held : undefined,
    },
    versionConflictToken: temporal.conflictToken || undefined,
    lastModifierIdentity: temporal.lastModifier || undefined,
    managerIdentity: temporal.manager || undefined,
    managedElsewhere: foreignManager(situation) ? true : undefined,
  };
}
