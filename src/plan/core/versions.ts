import type { DeprecatedEntry } from '../../api/worker-deployment-status.ts';
import { isTerminating } from '../../kube/objects.ts';
import { reportedEntries } from '../../model/builds.ts';
import { buildOf, type Deployment, type Revision } from '../../model/deployments.ts';
import { outlineOf } from '../../render/revision.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { DeploymentState, VersionRecord, VersionStatus } from '../../temporal/model.ts';
import type { Snapshot } from './snapshot.ts';

/** All that Kubernetes, Temporal and our last status know of one build. */
export interface Version {
  buildID: string;
  /** While Temporal cannot be read, the last that we reported. */
  status: VersionStatus | 'NotRegistered';
  record?: VersionRecord;
  deployments: Deployment[];
  /** Deployments that are being deleted. They do not count as workers. */
  leaving: Deployment[];
  /** Newest first. */
  revisions: Revision[];
  /** Those whose pod templates are in the newest revision. */
  savedGroups: string[];
  reported?: DeprecatedEntry;
  lastCurrentAt?: number;
  /** Set when it had registered, and Temporal no longer lists it. */
  missingSince?: number;
  /** Where its pods poll, unless that is known to be where we count. */
  elsewhere?: string;
}

export function collectVersions(
  snapshot: Snapshot,
  temporal: DeploymentState | undefined,
  targetID: string | undefined,
): Version[] {
  const buildIDs = new Set([
    targetID,
    temporal?.routing.current,
    temporal?.routing.ramp?.buildID,
    ...(temporal?.versions ?? reportedEntries(snapshot.object.status)).map(({ buildID }) => buildID),
    ...[...snapshot.deployments, ...snapshot.revisions].map(buildOf),
  ]);
  return [...buildIDs]
    .flatMap((buildID) => (buildID ? [versionOf(snapshot, temporal, buildID)] : []))
    .sort((a, b) => (a.buildID < b.buildID ? -1 : 1));
}

function versionOf(snapshot: Snapshot, temporal: DeploymentState | undefined, buildID: string): Version {
  const deployments = snapshot.deployments.filter((deployment) => buildOf(deployment) === buildID);
  const revisions = snapshot.revisions
    .filter((revision) => buildOf(revision) === buildID)
    .sort((a, b) => b.revision - a.revision);
  const record = temporal?.versions.find((candidate) => candidate.buildID === buildID);
  const reported = reportedEntries(snapshot.object.status).find((entry) => entry.buildID === buildID);
  const reportedStatus = (reported?.status || 'NotRegistered') as Version['status'];
  const status = temporal ? statusIn(temporal, buildID, record) : reportedStatus;
  const justVanished = status === 'NotRegistered' && reportedStatus !== 'NotRegistered';
  return {
    buildID,
    status,
    record,
    deployments: deployments
      .filter((deployment) => !isTerminating(deployment))
      .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)),
    leaving: deployments.filter(isTerminating),
    revisions,
    savedGroups: revisions[0] ? outlineOf(revisions[0]).map(({ name }) => name) : [],
    reported,
    lastCurrentAt: record?.lastCurrentAt ?? fromTimestamp(reported?.lastCurrentTime),
    missingSince: justVanished
      ? snapshot.now
      : status === 'NotRegistered'
        ? fromTimestamp(reported?.missingSince)
        : undefined,
  };
}

function statusIn({ routing }: DeploymentState, buildID: string, record: VersionRecord | undefined): Version['status'] {
  if (routing.current === buildID) return 'Current';
  if (routing.ramp?.buildID === buildID) return 'Ramping';
  // The record can lag behind the routing.
  if (record?.status === 'Current' || record?.status === 'Ramping') return 'Draining';
  return record?.status ?? 'NotRegistered';
}

export const getsTraffic = ({ status }: Version) => status === 'Current' || status === 'Ramping';
export const hasDeployments = ({ deployments, leaving }: Version) => deployments.length + leaving.length > 0;
/** Whether we run its workers, or could again. */
export const hasTemplates = ({ deployments, savedGroups }: Version) => deployments.length + savedGroups.length > 0;
export const isRegistered = ({ status }: Version) => status !== 'NotRegistered' && status !== 'Created';

/** When it last stopped getting traffic, or else when it appeared. */
export function retiredAt({ record }: Version): number {
  return record?.deactivatedAt ?? record?.drainedAt ?? record?.createdAt ?? 0;
}

/** What its sunset delays count from. */
export const sunsetStart = (version: Version) => version.record?.drainedAt ?? retiredAt(version);

/** A gate can make a version drain that never got traffic, so its status does not tell. */
export function wasPromoted({ record, lastCurrentAt }: Version): boolean {
  return (record?.firstActivatedAt ?? lastCurrentAt) !== undefined;
}
