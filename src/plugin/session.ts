import { HttpKubeClient, type KubeClient } from '../kube/client.ts';
import { loadClusterAccess } from '../kube/config.ts';
import { hasStatus } from '../kube/errors.ts';
import { Transport } from '../kube/transport.ts';
import { messageOf } from '../support/errors.ts';
import type { ClusterOptions } from './options.ts';

export interface Session {
  kube: KubeClient;
  namespace: string;
}

export async function withSession<T>(
  { kubeconfig, context, namespace, as, asGroup, asUid }: ClusterOptions,
  use: (session: Session) => Promise<T>,
  { attended = true } = {},
): Promise<T> {
  const access = loadClusterAccess(kubeconfig, { context, as, asGroup, asUid, attended });
  // A login may take longer than a request is allowed.
  await access.requestOptions();
  const transport = new Transport(access);
  try {
    return await use({ kube: new HttpKubeClient(transport), namespace: namespace || access.namespace || 'default' });
  } catch (error) {
    const { origin } = access.server;
    if (hasStatus(error, 0)) throw new Error(`cannot reach ${origin}: ${messageOf(error)}`);
    if (hasStatus(error, 401)) throw new Error(`${origin} refuses the kubeconfig's credentials; log in again`);
    throw error;
  } finally {
    transport.close();
  }
}
