import { setTimeout as delay } from 'node:timers/promises';
import type { Client, WorkflowHandle } from '@temporalio/client';

const TASK_QUEUE = 'orders';
const ORDER_EVERY_MS = 200;
const DEADLINE_MS = 60_000;
/** Ends the traffic even if nobody stops it. */
const MOST_ORDERS = 1_000;

export interface Order {
  placedAt: number;
  /** The build that served it, once it has finished. */
  build?: string;
}

/** Steady workflow traffic against the example worker. */
export class Traffic {
  readonly orders: Order[] = [];
  private readonly running: Promise<void>[] = [];
  private readonly errors: unknown[] = [];
  private stopped = false;
  private readonly loop: Promise<void>;

  constructor(private readonly client: Client) {
    this.loop = this.placeOrders();
  }

  /** How many of the orders placed in that time each build has served. */
  servedBy(from: number, until = Infinity): Map<string, number> {
    const counts = new Map<string, number>();
    for (const { placedAt, build } of this.orders) {
      if (build && placedAt >= from && placedAt < until) counts.set(build, (counts.get(build) ?? 0) + 1);
    }
    return counts;
  }

  /** Starts a workflow that stays open until it is released. */
  hold(workflowId: string): Promise<WorkflowHandle> {
    return this.inTime(() => this.client.workflow.start('holdOrder', { taskQueue: TASK_QUEUE, workflowId }));
  }

  /** Resolves to the build that finished it. */
  release(handle: WorkflowHandle): Promise<unknown> {
    return this.inTime(async (): Promise<unknown> => {
      await handle.signal('release');
      return handle.result();
    });
  }

  /** Resolves, to the failures, when every order has ended. */
  async stop(): Promise<unknown[]> {
    this.stopped = true;
    await this.loop;
    await Promise.all(this.running);
    return this.errors;
  }

  private async placeOrders(): Promise<void> {
    while (!this.stopped && this.orders.length < MOST_ORDERS) {
      this.running.push(this.placeOrder().catch((error: unknown) => void this.errors.push(error)));
      await delay(ORDER_EVERY_MS);
    }
  }

  private async placeOrder(): Promise<void> {
    const order: Order = { placedAt: Date.now() };
    const workflowId = `order-${this.orders.push(order)}`;
    order.build = String(
      await this.inTime(() => this.client.workflow.execute('placeOrder', { taskQueue: TASK_QUEUE, workflowId })),
    );
  }

  private inTime<T>(call: () => Promise<T>): Promise<T> {
    return this.client.withDeadline(Date.now() + DEADLINE_MS, call);
  }
}
