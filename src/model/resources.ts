import type { Connection } from '../api/connection.ts';
import { API_VERSION, LABEL, OWN_API_VERSION } from '../api/names.ts';
import type { ResourceTemplate } from '../api/resource-template.ts';
import type { RolloutCommand, RolloutFreeze } from '../api/rollout-command.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { ObjectName } from '../kube/objects.ts';
import { resource } from '../kube/resources.ts';
import { nameLabelValue } from '../render/names.ts';

export const workerDeployments = resource<WorkerDeployment>(API_VERSION, 'WorkerDeployment', 'workerdeployments');

export const connections = resource<Connection>(API_VERSION, 'Connection', 'connections');

export const clusterConnections = resource<Connection>(API_VERSION, 'ClusterConnection', 'clusterconnections');

export const resourceTemplates = resource<ResourceTemplate>(
  API_VERSION,
  'WorkerResourceTemplate',
  'workerresourcetemplates',
);

export const rolloutCommands = resource<RolloutCommand>(OWN_API_VERSION, 'RolloutCommand', 'rolloutcommands');

export const rolloutFreezes = resource<RolloutFreeze>(OWN_API_VERSION, 'RolloutFreeze', 'rolloutfreezes');

/** Selects the Deployments or ControllerRevisions of a WorkerDeployment. */
export function childSelection({ namespace, name }: ObjectName) {
  return { namespace, labelSelector: `${LABEL.name}=${nameLabelValue(name)}` };
}
