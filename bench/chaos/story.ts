import { setTimeout as delay } from 'node:timers/promises';
import { counted, listed } from '../../src/support/text.ts';
import { readHistory, traceOf } from './histories.ts';
import type { Journal } from './journal.ts';
import { inventory } from './leftovers.ts';
import { Operator } from './operator.ts';
import { persist } from './patience.ts';
import type { Rig } from './rig.ts';
import { type Fault, FIRST_TAG, type Schedule } from './schedule.ts';
import { Traffic } from './traffic.ts';

/** How long the deletion is left waiting for the last held workflows. */
const HELD_IN_DELETION_MS = 10_000;

/** Plays a schedule: the rollouts under traffic and faults, then the deletion. It rejects at the first stall. */
export class Story {
  readonly operator: Operator;
  readonly traffic: Traffic;
  /** When each rollout was seen to be complete. */
  readonly shippedAt: number[] = [];
  readonly injected: Fault[] = [];
  /** The round after which each held workflow is released. */
  private readonly held = new Map<string, number>();

  constructor(
    private readonly rig: Rig,
    private readonly journal: Journal,
    private readonly signal: AbortSignal,
  ) {
    this.operator = new Operator(rig, signal);
    this.traffic = new Traffic(rig.client, signal);
  }

  async play({ rounds, deletion }: Schedule): Promise<void> {
    const { operator, traffic, journal } = this;
    await operator.connect();
    await operator.ship({ tag: FIRST_TAG, style: 'all at once' });
    traffic.flow();
    for (const [index, round] of rounds.entries()) {
      journal.say(`rollout ${index + 1} of ${rounds.length}: ${round.tag}, ${round.style}`);
      if (round.holdFor > 0) this.held.set(await traffic.hold(), index + round.holdFor - 1);
      const shipping = operator.ship(round).then(() => this.shippedAt.push(Date.now()));
      await Promise.all([shipping, this.suffer(round.faults)]);
      await this.releaseUpTo(index);
    }
    this.held.set(await traffic.hold(), Infinity);
    await traffic.stop();
    // A deletion resets the routing, after which a workflow that has yet to be pinned waits for unversioned workers.
    await this.untilAllArePinned();
    await this.checkThatEverythingShows();

    journal.say(`deleting the WorkerDeployment, with ${counted(this.held.size, 'workflow')} held open`);
    await operator.delete();
    await Promise.all([this.drain(), this.suffer(deletion)]);
    await persist('the last trace to go', this.signal, async () => {
      const left = [...(await this.inventory())].flatMap(([kind, names]) => names.map((name) => `${kind} ${name}`));
      if (left.length > 0) throw new Error(`left over: ${listed(left, 20)}`);
    });
    journal.say('nothing is left');
  }

  private async drain(): Promise<void> {
    await this.operator.untilDeletionWaits();
    await delay(HELD_IN_DELETION_MS, undefined, { signal: this.signal });
    await this.releaseUpTo(Infinity);
    await this.operator.untilGone();
  }

  private async suffer(faults: Fault[]): Promise<void> {
    const one = async (fault: Fault) => {
      await delay(fault.afterMs, undefined, { signal: this.signal });
      this.journal.say(`  ${fault.kind}, for ${(fault.forMs / 1000).toFixed(1)}s`);
      await this.rig.inject(fault, this.signal);
      this.injected.push(fault);
      this.journal.note(`over: ${fault.kind}`);
    };
    await Promise.all(faults.map(one));
  }

  private async releaseUpTo(round: number): Promise<void> {
    for (const [workflowId, due] of this.held) {
      if (due > round) continue;
      await this.traffic.release(workflowId);
      this.held.delete(workflowId);
      this.journal.note(`released ${workflowId}`);
    }
  }

  private async untilAllArePinned(): Promise<void> {
    for (const { workflowId } of this.traffic.starts) {
      await persist(`${workflowId} to be pinned`, this.signal, async () => {
        const events = await readHistory(this.rig.witness, workflowId);
        if (events && traceOf(events).tasks.length === 0) throw new Error('no worker has completed a task of it');
      });
    }
  }

  /** A search that finds nothing now would prove nothing later. */
  private checkThatEverythingShows(): Promise<void> {
    return persist('the search for leftovers to work', this.signal, async () => {
      for (const [kind, names] of await this.inventory()) if (names.length === 0) throw new Error(`found no ${kind}`);
    });
  }

  private inventory() {
    return inventory(this.rig, [...this.operator.shipped, ...this.operator.rejected]);
  }
}
