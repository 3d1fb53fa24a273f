import { describe, expect, test } from 'vitest';
import { ADDRESSES, TENANT } from '../../simulation/manifests.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { backUp, rebuildCluster, restoreEtcd, restoreTemporal } from '../../simulation/steps/losses.ts';
import { pointConnectionAt } from '../../simulation/steps/neighbours.ts';
import { startUnversionedWorker } from '../../simulation/steps/temporal.ts';
import { buildOf } from '../../simulation/world.ts';
import { changes, NO_DELAYS, oldVersion, progressive, standIn } from '../../support/specs.ts';

const MINUTE = 60_000;
const STEPS = { rollout: progressive([10, '2m'], [50, '2m']), sunset: { scaledownDelay: '1h', deleteDelay: '0s' } };

/** v1 is current and v2 has 10%. */
async function ramping(tag = 'v2') {
  const tenant = new Scenario();
  const v1 = await tenant.ship(standIn('v1'), STEPS);
  const v2 = await tenant.edit(standIn(tag));
  await (tag === 'crashing' ? tenant.wait(MINUTE) : tenant.untilRamp(10));
  return { tenant, v1, v2 };
}

async function heldBy(verb: string) {
  const { tenant, v1, v2 } = await ramping();
  if (verb === 'undo') await tenant.untilPhase('Running');
  expect(await tenant.command(verb)).toMatchObject({ accepted: true });
  await tenant.wait(MINUTE);
  return { tenant, v1, v2 };
}

/** Each change of routing from now on, as `BUILD` or `BUILD 10%`. */
function followRouting({ world }: Scenario) {
  const routes: string[] = [];
  world.temporal.listeners.add(({ kind, buildID, percentage }: any) => {
    if (kind === 'route' && buildID) routes.push(percentage ? `${buildID} ${percentage}%` : buildID);
  });
  return routes;
}

const warning = async (tenant: Scenario, reason: string) =>
  (await tenant.events('Warning')).filter((event) => event.reason === reason).map(({ message }) => message);

describe.for(['backup', 'stale owners', 'git'] as const)('after the cluster is rebuilt from %s', (loss) => {
  test.for(['abort', 'undo', 'pause'])('the verdict of %s holds, until a command ends it', async (verb) => {
    const { tenant, v1, v2 } = await heldBy(verb);
    const [before, routes] = [tenant.routing(), followRouting(tenant)];
    rebuildCluster(tenant.world, loss);
    await tenant.wait(30 * MINUTE);

    expect([routes, tenant.routing()]).toEqual([[], before]);
    expect(tenant.world.object.status.phase).toBe(verb === 'pause' ? 'Paused' : 'Degraded');
    expect(await warning(tenant, 'VerdictRestored')).toEqual([expect.stringContaining(`build ${v2} is`)]);
    // Git has only the spec's template, so the other build's workers are gone, and the status must say so.
    if (loss === 'git') expect(tenant.world.object.status.message).toMatch(new RegExp(`Also.*${v1}`));
    else expect(tenant.pods(v1)).toHaveLength(1);

    await tenant.command(verb === 'pause' ? 'resume' : 'retry');
    await tenant.eventually('the promotion', () => tenant.routing()?.current === v2);
  });

  test('a verdict that a retry has ended does not come back', async () => {
    const { tenant, v2 } = await heldBy('abort');
    await tenant.command('retry');
    await tenant.untilRamp(10);
    await tenant.wait(5_000);
    rebuildCluster(tenant.world, loss);
    await tenant.eventually('the promotion', () => tenant.routing()?.current === v2);
    expect(await warning(tenant, 'VerdictRestored')).toEqual([]);
  });
});

test.for(['backup', 'git'] as const)(
  'the abort of a build with an inherited ID holds after a rebuild from %s',
  async (loss) => {
    const tenant = new Scenario({ customBuildIDs: true });
    const { world } = tenant;
    await tenant.ship(standIn('v1'), STEPS);
    await tenant.edit(standIn('v2'), { workerOptions: { unsafeCustomBuildID: 'v2-inherited' } });
    await tenant.untilRamp(10);
    // As the Go controller leaves it: no phase, and a condition of the present generation.
    world.process.kill();
    await tenant.patch({ spec: { workerOptions: { unsafeCustomBuildID: null } } });
    const conditions = [{ type: 'Ready', reason: 'Ramping', observedGeneration: world.object.metadata.generation }];
    world.api.patch('WorkerDeployment', { ...TENANT, subresource: 'status' }, { status: { phase: null, conditions } });
    world.startController();
    await tenant.wait(20_000);
    await tenant.command('abort');
    await tenant.wait(MINUTE);

    const routes = followRouting(tenant);
    rebuildCluster(world, loss);
    await tenant.wait(30 * MINUTE);
    const { rollout } = world.object.status;
    expect([routes, rollout.aborted?.by, rollout.buildID === 'v2-inherited']).toEqual([
      [],
      'Command',
      loss === 'backup',
    ]);
  },
);

test.for(['backup', 'git'] as const)(
  'an undo that a later build ended moves no traffic after a rebuild from %s',
  async (loss) => {
    const { tenant, v1 } = await heldBy('undo');
    await tenant.ship(standIn('v3'));
    await tenant.wait(MINUTE);
    rebuildCluster(tenant.world, loss);
    await tenant.wait(10 * MINUTE);
    const routes = followRouting(tenant);
    await tenant.edit(standIn('v2'));
    await tenant.wait(10 * MINUTE);
    expect(routes).not.toContain(v1);
    // Only a backup knows that the verdict has ended.
    expect(tenant.world.object.status.phase).toBe(loss === 'backup' ? 'Running' : 'Degraded');
  },
);

test('a manifest that is copied with its annotations to another name inherits no verdict', async () => {
  const { tenant } = await heldBy('abort');
  const { metadata, spec, apiVersion } = tenant.world.object;
  const name = { namespace: TENANT.namespace, name: 'copy' };
  const annotations = { 'shiftboss/ledger': metadata.annotations['shiftboss/ledger'] };
  const elsewhere = new Scenario();
  elsewhere.world.api.create('WorkerDeployment', { apiVersion, metadata: { ...name, annotations }, spec });
  await elsewhere.world.advance(MINUTE);
  expect(elsewhere.world.api.get('WorkerDeployment', name).status.rollout.aborted).toBeUndefined();
});

test('a draining build whose owner is gone keeps its template, and gets its workers again', async () => {
  const tenant = new Scenario();
  const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
  const workflow = tenant.hold(v1);
  await tenant.ship(standIn('v2'));
  rebuildCluster(tenant.world, 'stale owners');
  await tenant.wait(5 * MINUTE);
  const { world } = tenant;
  const owners = [...world.revisions, ...world.deployments].map(({ metadata }) => metadata.ownerReferences[0].uid);
  expect(owners).toEqual(Array(4).fill(world.object.metadata.uid));
  expect(await workflow.release()).toBe(v1);
});

describe.for(['lost', 'restored to before the first build was replaced'])("when Temporal's database is %s", (kind) => {
  async function afterAnEarlierBuild(tag: string) {
    const tenant = new Scenario();
    await tenant.ship(standIn('v0'), STEPS);
    backUp(tenant.world);
    const v1 = await tenant.ship(standIn('v1'));
    const v2 = await tenant.edit(standIn(tag));
    await (tag === 'crashing' ? tenant.wait(MINUTE) : tenant.untilRamp(10));
    const lose = () => {
      restoreTemporal(tenant.world, kind === 'lost' ? undefined : tenant.world.backups.temporal);
      return followRouting(tenant);
    };
    return { tenant, v1, v2, lose };
  }

  test('the last current build gets its traffic back, and a ramp takes its steps again', async () => {
    const { tenant, v1, v2, lose } = await afterAnEarlierBuild('v2');
    const routes = lose();
    await tenant.eventually('the promotion', () => tenant.routing()?.current === v2);
    expect([changes(routes), tenant.replicasOf(v1)]).toEqual([[v1, `${v2} 10%`, `${v2} 50%`, v2], [1]]);
    expect(await warning(tenant, 'RoutingLost')).toEqual([
      expect.stringMatching(`build ${v1} was current since .* gets its traffic back; build ${v2} had 10%`),
    ]);
  });

  test.for(['aborted', 'crashing'])('a build that is %s gets none', async (state) => {
    const { tenant, v1, lose } = await afterAnEarlierBuild(state);
    if (state === 'aborted') await tenant.command('abort');
    await tenant.wait(MINUTE);
    const routes = lose();
    await tenant.wait(90 * MINUTE);
    expect([routes, tenant.replicasOf(v1)]).toEqual([[v1], [1]]);
    expect(tenant.world.object.status).toMatchObject({ phase: 'Degraded', currentVersion: { buildID: v1 } });
    expect(await warning(tenant, 'RoutingLost')).toHaveLength(1);
  });
});

test('when both systems are lost, a backup of the objects is enough', async () => {
  const { tenant, v1 } = await heldBy('abort');
  rebuildCluster(tenant.world, 'backup');
  restoreTemporal(tenant.world);
  const routes = followRouting(tenant);
  await tenant.wait(30 * MINUTE);
  expect([routes, tenant.world.object.status.phase]).toEqual([[v1], 'Degraded']);
});

describe('when both systems are lost and the object is back before its children', () => {
  async function objectFirst() {
    const { tenant, v1, v2 } = await ramping();
    const { world } = tenant;
    const children = [...world.revisions, ...world.deployments].filter((child) => buildOf(child) === v1);
    const { annotations } = world.object.metadata;
    rebuildCluster(world, 'git');
    await tenant.patch({ metadata: { annotations } });
    restoreTemporal(world);
    const routes = followRouting(tenant);
    await tenant.wait(2 * MINUTE);
    expect([routes, world.object.status.message]).toEqual([
      [],
      expect.stringMatching(/waiting until .* to be restored/),
    ]);
    return { tenant, v1, v2, children, routes };
  }

  test('the rollout waits for them', async () => {
    const { tenant, v1, v2, children, routes } = await objectFirst();
    for (const { kind, status: _, ...child } of children)
      tenant.world.api.create(kind, { ...child, metadata: { ...child.metadata, ownerReferences: undefined } });
    await tenant.untilPhase('Running');
    expect(routes).toEqual([v1, `${v2} 10%`, `${v2} 50%`, v2]);
  });

  test('but not for ever', async () => {
    const { tenant, v2, routes } = await objectFirst();
    await tenant.untilPhase('Running');
    expect(routes).toEqual([v2]);
  });
});

test('a loss that comes while the Connection leads elsewhere is still made good', async () => {
  const { tenant, v1, v2 } = await ramping();
  pointConnectionAt(tenant.world, ADDRESSES.other);
  await tenant.wait(2 * MINUTE);
  restoreTemporal(tenant.world);
  const routes = followRouting(tenant);
  pointConnectionAt(tenant.world, TENANT.hostPort);
  await tenant.wait(10 * MINUTE);
  expect(routes).toEqual([v1, `${v2} 10%`, `${v2} 50%`, v2]);
});

test('a first build does not skip its steps when unversioned workers are late back after a loss', async () => {
  const tenant = new Scenario();
  const { world } = tenant;
  const stop = startUnversionedWorker(world);
  await tenant.edit(standIn('v1'), STEPS);
  await tenant.untilRamp(10);
  world.process.kill();
  stop();
  await tenant.wait(MINUTE);
  restoreTemporal(world);
  world.startController();
  await tenant.wait(15_000);
  startUnversionedWorker(world);
  await tenant.wait(MINUTE);
  expect(tenant.routing()).toMatchObject({ current: undefined, percentage: 10 });
});

test('when both systems have forgotten, a Warning says so', async () => {
  const { tenant, v1 } = await heldBy('abort');
  tenant.world.process.kill();
  await tenant.patch({ metadata: { annotations: null } });
  tenant.world.startController();
  rebuildCluster(tenant.world, 'backup');
  restoreTemporal(tenant.world);
  await tenant.wait(MINUTE);
  expect(await warning(tenant, 'RoutingUnknown')).toEqual([expect.stringContaining(`build ${v1} is retired`)]);
});

describe('after etcd is restored under a running controller', () => {
  test('traffic does not stay with a build whose pods went with the restore', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    backUp(tenant.world);
    const v2 = await tenant.ship(standIn('v2'));
    restoreEtcd(tenant.world, () => {});
    await tenant.wait(20_000);
    expect(tenant.deployment(v2)).toBeUndefined();
    await tenant.wait(MINUTE);
    expect(tenant.pods(tenant.routing()!.current).filter((pod) => pod.isRunning)).toHaveLength(1);
    expect(tenant.world.object.status.currentVersion.buildID).toBe(tenant.routing()!.current);
  });

  test("an abort holds although the restored spec had the build's record pruned", async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { ...STEPS, sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } });
    backUp(tenant.world);
    await tenant.edit(standIn('v2'));
    await tenant.untilRamp(10);
    await tenant.command('abort');
    await tenant.wait(10 * MINUTE);
    restoreEtcd(tenant.world, () => {});
    await tenant.wait(10 * MINUTE);
    expect(tenant.routing()?.records).toEqual([v1]);
    const routes = followRouting(tenant);
    await tenant.edit(standIn('v2'));
    await tenant.wait(10 * MINUTE);
    expect(routes).toEqual([]);
  });

  test('an abort that came after the backup holds', async () => {
    const { tenant } = await ramping();
    backUp(tenant.world);
    await tenant.command('abort');
    await tenant.wait(MINUTE);
    const routes = followRouting(tenant);
    restoreEtcd(tenant.world, () => {});
    await tenant.wait(30 * MINUTE);
    expect([routes, tenant.world.object.status.rollout.aborted?.by]).toEqual([[], 'Command']);
  });
});

describe('a count is believed only where the pods poll', () => {
  async function draining() {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS, deletionPolicy: 'Orphan' });
    const workflow = tenant.hold(v1);
    await tenant.ship(standIn('v2'));
    return { tenant, v1, workflow };
  }

  test('so an orphan that is taken on with a Connection to another server is kept', async () => {
    const { tenant, v1, workflow } = await draining();
    tenant.delete();
    await tenant.untilGone();
    pointConnectionAt(tenant.world, ADDRESSES.other);
    await tenant.edit(undefined);
    await tenant.wait(120 * MINUTE);
    expect(oldVersion(tenant.world.object.status, v1).pollsElsewhere).toContain(TENANT.hostPort);
    expect(await workflow.release()).toBe(v1);
  });

  test('also if somebody else has scaled it to zero', async () => {
    const { tenant, v1 } = await draining();
    tenant.delete();
    await tenant.untilGone();
    tenant.patchDeployment(v1, { spec: { replicas: 0 } });
    pointConnectionAt(tenant.world, ADDRESSES.other);
    await tenant.wait(20_000);
    await tenant.edit(standIn('v3'));
    await tenant.wait(10 * MINUTE);
    expect(oldVersion(tenant.world.object.status, v1).waitingFor).toContain('where the controller cannot count');
  });

  test.each([0, 5 * MINUTE])(
    'so a foreground deletion, %i ms after the Connection has moved, brings the workers back and waits',
    async (sinceMove) => {
      const { tenant, v1, workflow } = await draining();
      await tenant.patch({ spec: { deletionPolicy: 'Drain' } });
      pointConnectionAt(tenant.world, ADDRESSES.other);
      await tenant.wait(sinceMove);
      tenant.delete('Foreground');
      await tenant.wait(30 * MINUTE);
      expect(tenant.world.object?.status.message).toContain(`they poll namespace default at ${TENANT.hostPort}`);
      expect(await workflow.release()).toBe(v1);

      for (const { metadata } of tenant.world.deployments) tenant.world.api.delete('Deployment', metadata);
      await tenant.untilGone();
    },
  );

  test('and another address of the same server holds nothing up', async () => {
    const { tenant, v1, workflow } = await draining();
    pointConnectionAt(tenant.world, ADDRESSES.alias);
    await tenant.wait(MINUTE);
    await workflow.release();
    await tenant.eventually('the old build to go', () => !tenant.deployment(v1));
    expect(await tenant.warnings()).toEqual([]);
  });
});

test('a ConfigMap that was held before a restore is let go, although no build that uses it comes back', async () => {
  const tenant = new Scenario();
  const { api } = tenant.world;
  const name = { namespace: TENANT.namespace, name: 'settings' };
  api.create('ConfigMap', { metadata: name });
  await tenant.ship(standIn('v1', {}, { envFrom: [{ configMapRef: { name: 'settings' } }] }), {
    sunset: { holdConfig: true },
  });
  await tenant.wait(MINUTE);
  expect(api.get('ConfigMap', name).metadata.finalizers).toHaveLength(1);
  rebuildCluster(tenant.world, 'backup');
  tenant.delete('Orphan');
  await tenant.untilGone();
  expect(api.get('ConfigMap', name).metadata.finalizers ?? []).toEqual([]);
});

test('a build that was undone does not get its traffic back from a loss, when the next build is shipped', async () => {
  const tenant = new Scenario();
  const v1 = await tenant.ship(standIn('v1'));
  await tenant.wait(30_000);
  restoreTemporal(tenant.world);
  startUnversionedWorker(tenant.world);
  expect(await tenant.command('undo', { toUnversioned: true })).toMatchObject({ accepted: true });
  await tenant.until('the loss to be seen', (status) => status.recovery);
  await tenant.edit(standIn('mute'));
  await tenant.wait(60_000);
  expect(tenant.routing()?.current).not.toBe(v1);
});
