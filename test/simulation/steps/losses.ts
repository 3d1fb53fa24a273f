import fc from 'fast-check';
import { KubeError } from '../../../src/kube/errors.ts';
import { isTerminating } from '../../../src/kube/objects.ts';
import { TENANT } from '../manifests.ts';
import { buildOf, type Loss, type World } from '../world.ts';
import { disturb } from './faults.ts';
import { edit } from './kubernetes.ts';
import { nothing, step } from './step.ts';

const RESTORE_TAKES_MS = 15_000;

function announce(world: World, loss: Loss) {
  for (const listener of world.lossListeners) listener(loss);
  world.count(loss === 'temporal' ? 'losses in Temporal' : loss === 'etcd' ? 'restores of etcd' : 'objects made anew');
}

/** The cluster is lost with its controller, and a new one gets the objects again. */
export function rebuildCluster(world: World, loss: 'backup' | 'stale owners' | 'git') {
  const { api, object, process, clock } = world;
  if (!object || isTerminating(object) || !process.alive) return;
  announce(world, loss);
  process.kill();
  const children = [...world.revisions, ...world.deployments];
  for (const revision of world.revisions.filter(isTerminating)) world.lostUnsaved.add(buildOf(revision));
  // A build that was still being started has only its first group to show for it.
  for (const buildID of world.setup.grouped ? world.deployments.map(buildOf) : [])
    if (children.filter((child) => buildOf(child) === buildID).length === 1) world.lostUnsaved.add(buildID);
  for (const one of [object, ...children]) api.wipe(one);
  for (const { metadata } of loss === 'git' ? api.list('ConfigMap') : [])
    api.patch('ConfigMap', metadata, { metadata: { finalizers: [] } });
  const restored = loss === 'git' ? [] : [...children.filter((child) => !isTerminating(child)), object];
  for (const { kind, metadata, status: _, ...rest } of restored) {
    const ownerReferences = loss === 'stale owners' ? metadata.ownerReferences : undefined;
    api.create(kind, { ...rest, metadata: { ...metadata, ownerReferences } });
  }
  if (loss === 'git')
    api.create('WorkerDeployment', {
      apiVersion: object.apiVersion,
      metadata: { namespace: TENANT.namespace, name: TENANT.name },
      spec: object.spec,
    });
  disturb(world, 3_000);
  clock.after(3_000, () => world.startController());
}

/** The controller outlives it, as a standby does. By default, Git then has its way again. */
export function restoreEtcd(world: World, afterwards = () => edit(world, {})) {
  const { backups, faults, clock } = world;
  if (!backups.etcd) return;
  const restore = backups.etcd;
  faults.downUntil.kubernetes = disturb(world, 2 * RESTORE_TAKES_MS);
  world.process.endWatches(new KubeError(0, 'connection reset'));
  clock.after(RESTORE_TAKES_MS, () => {
    if (!world.object || isTerminating(world.object)) return;
    announce(world, 'etcd');
    restore();
    world.process.endWatches(new KubeError(0, 'connection reset'));
    world.workloads.syncAll();
    afterwards();
  });
}

export function restoreTemporal(world: World, restore = world.backups.emptyTemporal) {
  announce(world, 'temporal');
  restore();
}

export function backUp(world: World) {
  if (!world.object || isTerminating(world.object)) return;
  Object.assign(world.backups, { etcd: world.api.backUp(), temporal: world.temporal.backUp() });
}

/** What either system forgets. */
export const LOSS_STEPS = {
  backUp: step(8, nothing, backUp),
  rebuildCluster: step(5, fc.constantFrom('backup', 'stale owners', 'git'), rebuildCluster),
  restoreEtcd: step(4, nothing, (world) => restoreEtcd(world)),
  restoreTemporal: step(4, fc.boolean(), (world, fromBackup) =>
    restoreTemporal(world, fromBackup ? world.backups.temporal : undefined),
  ),
};
