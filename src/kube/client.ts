import type { APIResourceList, DeleteOptions, Status } from 'kubernetes-types/meta/v1';
import { hasStatus, KubeError } from './errors.ts';
import { completeLines } from './lines.ts';
import type { KubeObject, ObjectName } from './objects.ts';
import { pathOf, type Resource, rootOf } from './resources.ts';
import type { Transport } from './transport.ts';

export interface Selection {
  /** All namespaces when absent. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface Listing<T> extends Selection {
  signal?: AbortSignal;
  /** The items then have nothing but their `metadata`. */
  metadataOnly?: boolean;
  /** Applied page by page, so that the whole objects are never in memory together. */
  slim?(object: T): T;
}

export type JsonPatch = (
  | { op: 'add' | 'replace' | 'test'; path: string; value: unknown }
  | { op: 'remove'; path: string }
)[];

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface Watch<T> extends Selection {
  resourceVersion: string;
  /** The server ends the watch after this long. */
  timeoutSeconds: number;
  signal: AbortSignal;
  onEvent(event: WatchEvent<T>): void;
}

/** With `dryRun`, the write is judged as usual but not stored. */
type Target = ObjectName & { subresource?: string; dryRun?: 'All' };

/** The port to the API server. Objects are plain JSON, so fields that we do not know pass through. */
export interface KubeClient {
  /** Undefined when the object does not exist. */
  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): Promise<T | undefined>;
  list<T extends KubeObject>(
    resource: Resource<T>,
    listing?: Listing<T>,
  ): Promise<{ items: T[]; resourceVersion: string }>;
  /** With a subresource, `where.name` names its parent. */
  create<T extends KubeObject>(resource: Resource<T>, where: Partial<Target>, object: object): Promise<T>;
  /** An array is a JSON patch; anything else is a merge patch. */
  patch<T extends KubeObject>(resource: Resource<T>, target: Target, patch: JsonPatch | object): Promise<T>;
  /** A server-side apply that takes its fields over from other managers. */
  apply<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    object: object,
    fieldManager: string,
  ): Promise<T>;
  /** Undefined when the cluster does not serve the kind in that version. */
  discover(apiVersion: string, kind: string): Promise<{ plural: string; namespaced: boolean } | undefined>;
  /** Succeeds when the object is gone already. */
  delete(resource: Resource, name: ObjectName, options?: DeleteOptions): Promise<void>;
  /** Resolves when the server ends the watch. */
  watch<T extends KubeObject>(resource: Resource<T>, watch: Watch<T>): Promise<void>;
}

/** Reads one object with only the right to list. */
export async function listOne<T extends KubeObject>(
  kube: KubeClient,
  resource: Resource<T>,
  { namespace, name }: ObjectName,
): Promise<T | undefined> {
  return (await kube.list(resource, { namespace, fieldSelector: `metadata.name=${name}` })).items[0];
}

const PAGE_SIZE = 250;
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
// A dead link sends nothing, not even bookmarks. Outliving the server's own timeout is the only sign.
const WATCH_OVERRUN_MS = 5_000;

export class HttpKubeClient implements KubeClient {
  constructor(private readonly transport: Transport) {}

  async get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): Promise<T | undefined> {
    try {
      return (await this.transport.json({ method: 'GET', path: pathOf(resource, name) })) as T;
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async list<T extends KubeObject>(resource: Resource<T>, listing: Listing<T> = {}) {
    const { namespace, labelSelector, fieldSelector, metadataOnly, signal } = listing;
    const limit = String((!metadataOnly && resource.pageSize) || PAGE_SIZE);
    const items: T[] = [];
    for (let next: string | undefined; ; ) {
      const page = (await this.transport.json({
        method: 'GET',
        path: pathOf(resource, { namespace }),
        query: { labelSelector, fieldSelector, limit, continue: next },
        accept: metadataOnly ? METADATA_LIST : undefined,
        timeoutMs: 60_000,
        signal,
      })) as { items: T[] | null; metadata: { continue?: string; resourceVersion: string } };
      // Listed objects of built-in kinds lack these two, while watched ones have them. An empty list of metadata is null.
      const whole = (page.items ?? []).map((item) => ({
        ...item,
        apiVersion: resource.apiVersion,
        kind: resource.kind,
      }));
      items.push(...whole.map((item) => listing.slim?.(item) ?? item));
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  async create<T extends KubeObject>(resource: Resource<T>, where: Partial<Target>, object: object): Promise<T> {
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...object };
    // Strict, so that a pod field this cluster does not know is refused and not silently dropped.
    const query = { fieldValidation: 'Strict', dryRun: where.dryRun };
    return (await this.transport.json({ method: 'POST', path: pathOf(resource, where), query, body })) as T;
  }

  async patch<T extends KubeObject>(resource: Resource<T>, target: Target, patch: JsonPatch | object): Promise<T> {
    return (await this.transport.json({
      method: 'PATCH',
      path: pathOf(resource, target),
      query: { fieldValidation: 'Strict', dryRun: target.dryRun },
      contentType: Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json',
      body: patch,
    })) as T;
  }

  async apply<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    object: object,
    fieldManager: string,
  ): Promise<T> {
    return (await this.transport.json({
      method: 'PATCH',
      path: pathOf(resource, name),
      query: { fieldManager, force: 'true', fieldValidation: 'Strict' },
      contentType: 'application/apply-patch+yaml',
      body: object,
    })) as T;
  }

  async discover(apiVersion: string, kind: string) {
    try {
      const { resources } = (await this.transport.json({ method: 'GET', path: rootOf(apiVersion) })) as APIResourceList;
      const found = resources.find((candidate) => candidate.kind === kind && !candidate.name.includes('/'));
      return found && { plural: found.name, namespaced: found.namespaced };
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async delete(resource: Resource, name: ObjectName, options: DeleteOptions = {}): Promise<void> {
    try {
      await this.transport.json({ method: 'DELETE', path: pathOf(resource, name), body: options });
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  watch<T extends KubeObject>(resource: Resource<T>, watch: Watch<T>): Promise<void> {
    const { namespace, labelSelector, fieldSelector, resourceVersion, timeoutSeconds, signal } = watch;
    const query = {
      watch: 'true',
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(timeoutSeconds),
      resourceVersion,
      labelSelector,
      fieldSelector,
    };
    const timeoutMs = timeoutSeconds * 1000 + WATCH_OVERRUN_MS;
    return this.transport.stream(
      { method: 'GET', path: pathOf(resource, { namespace }), query, timeoutMs, signal },
      async (response) => {
        for await (const line of completeLines(response)) {
          const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
          if (event.type === 'ERROR')
            throw new KubeError(event.object.code ?? 500, event.object.message ?? 'watch failed');
          watch.onEvent(event);
        }
      },
    );
  }
}
