import type { Clock } from '../../src/support/clock.ts';

/** Asked for from a promise callback, a tick comes only once every other promise callback has run. */
const settle = () => new Promise((resolve) => process.nextTick(resolve));

interface Timer {
  at: number;
  callback?: () => void;
}

export class VirtualClock implements Clock {
  /** The next one last. Timers of one instant fire in the order in which they were set. */
  private readonly timers: Timer[] = [];

  constructor(
    private time = 0,
    readonly random = () => 0,
  ) {}

  now = () => this.time;

  after(delayMs: number, callback: () => void) {
    const timer: Timer = { at: this.time + Math.max(Math.ceil(delayMs), 0), callback };
    this.timers.splice(this.timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => void (timer.callback = undefined);
  }

  /** Stops early, at the instant at which `until` first holds. */
  async advance(ms: number, until = () => false) {
    const end = this.time + ms;
    await Promise.resolve();
    await settle();
    while (!until()) {
      if ((this.timers.at(-1)?.at ?? Infinity) > end) return void (this.time = end);
      const { at, callback } = this.timers.pop()!;
      if (!callback) continue;
      this.time = at;
      callback();
      await settle();
    }
  }
}

export const shifted = (clock: Clock, aheadMs: number): Clock => ({
  now: () => clock.now() + aheadMs,
  after: (delayMs, callback) => clock.after(delayMs, callback),
  random: () => clock.random(),
});
