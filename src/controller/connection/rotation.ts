import { sleep } from '../../support/clock.ts';
import { forEachAtOnce } from '../../support/concurrency.ts';
import type { Cluster } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import type { Memory } from '../worker-deployment/memory.ts';
import { type Keyring, ROTATION_CHECK_MS, sameKeys } from './keyring.ts';

const READS_AT_ONCE = 8;

/** Wakes the objects whose credentials have changed, expired or been taken away, so that settled ones need not look. */
export async function watchForRotation(
  { clock }: Ports,
  { cluster, keyring }: { cluster: Cluster; keyring: Keyring },
  memories: ReadonlyMap<string, Memory>,
  wake: (key: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const check = async ([key, memory]: [string, Memory]) => {
    const object = cluster.workerDeployments.get(key);
    if (!object || signal.aborted) return;
    const security = cluster.connectionOf(object)?.security;
    const keys = await keyring.keysFor(object.metadata.namespace, security, ROTATION_CHECK_MS);
    if (!sameKeys(keys, memory.keys)) wake(key);
  };
  while (!signal.aborted) {
    await sleep(clock, ROTATION_CHECK_MS, signal);
    await forEachAtOnce([...memories], READS_AT_ONCE, check);
    keyring.forgetUnused();
  }
}
