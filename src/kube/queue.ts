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
  observer?: QueueObserver;
}

export interface QueueObserver {
  added(): void;
  started(waitedMs: number): void;
  finished(tookMs: number, result: 'success' | 'requeue_after' | 'error'): void;
}

interface Lane {
  waiting: Set<string>;
  running: number;
}

/** Runs each key once at a time. Adding a key that waits changes nothing; adding one that runs makes it run again. */
export class WorkQueue {
  private readonly lanes = new Map<string, Lane>();
  /** With the time since when each has. */
  private readonly waiting = new Map<string, number>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly addedWhileRunning = new Set<string>();
  private readonly timers = new Map<string, () => void>();
  private readonly failures = new Map<string, number>();
  private state: 'new' | 'started' | 'stopped' = 'new';

  constructor(private readonly options: QueueOptions) {}

  add(key: string): void {
    if (this.state === 'stopped' || this.waiting.has(key)) return;
    if (this.running.has(key)) {
      this.addedWhileRunning.add(key);
      return;
    }
    this.timers.get(key)?.();
    this.timers.delete(key);
    this.waiting.set(key, 0);
    if (this.state === 'started') this.enterLane(key);
  }

  /** Until now keys only collect. */
  start(): void {
    if (this.state !== 'new') return;
    this.state = 'started';
    for (const key of this.waiting.keys()) this.enterLane(key);
  }

  /** Starts nothing more, and resolves when the runs under way have ended. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    for (const cancel of this.timers.values()) cancel();
    await Promise.all(this.running.values());
  }

  private enterLane(key: string): void {
    const name = this.options.laneOf?.(key) ?? '';
    const lane = this.lanes.get(name) ?? { waiting: new Set(), running: 0 };
    this.lanes.set(name, lane);
    lane.waiting.add(key);
    // Counted from here, so that a standby does not look like a queue that is stuck.
    this.waiting.set(key, this.options.clock.now());
    this.options.observer?.added();
    this.fill(name, lane);
  }

  private fill(name: string, lane: Lane): void {
    for (const key of lane.waiting) {
      if (this.state === 'stopped' || lane.running >= this.options.concurrency) return;
      this.options.observer?.started(this.options.clock.now() - (this.waiting.get(key) ?? 0));
      lane.waiting.delete(key);
      this.waiting.delete(key);
      lane.running++;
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
