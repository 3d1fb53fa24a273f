import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ObjectName } from '../kube/objects.ts';
import { workerDeployments } from '../model/resources.ts';

export function notFound({ namespace, name }: ObjectName): string {
  return `WorkerDeployment ${name} does not exist in namespace ${namespace}`;
}

export async function readWorkerDeployment(kube: KubeClient, name: ObjectName): Promise<WorkerDeployment> {
  const object = await kube.get(workerDeployments, name);
  if (!object) throw new Error(`${notFound(name)}. See \`shiftboss list -A\``);
  return object;
}
