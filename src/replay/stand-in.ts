import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import proto, { type temporal } from '@temporalio/proto';
import type { Answer } from './answers.ts';
import { type Call, type GrpcServer, NotFound, serveWorkflowService } from './grpc-server.ts';
import { asLong, type HistoryEvent, type Probe, startOf } from './probes.ts';

type Api = typeof proto.temporal.api.workflowservice.v1;
type Request<Name extends keyof Api> = Api[Name] extends { decode(bytes: Uint8Array): infer Decoded } ? Decoded : never;
type Task = temporal.api.workflowservice.v1.IPollWorkflowTaskQueueResponse;

const { TaskQueueKind, NamespaceState, QueryResultType } = proto.temporal.api.enums.v1;
const { HistoryEvent: EventCodec } = proto.temporal.api.history.v1;

const HOLD_MS = 30_000;
const PAGE_BYTES = 1 << 20;

/** What every server from 1.29 on says of itself. Without `sdkMetadata`, SDKs would replay by their oldest rules. */
const CAPABILITIES = {
  signalAndQueryHeader: true,
  internalErrorDifferentiation: true,
  activityFailureIncludeHeartbeat: true,
  supportsSchedules: true,
  encodedFailureAttributes: true,
  buildIdBasedVersioning: true,
  upsertMemo: true,
  eagerWorkflowStart: true,
  sdkMetadata: true,
  countGroupByExecutionStatus: true,
  nexus: true,
};

interface Offer {
  probe: Probe;
  queue: string;
  token: string;
  isTaken: boolean;
  answer(answer: Answer): void;
}

/** Plays Temporal's frontend to one throwaway worker, on loopback. It hands out probes, and forwards nothing. */
export class StandIn {
  /** The workflow queues that have been polled. */
  readonly queues = new Set<string>();
  /** When a queue of any type was last polled for the first time. */
  lastNewQueueAt?: number;
  /** Such as `temporal-go 1.53.0`. */
  sdk?: string;
  private server?: GrpcServer;
  private readonly offers = new Set<Offer>();
  private readonly seen = new Set<string>();
  /** Each wakes a poll that is being held. */
  private readonly held = new Set<() => void>();

  /** With port 0 the system chooses one. */
  async listen(port: number): Promise<string> {
    const empty = () => ({});
    this.server = await serveWorkflowService(port, {
      GetSystemInfo: () => ({ capabilities: CAPABILITIES }),
      // With no capabilities, SDKs send no heartbeats.
      DescribeNamespace: ({ namespace }: Request<'DescribeNamespaceRequest'>) => ({
        namespaceInfo: { name: namespace, id: randomUUID(), state: NamespaceState.NAMESPACE_STATE_REGISTERED },
      }),
      PollWorkflowTaskQueue: (request: Request<'PollWorkflowTaskQueueRequest'>, call) => this.poll(request, call),
      PollActivityTaskQueue: (request: Request<'PollActivityTaskQueueRequest'>, call) => this.idle(request, call),
      PollNexusTaskQueue: (request: Request<'PollNexusTaskQueueRequest'>, call) => this.idle(request, call),
      GetWorkflowExecutionHistory: (request: Request<'GetWorkflowExecutionHistoryRequest'>) => this.page(request),
      RespondWorkflowTaskFailed: ({ taskToken, failure, cause }: Request<'RespondWorkflowTaskFailedRequest'>) =>
        this.record(taskToken, { failure: failure ?? {}, cause }),
      RespondWorkflowTaskCompleted: (request: Request<'RespondWorkflowTaskCompletedRequest'>) => {
        this.record(request.taskToken, answerOfCompletion(request));
        throw new NotFound();
      },
      RespondQueryTaskCompleted: (request: Request<'RespondQueryTaskCompletedRequest'>) =>
        this.record(request.taskToken, answerOfQuery(request)),
      ShutdownWorker: empty,
      ResetStickyTaskQueue: empty,
      RecordWorkerHeartbeat: empty,
    });
    return this.server.address;
  }

  /** The methods that the worker called and that a stand-in cannot serve. */
  get refused(): string[] {
    return [...(this.server?.refused ?? [])];
  }

  close(): void {
    this.server?.close();
  }

  /** Resolves to the worker's answer, or to undefined once the signal aborts. One run must have one probe at a time. */
  ask(probe: Probe, signal: AbortSignal): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const end = (answer?: Answer) => {
        this.offers.delete(offer);
        signal.removeEventListener('abort', giveUp);
        resolve(answer);
      };
      const giveUp = () => end();
      const queue = startOf(probe.events).taskQueue?.name ?? '';
      const offer = { probe, queue, token: randomUUID(), isTaken: false, answer: end };
      if (signal.aborted) return giveUp();
      signal.addEventListener('abort', giveUp);
      this.offers.add(offer);
      for (const wake of this.held) wake();
    });
  }

  private notePoll(key: string, { sdk }: Call): void {
    this.sdk ??= sdk;
    if (!this.seen.has(key)) this.lastNewQueueAt = Date.now();
    this.seen.add(key);
  }

  private async idle(
    { taskQueue }: Pick<Request<'PollNexusTaskQueueRequest'>, 'taskQueue'>,
    call: Call,
  ): Promise<object> {
    this.notePoll(`other ${taskQueue?.name}`, call);
    await delay(HOLD_MS, undefined, { signal: call.cancelled }).catch(() => {});
    return {};
  }

  private async poll(request: Request<'PollWorkflowTaskQueueRequest'>, call: Call): Promise<Task> {
    const { name, kind } = request.taskQueue ?? {};
    if (!name || kind === TaskQueueKind.TASK_QUEUE_KIND_STICKY) return this.idle({}, call);
    this.notePoll(`workflow ${name}`, call);
    this.queues.add(name);
    for (const until = Date.now() + HOLD_MS; Date.now() < until && !call.cancelled.aborted; ) {
      const offer = [...this.offers].find(({ queue, isTaken }) => queue === name && !isTaken);
      if (offer) return taskOf(Object.assign(offer, { isTaken: true }));
      await this.nextOffer(until - Date.now());
    }
    return {};
  }

  private nextOffer(withinMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.held.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, withinMs).unref();
      this.held.add(wake);
    });
  }

  private page({ execution, nextPageToken }: Request<'GetWorkflowExecutionHistoryRequest'>) {
    const offer = [...this.offers].find(({ probe }) => probe.runID === execution?.runId);
    if (!offer) throw new NotFound();
    return pageOf(offer.probe.events, Number(Buffer.from(nextPageToken).toString()));
  }

  private record(token: Uint8Array, answer: Answer): object {
    const text = Buffer.from(token).toString();
    [...this.offers].find((offer) => offer.token === text)?.answer(answer);
    return {};
  }
}

function taskOf({ probe, queue, token }: Offer): Task {
  const { workflowID, runID, events, previousStartedEventID, fenceID } = probe;
  const last = events.at(-1);
  return {
    taskToken: Buffer.from(token),
    // Code may derive a child's ID from these, so they must be the real ones.
    workflowExecution: { workflowId: workflowID, runId: runID },
    workflowType: startOf(events).workflowType,
    workflowExecutionTaskQueue: { name: queue, kind: TaskQueueKind.TASK_QUEUE_KIND_NORMAL },
    previousStartedEventId: asLong(previousStartedEventID),
    ...(fenceID ? { startedEventId: last?.eventId } : { query: { queryType: '__stack_trace' } }),
    // On a later attempt, most SDKs keep a failure to themselves.
    attempt: 1,
    scheduledTime: last?.eventTime,
    startedTime: last?.eventTime,
    ...pageOf(events, 0),
  };
}

/** The token is the index of the page's first event. */
function pageOf(events: HistoryEvent[], from: number) {
  let end = from;
  for (let bytes = 0; end < events.length && bytes < PAGE_BYTES; end++)
    bytes += EventCodec.encode(events[end] ?? {}).len;
  return {
    history: { events: events.slice(from, end) },
    nextPageToken: Buffer.from(end < events.length ? `${end}` : ''),
  };
}

function answerOfCompletion({ commands }: Request<'RespondWorkflowTaskCompletedRequest'>): Answer {
  const closing = commands.find(
    (command) =>
      command.completeWorkflowExecutionCommandAttributes ??
      command.failWorkflowExecutionCommandAttributes ??
      command.cancelWorkflowExecutionCommandAttributes ??
      command.continueAsNewWorkflowExecutionCommandAttributes,
  );
  return { closesRun: !!closing, failure: closing?.failWorkflowExecutionCommandAttributes?.failure ?? undefined };
}

/** The query's result is the user's data, and is dropped here. */
function answerOfQuery({
  completedType,
  errorMessage,
  failure,
  cause,
}: Request<'RespondQueryTaskCompletedRequest'>): Answer {
  if (completedType === QueryResultType.QUERY_RESULT_TYPE_ANSWERED) return {};
  return { cause, failure: { message: errorMessage, cause: failure } };
}
