import fc from 'fast-check';
import { KubeError } from '../../../src/kube/errors.ts';
import { expectOutageToShow } from '../checks/reports.ts';
import type { World } from '../world.ts';
import { nothing, position, step } from './step.ts';

const WATCHED = ['WorkerDeployment', 'Deployment', 'ControllerRevision'];

/** Returns when the disturbance ends. */
export function disturb(world: World, ms: number) {
  const until = world.clock.now() + ms;
  world.disturbedUntil = Math.max(world.disturbedUntil, until);
  return until;
}

/** What goes wrong with the controller, and between it and the two systems. */
export const FAULT_STEPS = {
  crash: step(12, fc.constantFrom(100, 3_000, 40_000), (world, downMs) => {
    const { process, clock } = world;
    if (!process.alive) return;
    world.count('crashes');
    if (process.passes.length > 0 && process.writesInPass > 0) world.count('crashes mid-plan');
    process.kill();
    disturb(world, downMs);
    clock.after(downMs, () => world.startController());
  }),
  loseReplies: step(8, fc.integer({ min: 1, max: 3 }), (world, count) => {
    world.faults.lostReplies = count;
  }),
  refuseCalls: step(4, fc.integer({ min: 1, max: 4 }), (world, count) => {
    world.faults.refusedCalls = count;
  }),
  slowCalls: step(3, fc.constantFrom(10_000, 40_000), (world, ms) => {
    world.faults.slowUntil = disturb(world, ms);
  }),
  holdWatch: step(6, fc.tuple(fc.constantFrom(...WATCHED), fc.constantFrom(3_000, 30_000)), (world, [kind, ms]) => {
    world.faults.watchHeldUntil[kind] = disturb(world, ms);
  }),
  expireWatches: step(1, nothing, ({ process }) => process.endWatches(new KubeError(410, 'too old resource version'))),
  kubernetesOutage: step(2, fc.constantFrom(2_000, 30_000), (world, ms) => {
    world.faults.downUntil.kubernetes = disturb(world, ms);
    world.process.endWatches(new KubeError(0, 'connection reset'));
  }),
  temporalOutage: step(3, fc.constantFrom(2_000, 15_000, 45_000, 200_000), (world, ms) => {
    world.faults.downUntil.temporal = world.clock.now() + ms;
    expectOutageToShow(world);
  }),
  failCounts: step(3, fc.constantFrom(10_000, 60_000), ({ faults, clock }, ms) => {
    faults.countsFailUntil = clock.now() + ms;
  }),
  omitSummary: step(4, position, ({ faults }, index) => {
    faults.omit.summary = index;
  }),
  omitFromList: step(1, nothing, ({ faults }) => {
    faults.omit.listEntry = 0;
  }),
};
