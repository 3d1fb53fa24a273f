import proto from '@temporalio/proto';
import type { Outcome } from '../model/replay-outcome.ts';
import { sleep, systemClock } from '../support/clock.ts';
import type { Credentials } from '../temporal/credentials.ts';
import { isFault, TooLarge } from '../temporal/errors.ts';
import { messageOf } from '../support/errors.ts';
import type { GrpcGateway } from '../temporal/grpc-gateway.ts';
import type { Endpoint } from '../temporal/model.ts';
import { TemporalPool } from '../temporal/pool.ts';
import type { Execution, ListedWorkflow, WorkflowSelection } from '../temporal/workflows/model.ts';
import { findOldest } from '../temporal/workflows/oldest.ts';
import { distinct, WorkflowReader } from '../temporal/workflows/reader.ts';
import type { Run } from './check.ts';
import type { HistoryEvent } from './probes.ts';

const { History } = proto.temporal.api.history.v1;

const PAGE_SIZE = 500;
const MOST_LISTS_FOR_RARE_TYPES = 10;
const MOST_OLDEST = 200;
const RETRY_MS = 1_000;

/** The workflows of one Temporal namespace. */
export class ServerRuns {
  readonly gateway: GrpcGateway;
  private readonly pool = new TemporalPool('shiftboss-replay', systemClock);
  readonly reader: WorkflowReader;

  constructor(
    endpoint: Endpoint,
    credentials: Credentials,
    private readonly limits: { mostBytes: number; patienceMs: number },
  ) {
    this.gateway = this.pool.gatewayFor(endpoint, credentials);
    this.reader = new WorkflowReader(this.gateway, 'rollout', Math.random);
  }

  close(): void {
    this.pool.close();
  }

  /** All of the selection if that is at most `most`. Otherwise its oldest, and then each type in turn, rare ones included. */
  choose(selection: WorkflowSelection, most: number): Promise<{ runs: Run[]; total: number }> {
    return this.patiently(() => this.sample(selection, most));
  }

  private async patiently<T>(read: () => Promise<T>): Promise<T> {
    for (const until = Date.now() + this.limits.patienceMs; ; await sleep(systemClock, RETRY_MS)) {
      try {
        return await read();
      } catch (error) {
        if (!(isFault(error, 'busy') || isFault(error, 'unavailable')) || Date.now() > until) throw error;
      }
    }
  }

  private async sample(selection: WorkflowSelection, most: number): Promise<{ runs: Run[]; total: number }> {
    const { reader } = this;
    const found: ListedWorkflow[] = [];
    let token: string | undefined;
    do {
      const page = await reader.list(selection, { size: PAGE_SIZE, token });
      found.push(...page.workflows);
      token = page.next;
    } while (token && found.length <= most);
    if (found.length <= most) return { runs: distinct(found).map((one) => this.runOf(one)), total: found.length };

    for (let lists = 0; token && lists < MOST_LISTS_FOR_RARE_TYPES; lists++) {
      const exceptTypes = [...new Set(found.map(({ type }) => type))];
      const page = await reader.list({ ...selection, exceptTypes }, { size: PAGE_SIZE });
      found.push(...page.workflows);
      token = page.next;
    }
    // The oldest were written by the oldest code, and are the likeliest to break.
    const { oldest } = await findOldest(reader, selection, Math.min(Math.floor(most / 4), MOST_OLDEST), Date.now());
    const chosen = distinct([...oldest, ...reader.sample(found, most)]).slice(0, most);
    return { runs: chosen.map((one) => this.runOf(one)), total: (await reader.count(selection)).started };
  }

  private runOf({ workflowID, runID, type, taskQueue }: ListedWorkflow): Run {
    return { workflowID, runID, type, taskQueue, history: () => this.historyOf({ workflowID, runID }) };
  }

  private async historyOf(execution: Execution): Promise<HistoryEvent[] | Outcome> {
    const events: HistoryEvent[] = [];
    let [bytes, token] = [0, undefined as Uint8Array | undefined];
    try {
      // One page can hold a whole history, so counting while it is read would come too late.
      if ((await this.patiently(() => this.gateway.historyBytes(execution))) > this.limits.mostBytes)
        return { cause: 'tooLarge' };
      do {
        const page = await this.patiently(() => this.gateway.historyPage(execution, token));
        bytes += History.encode({ events: page.events }).len;
        if (bytes > this.limits.mostBytes) return { cause: 'tooLarge' };
        events.push(...page.events);
        token = page.next;
      } while (token);
      return events;
    } catch (error) {
      if (isFault(error, 'notFound')) return { cause: 'gone' };
      if (error instanceof TooLarge) return { cause: 'tooLarge' };
      return { cause: 'unreadable', text: messageOf(error) };
    }
  }
}
