import { type JsonMap, valueAt } from '../../support/json.ts';
import { OLD_FORM_FIELDS } from './values.ts';

/**
 * Warnings for whoever patches a manifest from elsewhere. Kustomize says nothing when a patch selects no object, or
 * sets a field that no longer counts.
 */
export function movesBetween(before: JsonMap, after: JsonMap): string[] {
  // What `kubectl get` printed has had its patches.
  if (valueAt(before, 'metadata', 'uid') !== undefined) return [];
  const [oldKind, newKind] = [String(before.kind), String(after.kind)];
  const moved = movedPaths(before, after);
  const isAvoidable = oldKind !== 'Deployment' && !has(before, 'deployment') && !has(before, 'workerGroups');
  const instead = isAvoidable ? ', or convert the original with --kinds-only, which moves no field' : '';
  return [
    oldKind !== newKind &&
      `kind ${oldKind} is now ${newKind}. Change it in each Kustomize patch and target too, or they no longer apply`,
    moved.length > 0 &&
      `moved ${moved.join(', ')}. A Kustomize patch of an old path no longer has its effect, so change each one too${instead}`,
  ].filter((message) => message !== false);
}

const has = (object: JsonMap, field: string) => valueAt(object, 'spec', field) !== undefined;

/** Those that the manifest lacks are named too, since a patch may add them. */
function movedPaths(before: JsonMap, after: JsonMap): string[] {
  const became = (from: string, to: string) => has(before, from) && !has(before, to) && has(after, to);
  if (became('temporalWorkerDeploymentRef', 'workerDeploymentRef'))
    return ['spec.temporalWorkerDeploymentRef to spec.workerDeploymentRef'];
  if (became('template', 'deployment'))
    return OLD_FORM_FIELDS.map((field) => `spec.${field} to spec.deployment.${field}`);
  if (became('deployment', 'template'))
    return OLD_FORM_FIELDS.map((field) => `spec.deployment.${field} to spec.${field}`);
  return [];
}
