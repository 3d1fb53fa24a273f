import { expect, test } from 'vitest';
import { parseHistory } from '../../../src/replay/file-runs.ts';
import { fencedTask, queryInPlaceOf, queryOfLastTask } from '../../../src/replay/probes.ts';

const RUN = { workflowID: 'order', runID: 'run' };
const TASK = ['WorkflowTaskScheduled', 'WorkflowTaskStarted', 'WorkflowTaskCompleted'];

function exported(...types: string[]) {
  const events = ['WorkflowExecutionStarted', ...types].map((eventType, index) => ({
    eventId: `${index + 1}`,
    eventType,
    [`${eventType[0]!.toLowerCase()}${eventType.slice(1)}EventAttributes`]: {
      workflowType: { name: 'order' },
      startedEventId: `${index}`,
    },
  }));
  return { events };
}
const historyOf = (...types: string[]) => parseHistory(JSON.stringify(exported(...types)));

test.for([
  [
    'a task keeps all of its commands',
    [...TASK, 'TimerStarted', 'MarkerRecorded', 'TimerFired', 'WorkflowTaskScheduled'],
    7,
  ],
  [
    'a failure that names the task is no command',
    [...TASK, 'TimerStarted', 'SignalExternalWorkflowExecutionFailed'],
    6,
  ],
  [
    'a task under way is dropped',
    [...TASK, 'WorkflowExecutionSignaled', 'WorkflowTaskScheduled', 'WorkflowTaskStarted'],
    5,
  ],
  [
    'the task that closed the run is dropped',
    [...TASK, 'TimerStarted', 'TimerFired', ...TASK, 'MarkerRecorded', 'WorkflowExecutionCompleted'],
    6,
  ],
  ['a terminated run is cut like an open one', [...TASK, 'TimerStarted', 'WorkflowExecutionTerminated'], 6],
  ['a run with no task has nothing to replay', ['WorkflowTaskScheduled'], undefined],
  ['nor has one that closed in its first', [...TASK, 'WorkflowExecutionCompleted'], undefined],
] as const)('%s', ([, types, fenceID]) => {
  expect(fencedTask(RUN, historyOf(...types))?.fenceID).toBe(fenceID);
});

test('the invented events follow on, and no query holds them or a task under way', () => {
  const history = historyOf(...TASK, 'TimerStarted', 'TimerFired', 'WorkflowTaskScheduled', 'WorkflowTaskStarted');
  const task = fencedTask(RUN, history)!;
  expect(task.events.map(({ eventId }) => Number(eventId))).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  expect([task.previousStartedEventID, queryInPlaceOf(task).events, queryOfLastTask(RUN, history)]).toEqual([
    3,
    history.slice(0, 5),
    undefined,
  ]);
});

test('a file that is no whole history is refused with its cause, and none of its text', () => {
  const { events } = exported(...TASK);
  const decoded = {
    ...events[0],
    workflowExecutionStartedEventAttributes: { workflowType: { name: 'order' }, input: { payloads: ['hunter2'] } },
  };
  const refusals = {
    '{"events": [hunter2': /not JSON, or is cut short/,
    '{"hunter2": 1}': /no list of events/,
    '{"events": []}': /does not begin with the start/,
    [JSON.stringify({ events: events.toReversed() })]: /event 1 is missing or out of order/,
    [JSON.stringify({ events: [decoded] })]: /payloads left encoded/,
  };
  for (const [text, words] of Object.entries(refusals)) {
    expect(() => parseHistory(text)).toThrow(words);
    expect(() => parseHistory(text)).not.toThrow(/hunter2/);
  }
  expect(parseHistory(JSON.stringify(events))).toHaveLength(4);
});
