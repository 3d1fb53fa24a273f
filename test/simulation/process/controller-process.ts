import { runController } from '../../../src/controller/controller.ts';
import type { Ports, Telemetry } from '../../../src/controller/ports.ts';
import { ClusterClock } from '../../../src/kube/cluster-clock.ts';
import type { Clock } from '../../../src/support/clock.ts';
import { shifted } from '../../support/virtual-clock.ts';
import { checkForCredentials } from '../checks/tenants.ts';
import { IDENTITY, SETTLED_INTERVAL_MS } from '../manifests.ts';
import { DESTINATION, HOME_NAMESPACE } from '../model/receiver.ts';
import type { World } from '../world.ts';
import { kubePort } from './kube-port.ts';
import { temporalPort } from './temporal-port.ts';

/** The real controller, wired to the model. Once killed, none of its timers fires and none of its calls arrives. */
export class ControllerProcess {
  alive = true;
  readonly clock: Clock;
  /** What the controller makes of its own clock, which may be wrong, and of the API server's. */
  readonly clusterClock: ClusterClock;
  /** Each ends one watch, with the error if there is one. */
  readonly watches: ((error?: Error) => void)[] = [];
  /** The messages of the failures that the model answered with. Any other failure of a pass is a bug. */
  readonly errorsGiven = new Set<string>();
  /** When the passes that are under way began, oldest first. */
  readonly passes: number[] = [];
  writesInPass = 0;
  eventsInPass: any[] = [];

  constructor(
    private readonly world: World,
    release: string,
  ) {
    const { now, random } = world.clock;
    this.clock = { now, random, after: (ms, callback) => world.clock.after(ms, () => this.alive && callback()) };
    this.clusterClock = new ClusterClock(shifted(this.clock, world.setup.skew?.ms ?? 0));
    const settings = {
      identity: IDENTITY,
      predecessors: [],
      version: release,
      settledIntervalMs: SETTLED_INTERVAL_MS,
      templates: { allowed: [], stripMetricPrefix: false },
      homeNamespace: HOME_NAMESPACE,
      destinations: world.setup.notifies ? [DESTINATION] : [],
    };
    runController(this.ports(), settings, NEVER_ABORTED, async () => {}).catch((error) =>
      world.violate('error', `the controller ended: ${error.stack}`),
    );
  }

  kill() {
    this.alive = false;
    this.endWatches();
  }

  endWatches(error?: Error) {
    for (const end of this.watches.splice(0)) end(error);
  }

  private ports(): Ports {
    const { world } = this;
    const write = (fields: any, message: string) => {
      if (world.setup.neighbour) checkForCredentials(world, 'the log', [fields, message]);
      if (message.startsWith('pass failed') && !this.errorsGiven.has(fields.error))
        world.violate('error', `a pass of ${fields.object} threw: ${fields.error}`);
      if (!fields.object?.startsWith('neighbour/')) world.note(`  log: ${message}`);
    };
    const isFailing = (query: string) =>
      world.workloads.pods.some(({ tag, buildID }) => tag === 'failing' && query.includes(`"${buildID}"`));
    return {
      clock: this.clusterClock,
      kube: kubePort(world, this),
      temporal: temporalPort(world, this),
      prometheus: { query: async (query) => [Number(isFailing(query))] },
      post: (request) => world.receiver.take(request),
      files: { read: async () => undefined },
      telemetry: this.telemetry(),
      crowd: { noteChange() {}, patienceMs: () => world.faults.patienceMs },
      log: { debug: write, info: write, warn: write, error: write },
    };
  }

  private telemetry(): Telemetry {
    const { world, clock, passes } = this;
    const ignore = () => {};
    const started = (waitedMs: number) => {
      if (waitedMs > 0) world.violate('promise 7', `a pass waited ${waitedMs} ms for its turn`);
      if (passes.length === 0) Object.assign(this, { writesInPass: 0, eventsInPass: [] });
      passes.push(clock.now());
      world.count('passes');
    };
    const finished = (tookMs: number) => void passes.splice(passes.indexOf(clock.now() - tookMs), 1);
    return {
      queue: (name) =>
        name === 'workerdeployment'
          ? { added: ignore, started, finished }
          : { added: ignore, started: ignore, finished: ignore },
      expose: ignore,
      track: ignore,
      event: ignore,
      notification: ignore,
      forget: ignore,
    };
  }
}

/** A process here ends only by being killed. A real signal would keep the listeners of every dead one. */
const NEVER_ABORTED = { aborted: false, addEventListener() {}, removeEventListener() {} } as unknown as AbortSignal;
