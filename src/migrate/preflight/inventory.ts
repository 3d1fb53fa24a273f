import type { ValidatingWebhookConfiguration } from 'kubernetes-types/admissionregistration/v1';
import type { Connection } from '../../api/connection.ts';
import { OLD_CONNECTION_KIND, OLD_WORKER_KIND, type OldWorker } from '../../api/deprecated.ts';
import { API_GROUP, API_VERSION, LABEL } from '../../api/names.ts';
import type { ResourceTemplate } from '../../api/resource-template.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { KubeClient, Selection } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import type { KubeObject, Stored } from '../../kube/objects.ts';
import { controllerRevisions, deployments, type Resource, resource } from '../../kube/resources.ts';
import type { Deployment, Revision } from '../../model/deployments.ts';
import { messageOf } from '../../support/errors.ts';

export type WebhookConfiguration = Stored<ValidatingWebhookConfiguration>;

/** All that a preflight reads. */
export interface Inventory {
  definitions: KubeObject[];
  webhooks: WebhookConfiguration[];
  workers: WorkerDeployment[];
  /** Both kinds. */
  connections: Connection[];
  templates: ResourceTemplate[];
  oldWorkers: OldWorker[];
  oldConnections: Connection[];
  deployments: Deployment[];
  revisions: Revision[];
  /** Kinds that we were refused, with the server's words. */
  refused: { kind: string; message: string }[];
}

const ours = <T extends KubeObject>(kind: string) => resource<T>(API_VERSION, kind, `${kind.toLowerCase()}s`);
const definitions = resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions');
const webhooks = (kind: string) =>
  resource<WebhookConfiguration>('admissionregistration.k8s.io/v1', kind, `${kind.toLowerCase()}s`);
const KINDS = ['WorkerDeployment', 'Connection', 'ClusterConnection', 'WorkerResourceTemplate'];

export async function takeInventory(kube: Pick<KubeClient, 'get' | 'list'>, namespace?: string): Promise<Inventory> {
  const refused: Inventory['refused'] = [];
  const tolerating = (kind: string) => (error: unknown) => {
    if (!hasStatus(error, 403) && !hasStatus(error, 404)) throw error;
    if (hasStatus(error, 403) && refused.every((known) => known.kind !== kind))
      refused.push({ kind, message: messageOf(error) });
    return undefined;
  };
  const list = async <T extends KubeObject>(kind: Resource<T>, selection: Selection = { namespace }) =>
    (await kube.list(kind, selection).catch(tolerating(kind.kind)))?.items ?? [];
  const definitionOf = (kind: string) =>
    kube.get(definitions, { name: `${ours(kind).plural}.${API_GROUP}` }).catch(tolerating(definitions.kind));
  const children = { namespace, labelSelector: LABEL.name };

  const installed = await Promise.all([...KINDS, OLD_WORKER_KIND, OLD_CONNECTION_KIND].map(definitionOf));
  return {
    definitions: installed.filter((definition) => definition !== undefined),
    webhooks: [
      ...(await list(webhooks('ValidatingWebhookConfiguration'), {})),
      ...(await list(webhooks('MutatingWebhookConfiguration'), {})),
    ],
    workers: await list(ours<WorkerDeployment>('WorkerDeployment')),
    connections: [
      ...(await list(ours<Connection>('Connection'))),
      ...(await list(ours<Connection>('ClusterConnection'), {})),
    ],
    templates: await list(ours<ResourceTemplate>('WorkerResourceTemplate')),
    oldWorkers: await list(ours<OldWorker>(OLD_WORKER_KIND)),
    oldConnections: await list(ours<Connection>(OLD_CONNECTION_KIND)),
    deployments: await list(deployments, children),
    revisions: await list(controllerRevisions, children),
    refused,
  };
}
