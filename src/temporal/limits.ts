import type { Clock } from '../support/clock.ts';
import { CallBudget } from './budget.ts';
import { WriteSpacer } from './write-spacer.ts';

/**
 * The most calls a second for each namespace. The server's defaults are 50 Describes, 10 visibility calls (shared with the
 * user's own apps), 10 writes that change the routing or delete, and 2400 of the rest. `note` is for the writes among
 * those: the manager and metadata. A budget shrinks by itself where the server allows less.
 */
const CALLS_PER_SECOND = { describe: 35, visibility: 4, write: 8, note: 8, other: 100 };
export type Cost = keyof typeof CALLS_PER_SECOND;

/** A server that falls behind would otherwise be sent ever more writes, until all of them miss their deadline. */
const MOST_AT_ONCE: Partial<Record<Cost, number>> = { write: 5, note: 5 };

/** What all callers of one Temporal namespace share, whatever their credentials. */
export class NamespaceLimits {
  readonly spacer: WriteSpacer;
  private readonly budgets = new Map<Cost, CallBudget>();

  constructor(private readonly clock: Clock) {
    this.spacer = new WriteSpacer(clock);
  }

  budgetFor(cost: Cost): CallBudget {
    const budget = this.budgets.get(cost) ?? new CallBudget(this.clock, CALLS_PER_SECOND[cost], MOST_AT_ONCE[cost]);
    this.budgets.set(cost, budget);
    return budget;
  }
}
