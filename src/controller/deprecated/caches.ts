import { WatchCache } from '../../kube/cache.ts';
import { type KubeObject, keyOf } from '../../kube/objects.ts';
import type { ClusterListener } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import { oldConnections, oldWorkers } from './resources.ts';

const SELDOM_INSTALLED = { retryMs: 5 * 60_000 };

/**
 * Watches the deprecated kinds, wherever the cluster serves them and we may read them. Every shard does, since an old
 * object may lack its successor's labels. The returned listener also wakes the old object of each key.
 */
export function watchDeprecatedKinds(
  ports: Ports,
  wake: ClusterListener,
  wakeOld: Pick<ClusterListener, 'workerDeployment' | 'connection'>,
) {
  const keyOfEither = (before?: KubeObject, after?: KubeObject) => keyOf((after ?? before)?.metadata ?? { name: '' });
  const connections = new WatchCache({
    ...ports,
    resource: oldConnections,
    optional: SELDOM_INSTALLED,
    onChange: (before, after) => wakeOld.connection(keyOfEither(before, after)),
  });
  const wakeOldConnection = (key: string) => connections.get(key) && wakeOld.connection(key);
  const workers = new WatchCache({
    ...ports,
    resource: oldWorkers,
    optional: SELDOM_INSTALLED,
    onChange(before, after) {
      wakeOld.workerDeployment(keyOfEither(before, after));
      const name = before?.spec?.workerOptions.connectionRef.name;
      if (name) wakeOldConnection(keyOf({ namespace: before.metadata.namespace, name }));
    },
  });
  const listener: ClusterListener = {
    ...wake,
    workerDeployment(key) {
      wake.workerDeployment(key);
      if (workers.get(key)) wakeOld.workerDeployment(key);
    },
    connection(key) {
      wake.connection(key);
      wakeOldConnection(key);
    },
  };
  return { caches: [workers, connections], listener };
}
