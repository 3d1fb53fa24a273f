import { nameOfType } from '../../api/allowed-resources.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { type Resource, resource } from '../../kube/resources.ts';
import { type Copy, type CopyPlan, isCopyOf, type TemplateSnapshot } from '../../plan/templates/model.ts';
import type { CopyOutcome } from '../../status/template.ts';
import { copyFault } from './kinds.ts';

/** That of Temporal's Go controller, so that a field which it set and the template has dropped is removed. */
const FIELD_MANAGER = 'temporal-worker-controller';
/** No object has it, so an apply that insists on it can only create. */
const NO_SUCH_VERSION = '1';

/** Carries out one copy's action. Undefined when the copy is gone. Never rejects. */
export async function actOnCopy(
  kube: KubeClient,
  snapshot: TemplateSnapshot,
  copy: CopyPlan,
): Promise<CopyOutcome | undefined> {
  const { type, name, action } = copy;
  const reading = snapshot.kinds.find((kind) => nameOfType(kind.type) === nameOfType(type));
  if (!action || reading?.outcome !== 'read') return copy;
  try {
    const live = await write(kube, resource<Copy>(type.apiVersion, type.kind, reading.plural), snapshot, copy);
    return live && { ...copy, live };
  } catch (error) {
    const verb = action === 'delete' || action === 'release' ? action : 'apply';
    const deletionRefused = verb === 'delete' && hasStatus(error, 403);
    const fault = copyFault(`${deletionRefused ? 'not permitted to' : 'cannot'} ${verb} ${type.kind} ${name}`, error);
    return { ...copy, fault: { ...fault, deletionRefused } };
  }
}

async function write(
  kube: KubeClient,
  kind: Resource<Copy>,
  { template }: TemplateSnapshot,
  { name, action, live, manifest }: CopyPlan,
): Promise<Copy | undefined> {
  const where = { namespace: template.metadata.namespace, name };
  if (manifest) {
    const present = live ?? (await kube.get(kind, where));
    if (present && !isCopyOf(template, present))
      throw new Error(
        'an object of that name exists and is not a copy of this template. Delete it, or rename the template',
      );
    const guard = present ? { uid: present.metadata.uid } : { resourceVersion: NO_SUCH_VERSION };
    return kube.apply(kind, where, { ...manifest, metadata: { ...manifest.metadata, ...guard } }, FIELD_MANAGER);
  }
  if (!live) return undefined;
  const { uid, resourceVersion, ownerReferences = [] } = live.metadata;
  if (action === 'release') {
    const others = ownerReferences.filter((owner) => owner.uid !== template.metadata.uid);
    return kube.patch(kind, where, { metadata: { resourceVersion, ownerReferences: others } });
  }
  await kube.delete(kind, where, { propagationPolicy: 'Background', preconditions: { uid } });
  const left = await kube.get(kind, where);
  return left?.metadata.uid === uid ? left : undefined;
}
