import { isTerminating } from '../../../src/kube/objects.ts';
import { rejectionOf } from '../../../src/model/history.ts';
import { TENANT } from '../manifests.ts';
import type { World } from '../world.ts';
import type { Moments } from './moments.ts';

/** Promises 3, 5 and 6: notifications arrive in order, a command runs once, and a freeze holds. */
export function checkTeams(world: World, moments: Moments) {
  checkFreeze(world, moments);
  checkCommandsRunOnce(world);
  if (world.setup.notifies) checkDelivery(world);
}

function checkFreeze(world: World, moments: Moments) {
  world.temporal.listeners.add((change) => {
    if (!world.controllerIsActing || change.kind !== 'route' || !change.buildID) return;
    const mayMove = moments.some(({ isFrozen, object, routing }) => {
      const { rollout, recovery, history, currentVersion } = object?.status ?? {};
      if ([currentVersion?.buildID, routing.current].some((buildID) => rejectionOf(history, buildID))) return true;
      // Going back, and mending what Temporal has lost, are no rollouts.
      return !isFrozen || !object || isTerminating(object) || rollout?.aborted || recovery || !object.status.freeze;
    });
    if (!mayMove) world.violate('promise 6', `build ${change.buildID} gets traffic during a freeze`);
  });
}

function checkCommandsRunOnce(world: World) {
  const ran = new Set<string>();
  // A restore of etcd takes the effect of a command back, along with its answer.
  world.lossListeners.add((loss) => loss === 'etcd' && ran.clear());
  world.api.listeners.add(({ kind, before, after }) => {
    const { nonce, accepted } = (kind === 'WorkerDeployment' && after?.status.lastCommand) || {};
    if (!accepted || nonce === before?.status.lastCommand?.nonce) return;
    if (ran.has(nonce)) world.violate('promise 5', `command ${nonce} runs twice`);
    ran.add(nonce);
  });
}

function checkDelivery(world: World) {
  world.api.listeners.add(({ kind, before, after }) => {
    if (kind !== 'WorkerDeployment' || !after || !before?.status.notifications) return;
    if (after.metadata.namespace !== TENANT.namespace) return;
    const received = world.receiver.distinct.map(({ id }) => id);
    const [had, has] = [before, after].map(({ status }) => status.notifications?.map(({ id }: any) => id) ?? []);
    const places = had.filter((id: string) => !has.includes(id)).map((id: string) => received.indexOf(id));
    const isFull = has.length >= 20;
    if (places.includes(-1) && !isFull)
      world.violate('promise 3', 'a notification is forgotten before it is delivered');
    if (!isFull && places.some((place: number, index: number) => place < (places[index - 1] ?? 0)))
      world.violate('promise 3', 'notifications arrive out of order');
    if (places.length > 0) world.count('notifications delivered');
  });
}
