import type { ConfigRef } from '../../api/old-build-status.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import { isTerminating } from '../../kube/objects.ts';
import { configMaps, type Resource, secrets } from '../../kube/resources.ts';
import type { KubernetesStep } from '../../plan/core/actions.ts';
import type { ConfigFacts } from '../../plan/core/facts.ts';
import { messageOf } from '../../support/errors.ts';

const RESOURCES: Record<ConfigRef['kind'], Resource> = { ConfigMap: configMaps, Secret: secrets };

/** Keeps nothing of the content. */
export async function readConfig(
  kube: KubeClient,
  namespace: string | undefined,
  { kind, name }: ConfigRef,
): Promise<ConfigFacts | undefined> {
  const object = await kube.get(RESOURCES[kind], { namespace, name });
  return object && { finalizers: object.metadata.finalizers ?? [], deleting: isTerminating(object) };
}

export async function holdConfig(
  kube: KubeClient,
  namespace: string | undefined,
  { config: { kind, name }, finalizer, held }: KubernetesStep & { kind: 'holdConfig' },
): Promise<void> {
  const object = await kube.get(RESOURCES[kind], { namespace, name });
  if (!object || (held && isTerminating(object))) return;
  const { resourceVersion, finalizers: present = [] } = object.metadata;
  const finalizers = [...present.filter((other) => other !== finalizer), ...(held ? [finalizer] : [])];
  try {
    await kube.patch(RESOURCES[kind], { namespace, name }, { metadata: { resourceVersion, finalizers } });
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const otherwise = held ? ', or remove sunset.holdConfig' : '';
    throw new KubeError(403, `${messageOf(error)}. Set the chart's rbac.holdConfig${otherwise}`);
  }
}
