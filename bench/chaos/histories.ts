import type { Client } from '@temporalio/client';
import { defaultPayloadConverter, optionalTsToMs } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import { DEPLOYMENT } from './operator.ts';
import { unlessMissing } from './patience.ts';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

const PINNED = 1;

/** What Temporal's history says of one workflow. */
export interface Trace {
  /** The build that completed each task, in order. The first pins the workflow. */
  tasks: { kind: 'workflow' | 'activity'; build: string; at: number }[];
  /** Whether every workflow task was completed as pinned. */
  pinned: boolean;
  /** When it could last have gone ahead: its start, or its release. */
  dueAt: number;
  /** Absent unless it ended in success. */
  completedAt?: number;
}

/** Undefined when Temporal has no such workflow. */
export async function readHistory(client: Client, workflowId: string): Promise<HistoryEvent[] | undefined> {
  const events: HistoryEvent[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const request = { namespace: DEPLOYMENT.namespace, execution: { workflowId }, nextPageToken };
    const page = await unlessMissing(client, () => client.workflowService.getWorkflowExecutionHistory(request));
    if (!page) return undefined;
    events.push(...(page.history?.events ?? []));
    ({ nextPageToken } = page);
  } while (nextPageToken.length > 0);
  return events;
}

export function traceOf(events: HistoryEvent[]): Trace {
  const trace: Trace = { tasks: [], pinned: true, dueAt: 0 };
  for (const event of events) {
    const at = optionalTsToMs(event.eventTime) ?? 0;
    if (event.workflowExecutionStartedEventAttributes) trace.dueAt = at;
    if (event.workflowExecutionSignaledEventAttributes) trace.dueAt = at;
    const workflowTask = event.workflowTaskCompletedEventAttributes;
    if (workflowTask) {
      trace.tasks.push({ kind: 'workflow', build: workflowTask.deploymentVersion?.buildId ?? 'unversioned', at });
      trace.pinned &&= Number(workflowTask.versioningBehavior) === PINNED;
    }
    // A history names no build for an activity, so the example worker returns its own.
    const result = event.activityTaskCompletedEventAttributes?.result?.payloads?.[0];
    if (result) trace.tasks.push({ kind: 'activity', build: defaultPayloadConverter.fromPayload<string>(result), at });
    if (event.workflowExecutionCompletedEventAttributes) trace.completedAt = at;
  }
  return trace;
}
