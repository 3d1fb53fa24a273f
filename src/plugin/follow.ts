import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasStatus, KubeError } from '../kube/errors.ts';
import type { ObjectName } from '../kube/objects.ts';
import { sleep, systemClock } from '../support/clock.ts';
import { workerDeployments } from './resources.ts';

export interface Following<T> {
  /** Ends it, with no result. */
  signal: AbortSignal;
  /** A state that the caller has. No change after it is skipped, as long as the first watch lasts. */
  from?: WorkerDeployment;
  /** Gets each state, undefined for a missing object, and the same one again now and then. A result ends it. */
  onState(object: WorkerDeployment | undefined): T | undefined;
  onTrouble(error: KubeError): void;
}

/** Each watch is followed by a read, so this also bounds how long a dead link goes unnoticed. */
const WATCH_SECONDS = 10;
const RETRY_MS = 1_000;

/** Follows one WorkerDeployment through restarts of the API server. A user who may not watch gets a read a second. */
export async function follow<T>(kube: KubeClient, name: ObjectName, following: Following<T>): Promise<T | undefined> {
  const { signal } = following;
  let { from } = following;
  let admitted = from !== undefined;
  while (!signal.aborted) {
    const startedAt = systemClock.now();
    try {
      const object = from ?? (await unlessAborted(kube.get(workerDeployments, name), signal));
      if (signal.aborted) break;
      admitted = true;
      // With no version, a watch begins with the present state. An object's own version may be too old to watch from.
      const result =
        following.onState(object) ?? (await watch(kube, name, from?.metadata.resourceVersion ?? '', following));
      if (result !== undefined) return result;
    } catch (error) {
      // A server that is starting refuses even those whom it admitted before.
      if (!(error instanceof KubeError && (error.transient || admitted))) throw error;
      if (!signal.aborted) following.onTrouble(error);
    }
    from = undefined;
    await sleep(systemClock, startedAt + RETRY_MS - systemClock.now(), signal);
  }
  return undefined;
}

async function watch<T>(kube: KubeClient, name: ObjectName, resourceVersion: string, following: Following<T>) {
  const done = new AbortController();
  const stop = () => done.abort();
  following.signal.addEventListener('abort', stop);
  let result: T | undefined;
  try {
    await kube.watch(workerDeployments, {
      namespace: name.namespace,
      fieldSelector: `metadata.name=${name.name}`,
      resourceVersion,
      timeoutSeconds: WATCH_SECONDS,
      signal: done.signal,
      onEvent({ type, object }) {
        if (type === 'BOOKMARK' || done.signal.aborted) return;
        result = following.onState(type === 'DELETED' ? undefined : object);
        if (result !== undefined) stop();
      },
    });
  } catch (error) {
    if (!done.signal.aborted && ![403, 404, 410].some((status) => hasStatus(error, status))) throw error;
  } finally {
    following.signal.removeEventListener('abort', stop);
  }
  return result;
}

/** Resolves to undefined as soon as the signal aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const abort = () => resolve(undefined);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}
