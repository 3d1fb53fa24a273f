import { SETTLED_INTERVAL_MS } from '../manifests.ts';
import type { Call, World } from '../world.ts';
import { causeOf, conditionOf } from './reports.ts';

const MINUTE = 60_000;
const CHECK_MS = 200;
/** What the namespace's List does not show, such as the manager, is read at only every fourth check of a settled object. */
const CATCHES_UP_WITHIN_MS = 4 * SETTLED_INTERVAL_MS + MINUTE;
const SHARED_BY_NAMESPACE = ['listDeployments', 'listNamespace'];

/** An object is not held to promise 8 while it has old builds, open workflows or a record that cannot be pruned. */
export function isSettled({ object }: World) {
  return (
    object &&
    causeOf(object.status) === 'Running ActivePollers' &&
    !object.status.deprecatedVersions &&
    !object.status.autoscaling &&
    !object.status.workflows &&
    conditionOf(object.status, 'ConfigPresent')?.status !== 'False' &&
    !object.status.versionRecords.held
  );
}

/** Promise 8. The status first gets the time to catch up with whatever changed last. */
export async function checkQuiet(world: World, mayStartOver = true): Promise<void> {
  await world.advance(CATCHES_UP_WITHIN_MS);
  const giveUpAt = world.clock.now() + 20 * MINUTE;
  // Each command is deleted once, ten minutes after its answer by the clock of the cluster.
  while (world.commands.length > 0 && !world.violation && world.clock.now() < giveUpAt) await world.advance(MINUTE);
  if (!isSettled(world)) return;
  const calls: string[] = [];
  const startedAt = world.clock.now();
  let beganMidCheck = false;
  const listener = ({ system, name, writes }: Call) => {
    if (system === 'kubernetes' && writes) world.violate('promise 8', `a settled object causes a write: ${name}`);
    if (system !== 'temporal' || SHARED_BY_NAMESPACE.includes(name)) return;
    calls.push(name);
    beganMidCheck ||= world.clock.now() - startedAt < CHECK_MS;
  };
  world.callListeners.add(listener);
  await world.advance(SETTLED_INTERVAL_MS);
  world.callListeners.delete(listener);
  // The note on a promoted version is written once, but a whole interval late after a failure.
  const wroteNote = calls.includes('setMetadata');
  // A spell that begins in the middle of one check can hold its end and the whole of the next.
  if (beganMidCheck) await world.advance(10 * CHECK_MS);
  if ((wroteNote || beganMidCheck) && mayStartOver) return checkQuiet(world, false);
  world.count('quiet spells checked');
  if (calls.length > SETTLED_INTERVAL_MS / MINUTE)
    world.violate('promise 8', `a settled object causes ${calls.length} calls in 6m24s: ${calls.join(', ')}`);
}

export async function checkLostPollers(world: World) {
  for (const pod of world.workloads.pods) pod.stopPolling();
  const noticed = () => causeOf(world.object.status) === 'Running WaitingForPollers';
  await world.advance(10 * MINUTE, noticed);
  if (noticed()) world.count('lost pollers noticed');
  else world.violate('promise 8', 'lost pollers are not noticed within 10 minutes');
}
