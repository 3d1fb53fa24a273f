import { HttpKubeClient, type KubeClient } from '../kube/client.ts';
import { ClusterClock } from '../kube/cluster-clock.ts';
import { loadClusterAccess } from '../kube/config.ts';
import { hasStatus } from '../kube/errors.ts';
import { Transport } from '../kube/transport.ts';
import { type Clock, systemClock } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import type { ClusterOptions } from './options.ts';

export interface Session {
  kube: KubeClient;
  namespace: string;
  /** The context's name, or in a pod the API server's host. */
  cluster: string;
  /** The API server's time, from its first answer on. */
  clock: Clock;
}

export async function withSession<T>(
  { kubeconfig, context, namespace, as, asGroup, asUid }: ClusterOptions,
  use: (session: Session) => Promise<T>,
  { attended = true } = {},
): Promise<T> {
  const access = loadClusterAccess(kubeconfig, { context, as, asGroup, asUid, attended });
  // A login may take longer than a request is allowed.
  await access.requestOptions();
  const clock = new ClusterClock(systemClock, 1);
  const transport = new Transport(access, undefined, clock);
  try {
    return await use({
      kube: new HttpKubeClient(transport),
      clock,
      cluster: access.context ?? access.server.host,
      namespace: namespace || access.namespace || 'default',
    });
  } catch (error) {
    const { origin } = access.server;
    if (hasStatus(error, 0)) throw new Error(`cannot reach ${origin}: ${messageOf(error)}`);
    if (hasStatus(error, 401)) throw new Error(`${origin} refuses the kubeconfig's credentials; log in again`);
    throw error;
  } finally {
    transport.close();
  }
}
