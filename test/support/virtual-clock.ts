import type { Clock } from '../../src/support/clock.ts';

const settle = () => new Promise((resolve) => setImmediate(resolve));

export class VirtualClock implements Clock {
  private time = 0;
  private readonly timers = new Set<{ at: number; callback: () => void }>();

  now = () => this.time;
  random = () => 0;

  after(delayMs: number, callback: () => void) {
    const timer = { at: this.time + Math.max(delayMs, 0), callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  async advance(ms: number) {
    const end = this.time + ms;
    for (await settle(); ; await settle()) {
      const [next] = [...this.timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      if (!next) break;
      this.timers.delete(next);
      this.time = next.at;
      next.callback();
    }
    this.time = end;
  }
}
