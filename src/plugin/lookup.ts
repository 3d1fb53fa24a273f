import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient, Selection } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import type { ObjectName } from '../kube/objects.ts';
import { workerDeployments } from '../model/resources.ts';
import type { FleetOptions } from './options.ts';

export function notFound({ namespace, name }: ObjectName): string {
  return `WorkerDeployment ${name} does not exist in namespace ${namespace}`;
}

export async function readWorkerDeployment(kube: KubeClient, name: ObjectName): Promise<WorkerDeployment> {
  const object = await kube.get(workerDeployments, name);
  if (!object) throw new Error(`${notFound(name)}. See \`shiftboss list -A\``);
  return object;
}

export async function listWorkerDeployments(kube: KubeClient, selection: Selection): Promise<WorkerDeployment[]> {
  try {
    return (await kube.list(workerDeployments, selection)).items;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    throw new Error('the cluster has no WorkerDeployment CRD. Install it: shiftboss crds | kubectl apply -f -');
  }
}

export function selectionOf(
  { namespace }: { namespace: string },
  { allNamespaces, selector }: FleetOptions,
): Selection {
  return { namespace: allNamespaces ? undefined : namespace, labelSelector: selector };
}

export const noneFound = ({ namespace }: Selection) =>
  `No WorkerDeployments found${namespace ? ` in namespace ${namespace}` : ''}.`;
