import type { Clock } from '../../../src/support/clock.ts';
import { isFault, TemporalError } from '../../../src/temporal/errors.ts';
import type { Routing, TaskQueue, VersionName, VersionRecord } from '../../../src/temporal/model.ts';
import { isSameQueue, Pollers } from './pollers.ts';
import { Workflows } from './workflows.ts';

export type Release = '1.29' | '1.30' | '1.31';

export interface ServerConfig {
  /** The newest unless given. */
  release?: Release;
  maxVersions: number;
  pollerLingerMs: number;
  /** Before the first check of drainage, and between checks. */
  drainageMs: number;
  visibilityLagMs: number;
}

export interface Version {
  record: VersionRecord;
  queues: TaskQueue[];
  metadata: Record<string, string>;
  /** Its own workflow has closed, so it keeps its slot for good. */
  undeletable?: boolean;
  /** The deployment's summary misses the news that it has drained. */
  summarySticks?: boolean;
  stopDrainageChecks?: () => void;
}

export interface Deployment {
  name: string;
  routing: Routing;
  currentChangedAt?: number;
  routingChangedAt?: number;
  /** Oldest first. */
  versions: Version[];
  manager: string;
  lastModifier: string;
  token: string;
  /** Until then a Describe waits. */
  restartingUntil: number;
}

export interface Caller {
  identity: string;
  deploymentName: string;
  /** Empty skips the check. */
  conflictToken?: string;
}

/** Told just before it takes effect. */
export type TemporalChange = { deployment: Deployment } & (
  | { kind: 'route'; buildID: string; percentage?: number }
  | { kind: 'manager'; manager: string }
  | { kind: 'delete' | 'evict'; buildID: string }
);

const RESTART_MS = 1_000;

/**
 * One namespace's Worker Deployments, with the server's rules for changing them. The clauses in `contract/` hold it to
 * a real server. That cannot be made to lag, or to drop or hold back a summary, so those have no clause.
 */
export class TemporalServer {
  readonly deployments = new Map<string, Deployment>();
  readonly listeners = new Set<(change: TemporalChange) => void>();
  readonly pollers: Pollers;
  readonly workflows: Workflows;
  private tokensMade = 0;

  constructor(
    private readonly clock: Clock,
    readonly config: ServerConfig,
  ) {
    this.pollers = new Pollers(clock, config.pollerLingerMs, (version, queue) => this.register(version, queue));
    this.workflows = new Workflows(
      clock,
      this.pollers,
      config.visibilityLagMs,
      (name) => this.deployments.get(name)?.routing ?? {},
    );
  }

  version({ deploymentName, buildID }: VersionName) {
    return this.deployments.get(deploymentName)?.versions.find(({ record }) => record.buildID === buildID);
  }

  createDeployment(name: string) {
    const empty = { routing: {}, versions: [], manager: '', lastModifier: '', restartingUntil: 0 };
    if (!this.deployments.has(name)) this.deployments.set(name, { name, token: this.newToken(), ...empty });
  }

  /** Puts in a deployment as a real server described it. */
  load(name: string, state: Pick<Deployment, 'routing' | 'versions' | 'manager'>) {
    this.createDeployment(name);
    const currentChangedAt = state.versions.find(({ record }) => record.status === 'Current')?.record.lastCurrentAt;
    const routingChangedAt = state.routing.ramp?.changedAt ?? currentChangedAt;
    Object.assign(this.existing(name), { currentChangedAt, routingChangedAt, lastModifier: state.manager }, state);
    for (const version of state.versions)
      if (version.record.status === 'Draining') this.checkDrainageLater(name, version);
  }

  /** Returns the way to restore it. Workflows that began since are then gone. */
  backUp() {
    const saved = JSON.stringify([...this.deployments]);
    const known = this.workflows.all.length;
    return () => {
      for (const { versions } of this.deployments.values()) for (const one of versions) one.stopDrainageChecks?.();
      this.deployments.clear();
      for (const [name, deployment] of JSON.parse(saved)) this.load(name, { ...deployment, token: this.newToken() });
      for (const workflow of this.workflows.all.slice(known)) this.workflows.close(workflow, 'Terminated');
      this.pollers.registerAgain();
    };
  }

  /** At the cap the oldest version that could be deleted makes room. On 1.29 any manager prevents that. */
  createVersion(name: VersionName) {
    const deployment = this.existing(name.deploymentName);
    const known = this.version(name);
    if (known) return known;
    const { maxVersions } = this.config;
    if (deployment.versions.length >= maxVersions) {
      const evicted = this.evictable(deployment);
      const message = `cannot add version ${name.deploymentName}.${name.buildID} since maximum number of versions (${maxVersions}) have been registered in the deployment`;
      if (!evicted) throw new TemporalError('limit', message);
      this.remove(deployment, evicted, 'evict');
    }
    const record = { buildID: name.buildID, status: 'Created' as const, createdAt: this.clock.now() };
    deployment.versions.push({ record, queues: [], metadata: {} });
    this.restart(deployment);
    return deployment.versions.at(-1)!;
  }

  evictable(deployment: Deployment) {
    if (this.config.release === '1.29' && deployment.manager) return undefined;
    return deployment.versions.find((version) => !this.obstacleToDeleting(deployment, version, false));
  }

  /** From 1.30.2 until 1.31, pinning a workflow to a drained version makes it drain again. */
  noteOverride(name: VersionName) {
    const version = this.version(name);
    if (this.config.release !== '1.30' || version?.record.status !== 'Drained') return;
    Object.assign(version.record, { status: 'Draining', drainedAt: undefined });
    this.checkDrainageLater(name.deploymentName, version);
  }

  setManager(caller: Caller, manager: string) {
    const deployment = this.existing(caller.deploymentName);
    if (deployment.manager === manager && deployment.lastModifier === caller.identity) return deployment.token;
    requireToken(deployment, caller);
    this.tell({ kind: 'manager', deployment, manager });
    deployment.manager = manager;
    return this.modified(deployment, caller);
  }

  /** Sets the ramp when there is a percentage, and the current version otherwise. It never looks for pollers. */
  route(caller: Caller, buildID: string, percentage?: number) {
    const deployment = this.existing(caller.deploymentName);
    const { current = '', ramp } = deployment.routing;
    const same =
      percentage === undefined
        ? current === buildID
        : (ramp?.buildID ?? '') === buildID && (ramp?.percentage ?? 0) === percentage;
    if (same && deployment.lastModifier === caller.identity) return;
    requireToken(deployment, caller);
    if (percentage !== undefined && buildID && buildID === current)
      throw new TemporalError('refused', `ramping version ${buildID} is already current`);
    if (buildID && !this.version({ ...caller, buildID }))
      throw new TemporalError('notFound', `build ID '${buildID}' not found in Worker Deployment`);
    requireManager(deployment, caller);
    if (!same) {
      this.tell({ kind: 'route', deployment, buildID, percentage });
      deployment.routing = rerouted(deployment.routing, { buildID, percentage }, this.clock.now());
      deployment.routingChangedAt = this.clock.now();
      if (percentage === undefined) deployment.currentChangedAt = this.clock.now();
      for (const version of deployment.versions) this.follow(deployment, version);
    }
    this.modified(deployment, caller);
  }

  /** It never counts workflows. */
  deleteVersion(caller: Caller, buildID: string, skipDrainage: boolean) {
    const [deployment, version] = [this.deployments.get(caller.deploymentName), this.version({ ...caller, buildID })];
    if (!deployment || !version) return;
    if (!getsTraffic(version)) requireManager(deployment, caller);
    this.restart(deployment);
    const obstacle = this.obstacleToDeleting(deployment, version, skipDrainage);
    if (obstacle) throw obstacle();
    this.remove(deployment, version, 'delete');
    deployment.lastModifier = caller.identity;
  }

  deleteDeployment(name: string) {
    if (this.deployments.get(name)?.versions.length)
      throw new TemporalError('refused', "deployment has versions, can't be deleted");
    this.deployments.delete(name);
  }

  obstacleToDeleting({ name }: Deployment, version: Version, skipDrainage: boolean) {
    const { buildID, status } = version.record;
    const refusal = (why: string) => () =>
      new TemporalError('refused', `version '${name}:${buildID}' cannot be deleted since it ${why}`);
    if (getsTraffic(version)) return refusal('is current or ramping');
    if (version.undeletable) return () => new TemporalError('internal', 'something went wrong, please retry');
    if (status === 'Draining' && !skipDrainage) return refusal('is draining');
    return this.pollers.areListedFor({ deploymentName: name, buildID }) ? refusal('has active pollers') : undefined;
  }

  private register(name: VersionName, queue: TaskQueue) {
    this.createDeployment(name.deploymentName);
    try {
      const { record, queues } = this.createVersion(name);
      if (record.status === 'Created') record.status = 'Inactive';
      if (!queues.some((known) => isSameQueue(known, queue))) queues.push(queue);
      return true;
    } catch (error) {
      if (isFault(error, 'limit')) return false;
      throw error;
    }
  }

  private follow({ name, routing }: Deployment, version: Version) {
    const { record } = version;
    const now = this.clock.now();
    const status =
      routing.current === record.buildID ? 'Current' : routing.ramp?.buildID === record.buildID ? 'Ramping' : undefined;
    if (status) {
      version.stopDrainageChecks?.();
      if (status === 'Current' && record.status !== status) record.lastCurrentAt = now;
      record.firstActivatedAt ??= now;
      Object.assign(record, { status, deactivatedAt: undefined, drainedAt: undefined });
    } else if (getsTraffic(version)) {
      Object.assign(record, { status: 'Draining', deactivatedAt: now });
      this.checkDrainageLater(name, version);
    }
  }

  /** The checks end at Drained, whatever is pinned to the version afterwards. */
  private checkDrainageLater(deploymentName: string, version: Version) {
    version.stopDrainageChecks = this.clock.after(this.config.drainageMs, () => {
      if (this.workflows.countPinned(deploymentName, [version.record.buildID]) > 0)
        this.checkDrainageLater(deploymentName, version);
      else Object.assign(version.record, { status: 'Drained', drainedAt: this.clock.now() });
    });
  }

  private remove(deployment: Deployment, version: Version, kind: 'delete' | 'evict') {
    this.tell({ kind, deployment, buildID: version.record.buildID });
    version.stopDrainageChecks?.();
    deployment.versions = deployment.versions.filter((other) => other !== version);
  }

  private modified(deployment: Deployment, { identity }: Caller) {
    this.restart(deployment);
    deployment.lastModifier = identity;
    return (deployment.token = this.newToken());
  }

  /** Each write restarts the deployment's workflow. Restarts are a second apart, and the delay adds up. */
  private restart(deployment: Deployment) {
    deployment.restartingUntil = Math.max(deployment.restartingUntil, this.clock.now()) + RESTART_MS;
  }

  private existing(name: string) {
    const deployment = this.deployments.get(name);
    if (!deployment) throw new TemporalError('notFound', `no Worker Deployment found with name ${name}`);
    return deployment;
  }

  private newToken() {
    return btoa(String(++this.tokensMade));
  }

  private tell(change: TemporalChange) {
    for (const listener of this.listeners) listener(change);
  }
}

const getsTraffic = ({ record: { status } }: Version) => status === 'Current' || status === 'Ramping';

function requireToken({ token }: Deployment, { conflictToken }: Caller) {
  if (conflictToken && conflictToken !== token) throw new TemporalError('conflict', 'conflict token mismatch');
}

function requireManager({ manager }: Deployment, { identity }: Caller) {
  if (manager && manager !== identity)
    throw new TemporalError('refused', `ManagerIdentity '${manager}' is set and does not match user identity`);
}

function rerouted({ current, ramp }: Routing, to: { buildID: string; percentage?: number }, now: number): Routing {
  const { buildID, percentage } = to;
  if (percentage === undefined)
    return { current: buildID || undefined, ramp: ramp?.buildID === buildID ? undefined : ramp };
  if (!buildID && percentage === 0) return { current };
  return {
    current,
    ramp: { buildID, percentage, since: ramp?.buildID === buildID ? ramp.since : now, changedAt: now },
  };
}
