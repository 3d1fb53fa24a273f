import type { OldWorker } from '../../api/deprecated.ts';
import { WatchCache } from '../../kube/cache.ts';
import { hasStatus } from '../../kube/errors.ts';
import { type KubeObject, keyOf, type ObjectName, parseKey } from '../../kube/objects.ts';
import { WorkQueue } from '../../kube/queue.ts';
import type { Resource } from '../../kube/resources.ts';
import { sleep } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import type { Ports } from '../ports.ts';
import { oldConnections, oldWorkers } from './resources.ts';
import { reconcileOldConnection, reconcileOldWorker } from './retirement.ts';

const LOOK_AGAIN_MS = 5 * 60_000;

/** Looks after the deprecated kinds, wherever the cluster serves them and we may read them. */
export class DeprecatedKinds {
  readonly workers: OptionalKind<OldWorker>;
  readonly connections: OptionalKind<KubeObject>;

  /** An undefined namespace stands for all. */
  constructor(ports: Ports, namespaces: (string | undefined)[]) {
    this.connections = new OptionalKind(ports, oldConnections, namespaces, reconcileOldConnection);
    this.workers = new OptionalKind(ports, oldWorkers, namespaces, reconcileOldWorker, ({ metadata, spec }) =>
      this.connections.wake(keyOf({ ...metadata, name: spec?.workerOptions.connectionRef.name ?? '' })),
    );
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.workers.run(signal), this.connections.run(signal)]);
  }
}

class OptionalKind<T extends KubeObject> {
  private readonly caches: WatchCache<T>[];
  private readonly queue: WorkQueue;

  constructor(
    private readonly ports: Ports,
    resource: Resource<T>,
    namespaces: (string | undefined)[],
    reconcile: (ports: Ports, name: ObjectName) => Promise<void>,
    onGone?: (object: T) => void,
  ) {
    const { clock, log } = ports;
    const { kind } = resource;
    this.queue = new WorkQueue({
      clock,
      concurrency: 4,
      run: (key) => reconcile(ports, parseKey(key)).then(() => undefined),
      onError(key, error) {
        const level = hasStatus(error, 409) || hasStatus(error, 404) ? 'debug' : 'warn';
        log[level]({ kind, object: key, error: messageOf(error) }, 'pass failed; retrying');
      },
    });
    this.caches = namespaces.map(
      (namespace) =>
        new WatchCache({
          ...ports,
          resource,
          selection: { namespace },
          givesUpOn: (error) => hasStatus(error, 403) || hasStatus(error, 404),
          onChange: (before, after) => {
            if (after) this.queue.add(keyOf(after.metadata));
            else if (before) onGone?.(before);
          },
        }),
    );
  }

  /** For when something of the same name has changed. */
  wake(key: string): void {
    if (this.caches.some((cache) => cache.get(key))) this.queue.add(key);
  }

  async run(signal: AbortSignal): Promise<void> {
    this.queue.start();
    await Promise.all(
      this.caches.map(async (cache) => {
        while (!signal.aborted) {
          await cache.run(signal);
          await sleep(this.ports.clock, LOOK_AGAIN_MS, signal);
        }
      }),
    );
    await this.queue.stop();
  }
}
