import { describe, expect, test } from 'vitest';
import { commandToSee } from '../../../src/model/culprit.ts';
import { CLEAR, isWorse } from '../../../src/plan/rollout/analysis/significance.ts';
import { judgeWorkflows } from '../../../src/plan/rollout/analysis/workflow-check.ts';

const target = { deploymentName: 'shop/orders', buildID: 'v2' };
const trial = {
  target,
  baselineBuildID: 'v1',
  baselineIsPast: false,
  since: 1000,
  percentage: 25,
  leastPercentage: 25,
  heldMs: 600_000,
};
const many = (count: number, fields: object = {}) =>
  Array.from({ length: count }, (_, index) => ({
    workflowID: `w${index}`,
    type: 'order',
    status: 'Running',
    taskAttempt: 0,
    ...fields,
  }));
const retrying = { retrying: { type: 'charge', attempt: 4 } };

function figures(completed: number, more: any = {}) {
  const { open = 0, failed = 0 } = more;
  return {
    type: 'order',
    started: completed + open + failed,
    completed,
    open,
    failed,
    durations: [],
    inspected: [],
    failures: [],
    ...more,
  };
}

function judge(survey: object, changes: object = {}) {
  const whole: any = { target: [figures(100)], baseline: [figures(300)], versionless: [], upgrading: [], ...survey };
  const { check, culprit } = judgeWorkflows(
    whole,
    { ...trial, ...changes },
    { maxFailurePercentage: 5, minSample: 20 },
  );
  return { ...check, culprit };
}

test('a broken rare type is not hidden by a healthy busy one', () => {
  const refunds = (completed: number, failed: number) => figures(completed, { type: 'refund', failed });
  expect(judge({ target: [figures(1000), refunds(0, 6)], baseline: [figures(3000), refunds(18, 0)] })).toMatchObject({
    result: 'Failed',
    message: expect.stringContaining('6 of 6 refund workflows'),
    value: 0.6,
  });
  expect(judge({ target: [figures(1000), refunds(0, 6)], baseline: [figures(3000), refunds(0, 18)] }).result).toBe(
    'Passed',
  );
});

test('a few stuck ones in a sample of many are worth no more than that sample', () => {
  const waiting = (open: number, stuck: number) => [
    figures(0, { open, inspected: [...many(stuck, retrying), ...many(40 - stuck)] }),
  ];
  expect(judge({ target: waiting(5_000, 3), baseline: waiting(15_000, 0) }).result).toBe('Inconclusive');
  expect(judge({ target: waiting(5_000, 20), baseline: waiting(15_000, 0) }).result).toBe('Failed');
});

test('a first task that fails counts for the build that has it, and for no other deployment', () => {
  const stuckOn = (movingTo: object) => ({
    versionless: [figures(0, { open: 30, inspected: many(30, { taskAttempt: 2, movingTo }) })],
  });
  expect(judge(stuckOn(target))).toMatchObject({
    result: 'Failed',
    culprit: { kind: 'TaskFailing', workflowIDs: ['w0', 'w1', 'w2'] },
  });
  expect(judge(stuckOn({ ...target, buildID: 'v1' }))).toMatchObject({ result: 'Passed', baseline: { failed: 30 } });
  expect(judge(stuckOn({ ...target, deploymentName: 'other' }))).toMatchObject({
    result: 'Passed',
    baseline: { failed: 0 },
  });
});

test('a first build is compared with the unversioned workers', () => {
  const versionless = [figures(90, { open: 10, inspected: many(10, { taskAttempt: 2, movingTo: target }) })];
  expect(judge({ target: [], baseline: [], versionless }, { baselineBuildID: undefined })).toMatchObject({
    result: 'Failed',
    message: expect.stringMatching(/10 of 10 .* against 0 of 90 \(0%\) on unversioned workers/),
  });
});

describe('auto-upgrade workflows that are stuck', () => {
  const stuck = (count: number, movingTo: object | undefined, failure: object = {}) =>
    many(count, { taskAttempt: 2, movingTo, failure: { since: 2000, nonDeterministic: true, ...failure } });

  test.for<[string, object[], string]>([
    ['three that cannot replay', stuck(3, target), 'Failed'],
    ['two that cannot replay', stuck(2, target), 'Inconclusive'],
    ['any that were stuck before the ramp', stuck(9, target, { since: 999 }), 'Passed'],
    [
      'as many as the ramp would bring, when both builds fail',
      [...stuck(4, target), ...stuck(12, undefined)],
      'Inconclusive',
    ],
    ['three of unknown age that cannot replay', stuck(3, target, { since: undefined }), 'Inconclusive'],
    ['several that replayed, and now retry an activity', many(4, { ...retrying, ranOn: 'v2' }), 'Failed'],
    [
      'as many as retry on the current build',
      ['v1', 'v1', 'v2'].flatMap((ranOn) => many(4, { ...retrying, ranOn })),
      'Passed',
    ],
    ['one with another error', stuck(1, target, { nonDeterministic: false }), 'Passed'],
    ['several with another error', stuck(4, target, { nonDeterministic: false }), 'Failed'],
  ])('%s', ([, upgrading, result]) => expect(judge({ upgrading }).result).toBe(result));

  test('count under watchFor too, with any error', () => {
    const upgrading = stuck(6, target, { nonDeterministic: false });
    expect(judge({ upgrading }, { percentage: 100, baselineIsPast: true }).result).toBe('Failed');
  });
});

test('a small first step excuses few completions only while the later workflows are young', () => {
  const durations = [{ workflowID: 'w', ms: 60_000 }];
  const survey = { target: [figures(0, { open: 100 })], baseline: [figures(300, { durations })] };
  expect([1, 10].map((minutes) => judge(survey, { leastPercentage: 1, heldMs: minutes * 60_000 }).result)).toEqual([
    'Passed',
    'Inconclusive',
  ]);
});

test("the chance of a difference is Fisher's", () => {
  // Exactly 1 in 1,820, and 1 in 2,380.
  expect(isWorse({ size: 4, bad: 4 }, { size: 12, bad: 0 }, CLEAR)).toBe(false);
  expect(isWorse({ size: 4, bad: 4 }, { size: 13, bad: 0 }, CLEAR)).toBe(true);
});

test('a workflow ID stays one word of the command that shows it', () => {
  expect(commandToSee({ kind: 'Failed', workflowIDs: ["-x'; rm $(a)"] }, 'my ns')).toBe(
    `temporal workflow show --detailed --namespace='my ns' --workflow-id='-x'\\''; rm $(a)'`,
  );
});
