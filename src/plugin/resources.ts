import type { Condition } from '../api/fields.ts';
import { API_VERSION } from '../api/names.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject, ObjectName } from '../kube/objects.ts';
import { resource } from '../kube/resources.ts';

/** As much of a WorkerResourceTemplate as the plugin reads. */
export interface ResourceTemplate extends KubeObject {
  spec?: {
    workerDeploymentRef?: { name: string };
    temporalWorkerDeploymentRef?: { name: string };
    workerGroup?: string;
    template?: { kind?: string };
  };
  status?: { conditions?: Condition[]; versions?: { buildID: string; resourceName?: string; applyError?: string }[] };
}

export const workerDeployments = resource<WorkerDeployment>(API_VERSION, 'WorkerDeployment', 'workerdeployments');
export const resourceTemplates = resource<ResourceTemplate>(
  API_VERSION,
  'WorkerResourceTemplate',
  'workerresourcetemplates',
);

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
