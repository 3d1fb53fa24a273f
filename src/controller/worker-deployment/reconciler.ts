import { isDeepStrictEqual } from 'node:util';
import type { Connection } from '../../api/connection.ts';
import { keyOf, parseKey } from '../../kube/objects.ts';
import type { Settings } from '../../plan/core/snapshot.ts';
import type { Plan } from '../../plan/plan.ts';
import { accessFindingOf } from '../../status/connection.ts';
import { jitteredBackoff } from '../../support/clock.ts';
import { type Cluster, type ClusterView, connectionKeyOf } from '../cluster.ts';
import { type Keyring, sameKeys } from '../connection/keyring.ts';
import type { Ports } from '../ports.ts';
import { act } from './act.ts';
import { Memory } from './memory.ts';
import { observeAndPlan, type Pass } from './observe.ts';
import { priorityOf } from './priority.ts';
import { report, reportException } from './report.ts';
import { startOver } from './start-over.ts';
import { releaseStrayRevisions } from './stray-revisions.ts';
import { TemporalClock } from './temporal-clock.ts';

const FRESH_KEYS_MS = 250;

function withWorkerFault({ connection, ...view }: ClusterView, { keys }: Memory): ClusterView {
  return { ...view, connection: connection && { ...connection, workerFault: keys.workers?.fault } };
}

export class WorkerDeploymentReconciler {
  readonly memories = new Map<string, Memory>();
  private readonly cluster: Cluster;
  private readonly keyring: Keyring;
  private readonly notifier: Pass['notifier'];

  constructor(
    private readonly ports: Ports,
    private readonly settings: Settings,
    { cluster, keyring, notifier }: { cluster: Cluster; keyring: Keyring; notifier: Pass['notifier'] },
    private readonly onAccessChange: (connectionKey: string) => void,
  ) {
    this.cluster = cluster;
    this.keyring = keyring;
    this.notifier = notifier;
  }

  priorityOf(key: string): number {
    const object = this.cluster.workerDeployments.get(key);
    if (!object) return 0;
    return priorityOf(object, {
      hasPendingCommand: this.cluster.steering.hasCommandFor(object),
      isTemporalUnreadable: this.memories.get(key)?.unreadableSince !== undefined,
    });
  }

  /** Makes one pass, and resolves to the time of the next. */
  async reconcile(key: string): Promise<number | undefined> {
    try {
      return await this.runPass(key);
    } catch (error) {
      this.memories.get(key)?.forgetReading();
      // If this fails too, the first error is the one to log.
      await reportException({ ports: this.ports, cluster: this.cluster, key }, error).catch(() => {});
      throw error;
    }
  }

  private async runPass(key: string): Promise<number | undefined> {
    const { ports, settings, cluster, notifier } = this;
    await cluster.catchUpOnConnection(key);
    const view = cluster.cachedView(key);
    if (!view) {
      const nextPassAt = await releaseStrayRevisions({ ports, cluster, key }, this.memories.get(key)?.uid);
      this.memories.delete(key);
      ports.telemetry.forget(parseKey(key));
      return nextPassAt;
    }
    const memory = this.memoryFor(key, view);
    // A pass goes by Temporal's clock, and the queue by the cluster's.
    const nextPassAt = await this.passOver({ key, ports, settings, cluster, notifier, memory }, view);
    return nextPassAt - memory.clock.skewMs;
  }

  /** Observe, plan, act, report. */
  private async passOver(pass: Pass, view: ClusterView): Promise<number> {
    const connection = pass.cluster.connectionAt(connectionKeyOf(view.object));
    await this.takeKeys(pass, view);
    const plan = await observeAndPlan(pass, withWorkerFault(view, pass.memory));
    if (!plan) return startOver(pass, view, 'what it read changed before it could act');
    // A key that is refused may have been replaced a moment ago. That is not worth a report.
    const troubled = plan.situation.snapshot.temporal.outcome === 'failed' || plan.podAccessFault;
    if (troubled && (await this.takeKeys(pass, view, FRESH_KEYS_MS)))
      return startOver(pass, view, 'its credentials changed while it used them');
    if (connection) this.noteAccess(pass, plan, connection);
    const outcome = await act(pass, plan);
    pass.memory.failure = outcome.failure;
    const nextPassAt = this.prepareNextPass(pass, plan);
    const { whyNotStored, dueAt = Infinity } = await report(pass, plan, outcome);
    if (whyNotStored) return startOver(pass, view, whyNotStored);
    pass.memory.startOvers = 0;
    return Math.min(nextPassAt, dueAt);
  }

  private memoryFor(key: string, { object, connection }: ClusterView): Memory {
    const held = this.memories.get(key);
    if (held?.uid === object.metadata.uid && isDeepStrictEqual(held.endpoint, connection?.endpoint)) return held;
    const clock = new TemporalClock(this.ports.clock, (object.status?.clockSkewSeconds ?? 0) * 1000);
    const memory = new Memory(object.metadata.uid, connection?.endpoint, clock);
    this.memories.set(key, memory);
    this.ports.telemetry.track(object.metadata);
    return memory;
  }

  /** Resolves to whether they differ from those in use until now. */
  private async takeKeys({ memory }: Pass, { object, connection }: ClusterView, maxAgeMs?: number): Promise<boolean> {
    const keys = await this.keyring.keysFor(object.metadata.namespace, connection?.security, maxAgeMs);
    if (sameKeys(keys, memory.keys)) return false;
    memory.keys = keys;
    memory.unreadableSince = undefined;
    memory.forgetReading();
    return true;
  }

  private noteAccess({ memory }: Pass, plan: Plan, { metadata }: Connection): void {
    const finding = accessFindingOf(plan);
    const access = finding && { connection: { uid: metadata.uid, generation: metadata.generation }, finding };
    if (!access || isDeepStrictEqual(access, memory.access)) return;
    memory.access = access;
    this.onAccessChange(keyOf(metadata));
  }

  private prepareNextPass({ memory }: Pass, plan: Plan): number {
    const { clock } = memory;
    const { actions, situation, workers, factsUsed, wakeAt } = plan;
    for (const key of memory.answers.keys()) if (situation.temporal && !factsUsed.has(key)) memory.answers.delete(key);
    for (const buildID of memory.refusals.keys()) {
      if (situation.temporal?.versions.every((record) => record.buildID !== buildID)) memory.refusals.delete(buildID);
    }

    const uids = new Set(situation.snapshot.deployments.map(({ metadata }) => metadata.uid));
    memory.fieldWrites = new Map([...memory.fieldWrites].filter(([uid]) => uids.has(uid)));
    memory.queues = plan.workflows.queues;
    memory.trends = new Map(
      workers.decisions.flatMap(({ deployment, trend }) => (trend ? [[deployment.metadata.uid, trend]] : [])),
    );

    const { temporal } = situation.snapshot;
    const now = clock.now();
    const retryAt =
      temporal.outcome === 'failed' ? now + Math.min(Math.max((now - temporal.since) / 4, 500), 10_000) : Infinity;
    memory.readingExpiresAt = Math.min(memory.readingExpiresAt, wakeAt, retryAt);
    memory.describeBy = plan.describeBy;

    // Actions that fail, or that something keeps undoing, come up again and are tried less and less often.
    const signature = actions.map(({ why }) => why).join('\n');
    memory.repeats = signature === memory.lastActions ? memory.repeats + 1 : 0;
    memory.lastActions = signature;
    if (actions.length === 0) return memory.readingExpiresAt;
    return Math.min(
      memory.readingExpiresAt,
      now + (memory.repeats > 0 ? jitteredBackoff(clock, memory.repeats, 100, 10_000) : 0),
    );
  }
}
