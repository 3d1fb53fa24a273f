import type { Clock } from '../support/clock.ts';
import { BudgetUsedUp } from './errors.ts';
import type { Priority } from './gateway.ts';

const LONGEST_WAIT_MS: Record<Priority, number> = { rollout: 30_000, housekeeping: 2_000 };
/** The share of the rate that is left after a refusal. */
const KEPT_AFTER_REFUSAL = 0.7;
/** Calls that were sent together are refused together, and count as one refusal. */
const ONE_REFUSAL_MS = 500;
/** How long the rate would take to climb from nothing back to the full one. */
const RECOVERY_MS = 120_000;
const LEAST_PER_SECOND = 1;

/**
 * A token bucket that holds one second's worth of calls, and serves rollouts before housekeeping. Temporal divides its
 * limits among its frontends and does not tell us our share, so the rate falls at each refusal and then climbs back.
 */
export class CallBudget {
  private tokens: number;
  private refilledAt: number;
  private refillScheduled = false;
  private inFlight = 0;
  private slowed = { at: -Infinity, to: 0 };
  private readonly waiting: Record<Priority, Set<() => void>> = { rollout: new Set(), housekeeping: new Set() };

  constructor(
    private readonly clock: Clock,
    private readonly mostPerSecond: number,
    private readonly mostAtOnce = Infinity,
  ) {
    this.tokens = mostPerSecond;
    this.refilledAt = clock.now();
  }

  /** Resolves, to a function that ends the call, when it may go. Rejects when its turn does not come in time. */
  take(priority: Priority): Promise<() => void> {
    return new Promise((resolve, reject) => {
      const cancelGivingUp = this.clock.after(LONGEST_WAIT_MS[priority], () => {
        this.waiting[priority].delete(admit);
        reject(new BudgetUsedUp());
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

  /** Call it when the server refuses a call for its rate limit. */
  slowDown(): void {
    const now = this.clock.now();
    // The server's own bucket is empty, so a burst from ours would be refused too.
    this.tokens = 0;
    this.refilledAt = now;
    if (Math.abs(now - this.slowed.at) < ONE_REFUSAL_MS) return;
    this.slowed = { at: now, to: Math.max(this.callsPerSecond() * KEPT_AFTER_REFUSAL, LEAST_PER_SECOND) };
  }

  private callsPerSecond(): number {
    const recovered = Math.max(this.clock.now() - this.slowed.at, 0) / RECOVERY_MS;
    return Math.min(this.slowed.to + recovered * this.mostPerSecond, this.mostPerSecond);
  }

  private serve(): void {
    const now = this.clock.now();
    const rate = this.callsPerSecond();
    const earned = (Math.max(now - this.refilledAt, 0) * rate) / 1000;
    this.tokens = Math.min(this.tokens + earned, rate);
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
    this.clock.after(Math.ceil(((1 - this.tokens) * 1000) / this.callsPerSecond()), () => {
      this.refillScheduled = false;
      this.serve();
    });
  }
}
