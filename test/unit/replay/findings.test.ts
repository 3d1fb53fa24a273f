import { expect, test } from 'vitest';
import { readResult, writeResult } from '../../../src/model/replay-job.ts';
import { endingOf, excusing, merged } from '../../../src/plan/replays/findings.ts';

const failure = (runID: string) => ({ workflowType: 'order', workflowID: runID, runID, cause: 'mismatch' });
const result = (causes: Record<string, number>, ...failed: string[]) => ({
  polled: [0],
  selected: 0,
  causes,
  failures: failed.map(failure),
});

test.for([
  [{}, 'Passed'],
  [{ notBegun: 2, gone: 1 }, 'Passed'],
  [{ replays: 5, tooLarge: 1 }, 'Passed'],
  [{ tooLarge: 1 }, 'Inconclusive'],
  [{ brokenAlready: 3 }, 'Inconclusive'],
  [{ replays: 5, unknownWording: 1 }, 'Inconclusive'],
  [{ replays: 5, noAnswer: 1 }, 'Inconclusive'],
] as const)('%j is %s', ([causes, state]) => {
  expect(endingOf(merged([result(causes)])).state).toBe(state);
});

test('a fault in one pod is no pass, and hides no failure of another', () => {
  expect(endingOf(merged([result({ replays: 1 })], 'out of time')).state).toBe('Inconclusive');
  expect(endingOf(merged([result({ mismatch: 1 }, 'a')], 'out of time')).state).toBe('Failed');
});

test('only a run that is seen to fail on the baseline is excused', () => {
  const found = merged([result({ replays: 1, mismatch: 2 }, 'a', 'b')]);
  const after = (findings: object, ...broken: string[]) => endingOf(excusing(findings, [result({}, ...broken)]));
  expect(after(found, 'a')).toMatchObject({ state: 'Failed', failures: [{ runID: 'b' }] });
  expect(after(found, 'a', 'b').state).toBe('Passed');
  expect(after({ ...found, causes: { replays: 1, mismatch: 40 } }, 'a', 'b').state).toBe('Inconclusive');
});

test('what a pod says is checked and cleaned', () => {
  for (const message of [undefined, '{', writeResult(result({ invented: 1 })), writeResult(result({ replays: -1 }))])
    expect(readResult(message).fault).toContain('no result that can be read');
  const loud = readResult(writeResult(result({ mismatch: 1 }, '\u001b[2J')));
  expect(JSON.stringify(endingOf(merged([loud])))).not.toContain('\\u001b');
});

test('a fault outlasts the excuse of every failure', () => {
  const found = merged([result({ replays: 5, mismatch: 1 }, 'a')], 'a group did not poll');
  expect(endingOf(excusing(found, [result({}, 'a')]))).toMatchObject({
    state: 'Inconclusive',
    message: 'a group did not poll',
  });
});

test('a result that the kubelet cuts short is still a failure', () => {
  const runIDs = Array.from({ length: 200 }, (_, index) => `${index}`.padStart(36, '0'));
  const text = writeResult({
    ...result({ mismatch: 200 }),
    failures: runIDs.map((runID) => ({ runID, cause: 'mismatch' })),
  });
  expect([text.length <= 4096, readResult(text).failures.length > 70]).toEqual([true, true]);
  for (const length of [1024, 3072]) expect(endingOf(merged([readResult(text.slice(0, length))])).state).toBe('Failed');
});
