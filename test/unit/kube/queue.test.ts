import { expect, test } from 'vitest';
import { type QueueOptions, WorkQueue } from '../../../src/kube/queue.ts';
import { sleep } from '../../../src/support/clock.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

function started(
  run: (key: string, clock: VirtualClock) => Promise<number | undefined | void>,
  options: Partial<QueueOptions> = {},
) {
  const clock = new VirtualClock();
  const runs: string[] = [];
  const record = async (key: string) => {
    runs.push(`${key}@${clock.now()}`);
    return (await run(key, clock)) ?? undefined;
  };
  const queue = new WorkQueue({ clock, run: record, onError() {}, concurrency: 2, ...options });
  queue.start();
  return { clock, runs, queue };
}

test('a key that is added while it runs runs once more, afterwards', async () => {
  const { clock, runs, queue } = started((_, clock) => sleep(clock, 100));
  queue.add('a');
  await clock.advance(10);
  queue.add('a');
  queue.add('a');
  await clock.advance(1000);
  expect(runs).toEqual(['a@0', 'a@100']);
});

test('a full lane delays only its own keys', async () => {
  const { clock, runs, queue } = started((_, clock) => sleep(clock, 100), { laneOf: (key) => key[0] });
  for (const key of ['a1', 'a2', 'a3', 'a3', 'b1']) queue.add(key);
  await clock.advance(1000);
  expect(runs).toEqual(['a1@0', 'a2@0', 'b1@0', 'a3@100']);
});

test('a higher priority goes first, also when a key gains it while it waits', async () => {
  const priorities = { c: 1 };
  const { clock, runs, queue } = started((_, clock) => sleep(clock, 100), {
    concurrency: 1,
    priorityOf: (key) => priorities[key] ?? 0,
  });
  for (const key of ['a', 'b', 'c', 'd', 'e']) queue.add(key);
  priorities.e = 2;
  queue.add('e');
  await clock.advance(1000);
  expect(runs).toEqual(['a@0', 'e@100', 'c@200', 'b@300', 'd@400']);
});

test('keys of a higher priority that never rest leave one run in eight to the others', async () => {
  const { clock, runs, queue } = started(
    async (key, clock) => {
      await sleep(clock, 100);
      return key.startsWith('busy') ? clock.now() : undefined;
    },
    { concurrency: 1, priorityOf: (key) => Number(key.startsWith('busy')) },
  );
  for (const key of ['busy1', 'busy2', 'a', 'b']) queue.add(key);
  await clock.advance(2000);
  expect(runs.filter((run) => !run.startsWith('busy'))).toEqual(['a@700', 'b@1500']);
});

test('a key runs again when it asked to, and an event replaces that timer', async () => {
  const { clock, runs, queue } = started(async (_, clock) => clock.now() + 500);
  queue.add('a');
  await clock.advance(700);
  queue.add('a');
  await clock.advance(600);
  expect(runs).toEqual(['a@0', 'a@500', 'a@700', 'a@1200']);
});

test('a failing key backs off, and stopping ends that', async () => {
  const { clock, runs, queue } = started(() => Promise.reject(new Error('no')));
  queue.add('a');
  await clock.advance(1000);
  await queue.stop();
  await clock.advance(60_000);
  expect(runs).toEqual(['a@0', 'a@100', 'a@300', 'a@700']);
});
