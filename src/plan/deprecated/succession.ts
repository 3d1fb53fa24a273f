import type { OwnerReference } from 'kubernetes-types/meta/v1';
import { OLD_WORKER_KIND, type OldWorker } from '../../api/deprecated.ts';
import { readSpec } from '../../api/desired.ts';
import { API_VERSION, DEFAULT_GROUP } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { TargetEntry } from '../../api/worker-deployment-status.ts';
import { controllerOf, isTerminating, type KubeObject } from '../../kube/objects.ts';
import { buildOf, type Deployment } from '../../model/deployments.ts';
import { ownerReference } from '../../render/deployment.ts';
import { templateJson } from '../../render/template-json.ts';
import { isMap } from '../../support/json.ts';
import { REASONS_WITH_A_BUILD, specHash } from '../core/target.ts';

// How a WorkerDeployment succeeds the TemporalWorkerDeployment of its name.

export function isHeldByOldWorker(child: KubeObject, name: string): boolean {
  const owner = controllerOf(child);
  return owner?.apiVersion === API_VERSION && owner.kind === OLD_WORKER_KIND && owner.name === name;
}

export function ownersAfterSuccession(child: KubeObject, { metadata }: WorkerDeployment): OwnerReference[] {
  const others = (child.metadata.ownerReferences ?? []).filter(
    ({ controller, uid }) => !controller && uid !== metadata.uid,
  );
  return [...others, ownerReference(metadata, true)];
}

/** The old object's target, if the successor asks for the same build. We may be unable to compute its ID. */
export function inheritedTarget(
  successor: WorkerDeployment,
  old: OldWorker,
  deployments: Deployment[],
): TargetEntry | undefined {
  const { desired } = readSpec(successor);
  const { template, workerOptions } = old.spec ?? {};
  const reported = old.status?.targetVersion;
  const running = deployments.find((deployment) => buildOf(deployment) === reported?.buildID)?.spec?.template;
  if (!desired || !template || !reported || !running) return undefined;

  const customBuildID = workerOptions?.unsafeCustomBuildID;
  const adoptedSpecHash = specHash(desired);
  if (adoptedSpecHash !== specHash({ groups: [{ name: DEFAULT_GROUP, template }], customBuildID })) return undefined;
  if (customBuildID && customBuildID !== reported.buildID) return undefined;
  // Nothing has rolled the old kind out since v1.7, so its spec may have moved on without its status.
  const runsTheTemplate = contains(JSON.parse(templateJson(running)), JSON.parse(templateJson(template)));
  if (!statusIsCurrent(old) && !runsTheTemplate) return undefined;
  return { buildID: reported.buildID, status: reported.status, adoptedSpecHash };
}

function statusIsCurrent(old: OldWorker): boolean {
  // Requesting the deletion counts as a generation.
  const generation = (old.metadata.generation ?? 0) - Number(isTerminating(old));
  return (old.status?.conditions ?? []).some(
    ({ reason, observedGeneration }) => observedGeneration === generation && REASONS_WITH_A_BUILD.includes(reason),
  );
}

/** Defaults and injection only add fields and append to lists. */
function contains(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part)) return Array.isArray(whole) && part.every((item, index) => contains(whole[index], item));
  if (isMap(part)) return isMap(whole) && Object.entries(part).every(([key, value]) => contains(whole[key], value));
  return part === null || whole === part;
}
