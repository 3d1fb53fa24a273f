import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import { changes, conditionOf, standIn } from '../support/specs.ts';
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

// FLEET=100 gives the full-size run.
const FLEET = Number(process.env.FLEET ?? 20);

test(`with ${FLEET} pods, a restart in place keeps 95% under maxUnavailable 5%, and fewer by default`, async () => {
  const tenant = await world.tenant('fleet');
  const spec = (tag: string, strategy?: object) => ({
    workerOptions: { unsafeCustomBuildID: 'fleet' },
    deployment: { replicas: FLEET, template: standIn(tag), strategy },
  });
  await tenant.deploy(spec('v1'));
  await tenant.untilPhase('Running');
  const restart = () => tenant.kubectl('rollout', 'restart', 'deployment/orders-fleet');
  const fivePercent = { rollingUpdate: { maxUnavailable: '5%', maxSurge: '10%' } };

  expect(await fewestAvailableDuring(tenant, 'fleet', restart)).toBeLessThan(FLEET * 0.95);
  // The strategy arrives in the same edit as the template, and must govern this very restart.
  expect(
    await fewestAvailableDuring(tenant, 'fleet', () => tenant.deploy(spec('v2', fivePercent))),
  ).toBeGreaterThanOrEqual(FLEET * 0.95);
  expect(await fewestAvailableDuring(tenant, 'fleet', restart)).toBeGreaterThanOrEqual(FLEET * 0.95);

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
});
