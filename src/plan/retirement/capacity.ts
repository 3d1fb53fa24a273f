import { DEFAULT_MAX_VERSIONS } from '../../api/connection.ts';
import { isEmpty } from '../../model/deployments.ts';
import { listed } from '../../support/text.ts';
import type { Context, Situation } from '../core/context.ts';
import type { Probe } from '../core/snapshot.ts';
import { degraded, type Verdict } from '../core/verdict.ts';
import { getsTraffic, hasDeployments, retiredAt, type Version } from '../core/versions.ts';

/** How full the deployment's list of version records is. */
export interface Capacity {
  count: number;
  limit: number;
  /** Set when the server has revealed a limit that differs from this one. */
  configuredLimit?: number;
}

export function capacityOf(context: Situation): Capacity {
  const count = context.temporal?.versions.length ?? 0;
  const configured = context.snapshot.connection?.maxVersions ?? DEFAULT_MAX_VERSIONS;
  const earlier = context.reported.versionRecords;
  // What the server once said holds until the Connection is edited, or more records than that exist.
  const remembered =
    earlier?.configuredLimit === configured && count <= (earlier.limit ?? 0) ? earlier.limit : undefined;
  const limit = revealedLimit(probeOfTarget(context)) ?? remembered ?? configured;
  return { count, limit, configuredLimit: limit === configured ? undefined : configured };
}

/** The last probe of why the wanted build has not registered. Once it has, the probe says nothing. */
export function probeOfTarget({ snapshot: { probe }, wanted }: Situation): Probe | undefined {
  return probe?.buildID === wanted?.buildID && !wanted?.record ? probe : undefined;
}

/** Whether the server would not say why the target has not registered: it is older than 1.31, or denies us that call. */
export function isUnanswerable(probe: Probe | undefined): boolean {
  return probe?.fault?.kind === 'unsupported' || probe?.fault?.kind === 'denied';
}

export function revealedLimit(probe: Probe | undefined): number | undefined {
  const limit = /maximum number of versions \((\d+)\)/.exec(probe?.fault?.message ?? '')?.[1];
  return limit === undefined ? undefined : Number(limit);
}

export function minVersionsToKeep({ desired, snapshot }: Situation): number | undefined {
  return desired && (desired.minVersionsToKeep ?? snapshot.settings.defaultMinVersionsToKeep);
}

/** What holds the records, and how to make room. */
export function describeSlots(context: Situation): string {
  const holderOf = (version: Version) => {
    if (getsTraffic(version) || version === context.target) return 'in use';
    if (version.status === 'Draining') return 'draining';
    return version.deployments.every(isEmpty) ? 'retired' : 'retired but still running';
  };
  const recorded = context.versions.filter(({ record }) => record).sort((a, b) => retiredAt(a) - retiredAt(b));
  const holders = ['in use', 'draining', 'retired but still running', 'retired'].flatMap((holder) => {
    const buildIDs = recorded.filter((version) => holderOf(version) === holder).map(({ buildID }) => buildID);
    return buildIDs.length > 0 ? [`${buildIDs.length} ${holder} (${listed(buildIDs, 3)})`] : [];
  });
  const keep = minVersionsToKeep(context);
  const pruning =
    keep === undefined
      ? 'set spec.sunset.minVersionsToKeep to prune old records'
      : `lower spec.sunset.minVersionsToKeep (now ${keep})`;
  return `${holders.join(', ')}. To make room, ${pruning}, stop old workers sooner with sunset.scaledownDelay, or raise the server's matching.maxVersionsInDeployment (on Temporal Cloud, through its support) and the Connection's maxVersionsPerDeployment`;
}

export function isEligibleForDeletion({ status, deployments }: Version): boolean {
  return status === 'Drained' && deployments.every((deployment) => (deployment.status?.replicas ?? 0) === 0);
}

/** The administrator's own limit on old builds. It holds back only a build that has not been started. */
export function ineligibleLimitReached({ snapshot, versions, target, rollout }: Context): Verdict | undefined {
  const limit = snapshot.settings.maxIneligibleVersions;
  if (
    limit === undefined ||
    !target ||
    rollout.aborted ||
    hasDeployments(target) ||
    getsTraffic(target) ||
    target.status === 'Draining'
  )
    return undefined;
  const old = versions.filter(
    (version) => version.deployments.length > 0 && version.status !== 'Current' && !isEligibleForDeletion(version),
  );
  if (old.length < limit) return undefined;
  return degraded(
    'VersionLimitReached',
    `build ${target.buildID} is not started, because ${old.length} old builds are not yet eligible for deletion (${listed(old.map(({ buildID }) => buildID))}) and the controller's CONTROLLER_MAX_DEPLOYMENT_VERSIONS_INELIGIBLE_FOR_DELETION is ${limit}. Let them drain, or raise or unset that variable`,
  );
}
