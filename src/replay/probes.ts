import proto, { type temporal } from '@temporalio/proto';
import type { Execution } from '../temporal/workflows/model.ts';

// A fenced task is a real history followed by events that no code will match. Code that replays all the real events fails
// exactly on the first invented one, and so never leaves replay to run anything new.

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** One task or query for the worker. */
export interface Probe extends Execution {
  events: HistoryEvent[];
  previousStartedEventID: number;
  /** The ID of the first invented event. A query has none. */
  fenceID?: number;
}

const { EventType, TaskQueueKind } = proto.temporal.api.enums.v1;

const CLOSING = new Set([
  EventType.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED,
  EventType.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED,
  EventType.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED,
  EventType.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW,
]);

/** The events that a task's commands become. Their field `workflowTaskCompletedEventId` does not tell: failures have it too. */
const COMMANDS = new Set([
  ...CLOSING,
  EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED,
  EventType.EVENT_TYPE_ACTIVITY_TASK_CANCEL_REQUESTED,
  EventType.EVENT_TYPE_TIMER_STARTED,
  EventType.EVENT_TYPE_TIMER_CANCELED,
  EventType.EVENT_TYPE_MARKER_RECORDED,
  EventType.EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED,
  EventType.EVENT_TYPE_SIGNAL_EXTERNAL_WORKFLOW_EXECUTION_INITIATED,
  EventType.EVENT_TYPE_REQUEST_CANCEL_EXTERNAL_WORKFLOW_EXECUTION_INITIATED,
  EventType.EVENT_TYPE_UPSERT_WORKFLOW_SEARCH_ATTRIBUTES,
  EventType.EVENT_TYPE_WORKFLOW_PROPERTIES_MODIFIED,
  EventType.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED,
  EventType.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_COMPLETED,
  EventType.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_REJECTED,
  EventType.EVENT_TYPE_NEXUS_OPERATION_SCHEDULED,
  EventType.EVENT_TYPE_NEXUS_OPERATION_CANCEL_REQUESTED,
]);

/** More than one, so that code which ends with a memo update of its own cannot swallow the fence. */
export const FENCE_LENGTH = 3;

const isIn = (types: Set<number>, event: HistoryEvent | undefined) => types.has(event?.eventType ?? 0);

/** The generated types ask for a Long, but the encoder takes a number too. */
export const asLong = (value: number) => value as never;

export const startOf = (events: HistoryEvent[]) => events[0]?.workflowExecutionStartedEventAttributes ?? {};

interface Cut {
  events: HistoryEvent[];
  completed: HistoryEvent;
}

/** The history up to its last completed task that left the run open, with all of that task's commands. */
function cutOf(events: HistoryEvent[]): Cut | undefined {
  for (let index = events.length - 1; index >= 0; index--) {
    const completed = events[index];
    if (!completed?.workflowTaskCompletedEventAttributes) continue;
    let end = index + 1;
    while (isIn(COMMANDS, events[end])) end++;
    if (!isIn(CLOSING, events[end - 1])) return { events: events.slice(0, end), completed };
  }
  return undefined;
}

/** Undefined when the run has nothing to replay. */
export function fencedTask(run: Execution, history: HistoryEvent[]): Probe | undefined {
  const cut = cutOf(history);
  const last = cut?.events.at(-1);
  if (!cut || !last) return undefined;
  const fenceID = Number(last.eventId) + 1;
  const { taskQueue, workflowTaskTimeout } = startOf(history);
  // Go passes over a memo event while it runs the code, and trips on it only after it has compared every real event.
  const fence: HistoryEvent = {
    eventType: EventType.EVENT_TYPE_WORKFLOW_PROPERTIES_MODIFIED,
    workflowPropertiesModifiedEventAttributes: {
      workflowTaskCompletedEventId: cut.completed.eventId,
      upsertedMemo: { fields: { 'shiftboss-replay-fence': {} } },
    },
  };
  const invented: HistoryEvent[] = [
    ...Array.from({ length: FENCE_LENGTH }, () => fence),
    {
      eventType: EventType.EVENT_TYPE_WORKFLOW_EXECUTION_OPTIONS_UPDATED,
      workerMayIgnore: true,
      workflowExecutionOptionsUpdatedEventAttributes: {},
    },
    {
      eventType: EventType.EVENT_TYPE_WORKFLOW_TASK_SCHEDULED,
      workflowTaskScheduledEventAttributes: {
        taskQueue: { name: taskQueue?.name, kind: TaskQueueKind.TASK_QUEUE_KIND_NORMAL },
        startToCloseTimeout: workflowTaskTimeout,
        attempt: 1,
      },
    },
    {
      eventType: EventType.EVENT_TYPE_WORKFLOW_TASK_STARTED,
      workflowTaskStartedEventAttributes: {
        scheduledEventId: asLong(fenceID + FENCE_LENGTH + 1),
        identity: 'shiftboss',
      },
    },
  ];
  const numbered = invented.map((event, index) => ({
    ...event,
    eventId: asLong(fenceID + index),
    eventTime: last.eventTime,
  }));
  return { ...queryOver(run, cut.events), events: [...cut.events, ...numbered], fenceID };
}

/** The lesser check of what a fenced task holds, for when its answer cannot be read. */
export function queryInPlaceOf({ fenceID, events, ...task }: Probe): Probe {
  return { ...task, events: events.filter(({ eventId }) => Number(eventId) < (fenceID ?? Infinity)) };
}

/** Checks the task that closed a run, which the cut drops. Undefined for any other run: a task under way would run live. */
export function queryOfLastTask(run: Execution, history: HistoryEvent[]): Probe | undefined {
  return isIn(CLOSING, history.at(-1)) ? queryOver(run, history) : undefined;
}

function queryOver({ workflowID, runID }: Execution, events: HistoryEvent[]): Probe {
  const completed = events.findLast((event) => event.workflowTaskCompletedEventAttributes);
  const previousStartedEventID = Number(completed?.workflowTaskCompletedEventAttributes?.startedEventId ?? 0);
  return { workflowID, runID, events, previousStartedEventID };
}
