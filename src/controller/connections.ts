import { FINALIZER } from '../api/names.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { hasStatus } from '../kube/errors.ts';
import { hasFinalizer, isTerminating } from '../kube/objects.ts';
import { type Cluster, connectionKeyOf, connections, workerDeployments } from './cluster.ts';
import type { Ports } from './ports.ts';

const RECHECK_MS = 1_000;

/** Holds a Connection's finalizer for exactly as long as a WorkerDeployment needs it, clean-up included. */
export async function reconcileConnection(
  { kube, clock }: Ports,
  cluster: Cluster,
  key: string,
): Promise<number | undefined> {
  const connection = cluster.connections.get(key);
  if (!connection) return undefined;
  const needsIt = (user: WorkerDeployment) =>
    connectionKeyOf(user) === key && (!isTerminating(user) || hasFinalizer(user, FINALIZER));
  const needed = cluster.workerDeployments.indexed(key).some(needsIt);
  // The API server takes no new finalizer on an object that is being deleted.
  if (needed === hasFinalizer(connection, FINALIZER) || (needed && isTerminating(connection))) return undefined;

  const { namespace, name, resourceVersion, finalizers = [] } = connection.metadata;
  // The cache may not have seen a user that was created a moment ago.
  if (!needed && (await kube.list(workerDeployments, { namespace })).items.some(needsIt))
    return clock.now() + RECHECK_MS;
  const wanted = needed ? [...finalizers, FINALIZER] : finalizers.filter((finalizer) => finalizer !== FINALIZER);
  try {
    cluster.connections.record(
      await kube.patch(connections, { namespace, name }, { metadata: { resourceVersion, finalizers: wanted } }),
    );
  } catch (error) {
    // Either way the watch brings the change, and with it another pass.
    if (!hasStatus(error, 409) && !hasStatus(error, 404)) throw error;
  }
  return undefined;
}
