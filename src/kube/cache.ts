import { type Clock, jitteredBackoff, sleep } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import type { Log } from '../support/log.ts';
import type { KubeClient, Selection, WatchEvent } from './client.ts';
import { hasStatus } from './errors.ts';
import { type KubeObject, keyOf } from './objects.ts';
import type { Resource } from './resources.ts';

export interface CacheOptions<T extends KubeObject> {
  kube: KubeClient;
  clock: Clock;
  log: Log;
  resource: Resource<T>;
  selection?: Selection;
  /** Files each object under a key, for `indexed`. */
  indexBy?(object: T): string | undefined;
  /** `before` is absent for a new object and `after` for a deleted one. Must not throw. */
  onChange(before: T | undefined, after: T | undefined): void;
}

const SHORTEST_WATCH_SECONDS = 45;

/** A copy of some objects of one kind, kept current by list and watch. It may lag, but never steps back in time. */
export class WatchCache<T extends KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly index = new Map<string, Set<string>>();
  /** How far list and watch have got. Undefined when a list is due. */
  private position: string | undefined;
  private markSynced = () => {};
  /** Resolves after the first complete list. */
  readonly synced = new Promise<void>((resolve) => {
    this.markSynced = resolve;
  });

  constructor(private readonly options: CacheOptions<T>) {}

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
    // Once the watch is past this version, it may have deleted the object, and nothing would delete it again.
    if (this.position === undefined || isNewer(object.metadata.resourceVersion, this.position)) this.store(object);
  }

  /** Lists and watches until the signal aborts, retrying for ever. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock, log, resource } = this.options;
    let failures = 0;
    while (!signal.aborted) {
      const startedAt = clock.now();
      try {
        await this.follow(this.position ?? (await this.relist()), signal);
      } catch (error) {
        if (signal.aborted) return;
        if (hasStatus(error, 410) || hasStatus(error, 504)) this.position = undefined;
        else if (hasStatus(error, 404))
          log.warn({ kind: resource.kind }, 'the cluster does not serve this kind; is its CRD installed?');
        else log.warn({ kind: resource.kind, error: messageOf(error) }, 'cannot list or watch; retrying');
      }
      // A watch that ends cleanly but at once must not spin either.
      failures = clock.now() - startedAt > 10_000 ? 0 : failures + 1;
      if (failures > 0) await sleep(clock, jitteredBackoff(clock, failures, 100, 5_000), signal);
    }
  }

  private async relist(): Promise<string> {
    const { kube, resource, selection } = this.options;
    const { items, resourceVersion } = await kube.list(resource, selection);
    const listed = new Set(items.map((item) => keyOf(item.metadata)));
    for (const [key, object] of this.objects) {
      if (!listed.has(key) && !isNewer(object.metadata.resourceVersion, resourceVersion)) this.replace(key, undefined);
    }
    for (const item of items) this.store(item);
    this.position = resourceVersion;
    this.markSynced();
    return resourceVersion;
  }

  private follow(resourceVersion: string, signal: AbortSignal): Promise<void> {
    const { kube, clock, resource, selection } = this.options;
    const timeoutSeconds = Math.round(SHORTEST_WATCH_SECONDS * (1 + clock.random()));
    const onEvent = (event: WatchEvent<T>) => this.apply(event);
    return kube.watch(resource, { ...selection, resourceVersion, timeoutSeconds, signal, onEvent });
  }

  private apply({ type, object }: WatchEvent<T>): void {
    this.position = object.metadata.resourceVersion;
    if (type === 'BOOKMARK') return;
    if (type !== 'DELETED') return this.store(object);
    const key = keyOf(object.metadata);
    const held = this.objects.get(key);
    if (held && !isNewer(held.metadata.resourceVersion, this.position)) this.replace(key, undefined);
  }

  private store(object: T): void {
    const key = keyOf(object.metadata);
    const held = this.objects.get(key);
    if (held && !isNewer(object.metadata.resourceVersion, held.metadata.resourceVersion)) return;
    // Often half of an object's size, and never read.
    delete object.metadata.managedFields;
    this.replace(key, object);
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

/** Resource versions of one kind are decimal integers that only grow. */
function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}
