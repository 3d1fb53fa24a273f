import { DEFAULT_GROUP } from '../api/names.ts';
import type { DeprecatedEntry, TargetEntry, VersionEntry } from '../api/worker-deployment-status.ts';
import { LONGEST_MESSAGE } from '../model/conditions.ts';
import { availableSince, type Deployment, groupOf } from '../model/deployments.ts';
import type { Progress } from '../plan/core/verdict.ts';
import { hasDeployments, type Version } from '../plan/core/versions.ts';
import type { Plan } from '../plan/plan.ts';
import { isEligibleForDeletion } from '../plan/retirement/capacity.ts';
import { needsWorkers } from '../plan/retirement/sunset.ts';
import { printable } from '../support/text.ts';
import { toExactTimestamp, toTimestamp } from '../support/time.ts';
import type { Ramp } from '../temporal/model.ts';

export function targetEntry(plan: Plan, target: Version): TargetEntry {
  const { situation, progress } = plan;
  const { temporal, reported } = situation;
  const last = reported.targetVersion?.buildID === target.buildID ? reported.targetVersion : undefined;
  const queues = progress?.queues?.filter(({ type }) => type === 'workflow').map(({ name }) => ({ name }));
  const entry = target === situation.wanted ? versionEntry(plan, target) : retiringEntry(plan, target);
  const common = {
    ...entry,
    adoptedSpecHash: situation.adoptedSpecHash,
    taskQueues: queues ?? last?.taskQueues,
    ...(progress && troubleIn(progress)),
  };
  if (!temporal) return { ...last, ...common };
  const runs = target.status === 'Current' || situation.deletion ? [] : (progress?.gateRuns ?? last?.testWorkflows);
  return {
    ...common,
    testWorkflows: runs?.length ? runs : undefined,
    ...(target.status === 'Ramping' && rampFields(temporal.routing.ramp)),
  };
}

function rampFields(ramp: Ramp | undefined) {
  return {
    rampPercentage: ramp?.percentage,
    rampingSince: toTimestamp(ramp?.since),
    rampLastModifiedAt: toTimestamp(ramp?.changedAt),
  };
}

/** What a pass repeats when it cannot find out for itself, as after a restart. */
function troubleIn({ verdict, pollerTrouble }: Progress): Pick<TargetEntry, 'pollerTrouble' | 'registrationFault'> {
  const isKeptOut = verdict.reason === 'VersionLimitReached';
  return {
    pollerTrouble: pollerTrouble && printable(pollerTrouble, LONGEST_MESSAGE),
    registrationFault: isKeptOut ? printable(verdict.message, LONGEST_MESSAGE) : undefined,
  };
}

/** Every other build that has workers, or should have. */
export function deprecatedEntries(plan: Plan): DeprecatedEntry[] {
  return [...plan.fates].flatMap(([version, fate]) => {
    const matters = hasDeployments(version) || needsWorkers(fate);
    return matters && version !== plan.situation.target && version.status !== 'Current'
      ? retiringEntry(plan, version)
      : [];
  });
}

function retiringEntry(plan: Plan, version: Version): DeprecatedEntry {
  const { situation, fates } = plan;
  const fate = fates.get(version);
  return {
    ...versionEntry(plan, version),
    drainedSince: situation.temporal ? toTimestamp(version.record?.drainedAt) : version.reported?.drainedSince,
    supersededAt: toTimestamp(fate?.supersededAt),
    eligibleForDeletion: isEligibleForDeletion(version) || undefined,
    pinnedWorkflows: fate?.pinned,
    waitingFor: fate?.waitingFor && printable(fate.waitingFor, 500),
    afterWait: fate?.afterWait,
    waitingUntil: Number.isFinite(fate?.until) ? toTimestamp(fate?.until) : undefined,
  };
}

export function versionEntry({ outages, overrides, config }: Plan, version: Version): VersionEntry {
  const { buildID, status, deployments, lastCurrentAt, missingSince, record, reported, elsewhere } = version;
  const outage = outages.find((found) => found.version === version);
  const grouped = deployments.some((deployment) => groupOf(deployment) !== DEFAULT_GROUP);
  const since = deployments.map(availableSince);
  const allAvailable = since.length > 0 && since.every((time) => time !== undefined);
  const groups = deployments.map((deployment) => ({
    name: groupOf(deployment),
    deployment: referenceTo(deployment),
    healthySince: toTimestamp(availableSince(deployment)),
  }));
  return {
    buildID,
    status,
    deployment: grouped ? undefined : groups[0]?.deployment,
    workerGroups: grouped ? groups.sort((a, b) => (a.name < b.name ? -1 : 1)) : undefined,
    healthySince: allAvailable ? toTimestamp(Math.max(...since)) : undefined,
    outage: outage && printable(outage.message, 500),
    starvedQueue: outage?.starvedQueue && printable(outage.starvedQueue, 500),
    override: overrides.states.get(version),
    missingConfig: config.missing.get(version),
    lastCurrentTime: toTimestamp(lastCurrentAt),
    missingSince: toTimestamp(missingSince),
    registeredAt: record && !elsewhere ? toExactTimestamp(record.createdAt) : reported?.registeredAt,
    pollsElsewhere: elsewhere && printable(elsewhere, 500),
  };
}

function referenceTo({ metadata: { namespace, name, uid } }: Deployment) {
  return { apiVersion: 'apps/v1', kind: 'Deployment', namespace, name, uid };
}
