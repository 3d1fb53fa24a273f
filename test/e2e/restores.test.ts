import { expect, test } from 'vitest';
import { backupsOf, loseObjects, type Rebuild } from '../support/backups.ts';
import { eventually } from '../support/eventually.ts';
import { changes, crashing, NO_DELAYS, oldVersion, progressive, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

// Each test stops a server or the controller, so they run in turn, and the cases of one test side by side.
const world = useWorld();
const HELD_AT_10 = { rollout: progressive([10]), sunset: { scaledownDelay: '1h', deleteDelay: '0s' } };

async function ramping(namespace: string, template: object = standIn('v2')) {
  const tenant = await world.tenant(namespace);
  const v1 = await tenant.ship(standIn('v1'), HELD_AT_10);
  const v2 = await tenant.edit(template);
  return { tenant, v1, v2 };
}

/** Resolves once the verdict has both of its copies. */
async function hold(tenant: Tenant, verb: string, buildID: string) {
  await tenant.untilRamp(10);
  if (verb === 'undo') {
    await tenant.command('promote');
    await tenant.untilPhase('Running');
  }
  expect(await tenant.shiftboss(verb)).toMatchObject({ code: 0 });
  await eventually('the copies of the verdict', async () => {
    const deploymentVersion = { deploymentName: tenant.deploymentName, buildId: buildID };
    const { workerDeploymentVersionInfo } = await tenant.temporal('describeWorkerDeploymentVersion', {
      deploymentVersion,
    });
    const ledger = JSON.parse((await tenant.object()).metadata.annotations['shiftboss/ledger']);
    const { current, ramping } = (await tenant.routing())!;
    const isSettled = current !== buildID && (verb === 'pause' || !ramping);
    return isSettled && ledger.hold && workerDeploymentVersionInfo.metadata?.entries['shiftboss/hold'];
  });
}

const untilWarning = (tenant: Tenant, reason: string) =>
  eventually(reason, async () => (await tenant.events('Warning')).find((event) => event.reason === reason));

test('verdicts and draining builds outlast the loss of the cluster', () =>
  world.withTemporaryTenants(async () => {
    const cases: [verb: string, how: Rebuild][] = [
      ['abort', 'velero'],
      ['undo', 'stale owners'],
      ['pause', 'velero'],
      ['abort', 'git'],
    ];
    const held = await Promise.all(
      cases.map(async ([verb, how]) => {
        const scene = await ramping(`${verb}-${how.replace(' ', '-')}`);
        await hold(scene.tenant, verb, scene.v2);
        return { ...scene, verb, how, routing: await scene.tenant.routing() };
      }),
    );
    const draining = await world.tenant('draining');
    const old = await draining.ship(standIn('v1'), { sunset: NO_DELAYS });
    await draining.park(old);
    await draining.ship(standIn('v2'));

    await world.killController();
    await Promise.all(held.map(async ({ tenant, how }) => (await loseObjects(tenant))(how)));
    await (await loseObjects(draining))('stale owners');
    await eventually('the garbage collector', async () => (await draining.deployments()).length === 0);
    await world.startController();

    for (const { tenant, v2, verb, how, routing } of held) {
      expect((await untilWarning(tenant, 'VerdictRestored')).message).toContain(`build ${v2} is`);
      // Git has no template of the current build.
      const status = await tenant.until('workers, or word of their lack', ({ readyReplicas, message }) =>
        how === 'git' ? message.includes('no saved pod template') : readyReplicas > 0,
      );
      expect([status.phase, await tenant.routing()]).toEqual([verb === 'pause' ? 'Paused' : 'Degraded', routing]);
    }
    await draining.until('both builds to run', (status) => status.readyReplicas === 2 && oldVersion(status, old));
    const { uid } = (await draining.object()).metadata;
    await eventually('a revision that is ours', async () => {
      const revisions = await draining.revisions(old);
      return revisions.length === 1 && revisions[0].metadata.ownerReferences[0].uid === uid;
    });

    const { tenant, v2 } = held[0]!;
    await tenant.shiftboss('retry');
    await tenant.untilRamp(10);
    expect(await tenant.routing()).toMatchObject({ ramping: v2 });
  }));

test("the last current build keeps its pods and gets its traffic back when Temporal's database is lost", () =>
  world.withTemporaryTenants(async () => {
    const scenes = await Promise.all([
      ramping('lost-ramp'),
      ramping('lost-abort'),
      ramping('lost-crash', crashing('v2')),
    ]);
    const [ramp, aborted] = scenes;
    await Promise.all([ramp.tenant.untilRamp(10), hold(aborted.tenant, 'abort', aborted.v2)]);
    const pods = await Promise.all(scenes.map(({ tenant, v1 }) => tenant.podUIDs(v1)));

    await backupsOf(world.sandbox, 'temporal').wipe();
    for (const { tenant, v1 } of scenes) {
      expect((await untilWarning(tenant, 'RoutingLost')).message).toContain(`build ${v1} was current`);
      await eventually('the traffic to be back', async () => (await tenant.routing())?.current === v1);
    }
    await eventually('the first step again', async () => (await ramp.tenant.routing())?.percentage === 10);
    await aborted.tenant.untilPhase('Degraded', /is aborted/);
    expect(await aborted.tenant.routing()).toMatchObject({ percentage: 0 });
    expect(await Promise.all(scenes.map(({ tenant, v1 }) => tenant.podUIDs(v1)))).toEqual(pods);
    for (const { tenant, v1 } of scenes) {
      const current = tenant.statuses().flatMap((status) => status.currentVersion?.buildID ?? []);
      expect(changes(current)).toEqual([v1]);
    }
  }));

test('a standby that leads after a restore of etcd goes by the restored objects', async () => {
  await world.killController();
  await world.startController(['--leader-elect']);
  const tenant = await world.tenant('etcd');
  const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
  const leader = world.controller;
  await world.startController(['--leader-elect']);
  const etcd = backupsOf(world.sandbox, 'etcd');
  await etcd.backUp();
  const v2 = await tenant.ship(standIn('v2'));
  await eventually('v1 to go', async () => (await tenant.deployments(v1)).length === 0);

  leader.kill('SIGKILL');
  await etcd.restore();
  await eventually(
    'the restored spec to get the traffic',
    async () => (await tenant.routing())?.current === v1,
    120_000,
  );
  await tenant.untilNewWorkflowsRunOn(v1);
  await eventually('a true status', async () => (await tenant.object()).status.currentVersion.buildID === v1);
  expect(await tenant.deployments(v2)).toEqual([]);
  expect(await tenant.warnings()).not.toContain('PassKeepsRestarting');
});
