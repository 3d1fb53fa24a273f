import { setTimeout as delay } from 'node:timers/promises';
import { type Client, WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { inTime, persist } from './patience.ts';

export const TASK_QUEUE = 'orders';
const ORDER_EVERY_MS = 400;

export interface Start {
  workflowId: string;
  /** Without an answer the workflow may exist or not, and only Temporal can tell. */
  acknowledged: boolean;
}

/** Starts workflows, and notes each start before it is sent. */
export class Traffic {
  readonly starts: Start[] = [];
  private readonly sent: Promise<unknown>[] = [];
  private flowing = false;

  constructor(
    private readonly client: Client,
    private readonly signal: AbortSignal,
  ) {}

  /** Short workflows at a steady pace, each sent once, until `stop`. */
  flow(): void {
    const loop = async () => {
      for (this.flowing = true; this.flowing && !this.signal.aborted; await delay(ORDER_EVERY_MS))
        this.sent.push(this.send('placeOrder', this.note('order')).catch(() => {}));
    };
    this.sent.push(loop());
  }

  async stop(): Promise<void> {
    this.flowing = false;
    await Promise.all(this.sent);
  }

  /** Starts a workflow that stays open until it is released, and resolves to its ID. */
  async hold(): Promise<string> {
    const start = this.note('held');
    await persist(`${start.workflowId} to start`, this.signal, () => this.send('holdOrder', start));
    return start.workflowId;
  }

  release(workflowId: string): Promise<void> {
    return persist(`${workflowId} to take its signal`, this.signal, () =>
      inTime(this.client, () => this.client.workflow.getHandle(workflowId).signal('release')).catch(
        (error: unknown) => {
          // A signal whose reply was lost has ended it already. Its history is checked either way.
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        },
      ),
    );
  }

  private note(prefix: string): Start {
    const start = { workflowId: `${prefix}-${this.starts.length + 1}`, acknowledged: false };
    this.starts.push(start);
    return start;
  }

  private async send(workflowType: string, start: Start): Promise<void> {
    const options = { taskQueue: TASK_QUEUE, workflowId: start.workflowId };
    await inTime(this.client, () => this.client.workflow.start(workflowType, options)).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
    start.acknowledged = true;
  }
}
