import { checkCare } from './checks/care.ts';
import { followDeletions } from './checks/convergence.ts';
import { checkLosses } from './checks/losses.ts';
import { Moments } from './checks/moments.ts';
import { checkReports } from './checks/reports.ts';
import { checkRestarts } from './checks/restarts.ts';
import { checkRouting } from './checks/routing.ts';
import { checkStranding } from './checks/stranding.ts';
import { checkTeams } from './checks/teams.ts';
import { checkTenants } from './checks/tenants.ts';
import { checkTrials } from './checks/trial.ts';
import { checkUnpinned } from './checks/unpinned.ts';
import { calmDown } from './ending.ts';
import { followHappenings } from './happenings.ts';
import { type Cue, type History, STEPS } from './history.ts';
import { between } from './random.ts';
import { startRoutedWorkflows, startUnversionedWorker, wakeUnpinnedWorkflows } from './steps/temporal.ts';
import { type Call, World } from './world.ts';

const LONGEST_CUE_MS = 20_000;
const CROWDED_PATIENCE_MS = 30_000;
/** Far more than any history needs. */
const MOST_CALLS = 30_000;

/** Plays one history. The same history always goes the same way. */
export async function play(history: History, trace?: string[]) {
  const world = new World(history.setup, trace);
  await playOn(world, history).catch((error) => world.violate('error', error.stack));
  return { violation: world.violation, tally: world.tally };
}

async function playOn(world: World, { setup, steps }: History) {
  addTrafficBeforeEachMove(world);
  checkPromises(world);
  const wasOrphaned = followDeletions(world);

  if (setup.crowded) world.faults.patienceMs = CROWDED_PATIENCE_MS;
  if (setup.firstDay) startUnversionedWorker(world);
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
}

/** Has every write of the controller's checked against the promises, from now on. */
export function checkPromises(world: World) {
  const moments = new Moments(world);
  for (const check of [
    checkStranding,
    checkUnpinned,
    checkRouting,
    checkTrials,
    checkRestarts,
    checkReports,
    checkTenants,
    checkCare,
    checkLosses,
    checkTeams,
  ])
    check(world, moments);
  moments.follow();
  followHappenings(world);
  limitCalls(world);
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

/** The worst moment for a workflow to start is the last at which its build gets traffic. Others wake just after. */
function addTrafficBeforeEachMove(world: World) {
  const { clock, temporal } = world;
  temporal.listeners.add(({ kind }) => {
    if (kind === 'route' && clock.random() < 0.4) startRoutedWorkflows(world, between(clock, 1_000, 40_000));
    if (kind === 'route') clock.after(2_000, () => wakeUnpinnedWorkflows(world));
  });
}

function limitCalls(world: World) {
  let calls = 0;
  world.callListeners.add(() => ++calls > MOST_CALLS && world.violate('promise 8', 'the controller spins'));
}
