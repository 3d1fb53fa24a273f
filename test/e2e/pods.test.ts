import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import { changes, conditionOf, NO_DELAYS, oldVersion, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const pace = (maxUnavailable: number | string, maxSurge: number | string) => ({
  type: 'RollingUpdate',
  rollingUpdate: { maxUnavailable, maxSurge },
});
const KUBERNETES_DEFAULT = pace('25%', '25%');

/** Runs something that replaces every pod of the build, and resolves to the fewest that were available meanwhile. */
async function fewestAvailableDuring(tenant: Tenant, buildID: string, restart: () => Promise<unknown>) {
  const before = await tenant.podUIDs(buildID);
  const from = tenant.deploymentHistory(buildID).length;
  await restart();
  await tenant.untilPhase('RollingOut', /being replaced/);
  await tenant.untilPhase('Running');
  await eventually('the old pods to go', async () =>
    (await tenant.podUIDs(buildID)).every((uid) => !before.includes(uid)),
  );
  return Math.min(
    ...tenant
      .deploymentHistory(buildID)
      .slice(from)
      .map(({ object }) => object.status.availableReplicas ?? 0),
  );
}

test('with 100 pods, a restart in place keeps 95 under maxUnavailable 5%, and fewer by default', async () => {
  const tenant = await world.tenant('fleet');
  const spec = (tag: string, strategy?: object) => ({
    workerOptions: { unsafeCustomBuildID: 'fleet' },
    deployment: { replicas: 100, template: standIn(tag), strategy },
  });
  await tenant.deploy(spec('v1'));
  await tenant.untilPhase('Running');
  const restart = () => tenant.kubectl('rollout', 'restart', 'deployment/orders-fleet');
  const fivePercent = { rollingUpdate: { maxUnavailable: '5%', maxSurge: '10%' } };

  expect(await fewestAvailableDuring(tenant, 'fleet', restart)).toBeLessThan(95);
  // The strategy arrives in the same edit as the template, and must govern this very restart.
  expect(
    await fewestAvailableDuring(tenant, 'fleet', () => tenant.deploy(spec('v2', fivePercent))),
  ).toBeGreaterThanOrEqual(95);
  expect(await fewestAvailableDuring(tenant, 'fleet', restart)).toBeGreaterThanOrEqual(95);

  const { spec: live } = await tenant.deployment('fleet');
  expect(live.template.metadata.annotations).toHaveProperty(['kubectl.kubernetes.io/restartedAt']);
  expect(live.template.spec.containers[0].image).toBe('orders:v2');
  expect(changes(tenant.statuses().map((status) => status.targetVersion.buildID))).toEqual(['fleet']);
  const rolling = tenant.statuses().filter((status) => /being replaced/.test(status.message));
  expect(changes(rolling.map((status) => conditionOf(status, 'Reconciling').status))).toEqual(['True']);
});

describe.concurrent("a build's Deployment", () => {
  test('follows the strategy and its kin on every version, and restarts no pod for them', async () => {
    const tenant = await world.tenant('settings');
    const v1 = await tenant.deploy({
      deployment: { replicas: 2, template: standIn('v1'), strategy: { rollingUpdate: { maxSurge: 1 } } },
    });
    await tenant.untilPhase('Running');
    expect(tenant.deploymentHistory(v1)[0].object.spec.strategy).toEqual(pace('25%', 1));
    const v2 = await tenant.ship(standIn('v2'));
    const pods = await tenant.podUIDs();
    const untilAll = (expected: object) =>
      soon(async () => (await tenant.deployments()).map(({ spec }) => spec)).toMatchObject([expected, expected]);

    const settings = {
      strategy: { type: 'Recreate' },
      minReadySeconds: 1,
      progressDeadlineSeconds: 90,
      revisionHistoryLimit: 3,
    };
    expect(await tenant.deploy({ deployment: { replicas: 2, template: standIn('v2'), ...settings } })).toBe(v2);
    await untilAll(settings);

    await tenant.kubectl(
      'patch',
      'deployment',
      `orders-${v1}`,
      '--type=merge',
      `--patch=${JSON.stringify({ spec: { strategy: pace(1, 1) } })}`,
    );
    await untilAll(settings);

    await tenant.deploy({ deployment: { replicas: 2, template: standIn('v2') } });
    await untilAll({ strategy: KUBERNETES_DEFAULT, progressDeadlineSeconds: 600, revisionHistoryLimit: 10 });
    expect((await tenant.deployment(v1)).spec.minReadySeconds).toBeUndefined();
    expect(await tenant.podUIDs()).toEqual(pods);
  });

  test('keeps a strategy set by hand while the spec has never set one', async () => {
    const tenant = await world.tenant('by-hand');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.kubectl(
      'patch',
      'deployment',
      `orders-${v1}`,
      `--patch=${JSON.stringify({ spec: { strategy: pace(0, 3) } })}`,
    );
    await tenant.deploy({ deployment: { replicas: 2, template: standIn('v1') } });
    await tenant.untilPhase('Running');
    expect((await tenant.deployment(v1)).spec).toMatchObject({ replicas: 2, strategy: pace(0, 3) });
  });

  test('is the same in the older form of the spec, with the variables and labels that workers rely on', async () => {
    const tenant = await world.tenant('forms');
    const template = { metadata: { labels: { app: 'orders' } }, ...standIn('v1', { LOG: 'debug' }) };
    const v1 = await tenant.deploy({ replicas: 1, template });
    await tenant.untilPhase('Running');
    const [pod] = await tenant.pods();
    expect(pod.metadata.labels).toMatchObject({
      app: 'orders',
      'temporal.io/deployment-name': 'orders',
      'temporal.io/build-id': v1,
    });
    expect(pod.spec.containers[0].env.map(({ name, value }: any) => `${name}=${value}`)).toEqual([
      'LOG=debug',
      `TEMPORAL_ADDRESS=${world.sandbox.temporalAddress}`,
      'TEMPORAL_NAMESPACE=default',
      'TEMPORAL_DEPLOYMENT_NAME=forms/orders',
      `TEMPORAL_WORKER_BUILD_ID=${v1}`,
    ]);

    expect(await tenant.deploy({ deployment: { replicas: 1, template } })).toBe(v1);
    await tenant.untilPhase('Running');
    expect(await tenant.podUIDs()).toEqual([pod.metadata.uid]);
  });

  test("gets deploymentLabels, and loses only those, never somebody else's", async () => {
    const tenant = await world.tenant('labels');
    const v1 = await tenant.ship(standIn('v1'), { deploymentLabels: { team: 'payments', tier: 'gold' } });
    await tenant.kubectl('label', 'deployment', `orders-${v1}`, 'owner=someone');
    await tenant.ship(undefined, { deploymentLabels: { team: 'billing' } });
    const { metadata, spec } = await tenant.deployment(v1);
    expect(metadata.labels).toEqual({ ...spec.selector.matchLabels, team: 'billing', owner: 'someone' });
    expect(spec.template.metadata.labels).toEqual(spec.selector.matchLabels);
  });

  test('shrinks to drainingDeployment.replicas while it drains, and grows back as the target', async () => {
    const tenant = await world.tenant('draining');
    const worker = realWorker('v1', { TEMPORAL_TASK_QUEUE: tenant.queue });
    const v1 = await tenant.deploy({
      deployment: { replicas: 2, template: worker },
      drainingDeployment: { replicas: 1 },
    });
    await tenant.untilPhase('Running');
    const held = await tenant.hold(v1);
    await tenant.ship(standIn('v2'));
    await eventually('one pod', async () => (await tenant.pods(v1)).length === 1);
    await tenant.ship(worker);
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.replicas))).toEqual([2, 1, 2]);
    expect(await held.release()).toBe(v1);
  });

  test('leaves the count to an autoscaler when replicas is omitted, but still sunsets and comes back', async () => {
    const tenant = await world.tenant('autoscaled');
    const spec = (tag: string) => ({ deployment: { template: standIn(tag) }, sunset: { scaledownDelay: '0s' } });
    const v1 = await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    await tenant.kubectl('scale', 'deployment', `orders-${v1}`, '--replicas=3');
    await tenant.until('three pods', (status) => status.phase === 'Running' && status.readyReplicas === 3);
    await tenant.deploy(spec('v2'));
    await tenant.until('v1 to be scaled down', (status) => oldVersion(status, v1)?.eligibleForDeletion);
    await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.replicas))).toEqual([1, 3, 0, 1, 3]);
  });

  test('goes through both sunset delays, and says until when', async () => {
    const tenant = await world.tenant('sunset');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.ship(standIn('v2'));
    const waitOf = async (what: RegExp) => {
      const { drainedSince, waitingUntil } = oldVersion(
        await tenant.until(String(what), (status) => what.test(oldVersion(status, v1)?.waitingFor)),
        v1,
      );
      return [
        (Date.parse(waitingUntil) - Date.parse(drainedSince)) / 3_600_000,
        (await tenant.deployment(v1)).spec.replicas,
      ];
    };
    expect(await waitOf(/scaledownDelay/)).toEqual([1, 1]);
    await tenant.edit(undefined, { sunset: { scaledownDelay: '0s' } });
    expect(await waitOf(/deleteDelay/)).toEqual([24, 0]);
  });

  test('is made for each of two templates whose short hashes collide, and each keeps its ID', async () => {
    const tenant = await world.tenant('collision');
    const template = (value: string) => ({
      spec: { containers: [{ name: 'w', image: 'app:v1', env: [{ name: 'N', value }] }] },
    });
    expect(await tenant.ship(template('26'), { sunset: NO_DELAYS })).toBe('v1-cb7d');
    const second = await tenant.ship(template('187'));
    expect(second).toMatch(/^v1-cb7d-[0-9a-f]{6}$/);
    expect((await tenant.pods(second))[0].spec.containers[0].env[0].value).toBe('187');

    await tenant.until('the first to go', (status) => !status.deprecatedVersions);
    expect(await tenant.ship(template('26'))).toBe('v1-cb7d');
    await tenant.until('the second to go', (status) => !status.deprecatedVersions);
    expect(await tenant.ship(template('187'))).toBe(second);
  });

  test('gets another name when its own is taken, and leaves the holder alone', async () => {
    const tenant = await world.tenant('taken');
    await tenant.kubectl('create', 'deployment', 'orders-v1', '--image=other', '--replicas=0');
    await tenant.ship(standIn('v1'), { workerOptions: { unsafeCustomBuildID: 'v1' } });
    expect((await tenant.deployments('v1')).map(({ metadata }) => metadata.name)).toEqual([
      expect.stringMatching(/^orders-.*-[0-9a-f]+$/),
    ]);
    expect(await tenant.kubectl('get', 'deployment', 'orders-v1', '--output=jsonpath={.metadata.generation}')).toBe(
      '1',
    );
  });

  test('is added and removed with its group under a custom build ID, but cannot change form', async () => {
    const tenant = await world.tenant('custom-groups');
    const workerOptions = { unsafeCustomBuildID: 'fixed' };
    const groups = (...names: string[]) => ({
      workerOptions,
      workerGroups: names.map((name) => ({ name, deployment: { replicas: 1, template: standIn(name) } })),
    });
    const untilGroups = (expected: string) =>
      tenant.until(
        expected,
        (status) =>
          status.phase === 'Running' &&
          status.currentVersion.workerGroups.map(({ name }: any) => name).join() === expected,
      );
    await tenant.deploy(groups('a', 'b'));
    await untilGroups('a,b');
    await tenant.deploy(groups('a', 'c'));
    await untilGroups('a,c');

    await tenant.deploy({ workerOptions, deployment: { replicas: 1, template: standIn('a') } });
    await tenant.untilPhase('Degraded', /cannot switch to or from workerGroups/);
    await soon(async () => (await tenant.deployments()).length).toEqual(2);
  });
});
