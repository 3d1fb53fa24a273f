import { randomUUID } from 'node:crypto';
import type { temporal } from '@temporalio/proto';
import { messageOf } from '../../support/errors.ts';
import { jsonPayload, mapValues } from '../encode.ts';
import { isFault } from '../errors.ts';
import type { Page, PinnedStart, Priority, WorkflowPage } from '../gateway.ts';
import { callTemporal, type GatewayOptions, unless } from '../grpc-call.ts';
import type { Cost } from '../limits.ts';
import type { WorkflowService } from '../methods.ts';
import type { VersionName } from '../model.ts';
import { ATTRIBUTE, selectionQuery } from '../queries.ts';
import { decodeCounts, decodeInspection, decodeLastFailure, decodeListed } from './decode.ts';
import type { Execution, WorkflowSelection } from './model.ts';

const REUSE = { allowDuplicate: 1, rejectDuplicate: 3 };
const CONFLICT = { fail: 1, terminateExisting: 3 };
const OVERRIDE_PINNED = 1;
/** How much of the end of a history is read at first, and if signals have pushed the last success out of that. */
const HISTORY_TAIL = { short: 20, long: 250 };

/** The gateway's calls about workflows. */
export class WorkflowCalls {
  protected readonly caller: { namespace: string; identity: string };

  constructor(protected readonly options: GatewayOptions) {
    this.caller = { namespace: options.namespace, identity: options.identity };
  }

  async count(selection: WorkflowSelection, priority: Priority) {
    const request = { ...this.caller, query: `${selectionQuery(selection)} GROUP BY ExecutionStatus` };
    const counting = this.call('visibility', priority, (api) => api.countWorkflowExecutions(request));
    return decodeCounts((await unlessMarksAreUnknown(counting)) ?? {});
  }

  async list(selection: WorkflowSelection, { size, token = '' }: Page, priority: Priority): Promise<WorkflowPage> {
    const request = {
      ...this.caller,
      query: selectionQuery(selection),
      pageSize: size,
      nextPageToken: Buffer.from(token, 'base64'),
    };
    const page = await unlessMarksAreUnknown(
      this.call('visibility', priority, (api) => api.listWorkflowExecutions(request)),
    );
    return {
      workflows: page?.executions.map(decodeListed) ?? [],
      next: Buffer.from(page?.nextPageToken ?? []).toString('base64') || undefined,
    };
  }

  async inspect(execution: Execution, priority: Priority) {
    const request = { ...this.caller, execution: encodeExecution(execution) };
    const response = await unless(
      'notFound',
      this.call('other', priority, (api) => api.describeWorkflowExecution(request)),
    );
    return response && decodeInspection(response);
  }

  async lastFailure(execution: Execution, priority: Priority) {
    const failure = await this.failureIn(HISTORY_TAIL.short, execution, priority);
    const isUndated = failure?.nonDeterministic && failure.since === undefined;
    return isUndated ? this.failureIn(HISTORY_TAIL.long, execution, priority) : failure;
  }

  private async failureIn(maximumPageSize: number, execution: Execution, priority: Priority) {
    const request = { ...this.caller, execution: encodeExecution(execution), maximumPageSize };
    const response = await unless(
      'notFound',
      this.call('other', priority, (api) => api.getWorkflowExecutionHistoryReverse(request)),
    );
    return response && decodeLastFailure(response.history?.events ?? []);
  }

  /** For the replay check alone. It is no part of `TemporalGateway`, so that no history enters the controller. */
  async historyPage(execution: Execution, nextPageToken: Uint8Array | undefined) {
    const request = { ...this.caller, execution: encodeExecution(execution), nextPageToken };
    const page = await this.call('other', 'rollout', (api) => api.getWorkflowExecutionHistory(request));
    return { events: page.history?.events ?? [], next: page.nextPageToken.length > 0 ? page.nextPageToken : undefined };
  }

  /** A list gives no size for an open run. */
  async historyBytes(execution: Execution): Promise<number> {
    const request = { ...this.caller, execution: encodeExecution(execution) };
    const { workflowExecutionInfo } = await this.call('other', 'rollout', (api) =>
      api.describeWorkflowExecution(request),
    );
    return Number(workflowExecutionInfo?.historySizeBytes ?? 0);
  }

  async repin(execution: Execution, version: VersionName | undefined) {
    if (!version) return this.override(execution, undefined);
    try {
      // This kind ends by itself, once the build has finished a task. A pinned one outranks the workflow's code for good.
      await this.override(execution, { oneTime: { targetDeploymentVersion: encodeVersion(version) } });
    } catch (error) {
      // Temporal 1.31 and older do not know it.
      if (!isFault(error, 'invalid')) throw error;
      await this.override(execution, pinnedTo(version));
    }
  }

  async terminate(execution: Execution, reason: string) {
    const request = { ...this.caller, workflowExecution: encodeExecution(execution), reason };
    await unless(
      'notFound',
      this.call('other', 'housekeeping', (api) => api.terminateWorkflowExecution(request)),
    );
  }

  async startPinned(start: PinnedStart) {
    const { version, workflowID, workflowType, taskQueue, input, memo, timeoutSeconds, replace } = start;
    const request = {
      ...this.caller,
      requestId: randomUUID(),
      workflowId: workflowID,
      workflowType: { name: workflowType },
      taskQueue: { name: taskQueue },
      input: input && {
        payloads: [{ data: input.data, metadata: mapValues(input.metadata, (text) => Buffer.from(text)) }],
      },
      memo: { fields: mapValues(memo, jsonPayload) },
      // The generated types ask for a Long, but the encoder takes a number too.
      workflowExecutionTimeout: { seconds: timeoutSeconds as never },
      workflowIdReusePolicy: replace ? REUSE.allowDuplicate : REUSE.rejectDuplicate,
      workflowIdConflictPolicy: replace ? CONFLICT.terminateExisting : CONFLICT.fail,
      versioningOverride: pinnedTo(version),
    };
    await unless(
      'alreadyExists',
      this.call('other', 'rollout', (api) => api.startWorkflowExecution(request)),
    );
  }

  protected call<T>(cost: Cost, priority: Priority, send: (api: WorkflowService) => Promise<T>): Promise<T> {
    return callTemporal(this.options, cost, priority, send);
  }

  private async override(
    execution: Execution,
    versioningOverride: temporal.api.workflow.v1.IVersioningOverride | undefined,
  ): Promise<void> {
    const request = {
      ...this.caller,
      workflowExecution: encodeExecution(execution),
      workflowExecutionOptions: { versioningOverride },
      updateMask: { paths: ['versioning_override'] },
    };
    await unless(
      'notFound',
      this.call('other', 'housekeeping', (api) => api.updateWorkflowExecutionOptions(request)),
    );
  }
}

const encodeExecution = ({ workflowID, runID }: Execution) => ({ workflowId: workflowID, runId: runID });
const encodeVersion = ({ deploymentName, buildID }: VersionName) => ({ deploymentName, buildId: buildID });
const pinnedTo = (version: VersionName) => ({ pinned: { behavior: OVERRIDE_PINNED, version: encodeVersion(version) } });

/** A server before 1.30 marks no workflow, and refuses a query that asks for the marks. */
async function unlessMarksAreUnknown<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isFault(error, 'invalid') && messageOf(error).includes(ATTRIBUTE.problems)) return undefined;
    throw error;
  }
}
