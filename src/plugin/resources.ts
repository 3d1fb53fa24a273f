import { API_VERSION } from '../api/names.ts';
import type { ResourceTemplate } from '../api/resource-template.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ObjectName } from '../kube/objects.ts';
import { resource } from '../kube/resources.ts';

export const workerDeployments = resource<WorkerDeployment>(API_VERSION, 'WorkerDeployment', 'workerdeployments');
export const resourceTemplates = resource<ResourceTemplate>(
  API_VERSION,
  'WorkerResourceTemplate',
  'workerresourcetemplates',
);

/** Importing the API's own would load its schemas, which `get` does not need. */
export function workerNameOf({ spec }: ResourceTemplate): string | undefined {
  return (spec?.workerDeploymentRef ?? spec?.temporalWorkerDeploymentRef)?.name;
}

export function notFound({ namespace, name }: ObjectName): string {
  return `WorkerDeployment ${name} does not exist in namespace ${namespace}`;
}

export async function readWorkerDeployment(kube: KubeClient, name: ObjectName): Promise<WorkerDeployment> {
  const object = await kube.get(workerDeployments, name);
  if (!object) throw new Error(`${notFound(name)}. See \`shiftboss list -A\``);
  return object;
}
