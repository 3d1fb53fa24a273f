import { setMaxListeners } from 'node:events';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { WatchCache } from '../kube/cache.ts';
import { keyOf } from '../kube/objects.ts';
import { namespaces } from '../kube/resources.ts';
import { workerDeployments } from '../model/resources.ts';
import type { Session } from '../plugin/session.ts';
import { listIfAllowed } from '../plugin/sources.ts';
import { sleep } from '../support/clock.ts';
import { forEachAtOnce } from '../support/concurrency.ts';
import { messageOf } from '../support/errors.ts';
import { SILENT_LOG } from '../support/log-levels.ts';
import { rowOf } from '../view/row.ts';
import type { FleetMessage } from './protocol.ts';
import { mayI } from './rights.ts';

const RETRY_MS = 2_000;
const PING_MS = 4_000;
/** Rights and namespaces come and go. */
const SCOPE_LASTS_MS = 60_000;
const REVIEWS_AT_ONCE = 8;

/** The WorkerDeployments of every namespace that the user may read. All pages share one watch. */
export class Fleet {
  /** Undefined is all of them. */
  private namespaces?: string[];
  private cache?: WatchCache<WorkerDeployment>;
  private scopeTrouble?: string;

  constructor(
    private readonly session: Session,
    /** The only namespaces to show. */
    private readonly chosen: string[] | undefined,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const { kube, clock } = this.session;
    let stopWatching = async () => {};
    for (let scopeEndsAt = 0; !signal.aborted; await sleep(clock, PING_MS, signal)) {
      try {
        // This also notices a dead link, long before a watch would.
        const mayListAll = await mayI(kube, 'list', workerDeployments);
        const scope = clock.now() < scopeEndsAt ? this.namespaces : await this.findScope(mayListAll);
        this.scopeTrouble = undefined;
        if (scope?.length !== 0 && clock.now() >= scopeEndsAt) scopeEndsAt = clock.now() + SCOPE_LASTS_MS;
        if (this.cache && scope?.join() === this.namespaces?.join()) continue;
        await stopWatching();
        stopWatching = this.watch(scope);
      } catch (error) {
        this.scopeTrouble = messageOf(error);
      }
    }
    await stopWatching();
  }

  /** Returns the function that gives one page what it lacks, and nothing when it lacks nothing. */
  newsForPage(): () => (FleetMessage & { trouble?: string }) | undefined {
    const sent = new Map<string, WorkerDeployment>();
    let lastHeading = '';
    return () => {
      const { state, namespaces } = this;
      const trouble = state === 'notInstalled' ? undefined : (this.cache?.trouble ?? this.scopeTrouble);
      const present = new Map(this.cache?.all().map((object) => [keyOf(object.metadata), object]));
      const changed = [...present].filter(([key, object]) => sent.get(key) !== object);
      const gone = [...sent.keys()].filter((key) => !present.has(key));
      const heading = JSON.stringify([state, namespaces, trouble]);
      if (heading === lastHeading && changed.length + gone.length === 0) return undefined;
      lastHeading = heading;
      for (const key of gone) sent.delete(key);
      for (const [key, object] of changed) sent.set(key, object);
      return { state, namespaces, trouble, gone, changed: changed.map(([, object]) => rowOf(object)) };
    };
  }

  private get state(): FleetMessage['state'] {
    const states = (this.namespaces ?? [undefined]).map((namespace) => this.cache?.stateIn(namespace));
    if (states.includes('notServed')) return 'notInstalled';
    if (states.includes(undefined)) return 'loading';
    return states.includes('listed') ? 'ready' : 'forbidden';
  }

  private watch(scope: string[] | undefined): () => Promise<void> {
    const stopping = new AbortController();
    // Each namespace's watch listens to it.
    setMaxListeners(0, stopping.signal);
    this.namespaces = scope;
    this.cache = new WatchCache({
      ...this.session,
      log: SILENT_LOG,
      resource: workerDeployments,
      namespaces: scope,
      optional: { retryMs: RETRY_MS },
      onChange() {},
    });
    const running = this.cache.run(stopping.signal);
    return () => {
      stopping.abort();
      return running;
    };
  }

  private async findScope(mayListAll: boolean): Promise<string[] | undefined> {
    const { kube, namespace: ofContext } = this.session;
    if (!this.chosen && mayListAll) return undefined;
    const listed = this.chosen ? undefined : await listIfAllowed(kube, namespaces, { metadataOnly: true });
    const candidates = this.chosen ?? listed?.map(({ metadata }) => metadata.name) ?? [ofContext];
    const readable: string[] = [];
    await forEachAtOnce(candidates, REVIEWS_AT_ONCE, async (namespace) => {
      if (await mayI(kube, 'list', workerDeployments, { namespace })) readable.push(namespace);
    });
    return readable.sort();
  }
}
