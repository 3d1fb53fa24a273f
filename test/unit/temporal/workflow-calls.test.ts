import { expect, test } from 'vitest';
import { TemporalError } from '../../../src/temporal/errors.ts';
import { WorkflowCalls } from '../../../src/temporal/workflows/calls.ts';
import { decodeInspection, decodeLastFailure } from '../../../src/temporal/workflows/decode.ts';

const at = (seconds: number): any => ({ seconds });

test.each([
  ['has it', false, ['oneTime']],
  ['refuses it', true, ['oneTime', 'pinned']],
])('a move tries the one-time override first, on a server that %s', async (_, refuses, expected) => {
  const sent: string[] = [];
  const api = {
    async updateWorkflowExecutionOptions({ workflowExecutionOptions: { versioningOverride } }: any) {
      sent.push(...Object.keys(versioningOverride));
      if (refuses && versioningOverride.oneTime) throw new TemporalError('invalid', 'override behavior is required');
    },
  };
  const calls = Object.assign(new WorkflowCalls({} as any), { call: (...args: any[]) => args[2](api) });
  await calls.repin({ workflowID: 'w', runID: 'r' }, { deploymentName: 'd', buildID: 'b' });
  expect(sent).toEqual(expected);
});

test.each([
  ['fails', {}, { type: 'charge', attempt: 7, timedOut: false, errorType: 'AuthError' }],
  ['fails on purpose, to poll', { lastFailure: { applicationFailureInfo: { category: 1 } } }, undefined],
  [
    'reports progress in its present attempt',
    { state: 2, lastStartedTime: at(5), lastHeartbeatTime: at(9) },
    undefined,
  ],
])('an activity that %s', (_, fields, retrying) => {
  const lastFailure = { message: 'secret', applicationFailureInfo: { type: 'AuthError' } };
  const activity = { activityType: { name: 'charge' }, attempt: 7, state: 1, lastFailure, ...fields };
  expect(decodeInspection({ pendingActivities: [activity] }).retrying).toEqual(retrying);
});

test('a task has been failing since the first failure after its last success, if that can be seen', () => {
  const failed = (seconds: number, cause: number) => ({
    eventTime: at(seconds),
    workflowTaskFailedEventAttributes: { cause },
  });
  const events = [failed(9, 24), {}, failed(5, 14), { workflowTaskCompletedEventAttributes: {} }, failed(1, 14)];
  expect(decodeLastFailure(events)).toEqual({ since: 5_000, nonDeterministic: true });
  expect(decodeLastFailure(events.slice(0, 3))).toEqual({ nonDeterministic: true });
});
