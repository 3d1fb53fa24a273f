import { expect, test } from 'vitest';
import { sleep } from '../../../src/support/clock.ts';
import { TemporalError } from '../../../src/temporal/errors.ts';
import { type Count, JointCounts } from '../../../src/temporal/joint-counts.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

/** Each call waits 100 ms for its turn and 100 ms for its answer. A deployment's entry is its count, or a fault. */
function server(pinned: Record<string, number | TemporalError> = {}) {
  const clock = new VirtualClock();
  const joint = new JointCounts();
  const calls: string[] = [];
  const send: Count = async (atItsTurn) => {
    await sleep(clock, 100);
    const names = atItsTurn().map(({ deploymentName }) => deploymentName);
    calls.push(names.join(' '));
    const entries = names.map((name) => pinned[name] ?? 0);
    await sleep(clock, 100);
    return entries.reduce<number>((sum, entry) => {
      if (entry instanceof TemporalError) throw entry;
      return sum + entry;
    }, 0);
  };
  const count = (deploymentName: string, access = 'ours', sendWith = send) =>
    joint.count(access, [{ deploymentName, buildID: 'v1' }], sendWith).catch(({ kind }) => kind);
  const answers = async (...counts: Promise<unknown>[]) => {
    await clock.advance(1_000);
    return Promise.all(counts);
  };
  return { clock, calls, count, answers };
}

test('counts that wait together share a call, unless their credentials differ', async () => {
  const { calls, count, answers } = server();
  expect(await answers(count('a'), count('b'), count('c', 'theirs'))).toEqual([0, 0, 0]);
  expect(calls).toEqual(['a b', 'c']);
});

test('a sum above zero is nobody’s answer, unless there is only one who asked', async () => {
  const { calls, count, answers } = server({ b: 3 });
  expect(await answers(count('a'), count('b'))).toEqual([0, 3]);
  expect(await answers(count('b'))).toEqual([3]);
  expect(calls).toEqual(['a b', 'a', 'b', 'b']);
});

test('a count never takes its answer from a call that was sent before it asked', async () => {
  const pinned: Record<string, number> = {};
  const { clock, count, answers } = server(pinned);
  const early = count('a');
  await clock.advance(150);
  pinned.a = 1;
  expect(await answers(early, count('a'))).toEqual([0, 1]);
});

test('a refused query fails only the one who caused it, and an outage fails all', async () => {
  const { count, answers } = server({
    bad: new TemporalError('invalid', 'no'),
    down: new TemporalError('unavailable', 'no'),
  });
  expect(await answers(count('a'), count('bad'))).toEqual([0, 'invalid']);
  expect(await answers(count('a'), count('down'))).toEqual(['unavailable', 'unavailable']);
});

test('a call that never gets its turn does not fail later counts', async () => {
  const { count, answers } = server();
  const turnedAway = () => Promise.reject(new TemporalError('busy', 'no'));
  expect(await answers(count('a', 'ours', turnedAway))).toEqual(['busy']);
  expect(await answers(count('a'))).toEqual([0]);
});

test('a call holds at most 100 versions', async () => {
  const { calls, count, answers } = server();
  await answers(...Array.from({ length: 250 }, (_, index) => count(`d${index}`)));
  expect(calls.map((call) => call.split(' ').length)).toEqual([100, 100, 50]);
});
