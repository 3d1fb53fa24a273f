import { type Clock, jitteredBackoff, sleep } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import { isSameJson } from '../support/json.ts';
import type { Log } from '../support/log.ts';
import { type KubeClient, listOne, type Selection, type WatchEvent } from './client.ts';
import { hasStatus } from './errors.ts';
import { type KubeObject, keyOf, type StoredMeta } from './objects.ts';
import type { Resource } from './resources.ts';

export interface CacheOptions<T extends KubeObject> {
  kube: KubeClient;
  clock: Clock;
  log: Log;
  resource: Resource<T>;
  selection?: Selection;
  /** Each is watched by itself, which needs no right outside it. */
  namespaces?: string[];
  /** Keeps `record` from adding an object, which may no longer be in the selection. */
  updatesOnly?: boolean;
  /** The cluster may lack the kind, or refuse it to us. That is no fault, and `synced` may never resolve. */
  optional?: { retryMs: number; onArrival?(namespace: string | undefined): void };
  /** What is kept of an object, where that is less than all of it. */
  slim?(object: T): T;
  /**
   * Keeps the very same `spec` through a change of the status, and so all that has been memoised of it. Only for kinds
   * whose generation grows with every change of the spec. A pod's does not when it is given a node.
   */
  sharesSpec?: boolean;
  /** Files each object under a key, for `indexed`. */
  indexBy?(object: T): string | undefined;
  /** `before` is absent for a new object and `after` for a deleted one. Must not throw. */
  onChange(before: T | undefined, after: T | undefined): void;
}

/** Only an optional kind can be not served, or forbidden. What has been listed once stays so. */
type StreamState = 'listed' | 'notServed' | 'forbidden';

interface Stream {
  namespace?: string;
  /** How far list and watch have got. Undefined when a list is due. */
  position?: string;
  state?: StreamState;
  /** When the latest list was asked for. */
  listedAt?: number;
  /** Why the last list or watch failed, until the next list. */
  trouble?: string;
  /** While a list is under way, the version that `record` was last given of each key. Those may be newer than the list. */
  recorded?: Map<string, string>;
  /** Ends the latest watch. */
  watching?: AbortController;
}

const SHORTEST_WATCH_SECONDS = 45;

/** A copy of some objects of one kind, kept current by list and watch. It may lag, and steps back in time only if etcd does. */
export class WatchCache<T extends KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly index = new Map<string, Set<string>>();
  private readonly streams: Stream[];
  private markSynced = () => {};
  /** Resolves after the first complete list. */
  readonly synced = new Promise<void>((resolve) => {
    this.markSynced = resolve;
  });

  private markSettled = () => {};
  /** Resolves once `stateIn` is known for each namespace. */
  readonly settled = new Promise<void>((resolve) => {
    this.markSettled = resolve;
  });

  constructor(private readonly options: CacheOptions<T>) {
    this.streams = (options.namespaces ?? [options.selection?.namespace]).map((namespace) => ({ namespace }));
  }

  /** Why what it holds may be out of date. */
  get trouble(): string | undefined {
    return this.streams.find(({ trouble }) => trouble)?.trouble;
  }

  stateIn(namespace: string | undefined): StreamState | undefined {
    return this.streams.find((stream) => covers(stream, namespace))?.state;
  }

  get(key: string): T | undefined {
    return this.objects.get(key);
  }

  all(): T[] {
    return [...this.objects.values()];
  }

  indexed(indexKey: string): T[] {
    return [...(this.index.get(indexKey) ?? [])].flatMap((key) => this.objects.get(key) ?? []);
  }

  /** Takes in the answer to our own read or write, so that the next pass sees it without waiting for the watch. */
  record(object: T): void {
    const { namespace, resourceVersion } = object.metadata;
    if (this.options.updatesOnly && !this.objects.has(keyOf(object.metadata))) return;
    const { position, recorded } = this.streams.find((stream) => covers(stream, namespace)) ?? {};
    recorded?.set(keyOf(object.metadata), resourceVersion);
    // Once the watch is past this version, it may have deleted the object, and nothing would delete it again.
    if (position === undefined || isNewer(resourceVersion, position)) this.store(object);
  }

  /** What it holds of the object, if that is this very version. */
  heldVersion(metadata: StoredMeta): T | undefined {
    const held = this.objects.get(keyOf(metadata));
    const isSame = held?.metadata.resourceVersion === metadata.resourceVersion;
    return isSame && this.isFollowing(metadata.namespace) ? held : undefined;
  }

  /** While a list is due, etcd may have been restored, and versions and generations be in use for a second time. */
  isFollowing(namespace: string | undefined): boolean {
    return this.streams.some((stream) => covers(stream, namespace) && stream.position !== undefined);
  }

  /** The objects as the API server has them now. Only those that the cache lacks in that version are read whole. */
  async readLive(selection: Selection): Promise<T[]> {
    const { kube, resource } = this.options;
    const { items } = await kube.list(resource, { ...selection, metadataOnly: true });
    const reading = items.map(async ({ metadata }) => {
      const held = this.heldVersion(metadata);
      if (held) return held;
      const object = await listOne(kube, resource, metadata);
      if (object) this.record(object);
      return object && this.slimmed(object);
    });
    return (await Promise.all(reading)).filter((object) => object !== undefined);
  }

  /**
   * Makes it list again, unless it has since that time. A watch from a version that a restore of etcd has taken back may
   * neither fail nor deliver.
   */
  distrustWatches(since: number): void {
    for (const { watching, listedAt = 0 } of this.streams) if (listedAt <= since) watching?.abort();
  }

  /** Lists and watches until the signal aborts, retrying for ever. */
  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.streams.map((stream) => this.keepUp(stream, signal)));
  }

  private async keepUp(stream: Stream, signal: AbortSignal): Promise<void> {
    const { clock, log, resource, optional } = this.options;
    const about = { kind: resource.kind, namespace: stream.namespace };
    let failures = 0;
    while (!signal.aborted) {
      const startedAt = clock.now();
      try {
        await this.follow(stream, stream.position ?? (await this.relist(stream, signal)), signal);
      } catch (error) {
        if (signal.aborted) return;
        // The API server may have been away for a restore of etcd, after which our position means nothing.
        stream.position = undefined;
        const hasLostItsPlace = hasStatus(error, 410) || hasStatus(error, 504);
        if (!hasLostItsPlace) stream.trouble = messageOf(error);
        if (hasLostItsPlace) log.debug(about, 'the watch has lost its place; listing');
        else if (optional && (hasStatus(error, 403) || hasStatus(error, 404))) {
          this.settle(stream, hasStatus(error, 404) ? 'notServed' : 'forbidden');
          await sleep(clock, optional.retryMs, signal);
        } else if (hasStatus(error, 404))
          log.warn(about, 'the cluster does not serve this kind; is its CRD installed?');
        else log.warn({ ...about, error: messageOf(error) }, 'cannot list or watch; retrying');
      }
      // A watch that ends cleanly but at once must not spin either.
      failures = clock.now() - startedAt > 10_000 ? 0 : failures + 1;
      if (failures > 0) await sleep(clock, jitteredBackoff(clock, failures, 100, 5_000), signal);
    }
  }

  private async relist(stream: Stream, signal: AbortSignal): Promise<string> {
    const { kube, clock, resource, selection } = this.options;
    const recorded = new Map<string, string>();
    stream.listedAt = clock.now();
    stream.recorded = recorded;
    const listing = { ...selection, namespace: stream.namespace, signal, slim: (object: T) => this.slimmed(object) };
    const { items, resourceVersion } = await kube.list(resource, listing);
    stream.recorded = undefined;
    const listed = new Map(items.map((item) => [keyOf(item.metadata), item]));
    // The list replaces what is held, also with older versions. Only what came in beside it can be newer.
    const isAhead = (key: string, held: T) =>
      recorded.get(key) === held.metadata.resourceVersion && isNewer(held.metadata.resourceVersion, resourceVersion);
    for (const [key, held] of this.objects) {
      const mayStay = isAhead(key, held) && !this.options.updatesOnly;
      if (covers(stream, held.metadata.namespace) && !listed.has(key) && !mayStay) this.replace(key, undefined);
    }
    for (const [key, item] of listed) {
      const held = this.objects.get(key);
      if (!held || !(isAhead(key, held) || isSameJson(held, item))) this.replace(key, item);
    }
    stream.position = resourceVersion;
    stream.trouble = undefined;
    this.settle(stream, 'listed');
    return resourceVersion;
  }

  private settle(stream: Stream, state: StreamState): void {
    const before = stream.state;
    if (before === 'listed') return;
    stream.state = state;
    if (before && state === 'listed') this.options.optional?.onArrival?.(stream.namespace);
    if (this.streams.every((one) => one.state)) this.markSettled();
    if (this.streams.every((one) => one.state === 'listed')) this.markSynced();
  }

  private async follow(stream: Stream, resourceVersion: string, signal: AbortSignal): Promise<void> {
    const { kube, clock, resource, selection } = this.options;
    const timeoutSeconds = Math.round(SHORTEST_WATCH_SECONDS * (1 + clock.random()));
    const onEvent = (event: WatchEvent<T>) => this.apply(stream, event);
    const watching = new AbortController();
    stream.watching = watching;
    const end = () => watching.abort();
    if (signal.aborted) end();
    signal.addEventListener('abort', end);
    const from = { ...selection, namespace: stream.namespace, resourceVersion };
    try {
      await kube.watch(resource, { ...from, timeoutSeconds, signal: watching.signal, onEvent });
    } catch (error) {
      if (!watching.signal.aborted) throw error;
    } finally {
      signal.removeEventListener('abort', end);
    }
    if (watching.signal.aborted && !signal.aborted) stream.position = undefined;
  }

  private apply(stream: Stream, { type, object }: WatchEvent<T>): void {
    stream.position = object.metadata.resourceVersion;
    if (type === 'BOOKMARK') return;
    if (type !== 'DELETED') return this.store(object);
    const key = keyOf(object.metadata);
    const held = this.objects.get(key)?.metadata;
    // An object that only left the selection lives on, and a later write of ours may have been recorded.
    if (held && (held.uid === object.metadata.uid || !isNewer(held.resourceVersion, stream.position)))
      this.replace(key, undefined);
  }

  private store(object: T): void {
    const key = keyOf(object.metadata);
    const held = this.objects.get(key);
    if (held && !isNewer(object.metadata.resourceVersion, held.metadata.resourceVersion)) return;
    const sharesSpec = this.options.sharesSpec && this.isFollowing(object.metadata.namespace);
    this.replace(key, this.slimmed(sharesSpec ? withSpecOf(held, object) : object));
  }

  private slimmed(object: T): T {
    // Often half of an object's size, and never read from a cache.
    delete object.metadata.managedFields;
    return this.options.slim?.(object) ?? object;
  }

  private replace(key: string, after: T | undefined): void {
    const before = this.objects.get(key);
    const oldIndex = before && this.options.indexBy?.(before);
    const newIndex = after && this.options.indexBy?.(after);
    if (oldIndex !== undefined && oldIndex !== newIndex) {
      this.index.get(oldIndex)?.delete(key);
      if (this.index.get(oldIndex)?.size === 0) this.index.delete(oldIndex);
    }
    if (newIndex !== undefined) this.index.set(newIndex, (this.index.get(newIndex) ?? new Set<string>()).add(key));
    if (after) this.objects.set(key, after);
    else this.objects.delete(key);
    this.options.onChange(before, after);
  }
}

function withSpecOf<T extends KubeObject>(held: T | undefined, object: T): T {
  const { uid, generation } = object.metadata;
  const isSameSpec = generation !== undefined && held?.metadata.generation === generation && held.metadata.uid === uid;
  return isSameSpec && 'spec' in held ? { ...object, spec: held.spec } : object;
}

/** Resource versions of one kind are decimal integers that grow, until etcd is restored. */
export function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}

function covers(stream: Stream, namespace: string | undefined): boolean {
  return stream.namespace === undefined || stream.namespace === namespace;
}
