import type { Desired } from '../../api/desired.ts';
import type { Ledger } from '../../api/ledger.ts';
import { DEFAULT_GROUP, temporalNameOf } from '../../api/names.ts';
import { conditionOf } from '../../model/conditions.ts';
import { buildOf, groupOf, templateHashOf } from '../../model/deployments.ts';
import {
  buildHash,
  computedBuildID,
  disambiguatedBuildID,
  type GroupTemplate,
  templateHash,
} from '../../render/build-id.ts';
import { outlineOf } from '../../render/revision.ts';
import { sha256Hex } from '../../support/hash.ts';
import { memoised } from '../../support/memo.ts';
import { isLeftBehind, placeOf } from './place.ts';
import type { Snapshot } from './snapshot.ts';
import type { Version } from './versions.ts';

/** With any other reason, a pass of Temporal's Go controller did not get as far as choosing a build. */
export const REASONS_WITH_A_BUILD = ['RolloutComplete', 'Ramping', 'WaitingForPromotion', 'WaitingForPollers'];

export function specHash({ groups, customBuildID }: { groups: GroupTemplate[]; customBuildID?: string }): string {
  return sha256Hex(`${buildHash(groups)} ${customBuildID ?? ''}`);
}

/**
 * A hash of what decides the build, while the build is the one that Temporal's Go controller chose for this very spec.
 * Older releases of it hashed templates in ways that cannot be repeated, so its word is taken and kept.
 */
export function adoptedSpecHash(
  { object: { metadata, status }, deployments }: Snapshot,
  { groups, customBuildID }: Desired,
): string | undefined {
  const { targetVersion, phase } = status ?? {};
  const ready = conditionOf(status, 'Ready');
  // Only we write a phase.
  const justInherited =
    phase === undefined &&
    ready?.observedGeneration === metadata.generation &&
    REASONS_WITH_A_BUILD.includes(ready?.reason ?? '') &&
    deployments.some((deployment) => buildOf(deployment) === targetVersion?.buildID);
  if (!justInherited && !targetVersion?.adoptedSpecHash) return undefined;
  const hash = specHash({ groups, customBuildID });
  return justInherited || hash === targetVersion?.adoptedSpecHash ? hash : undefined;
}

/** The inherited build that the spec stands for, by the status or, when that is lost, by the ledger. */
export function adoptedBuild(
  snapshot: Snapshot,
  desired: Desired | undefined,
  ledger: Ledger | undefined,
): Ledger['adopted'] {
  const { targetVersion } = snapshot.object.status ?? {};
  if (!targetVersion?.buildID)
    return desired && ledger?.adopted?.specHash === specHash(desired) ? ledger.adopted : undefined;
  const hash = desired ? adoptedSpecHash(snapshot, desired) : targetVersion.adoptedSpecHash;
  return hash ? { buildID: targetVersion.buildID, specHash: hash } : undefined;
}

const buildIDsOf = memoised((groups: GroupTemplate[]) => ({
  computed: computedBuildID(groups),
  disambiguated: disambiguatedBuildID(groups),
}));

/** The build that the spec asks for. An ID stays with the template that had it first, for as long as we remember it. */
export function chooseBuildID(snapshot: Snapshot, { groups, customBuildID }: Desired): string {
  if (customBuildID) return customBuildID;
  const wanted = new Map(groups.map(({ name, template }) => [name, templateHash(template)]));
  const standsForOtherTemplate = (buildID: string) =>
    knownHashes(snapshot, buildID).some(([group, hash]) => hash !== undefined && hash !== wanted.get(group));
  const { computed, disambiguated } = buildIDsOf(groups);
  return knownHashes(snapshot, disambiguated).length > 0 || standsForOtherTemplate(computed) ? disambiguated : computed;
}

function knownHashes(
  { deployments, revisions }: Snapshot,
  buildID: string,
): [group: string, hash: string | undefined][] {
  const running = deployments.filter((deployment) => buildOf(deployment) === buildID);
  if (running.length > 0) return running.map((deployment) => [groupOf(deployment), templateHashOf(deployment)]);
  return revisions
    .filter((revision) => buildOf(revision) === buildID)
    .flatMap((revision) => outlineOf(revision))
    .map((saved) => [saved.name, saved.templateHash]);
}

/** A spec that is valid by itself, but cannot be applied to the Deployments that its build already has. */
export function conflictWithRunning(snapshot: Snapshot, target: Version, desired: Desired): string | undefined {
  const wantsGroups = desired.groups.some(({ name }) => name !== DEFAULT_GROUP);
  const build = `build ${target.buildID}`;
  for (const deployment of target.deployments) {
    if ((groupOf(deployment) !== DEFAULT_GROUP) !== wantsGroups) {
      return `spec.workerOptions.unsafeCustomBuildID: ${build} cannot switch to or from workerGroups in place; give the new layout a new build ID`;
    }
    const { address, namespace, deploymentName } = placeOf(deployment);
    const orDelete = `or delete Deployment ${deployment.metadata.name} if no workflow there needs it`;
    if (namespace !== undefined && namespace !== desired.temporalNamespace)
      return `spec.workerOptions.temporalNamespace: ${build} runs in Temporal namespace ${namespace}; set it back, ${orDelete}`;
    if (deploymentName !== undefined && deploymentName !== temporalNameOf(snapshot.object.metadata))
      return `metadata.namespace: the pods of ${build} poll as Temporal deployment ${deploymentName}; restore the object under that namespace and name, change the pod template to start a new build, ${orDelete}`;

    const hostPort = snapshot.connection?.endpoint.hostPort;
    if (!hostPort || !isLeftBehind(snapshot, target)) continue;
    const wayOut = 'point the Connection back, or change the pod template to start a new build there';
    return target.record
      ? `spec.workerOptions.connectionRef: the pods of ${build} poll ${address}, and nothing shows that ${hostPort} is the same server; ${wayOut}. If it is the same, run \`shiftboss restart --build ${target.buildID} --refresh-connection\``
      : `spec.workerOptions.connectionRef: Temporal at ${hostPort} does not know ${build}, whose pods and workflows are at ${address}; ${wayOut}`;
  }
  return undefined;
}
