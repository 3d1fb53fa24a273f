import type { Clock } from '../support/clock.ts';

/** An object is in motion for this long after its status has changed. */
const IN_MOTION_MS = 20_000;
/** Up to this many in motion, nothing waits. */
const NO_CROWD = 20;
const PATIENCE_MS_FOR_EACH = 500;
const MOST_PATIENCE_MS = 30_000;

/** Counts the objects that are in motion at once. The more there are, the longer what is not urgent may wait. */
export class Crowd {
  /** When each last changed, oldest first. */
  private readonly changedAt = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  noteChange(key: string): void {
    this.changedAt.delete(key);
    this.changedAt.set(key, this.clock.now());
  }

  patienceMs(): number {
    for (const [key, at] of this.changedAt) {
      if (Math.abs(this.clock.now() - at) < IN_MOTION_MS) break;
      this.changedAt.delete(key);
    }
    return Math.min(Math.max(this.changedAt.size - NO_CROWD, 0) * PATIENCE_MS_FOR_EACH, MOST_PATIENCE_MS);
  }
}
