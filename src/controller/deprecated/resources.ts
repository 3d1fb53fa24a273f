import { OLD_CONNECTION_KIND, OLD_WORKER_KIND, type OldConnection, type OldWorker } from '../../api/deprecated.ts';
import { API_VERSION } from '../../api/names.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { deployments, resource } from '../../kube/resources.ts';
import { childSelection, resourceTemplates } from '../../model/resources.ts';

export const oldWorkers = resource<OldWorker>(API_VERSION, OLD_WORKER_KIND, 'temporalworkerdeployments');
export const oldConnections = resource<OldConnection>(API_VERSION, OLD_CONNECTION_KIND, 'temporalconnections');

/** All that a worker of this name may own. Read live, since a cache may be behind or hold only one shard. */
export async function possibleChildren(kube: KubeClient, name: ObjectName) {
  const [running, templates] = await Promise.all([
    kube.list(deployments, childSelection(name)),
    kube.list(resourceTemplates, { namespace: name.namespace }),
  ]);
  return { running: running.items, templates: templates.items };
}
