import type { Desired } from '../../api/desired.ts';
import { ANNOTATION, DEFAULT_GROUP, ENV } from '../../api/names.ts';
import { conditionOf } from '../../model/conditions.ts';
import { buildOf, groupOf, templateHashOf } from '../../model/deployments.ts';
import {
  buildHash,
  computedBuildID,
  disambiguatedBuildID,
  type GroupTemplate,
  templateHash,
} from '../../render/build-id.ts';
import { injectedValue } from '../../render/pod-template.ts';
import { readRevision } from '../../render/revision.ts';
import { sha256Hex } from '../../support/hash.ts';
import { memoised } from '../../support/memo.ts';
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
    .flatMap((revision) => [...readRevision(revision)])
    .map(([group, template]) => [group, template.metadata?.annotations?.[ANNOTATION.templateHash]]);
}

/** A spec that is valid by itself, but cannot be applied to the Deployments that its build already has. */
export function conflictWithRunning({ connection }: Snapshot, target: Version, desired: Desired): string | undefined {
  const wantsGroups = desired.groups.some(({ name }) => name !== DEFAULT_GROUP);
  for (const deployment of target.deployments) {
    if ((groupOf(deployment) !== DEFAULT_GROUP) !== wantsGroups) {
      return `spec.workerOptions.unsafeCustomBuildID: build ${target.buildID} cannot switch to or from workerGroups in place; give the new layout a new build ID`;
    }
    const [address, hostPort] = [injectedValue(deployment.spec?.template, ENV.address), connection?.endpoint.hostPort];
    if (target.missingSince !== undefined && address && hostPort && address !== hostPort) {
      return `spec.workerOptions.connectionRef: Temporal at ${hostPort} does not know build ${target.buildID}, whose pods and workflows are at ${address}; point the Connection back, or change the pod template to start a new build there`;
    }
    const namespace = injectedValue(deployment.spec?.template, ENV.namespace);
    if (namespace !== undefined && namespace !== desired.temporalNamespace) {
      return `spec.workerOptions.temporalNamespace: build ${target.buildID} runs in Temporal namespace ${namespace}; set it back, or delete Deployment ${deployment.metadata.name} if no workflow there needs it`;
    }
  }
  return undefined;
}
