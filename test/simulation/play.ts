import { FINALIZER } from '../../src/api/names.ts';
import { hasFinalizer, isTerminating } from '../../src/kube/objects.ts';
import { unfinishedWork } from './checks/convergence.ts';
import { Moments } from './checks/moments.ts';
import { checkLostPollers, checkQuiet, isSettled } from './checks/quiet.ts';
import { checkReports, silentStalls } from './checks/reports.ts';
import { checkRestarts } from './checks/restarts.ts';
import { checkRouting, unwantedRamp } from './checks/routing.ts';
import { checkStranding, isOrphaning, unservedWorkflows } from './checks/stranding.ts';
import { checkTenants } from './checks/tenants.ts';
import { checkTrials } from './checks/trial.ts';
import { followHappenings } from './happenings.ts';
import { type Cue, type History, STEPS } from './history.ts';
import { SETTLED_INTERVAL_MS, TENANT } from './manifests.ts';
import { Faults } from './process/faults.ts';
import { between } from './random.ts';
import { handBack, startRoutedWorkflows } from './steps/temporal.ts';
import { type Call, World } from './world.ts';

const LONGEST_CUE_MS = 20_000;
const LOOK_EVERY_MS = 2_000;
const RAMP_CLEARED_WITHIN_MS = 60_000;
const STALL_SHOWS_WITHIN_MS = 10 * 60_000;
const WORKERS_RETURN_WITHIN_MS = SETTLED_INTERVAL_MS + 60_000;
const AT_REST_WITHIN_MS = 30 * 60_000;
/** Far more than any history needs. */
const MOST_CALLS = 30_000;

/** Plays one history. The same history always goes the same way. */
export async function play({ setup, steps }: History, trace?: string[]) {
  const world = new World(setup, trace);
  addTrafficBeforeEachMove(world);
  const moments = new Moments(world);
  for (const check of [checkStranding, checkRouting, checkTrials, checkRestarts, checkReports, checkTenants]) check(world, moments);
  moments.follow();
  followHappenings(world);
  limitCalls(world);
  const wasOrphaned = followDeletions(world);

  world.start();
  await world.advance(setup.headStartMs);
  for (const [cue, name, argument] of steps) {
    await onCue(world, cue, () => {
      world.note(`STEP ${name} ${JSON.stringify(argument)}`);
      STEPS[name as keyof typeof STEPS].run(world, argument as never);
    });
  }
  // The last fault gets its time to bite.
  await world.advance(Math.max(world.faults.downUntil.temporal - world.clock.now(), 10_000));
  await calmDown(world, wasOrphaned);
  world.process.kill();
  return { violation: world.violation, tally: world.tally };
}

async function onCue(world: World, cue: Cue, act: () => void) {
  let done = false;
  let left = 'call' in cue ? cue.call : 'write' in cue ? cue.write : Infinity;
  const listener = ({ writes }: Call) => {
    if (done || ('write' in cue && !writes) || --left > 0) return;
    done = true;
    act();
  };
  world.callListeners.add(listener);
  await world.advance('ms' in cue ? cue.ms : LONGEST_CUE_MS, () => done);
  world.callListeners.delete(listener);
  if (!done && !world.violation) act();
}

async function calmDown(world: World, wasOrphaned: () => boolean) {
  const { workflows, pollers } = world.temporal;
  world.note('FAULTS STOP');
  world.faults = new Faults();
  if (!world.setup.managerStays) handBack(world);
  await world.advance(Math.max(world.disturbedUntil - world.clock.now(), 0));
  await eventually(world, 'promise 2', RAMP_CLEARED_WITHIN_MS, () => unwantedRamp(world));
  await eventually(world, 'promise 1', WORKERS_RETURN_WITHIN_MS, () => unservedWorkflows(world));
  await eventually(world, 'promise 3', STALL_SHOWS_WITHIN_MS, () => silentStalls(world));

  world.note('WORKFLOWS END');
  const endWorkflows = () => {
    for (const workflow of workflows.open)
      if (workflow.pinnedBy !== 'controller' || !pollers.workerFor(workflow)) workflows.close(workflow, 'Terminated');
  };
  const unfinished = () => unfinishedWork(world, wasOrphaned());
  await eventually(world, 'convergence', AT_REST_WITHIN_MS, () => (endWorkflows(), unfinished()));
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

/** The worst moment for a workflow to start is the last at which its build gets traffic. */
function addTrafficBeforeEachMove(world: World) {
  const { clock, temporal } = world;
  temporal.listeners.add(({ kind }) => {
    if (kind === 'route' && clock.random() < 0.4) startRoutedWorkflows(world, between(clock, 1_000, 40_000));
  });
}

function limitCalls(world: World) {
  let calls = 0;
  world.callListeners.add(() => ++calls > MOST_CALLS && world.violate('promise 8', 'the controller spins'));
}

/** Returns whether a deletion was entitled to leave things behind, with no object since that cleaned up after it. */
function followDeletions(world: World) {
  let [orphaned, wasClean] = [false, true];
  world.api.listeners.add(({ kind, before, after }) => {
    if (kind !== 'WorkerDeployment' || (after ?? before).metadata.namespace !== TENANT.namespace) return;
    if (!before) [orphaned, wasClean] = [false, !orphaned];
    else if (!after && !isTerminating(before) && !hasFinalizer(before, FINALIZER)) orphaned = !wasClean;
    else if (after && isTerminating(after))
      orphaned ||= isOrphaning({ object: after }, [...world.deployments, ...world.revisions]) || (!wasClean && !hasFinalizer(before, FINALIZER));
  });
  return () => orphaned;
}
