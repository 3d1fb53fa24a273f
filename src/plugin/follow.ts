import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasStatus, KubeError } from '../kube/errors.ts';
import type { KubeObject, ObjectName } from '../kube/objects.ts';
import type { Resource } from '../kube/resources.ts';
import { workerDeployments } from '../model/resources.ts';
import { sleep, systemClock } from '../support/clock.ts';

export interface Following<T, O = WorkerDeployment> {
  /** Ends it, with no result. */
  signal: AbortSignal;
  /** A state that the caller has. No change after it is skipped, unless the connection breaks. */
  from?: O;
  /** Gets each state, undefined for a missing object, and the same one again now and then. A result ends it. */
  onState(object: O | undefined): T | undefined;
  onTrouble(error: KubeError): void;
}

interface Reading<O> {
  object?: O;
  /** Where to watch from. Absent when the object must be read again. */
  position?: string;
}

/** This also bounds how long a dead link goes unnoticed. */
const WATCH_SECONDS = 10;
const RETRY_MS = 1_000;

/** One object in one cluster. */
interface Subject<O extends KubeObject> {
  kube: KubeClient;
  resource: Resource<O>;
  name: ObjectName;
}

export function follow<T>(kube: KubeClient, name: ObjectName, following: Following<T>): Promise<T | undefined> {
  return followObject({ kube, resource: workerDeployments, name }, following);
}

/** Follows one object through restarts of the API server. A user who may not list and watch gets a read a second. */
export async function followObject<T, O extends KubeObject>(
  subject: Subject<O>,
  following: Following<T, O>,
): Promise<T | undefined> {
  const { signal, from } = following;
  let reading: Reading<O> | undefined = from && { object: from, position: from.metadata.resourceVersion };
  let admitted = from !== undefined;
  while (!signal.aborted) {
    const startedAt = systemClock.now();
    try {
      if (!reading?.position) reading = await unlessAborted(read(subject), signal);
      if (!reading) break;
      admitted = true;
      const result = following.onState(reading.object) ?? (await watch(subject, reading, following));
      if (result !== undefined) return result;
    } catch (error) {
      // A server that is starting refuses even those whom it admitted before.
      if (!(error instanceof KubeError && (error.transient || admitted))) throw error;
      if (!signal.aborted) following.onTrouble(error);
      reading = undefined;
    }
    await sleep(systemClock, startedAt + RETRY_MS - systemClock.now(), signal);
  }
  return undefined;
}

const only = ({ namespace, name }: ObjectName) => ({ namespace, fieldSelector: `metadata.name=${name}` });

/** Only a list gives a position to watch from: an object's own version may be too old. */
async function read<O extends KubeObject>({ kube, resource, name }: Subject<O>): Promise<Reading<O>> {
  try {
    const { items, resourceVersion } = await kube.list(resource, only(name));
    return { object: items[0], position: resourceVersion };
  } catch (error) {
    if (!hasStatus(error, 403) && !hasStatus(error, 404)) throw error;
    return { object: await kube.get(resource, name) };
  }
}

/** Keeps `reading` up to date, for the next watch to go on from. */
async function watch<T, O extends KubeObject>(
  { kube, resource, name }: Subject<O>,
  reading: Reading<O>,
  following: Following<T, O>,
) {
  if (!reading.position) return undefined;
  const done = new AbortController();
  const stop = () => done.abort();
  following.signal.addEventListener('abort', stop);
  let result: T | undefined;
  try {
    await kube.watch(resource, {
      ...only(name),
      resourceVersion: reading.position,
      timeoutSeconds: WATCH_SECONDS,
      signal: done.signal,
      onEvent({ type, object }) {
        reading.position = object.metadata.resourceVersion;
        if (type === 'BOOKMARK' || done.signal.aborted) return;
        reading.object = type === 'DELETED' ? undefined : object;
        result = following.onState(reading.object);
        if (result !== undefined) stop();
      },
    });
  } catch (error) {
    if (!done.signal.aborted && ![403, 404, 410].some((status) => hasStatus(error, status))) throw error;
    reading.position = undefined;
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
