import { isDeepStrictEqual } from 'node:util';
import { type Connection, type Security, securityOf } from '../../api/connection.ts';
import { FINALIZER } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { hasStatus } from '../../kube/errors.ts';
import { hasFinalizer, isTerminating, keyOf } from '../../kube/objects.ts';
import { clusterConnections, connections, workerDeployments } from '../../model/resources.ts';
import { connectionStatus, servedAmong } from '../../status/connection.ts';
import { type Cluster, connectionKeyOf } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import type { Memory } from '../worker-deployment/memory.ts';
import { type Keyring, ROTATION_CHECK_MS } from './keyring.ts';

const RECHECK_MS = 1_000;
/** The shard that loses the last user releases the finalizer. This is for when two lose theirs at once. */
const SHARD_RECHECK_MS = 5 * 60_000;

/** Looks after Connections and ClusterConnections. It never calls Temporal: their users' passes find out enough. */
export class ConnectionReconciler {
  constructor(
    private readonly ports: Ports,
    private readonly cluster: Cluster,
    private readonly keyring: Keyring,
    private readonly memories: ReadonlyMap<string, Memory>,
  ) {}

  async reconcile(key: string): Promise<number | undefined> {
    try {
      return (await this.holdWhileNeeded(key)) ?? (await this.report(key));
    } catch (error) {
      if (hasStatus(error, 409) || hasStatus(error, 404)) return this.ports.clock.now() + RECHECK_MS;
      throw error;
    }
  }

  /** Holds the finalizer for exactly as long as a WorkerDeployment needs the Connection, clean-up included. */
  private async holdWhileNeeded(key: string): Promise<number | undefined> {
    const { kube, clock } = this.ports;
    const connection = this.cluster.connectionAt(key);
    if (!connection) return undefined;
    const needed = this.usersOf(key).length > 0;
    // The API server takes no new finalizer on an object that is being deleted.
    if (needed === hasFinalizer(connection, FINALIZER) || (needed && isTerminating(connection))) return undefined;

    const { namespace, finalizers = [] } = connection.metadata;
    // The cache may not have seen a user that was created a moment ago, and never sees another shard's.
    if (!needed && (await kube.list(workerDeployments, { namespace })).items.some((user) => needs(user, key)))
      return clock.now() + (this.cluster.labelSelector ? SHARD_RECHECK_MS : RECHECK_MS);
    const wanted = needed ? [...finalizers, FINALIZER] : finalizers.filter((finalizer) => finalizer !== FINALIZER);
    await this.patch(connection, { finalizers: wanted });
    return undefined;
  }

  private async report(key: string): Promise<number | undefined> {
    const { clock } = this.ports;
    const connection = this.cluster.connectionAt(key);
    if (!connection?.spec || (isTerminating(connection) && !connection.metadata.finalizers?.length)) return undefined;
    const { namespace, uid, generation } = connection.metadata;
    const users = this.usersOf(key).map(({ metadata }) => {
      const access = this.memories.get(keyOf(metadata))?.access;
      const current = access?.connection.uid === uid && access.connection.generation === generation;
      return { key: keyOf(metadata), finding: current ? access.finding : undefined };
    });
    const served = servedAmong(users);
    const checked = served.length === 0 ? checkableAlone(connection) : undefined;
    const keys = checked && (await this.keyring.keysFor(namespace, checked, RECHECK_MS));
    const status = connectionStatus(connection, served, keys?.controller.fault ?? keys?.workers?.fault, clock.now());
    if (!isDeepStrictEqual(status, connection.status)) await this.patch(connection, {}, status);
    return checked ? clock.now() + ROTATION_CHECK_MS : undefined;
  }

  private usersOf(key: string): WorkerDeployment[] {
    return this.cluster.workerDeployments.indexed(key).filter((user) => needs(user, key));
  }

  private async patch(connection: Connection, metadata: object, status?: Connection['status']): Promise<void> {
    const { namespace, name, resourceVersion } = connection.metadata;
    const patched = await this.ports.kube.patch(
      namespace ? connections : clusterConnections,
      { namespace, name, subresource: status && 'status' },
      { metadata: { ...metadata, resourceVersion }, status },
    );
    (namespace ? this.cluster.connections : this.cluster.clusterConnections).record(patched);
  }
}

/** What can be checked with no user. A ClusterConnection's Secrets are in its users' namespaces, but its files are ours. */
function checkableAlone(connection: Connection): Security | undefined {
  if (connection.metadata.namespace) return securityOf(connection);
  const { apiKeyFile, mutualTLSFilePaths, serviceAccountToken } = securityOf(connection);
  if (!apiKeyFile && !mutualTLSFilePaths && !serviceAccountToken) return undefined;
  return { apiKeyFile, mutualTLSFilePaths, serviceAccountToken };
}

function needs(user: WorkerDeployment, key: string): boolean {
  return connectionKeyOf(user) === key && (!isTerminating(user) || hasFinalizer(user, FINALIZER));
}
