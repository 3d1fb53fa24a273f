import { LABEL, NOTIFY_ANNOTATION } from '../../src/api/names.ts';
import type { Clock } from '../../src/support/clock.ts';
import { seededRandom } from '../support/seeded.ts';
import { shifted, VirtualClock } from '../support/virtual-clock.ts';
import type { Setup } from './history.ts';
import {
  ADDRESSES,
  type Intent,
  NEIGHBOUR,
  SETTLED_INTERVAL_MS,
  surroundings,
  TEMPORAL_NAME,
  TENANT,
  workerDeployment,
} from './manifests.ts';
import { ApiServer } from './model/api-server.ts';
import { runGarbageCollector } from './model/garbage-collector.ts';
import { DESTINATION, DESTINATION_SECRET, Receiver } from './model/receiver.ts';
import { TemporalServer } from './model/temporal-server.ts';
import { Workloads } from './model/workloads.ts';
import { ControllerProcess } from './process/controller-process.ts';
import { Faults, type System } from './process/faults.ts';
import type { Happening, Tally } from './tally.ts';

export interface Violation {
  /** `promise N`, `convergence`, `error` for an exception, or `model` for a gap in the model. */
  of: string;
  message: string;
}

export interface Call {
  system: System;
  name: string;
  writes: boolean;
}

/** `backup` and `stale owners` bring every object back with a new UID, and `git` only the spec. */
export type Loss = 'backup' | 'stale owners' | 'git' | 'etcd' | 'temporal';

const START = Date.parse('2026-01-01T00:00:00Z');
const SERVER_PACE = {
  quick: { pollerLingerMs: 20_000, drainageMs: 10_000 },
  default: { pollerLingerMs: 300_000, drainageMs: 180_000 },
};

export const buildOf = (child: any): string => child.metadata.labels[LABEL.buildID];

/** The two systems, the controller between them, and what has been found so far. */
export class World {
  readonly clock: VirtualClock;
  readonly api: ApiServer;
  readonly temporal: TemporalServer;
  readonly otherTemporal: TemporalServer;
  readonly workloads: Workloads;
  readonly receiver: Receiver;
  /** What Kubernetes takes the time to be. The checks and Temporal have the true time. */
  readonly clusterClock: Clock;
  /** The ways back to each system's last backup, and to a Temporal with no data. */
  readonly backups: { etcd?: () => void; temporal?: () => void; emptyTemporal: () => void };
  /** Each is told of a loss of data just before it. */
  readonly lossListeners = new Set<(loss: Loss) => void>();
  /** Each is told of a call of the controller's just before it arrives. */
  readonly callListeners = new Set<(call: Call) => void>();
  readonly tally: Tally = {};
  faults = new Faults();
  process!: ControllerProcess;
  violation?: Violation;
  /** Whether the change that a listener is told of is the controller's doing. */
  controllerIsActing = false;
  intent: Intent;
  earlierIntent: Intent;
  /** Each verb that an operator has sent. */
  readonly commandsSent: string[] = [];
  /** Builds that may have lost a Deployment, to a person or the garbage collector, with no copy of its template left. */
  readonly lostUnsaved = new Set<string>();
  /** When the controller last lost its memory or its way to Kubernetes, or will get them back. */
  disturbedUntil = 0;
  lastCallFailedAt = 0;
  private releases = 0;

  constructor(
    readonly setup: Setup,
    private readonly trace?: string[],
  ) {
    // The controller aligns its periodic checks to the clock, so histories start at different times.
    const { startAt = START + (setup.seed % SETTLED_INTERVAL_MS) } = setup;
    this.clock = new VirtualClock(startAt, seededRandom(setup.seed));
    this.clusterClock = shifted(this.clock, setup.skew?.of === 'cluster' ? setup.skew.ms : 0);
    this.api = new ApiServer(this.clusterClock);
    this.temporal = new TemporalServer(this.clock, { ...setup.server, ...SERVER_PACE[setup.pace] });
    this.otherTemporal = new TemporalServer(this.clock, this.temporal.config);
    this.backups = { emptyTemporal: this.temporal.backUp() };
    this.workloads = new Workloads(this.api, (address) => this.temporalAt(address), this.clusterClock);
    this.receiver = new Receiver(this.clock);
    runGarbageCollector(this.api, this.clock);
    const { grouped, configured, replicas, rollout, sunset, customBuildIDs } = setup;
    this.intent = {
      tag: 'v1',
      customBuildID: customBuildIDs ? 'v1' : undefined,
      grouped,
      configured,
      replicas,
      rollout,
      sunset,
    };
    this.earlierIntent = this.intent;
  }

  start() {
    this.startEmpty();
    for (const tenant of this.tenants) this.api.create('WorkerDeployment', workerDeployment(tenant, this.intent));
  }

  /** Starts the controller, with everything in place but the WorkerDeployments. */
  startEmpty() {
    for (const tenant of this.tenants)
      for (const [kind, object] of Object.entries(surroundings(tenant, this.setup.neighbour)))
        this.api.create(kind, object);
    if (this.setup.notifies) {
      this.api.create('Secret', DESTINATION_SECRET);
      const annotations = { [NOTIFY_ANNOTATION]: DESTINATION.name };
      this.api.patch('Namespace', { name: TENANT.namespace }, { metadata: { annotations } });
    }
    this.createConfig();
    this.startController();
  }

  private get tenants() {
    return this.setup.neighbour ? [TENANT, NEIGHBOUR] : [TENANT];
  }

  /** What the intent's pods refer to, unless it is there. */
  createConfig() {
    for (const name of this.intent.configured ? ['base', this.intent.tag] : []) {
      const metadata = { namespace: TENANT.namespace, name };
      if (!this.api.get('ConfigMap', metadata)) this.api.create('ConfigMap', { metadata });
    }
  }

  /** Each start is an upgrade too. */
  startController() {
    this.process = new ControllerProcess(this, `0.${++this.releases}`);
  }

  get object() {
    return this.api.get('WorkerDeployment', TENANT);
  }

  get deployments() {
    return this.api.list('Deployment', TENANT);
  }

  get commands() {
    return this.api.list('RolloutCommand', TENANT);
  }

  get revisions() {
    return this.api.list('ControllerRevision', TENANT);
  }

  /** The tenant's Worker Deployment in Temporal. */
  get inTemporal() {
    return this.temporal.deployments.get(TEMPORAL_NAME);
  }

  temporalAt(address: string) {
    return address === ADDRESSES.other ? this.otherTemporal : this.temporal;
  }

  advance(ms: number, until = () => false) {
    return this.clock.advance(ms, () => !!this.violation || until());
  }

  beforeCall(call: Call) {
    for (const listener of this.callListeners) listener(call);
  }

  asController<T>(act: () => T) {
    this.controllerIsActing = true;
    try {
      return act();
    } finally {
      this.controllerIsActing = false;
    }
  }

  violate(of: string, message: string) {
    this.note(`VIOLATION of ${of}: ${message}`);
    this.violation ??= { of, message };
  }

  count(what: Happening) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  note(line: string) {
    this.trace?.push(`${new Date(this.clock.now()).toISOString().slice(11, 23)} ${line}`);
  }
}
