import type { Clock } from '../support/clock.ts';
import { TemporalError } from './errors.ts';
import type { Priority } from './gateway.ts';

const LONGEST_WAIT_MS: Record<Priority, number> = { rollout: 30_000, housekeeping: 2_000 };

/** A token bucket that holds one second's worth of calls, and serves rollouts before housekeeping. */
export class CallBudget {
  private tokens: number;
  private refilledAt: number;
  private refillScheduled = false;
  private inFlight = 0;
  private readonly waiting: Record<Priority, Set<() => void>> = { rollout: new Set(), housekeeping: new Set() };

  constructor(
    private readonly clock: Clock,
    private readonly callsPerSecond: number,
    private readonly mostAtOnce = Infinity,
  ) {
    this.tokens = callsPerSecond;
    this.refilledAt = clock.now();
  }

  /** Resolves, to a function that ends the call, when it may go. Rejects when its turn does not come in time. */
  take(priority: Priority): Promise<() => void> {
    return new Promise((resolve, reject) => {
      const cancelGivingUp = this.clock.after(LONGEST_WAIT_MS[priority], () => {
        this.waiting[priority].delete(admit);
        reject(new TemporalError('busy', "the controller's call budget for this namespace is used up"));
      });
      const admit = () => {
        this.waiting[priority].delete(admit);
        cancelGivingUp();
        this.inFlight++;
        resolve(() => {
          this.inFlight--;
          this.serve();
        });
      };
      this.waiting[priority].add(admit);
      this.serve();
    });
  }

  private serve(): void {
    const now = this.clock.now();
    const earned = (Math.max(now - this.refilledAt, 0) * this.callsPerSecond) / 1000;
    this.tokens = Math.min(this.tokens + earned, this.callsPerSecond);
    this.refilledAt = now;
    for (const admit of [...this.waiting.rollout, ...this.waiting.housekeeping]) {
      if (this.inFlight >= this.mostAtOnce) return;
      if (this.tokens < 1) return this.serveAfterRefill();
      this.tokens--;
      admit();
    }
  }

  private serveAfterRefill(): void {
    if (this.refillScheduled) return;
    this.refillScheduled = true;
    this.clock.after(Math.ceil(((1 - this.tokens) * 1000) / this.callsPerSecond), () => {
      this.refillScheduled = false;
      this.serve();
    });
  }
}
