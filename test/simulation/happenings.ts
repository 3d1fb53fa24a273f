import { causeOf } from './checks/reports.ts';
import { TENANT } from './manifests.ts';
import { buildOf, type World } from './world.ts';

/** Counts and traces what really happened in the two systems, whatever the controller meant to do. */
export function followHappenings(world: World) {
  world.temporal.listeners.add((change) => {
    const { deployment: _, ...what } = change;
    world.note(`temporal: ${Object.values(what).join(' ')}`);
    if (change.kind === 'evict') world.count('evictions');
    if (!world.controllerIsActing) return;
    if (change.kind === 'delete') world.count('record deletions');
    if (change.kind === 'route' && change.buildID) world.count(change.percentage ? 'ramps' : 'promotions');
  });

  const hadWorkers = new Set<string>();
  world.api.listeners.add(({ kind, before, after }) => {
    if (!world.controllerIsActing || (after ?? before).metadata.namespace !== TENANT.namespace) return;
    if (kind === 'Deployment' && after) followDeployment(world, before, after, hadWorkers);
    if (kind === 'WorkerDeployment' && after) followStatus(world, before.status, after.status);
    if (kind === 'WorkerDeployment' && !after) world.count('deletions finished');
  });
}

function followDeployment(world: World, before: any, after: any, hadWorkers: Set<string>) {
  const [had, has] = [before?.spec.replicas > 0, after.spec.replicas > 0];
  if (had && !has) world.count('scale-downs');
  const needed = world.temporal.workflows.open.some(({ buildID }) => buildID === buildOf(after));
  if (!had && has && needed && hadWorkers.has(buildOf(after))) world.count('workers brought back');
  hadWorkers.add(buildOf(after));
}

function followStatus(world: World, was: any, is: any) {
  if (was.message !== is.message) world.note(`status: ${causeOf(is)}: ${is.message}`);
  if (is.rollout?.aborted && !was.rollout?.aborted) world.count('aborts');
  followUnpinned(world, was, is);
  if (is.move?.state === 'Completed' && was.move?.state === 'Moving') world.count('moves finished');
  if (is.lastCommand?.accepted && is.lastCommand.nonce !== was.lastCommand?.nonce) world.count('commands accepted');
  if (causeOf(is) === 'Degraded VersionLimitReached' && causeOf(was) !== causeOf(is)) world.count('stalls at the cap');
}

function followUnpinned(world: World, was: any, is: any) {
  if (is.rollout?.aborted?.toUnversioned && !was.rollout?.aborted) world.count('returns to unversioned workers');
  const isHeld = (status: any) => status.phase === 'Deleting' && status.message.includes('open auto-upgrade');
  if (isHeld(is) && !isHeld(was)) world.count('deletions held for auto-upgrade');
}
