import { afterAll, beforeAll } from 'vitest';
import { World, type WorldOptions } from './world.ts';

/** One world for the test file. */
export function useWorld(options?: WorldOptions) {
  const world = new World(options);
  beforeAll(() => world.start());
  afterAll(() => world.stop());
  return world;
}
