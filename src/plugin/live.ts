import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ObjectName } from '../kube/objects.ts';
import { sleep, systemClock } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import { follow, unlessAborted } from './follow.ts';

const LOOK_MS = 100;
/** Pods change the WorkerDeployment's status, and so are read at once. Attached resources do not. */
const RELATED_MS = 5_000;

/** One WorkerDeployment together with what belongs to it, kept up to date for a screen. */
export class LiveWorker<Related extends object> {
  /** Replaced whole on each reading, so that the object and the rest fit together. */
  reading?: Related & { object: WorkerDeployment };
  private latest?: WorkerDeployment;
  private readonly troubles: { object?: string; related?: string } = {};

  constructor(
    private readonly kube: KubeClient,
    private readonly name: ObjectName,
    private readonly loadRelated: () => Promise<Related>,
  ) {}

  /** Why the reading may be out of date. */
  get trouble(): string | undefined {
    return this.troubles.object ?? this.troubles.related;
  }

  /** Resolves to true once the object is gone. Rejects if the user may not read it. */
  async run(signal: AbortSignal): Promise<boolean> {
    const ended = new AbortController();
    const loading = this.keepLoading(ended.signal);
    try {
      return !!(await follow(this.kube, this.name, {
        signal,
        onState: (object) => {
          this.troubles.object = undefined;
          this.latest = object;
          return object ? undefined : true;
        },
        onTrouble: ({ message }) => {
          this.troubles.object = message;
        },
      }));
    } finally {
      ended.abort();
      await loading;
    }
  }

  private async keepLoading(signal: AbortSignal): Promise<void> {
    let loaded: { version?: string; at: number } = { at: 0 };
    for (; !signal.aborted; await sleep(systemClock, LOOK_MS, signal)) {
      const object = this.latest;
      const maxAgeMs = this.troubles.related ? RELATED_MS / 5 : RELATED_MS;
      if (!object || (object.metadata.resourceVersion === loaded.version && Date.now() - loaded.at < maxAgeMs))
        continue;
      const related = await unlessAborted(this.loadRelated(), signal).catch(messageOf);
      this.troubles.related = typeof related === 'string' ? related : undefined;
      const known = typeof related === 'object' ? related : this.reading;
      if (known) this.reading = { ...known, object };
      loaded = { version: object.metadata.resourceVersion, at: Date.now() };
    }
  }
}
