import { describe, expect, test } from 'vitest';
import { WatchCache } from '../../../src/kube/cache.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { controllerRevisions } from '../../../src/kube/resources.ts';
import { ADDRESSES, ROLLOUTS, TEMPORAL_NAME } from '../../simulation/manifests.ts';
import { kubePort } from '../../simulation/process/kube-port.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { rebuildCluster, restoreTemporal } from '../../simulation/steps/losses.ts';
import { pointConnectionAt } from '../../simulation/steps/neighbours.ts';
import {
  startUnpinnedWorkflow,
  startUnversionedWorker,
  wakeUnpinnedWorkflows,
} from '../../simulation/steps/temporal.ts';
import { standIn } from '../../support/specs.ts';

// Each of these is a history in which the simulation once found a broken promise.

const MINUTE = 60_000;

test('after a restore of etcd, a live read is not answered from the cache because a resource version is used again', async () => {
  const tenant = new Scenario();
  const { api, process, clock } = tenant.world;
  const ignore = () => {};
  const cache = new WatchCache({
    kube: kubePort(tenant.world, process),
    clock,
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    resource: controllerRevisions,
    onChange: ignore,
  });
  void cache.run(new AbortController().signal);
  await tenant.wait(1_000);
  const restore = api.backUp();
  const metadata = { namespace: 'shop', name: 'saved' };
  const lost = api.create('ControllerRevision', { metadata, revision: 1 });
  await tenant.wait(1_000);

  process.endWatches(new KubeError(0, 'connection reset'));
  restore();
  const live = api.create('ControllerRevision', { metadata, revision: 2 });
  expect(live.metadata.resourceVersion).toBe(lost.metadata.resourceVersion);
  const reading = cache.readLive({ namespace: 'shop' });
  await tenant.wait(1_000);
  expect(await reading).toMatchObject([{ revision: 2 }]);
});

describe('after a restore of etcd that uses a resource version again, no status of the lost time is written', () => {
  /** Edits a settled object. The function that it returns undoes that by a restore, and deletes the object instead. */
  async function editAfterBackup(tenant: Scenario, patch: object) {
    const { world } = tenant;
    await tenant.ship(standIn('v1'));
    await tenant.wait(MINUTE);
    const restore = world.api.backUp();
    await tenant.patch(patch);
    const lost = world.object;
    return () => {
      world.process.endWatches(new KubeError(0, 'connection reset'));
      restore();
      tenant.delete();
      expect(world.object.metadata.resourceVersion).toBe(lost.metadata.resourceVersion);
    };
  }
  const phasesOf = (tenant: Scenario) => tenant.statuses().map(({ phase }) => phase);

  test('from a cache that is behind', async () => {
    const tenant = new Scenario();
    const { world } = tenant;
    const restoreAndDelete = await editAfterBackup(tenant, { metadata: { labels: { lost: 'true' } } });
    await tenant.wait(1_000);

    world.callListeners.add(({ name }) => (world.faults.refusedCalls = Number(name === 'list WorkerDeployment')));
    restoreAndDelete();
    for (const pod of tenant.pods()) pod.stop();
    await tenant.wait(MINUTE);
    expect(phasesOf(tenant)).not.toContain('ScalingUp');
  });

  test('by a pass that began before it, and ends when the cache has caught up', async () => {
    const tenant = new Scenario();
    const { faults } = tenant.world;
    const restoreAndDelete = await editAfterBackup(tenant, { spec: { deployment: { replicas: 3 } } });

    // The pass that scales the Deployment gets no reply, and waits for seconds.
    faults.lostReplies = 1;
    await tenant.eventually('the write', () => faults.lostReplies === 0);
    restoreAndDelete();
    const before = tenant.statuses().length;
    await tenant.wait(MINUTE);
    expect(new Set(phasesOf(tenant).slice(before))).toEqual(new Set(['Deleting']));
  });
});

test.for([1, 2, 3, 4, 5, 6, 7, 8])(
  'a build that drops a busy queue stays held while the queues come back after a loss of data, with seed %i',
  async (seed) => {
    const tenant = new Scenario({ seed });
    const v1 = await tenant.ship(standIn('v1'));
    tenant.hold(v1);
    await tenant.wait(2 * MINUTE);
    await tenant.edit(standIn('narrow'));
    await tenant.untilPhase('Degraded', /does not poll orders \(activity\)/);
    restoreTemporal(tenant.world);
    await tenant.eventually('the recovery', () => tenant.routing()?.current === v1);
    tenant.hold(v1);
    await tenant.wait(5 * MINUTE);
    expect([tenant.routing()?.current, tenant.world.object.status.phase]).toEqual([v1, 'Degraded']);
  },
);

test("another address shows as the same server by a build's pods, although they do not poll its first queue", async () => {
  const tenant = new Scenario();
  const { world } = tenant;
  const v1 = await tenant.edit(standIn('v1'));
  const worker = { deploymentName: TEMPORAL_NAME, buildID: v1, identity: 'another group' };
  world.temporal.pollers.start(worker, [{ name: 'archive', type: 'workflow' }]);
  await tenant.untilPhase('Running');
  await tenant.wait(MINUTE);
  rebuildCluster(world, 'backup');
  pointConnectionAt(world, ADDRESSES.alias);
  await tenant.wait(5 * MINUTE);
  expect(JSON.stringify(tenant.deployment(v1).spec.template)).toContain(ADDRESSES.alias);
});

test('a foreground deletion leaves no record of a first build whose pods poll as they stop', async () => {
  const tenant = new Scenario();
  const v1 = await tenant.edit(standIn('v1'));
  await tenant.eventually('a pod', () => tenant.pods(v1).length > 0);
  await tenant.wait(1_000);
  tenant.delete('Foreground');
  await tenant.untilGone();
  expect(tenant.pods()).toEqual([]);
  await tenant.wait(MINUTE);
  expect(tenant.routing()).toBeUndefined();
});

test('a stuck workflow with no version is reported while the target has registered no task queue', async () => {
  const tenant = new Scenario();
  const { world } = tenant;
  startUnversionedWorker(world);
  await tenant.wait(2_000);
  startUnpinnedWorkflow(world, Infinity);
  await tenant.ship(standIn('forgetful'));
  await tenant.edit(standIn('mute'));
  await tenant.wait(MINUTE);
  wakeUnpinnedWorkflows(world);
  await tenant.wait(10 * MINUTE);
  expect(world.object.status.workflows).toMatchObject([{ open: 1, stuck: 1 }]);
});

describe('under replicas: 0, a Connection to another server does not cost a build its Deployment', () => {
  const NO_PODS = { spec: { deployment: { replicas: 0 } } };
  const sunset = { scaledownDelay: '0s', deleteDelay: '1h' };
  async function replicasOnceMisdirected(tenant: Scenario, buildID: string) {
    await tenant.wait(MINUTE);
    pointConnectionAt(tenant.world, ADDRESSES.other);
    await tenant.wait(10 * MINUTE);
    return tenant.deployment(buildID)?.spec.replicas;
  }

  test('if it was current', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset });
    tenant.hold(v1);
    await tenant.patch(NO_PODS);
    await tenant.wait(MINUTE);
    await tenant.edit(standIn('v2'));
    await tenant.patch(NO_PODS);
    expect(await replicasOnceMisdirected(tenant, v1)).toBe(0);
  });

  test('if it was retired, and has got a workflow since', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset });
    await tenant.ship(standIn('v2'));
    await tenant.wait(MINUTE);
    await tenant.patch(NO_PODS);
    await tenant.wait(MINUTE);
    tenant.hold(v1);
    expect(await replicasOnceMisdirected(tenant, v1)).toBe(0);
  });
});

test('an Immediate deletion of a restored object waits out an outage of Temporal, and removes its versions', async () => {
  const tenant = new Scenario();
  const { world } = tenant;
  await tenant.ship(standIn('v1'), { deletionPolicy: 'Immediate' });
  world.faults.downUntil.temporal = world.clock.now() + 5 * MINUTE;
  rebuildCluster(world, 'backup');
  await tenant.wait(MINUTE);
  tenant.delete();
  await tenant.wait(3 * MINUTE);
  expect([tenant.pods(), world.object?.status.message]).toEqual([[], expect.stringContaining('unreadable')]);
  await tenant.untilGone();
  expect(tenant.routing()).toBeUndefined();
});

test('a build that fails its watch does not hand the traffic back to one that a rebuild from Git has lost', async () => {
  const tenant = new Scenario();
  await tenant.ship(standIn('v1'), { rollout: ROLLOUTS.watched });
  await tenant.wait(MINUTE);
  rebuildCluster(tenant.world, 'git');
  await tenant.edit(standIn('failing'));
  const { targetVersion } = await tenant.untilPhase('Degraded', /has no workers and no saved pod templates/);
  await tenant.wait(10 * MINUTE);
  expect(tenant.routing()?.current).toBe(targetVersion.buildID);
});

test('a loss in Temporal is told, although an old build still has an earlier address of the server', async () => {
  const tenant = new Scenario();
  const { world } = tenant;
  const v1 = await tenant.ship(standIn('v1'));
  await tenant.edit(standIn('mute'));
  await tenant.wait(5_000);
  await tenant.edit(standIn('v1'));
  pointConnectionAt(world, ADDRESSES.alias);
  await tenant.wait(1_000);
  world.faults.downUntil.temporal = world.clock.now() + 2 * MINUTE;
  restoreTemporal(world);
  rebuildCluster(world, 'backup');
  await tenant.eventually('the traffic to come back', () => tenant.routing()?.current === v1);
  expect(await tenant.events('Warning')).toContainEqual(expect.objectContaining({ reason: 'RoutingLost' }));
});

test('pods that have become ready are no longer said to fail their readiness probe', async () => {
  const tenant = new Scenario();
  await tenant.ship(standIn('slow'));
  const messages = tenant.statuses().map(({ message }) => message);
  const aboutProbe = messages.filter((message) => message.includes('readiness probe'));
  expect(aboutProbe).not.toHaveLength(0);
  for (const message of aboutProbe) expect(message).toContain('is waiting for available pods');
});

test('after a restore of etcd that ends no watch, the controller finds its way back by itself', async () => {
  const tenant = new Scenario();
  const { api, faults, clock } = tenant.world;
  await tenant.ship(standIn('v1'));
  await tenant.wait(MINUTE);
  const restore = api.backUp();
  for (const count of ['1', '2', '3']) await tenant.patch({ metadata: { labels: { count } } });
  await tenant.wait(1_000);
  restore();
  // The API server holds back whatever is older than the version that a watch has reached.
  faults.watchHeldUntil.WorkerDeployment = clock.now() + 60 * MINUTE;
  for (const pod of tenant.pods()) pod.stop();
  await tenant.edit(standIn('v2'));
  await tenant.wait(5 * MINUTE);
  expect(tenant.world.object.status.currentVersion.buildID).toMatch(/^v2-/);
});
