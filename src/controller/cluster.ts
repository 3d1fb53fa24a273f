import { COMMAND_ANNOTATION } from '../api/command.ts';
import { type Connection, DEFAULT_MAX_VERSIONS, securityOf } from '../api/connection.ts';
import { referredConnection } from '../api/connection-ref.ts';
import { LABEL, NOTIFY_ANNOTATION } from '../api/names.ts';
import type { ResourceTemplate } from '../api/resource-template.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { type CacheOptions, WatchCache } from '../kube/cache.ts';
import { controllerOf, type KubeObject, keyOf, parseKey } from '../kube/objects.ts';
import { controllerRevisions, deployments, type Resource } from '../kube/resources.ts';
import { conditionOf } from '../model/conditions.ts';
import type { Deployment, Revision } from '../model/deployments.ts';
import {
  childSelection,
  clusterConnections,
  connections,
  resourceTemplates,
  workerDeployments,
} from '../model/resources.ts';
import { workerKeyOf } from '../model/templates.ts';
import { attachmentOf } from '../plan/core/attachments.ts';
import type { Snapshot } from '../plan/core/snapshot.ts';
import { refersToWorkerDeployment } from '../render/deployment.ts';
import { withoutData } from '../render/revision.ts';
import { Steering } from './commands/caches.ts';
import type { Ports } from './ports.ts';
import { templateInputs } from './templates/triggers.ts';

/** The Kubernetes side of a snapshot. */
export type ClusterView = Pick<
  Snapshot,
  'object' | 'connection' | 'deployments' | 'revisions' | 'attachments' | 'commands' | 'freezes' | 'lastThaw'
>;

export interface ClusterListener {
  workerDeployment: (key: string) => void;
  connection: (key: string) => void;
  template: (key: string) => void;
  commands: (namespace: string) => void;
  /** The notifications of a WorkerDeployment, or its subscriptions. */
  outbox: (key: string) => void;
}

/** The key of the connection that an object refers to. A ClusterConnection's key has no namespace. */
export function connectionKeyOf({ metadata, spec }: WorkerDeployment): string | undefined {
  return spec && keyOf(referredConnection(spec.workerOptions.connectionRef, metadata.namespace));
}

/** The key of the WorkerDeployment that a Deployment or ControllerRevision belongs to, or would belong to. */
function parentKeyOf(child: KubeObject): string {
  const { namespace, labels } = child.metadata;
  return keyOf({ namespace, name: controllerOf(child)?.name ?? labels?.[LABEL.name] ?? '' });
}

/** The watched objects, and which keys a change of each concerns. */
export class Cluster {
  readonly workerDeployments: WatchCache<WorkerDeployment>;
  readonly connections: WatchCache<Connection>;
  readonly clusterConnections: WatchCache<Connection>;
  readonly deployments: WatchCache<Deployment>;
  readonly revisions: WatchCache<Revision>;
  readonly templates: WatchCache<ResourceTemplate>;
  readonly steering: Steering;
  /** What the templates of each WorkerDeployment were last woken for. */
  private readonly toldTemplates = new Map<string, string>();

  constructor(
    private readonly ports: Ports,
    private readonly changed: ClusterListener,
    /** Which WorkerDeployments are this shard's. */
    readonly labelSelector?: string,
  ) {
    this.steering = new Steering(ports, { ...changed, namespace: (namespace) => this.wakeAll(namespace) });
    const children = <T extends KubeObject>(kind: Resource<T>): CacheOptions<T> => ({
      ...ports,
      resource: kind,
      selection: { labelSelector: LABEL.name },
      indexBy: parentKeyOf,
      onChange: (...states) => {
        for (const child of states) if (child) changed.workerDeployment(parentKeyOf(child));
        for (const child of states) if (child) this.tellTemplates(parentKeyOf(child));
      },
    });
    this.deployments = new WatchCache({ ...children(deployments), sharesSpec: true });
    this.revisions = new WatchCache({ ...children(controllerRevisions), slim: withoutData });
    this.workerDeployments = new WatchCache({
      ...ports,
      resource: workerDeployments,
      selection: { labelSelector },
      updatesOnly: true,
      sharesSpec: true,
      indexBy: connectionKeyOf,
      onChange: (before, after) => {
        const name = (after ?? before)?.metadata ?? { name: '', namespace: '' };
        this.tellTemplates(keyOf(name));
        if (outboxInputs(before) !== outboxInputs(after)) changed.outbox(keyOf(name));
        const { namespace = '' } = name;
        if (!(before && after) && this.steering.commands.indexed(namespace).length > 0) changed.commands(namespace);
        if (before && after && onlyStatusDiffers(before, after)) return;
        for (const object of [before, after]) {
          const connectionKey = object && connectionKeyOf(object);
          if (object) changed.workerDeployment(keyOf(object.metadata));
          if (connectionKey) changed.connection(connectionKey);
        }
      },
    });
    const connectionsOf = (kind: Resource<Connection>): CacheOptions<Connection> => ({
      ...ports,
      resource: kind,
      onChange: (before, after) => {
        const key = keyOf((after ?? before)?.metadata ?? { name: '' });
        // Shards that see a Connection differently would otherwise overwrite each other's status without end.
        if (before && after && onlyStatusDiffers(before, after)) return;
        changed.connection(key);
        for (const user of this.workerDeployments.indexed(key)) changed.workerDeployment(keyOf(user.metadata));
      },
    });
    this.connections = new WatchCache(connectionsOf(connections));
    this.clusterConnections = new WatchCache(connectionsOf(clusterConnections));
    this.templates = new WatchCache({
      ...ports,
      resource: resourceTemplates,
      indexBy: workerKeyOf,
      onChange: (before, after) => {
        const template = after ?? before;
        if (!template) return;
        const sameOwner = before && after && controllerOf(before)?.uid === controllerOf(after)?.uid;
        if (!sameOwner || !onlyStatusDiffers(before, after)) changed.template(keyOf(template.metadata));
        changed.workerDeployment(workerKeyOf(template));
        this.tellTemplates(workerKeyOf(template));
      },
    });
  }

  get caches() {
    return [
      this.workerDeployments,
      this.connections,
      ...(this.ports.namespaces ? [] : [this.clusterConnections]),
      this.deployments,
      this.revisions,
      this.templates,
    ];
  }

  /** Wakes the WorkerDeployments of a namespace, or all. */
  private wakeAll(namespace: string | undefined): void {
    for (const { metadata } of this.workerDeployments.all())
      if (namespace === undefined || metadata.namespace === namespace) this.changed.workerDeployment(keyOf(metadata));
  }

  /** From the caches, so possibly a little behind. */
  cachedView(key: string): ClusterView | undefined {
    const object = this.workerDeployments.get(key);
    return object && this.viewOf(object, this.deployments.indexed(key), this.revisions.indexed(key));
  }

  async liveView(key: string): Promise<ClusterView | undefined> {
    const { kube } = this.ports;
    const name = parseKey(key);
    // In this order: the garbage collector orphans the children before it drops its finalizer from the parent.
    const object = await kube.get(workerDeployments, name);
    if (!object) return undefined;
    const [live, saved] = await Promise.all([
      this.deployments.readLive(childSelection(name)),
      this.revisions.readLive(childSelection(name)),
    ]);
    this.workerDeployments.record(object);
    return this.viewOf(this.workerDeployments.heldVersion(object.metadata) ?? object, live, saved);
  }

  /**
   * Reads an object's connection from the API server if the cache lacks it. Each kind has its own watch, so one that was
   * applied just before the object can arrive after it, and would be reported as missing.
   */
  async catchUpOnConnection(key: string): Promise<void> {
    const object = this.workerDeployments.get(key);
    const connectionKey = object && connectionKeyOf(object);
    if (!connectionKey || this.connectionAt(connectionKey)) return;
    if (conditionOf(object.status, 'ConnectionHealthy')?.reason === 'ConnectionNotFound') return;
    const name = parseKey(connectionKey);
    const [kind, cache] = name.namespace
      ? [connections, this.connections]
      : [clusterConnections, this.clusterConnections];
    const connection = this.caches.includes(cache) ? await this.ports.kube.get(kind, name) : undefined;
    if (connection) cache.record(connection);
  }

  async isAnotherShards(key: string): Promise<boolean> {
    if (!this.labelSelector || this.workerDeployments.get(key)) return false;
    return (await this.ports.kube.get(workerDeployments, parseKey(key))) !== undefined;
  }

  connectionAt(key: string | undefined): Connection | undefined {
    return this.connections.get(key ?? '') ?? this.clusterConnections.get(key ?? '');
  }

  connectionOf(object: WorkerDeployment): ClusterView['connection'] {
    const connection = this.connectionAt(connectionKeyOf(object));
    if (!connection?.spec || !object.spec) return undefined;
    const { spec } = connection;
    return {
      endpoint: { hostPort: spec.hostPort, namespace: object.spec.workerOptions.temporalNamespace },
      maxVersions: spec.maxVersionsPerDeployment ?? DEFAULT_MAX_VERSIONS,
      uiURL: spec.uiURL,
      security: securityOf(connection),
    };
  }

  private tellTemplates(key: string): void {
    const templates = this.templates.indexed(key);
    if (templates.length === 0) return void this.toldTemplates.delete(key);
    const inputs = templateInputs(this.workerDeployments.get(key), this.deployments.indexed(key));
    if (inputs === this.toldTemplates.get(key)) return;
    this.toldTemplates.set(key, inputs);
    for (const { metadata } of templates) this.changed.template(keyOf(metadata));
  }

  private viewOf(object: WorkerDeployment, live: Deployment[], saved: Revision[]): ClusterView {
    const isOurs = (child: KubeObject) => {
      const owner = controllerOf(child);
      return (
        (!owner || refersToWorkerDeployment(owner, object.metadata.name)) && !!child.metadata.labels?.[LABEL.buildID]
      );
    };
    return {
      object,
      connection: this.connectionOf(object),
      deployments: live.filter(isOurs),
      revisions: saved.filter(isOurs),
      attachments: this.templates.indexed(keyOf(object.metadata)).map(attachmentOf),
      ...this.steering.viewFor(object),
    };
  }
}

function outboxInputs(object: WorkerDeployment | undefined): string | undefined {
  const ids = object?.status?.notifications?.map(({ id }) => id);
  return ids && `${ids.join()} ${object?.metadata.annotations?.[NOTIFY_ANNOTATION]}`;
}

function onlyStatusDiffers({ metadata: before }: KubeObject, { metadata: after }: KubeObject): boolean {
  return (
    before.uid === after.uid &&
    [COMMAND_ANNOTATION, NOTIFY_ANNOTATION].every((name) => before.annotations?.[name] === after.annotations?.[name]) &&
    before.generation === after.generation &&
    String(before.finalizers) === String(after.finalizers)
  );
}
