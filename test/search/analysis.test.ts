import { describe, expect, test } from 'vitest';
import { type Builds, simulate } from '../support/simulated-rollouts.ts';

describe('of 1,000 simulated rollouts at a base failure rate of 1%', () => {
  const outcomesOf = (name: string, builds: Builds) => {
    const outcomes = simulate(builds);
    console.log(name, outcomes);
    return outcomes;
  };

  test.for<[string, Builds]>([
    ['good', { failing: [0.01, 0.01] }],
    ['good, while first tasks fail 1% everywhere', { failing: [0.01, 0.01], firstTask: [0.01, 0.01] }],
    ['good, while both builds fail 30%', { failing: [0.3, 0.3] }],
  ])('at most 1% are aborted when the build is %s', ([name, builds]) => {
    expect(outcomesOf(name, builds).aborted).toBeLessThanOrEqual(10);
  });

  test.for<[string, Builds]>([
    ['fails 30%', { failing: [0.01, 0.3] }],
    ['fails every first task', { failing: [0.01, 0.01], firstTask: [0, 1] }],
  ])('at least 99% are aborted when the build %s', ([name, builds]) => {
    expect(outcomesOf(name, builds).aborted).toBeGreaterThanOrEqual(990);
  });

  test('at most 1% are promoted when the build fails 30% of its first tasks', () => {
    expect(
      outcomesOf('fails 30% of first tasks', { failing: [0.01, 0.01], firstTask: [0, 0.3] }).promoted,
    ).toBeLessThanOrEqual(10);
  });
});
