import type { KubeClient, Listing } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import type { KubeObject, ObjectName } from '../kube/objects.ts';
import { deployments, type Resource } from '../kube/resources.ts';
import { childSelection, resourceTemplates } from '../model/resources.ts';
import { workerNameOf } from '../model/templates.ts';
import type { Sources } from '../view/sources.ts';
import { readWorkerDeployment } from './lookup.ts';

/** Rejects when the WorkerDeployment does not exist. */
export async function loadSources(kube: KubeClient, name: ObjectName): Promise<Sources> {
  const [object, related] = await Promise.all([readWorkerDeployment(kube, name), loadRelated(kube, name)]);
  return { object, ...related };
}

export async function loadRelated(kube: KubeClient, name: ObjectName): Promise<Omit<Sources, 'object'>> {
  const [children, templates] = await Promise.all([
    listIfAllowed(kube, deployments, childSelection(name)),
    listIfAllowed(kube, resourceTemplates, { namespace: name.namespace }),
  ]);
  return { deployments: children, templates: templates?.filter((template) => workerNameOf(template) === name.name) };
}

/** Undefined when it is forbidden. A kind whose CRD is not installed has no objects. */
export async function listIfAllowed<T extends KubeObject>(
  kube: KubeClient,
  resource: Resource<T>,
  selection: Listing<T>,
): Promise<T[] | undefined> {
  try {
    return (await kube.list(resource, selection)).items;
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    if (hasStatus(error, 404)) return [];
    throw error;
  }
}
