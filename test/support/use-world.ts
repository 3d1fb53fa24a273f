import { afterAll, aroundEach, beforeAll } from 'vitest';
import { World, type WorldOptions } from './world.ts';

/** One world for the test file. */
export function useWorld(options?: WorldOptions) {
  const world = new World(options);
  beforeAll(() => world.start());
  // Tests that run side by side share nothing, and the workers of a finished one would only slow the rest down.
  aroundEach((runTest, { task }) => (task.concurrent ? world.withTemporaryTenants(runTest) : runTest()));
  afterAll(() => world.stop());
  return world;
}
