import { defaultPayloadConverter, msToTs } from '@temporalio/common';
import { expect, test } from 'vitest';
import { traceOf } from '../../../bench/chaos/histories.ts';
import { violationsOf } from '../../../bench/chaos/judge.ts';
import { FAULT_KINDS, scheduleFor } from '../../../bench/chaos/schedule.ts';

const task = (buildId: string, versioningBehavior = 1) => ({
  workflowTaskCompletedEventAttributes: { deploymentVersion: { buildId }, versioningBehavior },
});
const activity = (build: string) => ({
  activityTaskCompletedEventAttributes: { result: { payloads: [defaultPayloadConverter.toPayload(build)] } },
});
const completed = { workflowExecutionCompletedEventAttributes: {} };
const GOOD = [task('v1'), activity('v1'), task('v1'), completed];

/** Events come a second apart, from 1 s. */
function judged(events: object[] | undefined, { acknowledged = true, stops = [] as any[] } = {}) {
  const trace = events && traceOf(events.map((event, index) => ({ ...event, eventTime: msToTs(1000 * (index + 1)) })));
  return violationsOf({ workflowId: 'order', acknowledged }, trace, { rejected: new Set(['bad']), stops });
}

test.for<[object[] | undefined, RegExp]>([
  [undefined, /acknowledged, but Temporal has no such workflow/],
  [[], /no worker completed a task/],
  [[task('v1'), activity('v1')], /pinned to v1, and did not complete/],
  [[task('v1'), completed], /no activity/],
  [[task('v1'), activity('v2'), task('v1'), completed], /v2 ran one of its activity tasks/],
  [[task('v1'), activity('v1'), task('v2'), completed], /v2 ran one of its workflow tasks/],
  [[task('v1', 2), activity('v1'), completed], /not pinned/],
  [[task('bad'), activity('bad'), completed], /bad, which should have had no traffic/],
])('the fault run refuses history %#', ([events, violation]) => {
  expect(judged(events)).toEqual([expect.stringMatching(violation)]);
});

test('a start with no answer may have made no workflow, but one that it made must finish', () => {
  expect(judged(undefined, { acknowledged: false })).toEqual([]);
  expect(judged(GOOD, { acknowledged: false })).toEqual([]);
  expect(judged([task('v1')], { acknowledged: false })).toHaveLength(1);
});

test("a build's workers may stop before or after its workflow, but not during it", () => {
  const stopping = (build: string, at: number) => judged(GOOD, { stops: [{ build, at }] });
  expect([stopping('v1', 500), stopping('v1', 4500), stopping('v2', 2500)]).toEqual([[], [], []]);
  expect(stopping('v1', 2500)).toEqual([expect.stringMatching(/v1 lost its workers/)]);
});

test('a seed decides the schedule, which has every fault in five rollouts and never ships a build twice running', () => {
  const { rounds } = scheduleFor(7, 30);
  expect(scheduleFor(7, 5).rounds).toEqual(rounds.slice(0, 5));
  expect(scheduleFor(8, 30).rounds).not.toEqual(rounds);
  const kinds = rounds.slice(0, 5).flatMap(({ faults }) => faults.map(({ kind }) => kind));
  expect(new Set(kinds)).toEqual(new Set(FAULT_KINDS));
  expect(rounds.filter(({ tag }, index) => tag === rounds[index - 1]?.tag)).toEqual([]);
});
