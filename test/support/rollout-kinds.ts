import { describe, expect, test } from 'vitest';
import { loadBundled } from '../simulation/bundle.ts';

const { KINDS, simulate } = await loadBundled<typeof import('./simulated-rollouts.ts')>(
  'test/support/simulated-rollouts.ts',
);

/** Declares a test for each kind of build. */
export function testRollouts(rollouts: number) {
  describe(`of ${rollouts} simulated rollouts, at most 1% end wrongly when the build`, () => {
    test.for(Object.entries(KINDS))('%s', async ([name, kind]) => {
      const outcomes = await simulate(kind, rollouts);
      console.log(name, outcomes);
      expect(kind.wanted.reduce((sum, outcome) => sum + outcomes[outcome], 0)).toBeGreaterThanOrEqual(0.99 * rollouts);
    });
  });
}
