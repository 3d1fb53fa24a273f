import { unfinishedCare } from './checks/care.ts';
import { unfinishedWork } from './checks/convergence.ts';
import { checkLostPollers, checkQuiet, isSettled } from './checks/quiet.ts';
import { silentStalls } from './checks/reports.ts';
import { unwantedRamp } from './checks/routing.ts';
import { unservedWorkflows } from './checks/stranding.ts';
import { unreportedWorkflows } from './checks/unpinned.ts';
import { SETTLED_INTERVAL_MS } from './manifests.ts';
import { Faults } from './process/faults.ts';
import { mendMisdirection } from './steps/neighbours.ts';
import { handBack } from './steps/temporal.ts';
import type { World } from './world.ts';

const LOOK_EVERY_MS = 2_000;
const RAMP_CLEARED_WITHIN_MS = 60_000;
const WORKERS_RETURN_WITHIN_MS = SETTLED_INTERVAL_MS + 60_000;
const STALL_SHOWS_WITHIN_MS = 10 * 60_000;
const AT_REST_WITHIN_MS = 30 * 60_000;

/** How every history ends: faults stop, then workflows end, and then the object must come to rest and stay quiet. */
export async function calmDown(world: World, wasOrphaned: () => boolean) {
  const { workflows, pollers } = world.temporal;
  world.note('FAULTS STOP');
  world.faults = new Faults();
  if (!world.setup.managerStays) handBack(world);
  await world.advance(Math.max(world.disturbedUntil - world.clock.now(), 0));
  mendMisdirection(world);
  await eventually(world, 'promise 2', RAMP_CLEARED_WITHIN_MS, () => unwantedRamp(world));
  await eventually(world, 'promise 1', WORKERS_RETURN_WITHIN_MS, () => unservedWorkflows(world));
  await eventually(world, 'promise 3', STALL_SHOWS_WITHIN_MS, () => [
    ...silentStalls(world),
    ...unreportedWorkflows(world),
  ]);

  // A write that admission has overruled is tried again only after an hour.
  if (world.object?.status.message?.includes('an admission webhook')) await world.advance(60 * 60_000);

  world.note('WORKFLOWS END');
  await eventually(world, 'convergence', AT_REST_WITHIN_MS, () => {
    mendMisdirection(world);
    // A gate that has a worker ends by itself.
    for (const workflow of [...workflows.open, ...workflows.unpinned])
      if (workflow.pinnedBy !== 'controller' || !pollers.workerFor(workflow)) workflows.close(workflow, 'Terminated');
    return [...unfinishedWork(world, wasOrphaned()), ...unfinishedCare(world)];
  });
  if (!isSettled(world) || world.violation) return;
  await checkQuiet(world);
  if (world.setup.pollersDieAtTheEnd && isSettled(world)) await checkLostPollers(world);
}

/** Waits until there are no complaints on two looks in a row, so that a state in passing is not taken for rest. */
async function eventually(world: World, of: string, withinMs: number, complaints: () => string[]) {
  const deadline = world.clock.now() + withinMs;
  for (let clean = 0; !world.violation; await world.advance(LOOK_EVERY_MS)) {
    const found = complaints();
    clean = found.length > 0 ? 0 : clean + 1;
    if (clean === 2) return;
    if (clean === 0 && world.clock.now() > deadline) world.violate(of, found.join('; '));
  }
}
