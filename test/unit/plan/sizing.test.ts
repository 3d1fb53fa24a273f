import { describe, expect, test } from 'vitest';
import { HOUR, noisy, simulate, weekOfDraining } from '../../support/simulated-pods.ts';
import { changes } from '../../support/specs.ts';

const bounds = { fewest: 1, most: 50, backlogPerPod: 20, windowMs: 300_000 };
/** How often the count rose again after it had fallen. */
const teeth = (counts: number[]) =>
  changes(counts).filter((pods, index, all) => pods < all[index - 1]! && pods < all[index + 1]!).length;

describe.each([
  { work: 'short tasks', slots: 10, taskTime: 1, rate: 100, startUp: 30, enough: 10 },
  { work: 'short tasks and quick pods', slots: 10, taskTime: 1, rate: 100, startUp: 4, enough: 10 },
  { work: 'tasks of two minutes', slots: 100, taskTime: 120, rate: 8, startUp: 30, enough: 10 },
])('under a steady load of $work', ({ rate, enough, ...pods }) => {
  test.each([1, 2, 3])('the count settles, with the backlog gone (seed %i)', (seed) => {
    const { counts, backlogs } = simulate(
      { bounds, pods: 1, ...pods },
      12 * HOUR,
      noisy(() => rate, seed),
    );
    const later = counts.length / 2;
    expect(teeth(counts)).toBeLessThanOrEqual(1);
    expect(teeth(counts.slice(later))).toBe(0);
    expect(counts.at(-1)).toBeGreaterThanOrEqual(enough);
    expect(counts.at(-1)).toBeLessThanOrEqual(3 * enough);
    expect(Math.max(...backlogs.slice(later))).toBeLessThanOrEqual(counts.at(-1)! * bounds.backlogPerPod);
  });
});

const quick = { bounds, startUp: 30, slots: 10, taskTime: 1 };

test('an empty backlog at a high rate takes no pod from a build that needs them all', () => {
  const { counts, backlogs } = simulate(
    { ...quick, bounds: { ...bounds, most: 11 }, pods: 1 },
    6 * HOUR,
    noisy(() => 90, 1),
  );
  expect(backlogs.at(-1)).toBe(0);
  expect(changes(counts.slice(counts.indexOf(11)))).toEqual([11]);
});

test('a load that falls takes the count down with it, by no more than half at a time, and not before the window', () => {
  const { counts } = simulate(
    { ...quick, pods: 1 },
    3 * HOUR,
    noisy((time) => (time < HOUR ? 300 : 10), 1),
  );
  const [fall, window] = [counts.length / 3, bounds.windowMs / 4_000];
  expect(counts[fall + window - 2]).toBe(counts[fall]);
  const after = changes(counts.slice(fall));
  expect(after.slice(1).every((pods, index) => pods < after[index]! && pods >= Math.floor(after[index]! / 2))).toBe(
    true,
  );
  expect(after.at(-1)).toBe(2);
});

test('far too many pods, which have never been tested by a backlog, find their level with one step too far at most', () => {
  const { counts } = simulate(
    { ...quick, pods: 50 },
    12 * HOUR,
    noisy(() => 100, 1),
  );
  expect(teeth(counts)).toBeLessThanOrEqual(1);
  expect(counts.at(-1)).toBeLessThanOrEqual(15);
});

test('a week of three deploys a day uses at least 80% fewer draining pod-hours than one pod for each build', () => {
  const { saved, tasksLeft } = weekOfDraining(50, bounds.windowMs);
  expect(tasksLeft).toBe(0);
  expect(saved).toBeGreaterThanOrEqual(0.8);
});
