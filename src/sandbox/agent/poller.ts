import type { Connection } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import proto from '@temporalio/proto';
import { jitteredBackoff, sleep, systemClock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import type { PollTarget } from './poll-targets.ts';

const { CommandType, QueryResultType, VersioningBehavior, WorkerVersioningMode } = proto.temporal.api.enums.v1;

// The server holds a poll for up to a minute.
const POLL_DEADLINE_MS = 70_000;
const ANSWER_DEADLINE_MS = 10_000;

/** Polls one task queue as a worker would, and completes every workflow and activity with its build ID. */
export class Poller {
  private readonly stopping = new AbortController();
  private readonly loops: Promise<unknown>;

  constructor(
    private readonly connection: Connection,
    private readonly target: PollTarget,
    private readonly log: (line: string) => void,
  ) {
    this.loops = Promise.all([
      this.repeat('workflow', () => this.serveWorkflowTask()),
      this.repeat('activity', () => this.serveActivityTask()),
    ]);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.loops;
  }

  private async repeat(kind: string, serve: () => Promise<void>): Promise<void> {
    const { signal } = this.stopping;
    let failures = 0;
    let lastFailure: string | undefined;
    while (!signal.aborted) {
      const failure = await serve().then(() => undefined, messageOf);
      if (signal.aborted) return;
      if (failure !== lastFailure) this.log(`${kind} queue ${this.target.taskQueue}: ${failure ?? 'polling again'}`);
      lastFailure = failure;
      failures = failure === undefined ? 0 : failures + 1;
      if (failures > 0) await sleep(systemClock, jitteredBackoff(systemClock, failures, 100, 2_000), signal);
    }
  }

  private async serveWorkflowTask(): Promise<void> {
    const service = this.connection.workflowService;
    const { taskToken, query } = await this.poll((request) => service.pollWorkflowTaskQueue(request));
    if (taskToken.length === 0) return this.pauseAfterEmptyPoll();
    if (query) {
      const completedType = QueryResultType.QUERY_RESULT_TYPE_FAILED;
      const refusal = { ...this.caller(), taskToken, completedType, errorMessage: 'a stand-in answers no queries' };
      return this.answer(() => service.respondQueryTaskCompleted(refusal));
    }
    const complete = {
      commandType: CommandType.COMMAND_TYPE_COMPLETE_WORKFLOW_EXECUTION,
      completeWorkflowExecutionCommandAttributes: { result: this.result() },
    };
    const versioningBehavior = this.target.version && VersioningBehavior.VERSIONING_BEHAVIOR_PINNED;
    return this.answer(() =>
      service.respondWorkflowTaskCompleted({ ...this.caller(), taskToken, versioningBehavior, commands: [complete] }),
    );
  }

  private async serveActivityTask(): Promise<void> {
    const service = this.connection.workflowService;
    const { taskToken } = await this.poll((request) => service.pollActivityTaskQueue(request));
    if (taskToken.length === 0) return this.pauseAfterEmptyPoll();
    const completion = { ...this.caller(), taskToken, result: this.result() };
    return this.answer(() => service.respondActivityTaskCompleted(completion));
  }

  private async poll<T>(send: (request: object) => Promise<T>): Promise<T> {
    const request = { ...this.caller(), taskQueue: { name: this.target.taskQueue } };
    // The client never removes its listener from a signal, so each call gets one of its own.
    const call = new AbortController();
    const cancel = () => call.abort();
    this.stopping.signal.addEventListener('abort', cancel);
    try {
      return await this.connection.withAbortSignal(call.signal, () =>
        this.connection.withDeadline(Date.now() + POLL_DEADLINE_MS, () => send(request)),
      );
    } finally {
      this.stopping.signal.removeEventListener('abort', cancel);
    }
  }

  /** A server that is shutting down answers polls at once. */
  private pauseAfterEmptyPoll(): Promise<void> {
    return sleep(systemClock, 10, this.stopping.signal);
  }

  /** Not cancelled by `stop`: a task that was taken and dropped would wait for its timeout. */
  private async answer(send: () => Promise<unknown>): Promise<void> {
    await this.connection.withDeadline(Date.now() + ANSWER_DEADLINE_MS, send);
  }

  private caller() {
    const { namespace, version } = this.target;
    const workerVersioningMode = WorkerVersioningMode.WORKER_VERSIONING_MODE_VERSIONED;
    return {
      namespace,
      identity: `stand-in@${this.buildId()}`,
      deploymentOptions: version && { ...version, workerVersioningMode },
    };
  }

  private result() {
    return { payloads: [defaultPayloadConverter.toPayload(this.buildId())] };
  }

  private buildId(): string {
    return this.target.version?.buildId ?? 'unversioned';
  }
}
