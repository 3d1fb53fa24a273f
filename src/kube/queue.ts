import { type Clock, jitteredBackoff } from '../support/clock.ts';

export interface QueueOptions {
  clock: Clock;
  /** Resolves to the time at which the key wants its next run, if any. A rejection is retried with backoff. */
  run(key: string): Promise<number | undefined>;
  onError(key: string, error: unknown): void;
  /** How many keys of one lane run at once. */
  concurrency: number;
  /** Keys that depend on the same slow thing share a lane, so that they cannot take the places of other keys. */
  laneOf?(key: string): string;
  /** When keys must wait, a higher one goes first. It is asked each time that the key is added. */
  priorityOf?(key: string): number;
  observer?: QueueObserver;
}

export interface QueueObserver {
  added(): void;
  started(waitedMs: number): void;
  finished(tookMs: number, result: 'success' | 'requeue_after' | 'error'): void;
}

interface Turn {
  key: string;
  priority: number;
  since: number;
}

interface Lane {
  /** In the order of their arrival. */
  waiting: Set<Turn>;
  running: number;
  started: number;
}

/** One run in this many goes to the key that has waited longest, so that no priority can starve it. */
const RUNS_PER_OLDEST = 8;

function nextTurnIn({ waiting, started }: Lane): Turn | undefined {
  let [next] = waiting;
  if (!next || started % RUNS_PER_OLDEST === RUNS_PER_OLDEST - 1) return next;
  for (const turn of waiting) if (turn.priority > next.priority) next = turn;
  return next;
}

/** Runs each key once at a time. Adding a key that waits keeps its place; adding one that runs makes it run again. */
export class WorkQueue {
  private readonly lanes = new Map<string, Lane>();
  private readonly waiting = new Map<string, Turn>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly addedWhileRunning = new Set<string>();
  private readonly timers = new Map<string, () => void>();
  private readonly failures = new Map<string, number>();
  private state: 'new' | 'started' | 'stopped' = 'new';

  constructor(private readonly options: QueueOptions) {}

  add(key: string): void {
    if (this.state === 'stopped') return;
    const waiting = this.waiting.get(key);
    if (waiting) {
      waiting.priority = this.priorityOf(key);
      return;
    }
    if (this.running.has(key)) {
      this.addedWhileRunning.add(key);
      return;
    }
    this.timers.get(key)?.();
    this.timers.delete(key);
    const turn = { key, priority: 0, since: 0 };
    this.waiting.set(key, turn);
    if (this.state === 'started') this.enterLane(turn);
  }

  /** Until now keys only collect. */
  start(): void {
    if (this.state !== 'new') return;
    this.state = 'started';
    for (const turn of this.waiting.values()) this.enterLane(turn);
  }

  /** Starts nothing more, and resolves when the runs under way have ended. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    for (const cancel of this.timers.values()) cancel();
    await Promise.all(this.running.values());
  }

  private priorityOf(key: string): number {
    return this.options.priorityOf?.(key) ?? 0;
  }

  private enterLane(turn: Turn): void {
    const name = this.options.laneOf?.(turn.key) ?? '';
    const lane = this.lanes.get(name) ?? { waiting: new Set(), running: 0, started: 0 };
    this.lanes.set(name, lane);
    lane.waiting.add(turn);
    turn.priority = this.priorityOf(turn.key);
    // Counted from here, so that a standby does not look like a queue that is stuck.
    turn.since = this.options.clock.now();
    this.options.observer?.added();
    this.fill(name, lane);
  }

  private fill(name: string, lane: Lane): void {
    while (this.state !== 'stopped' && lane.running < this.options.concurrency) {
      const turn = nextTurnIn(lane);
      if (!turn) break;
      const { key, since } = turn;
      this.options.observer?.started(this.options.clock.now() - since);
      lane.waiting.delete(turn);
      this.waiting.delete(key);
      lane.running++;
      lane.started++;
      const run = this.attempt(key).then((nextRunAt) => {
        this.running.delete(key);
        lane.running--;
        this.fill(name, lane);
        this.scheduleNext(key, nextRunAt);
      });
      this.running.set(key, run);
    }
    if (lane.running === 0) this.lanes.delete(name);
  }

  private async attempt(key: string): Promise<number | undefined> {
    const { clock, observer } = this.options;
    const startedAt = clock.now();
    // Yields first, so that the key counts as running before its run can add it again.
    await Promise.resolve();
    try {
      const nextRunAt = await this.options.run(key);
      this.failures.delete(key);
      observer?.finished(clock.now() - startedAt, nextRunAt === undefined ? 'success' : 'requeue_after');
      return nextRunAt;
    } catch (error) {
      const failures = (this.failures.get(key) ?? 0) + 1;
      this.failures.set(key, failures);
      this.options.onError(key, error);
      observer?.finished(clock.now() - startedAt, 'error');
      return clock.now() + jitteredBackoff(clock, failures, 100, 15_000);
    }
  }

  private scheduleNext(key: string, nextRunAt: number | undefined): void {
    if (this.addedWhileRunning.delete(key)) return this.add(key);
    if (nextRunAt === undefined || this.state === 'stopped') return;
    const { clock } = this.options;
    this.timers.set(
      key,
      clock.after(nextRunAt - clock.now(), () => this.add(key)),
    );
  }
}
