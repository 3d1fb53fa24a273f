import { describe, expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { conditionOf, NO_DELAYS, oldVersion, realWorker, standIn } from '../support/specs.ts';
import { TemporalProxy } from '../support/temporal-proxy.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld({ controllerFlags: ['--settled-check-interval=4s'] });

describe.concurrent('an old version', () => {
  test('that is draining gets its Deployment back after a foreground delete, as it last ran', async () => {
    const tenant = await world.tenant('rebuilt');
    const v1 = await tenant.ship(realWorker('v1', { TEMPORAL_TASK_QUEUE: tenant.queue }));
    const held = await tenant.hold(v1);
    await tenant.ship(standIn('v2'));
    await tenant.kubectl('set', 'env', `deployment/orders-${v1}`, 'HOTFIX=1');
    await eventually('the edit to be saved', async () =>
      (await tenant.revisions(v1)).every((revision) => atob(revision.data.groups).includes('HOTFIX')),
    );
    const before = await tenant.deployment(v1);

    await tenant.kubectl('delete', 'deployment', before.metadata.name, '--cascade=foreground');
    const after = await tenant.deployment(v1);
    expect(after.metadata.uid).not.toBe(before.metadata.uid);
    expect(after.spec.template).toEqual(before.spec.template);
    expect(await held.release()).toBe(v1);
  });

  test('that is drained and gone is woken for a workflow pinned to it', async () => {
    const tenant = await world.tenant('woken');
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    await tenant.ship(standIn('v2'));
    await tenant.until('its sunset', (status) => !oldVersion(status, v1));
    await eventually('its pods to go', async () => (await tenant.pods(v1)).length === 0);

    expect(await (await tenant.start('placeOrder', v1)).result()).toBe(v1);
    await eventually('its pods to go again', async () => (await tenant.pods(v1)).length === 0);
  });

  test('that was inherited, under any name and with no revision, is adopted and saved without a restart', async () => {
    const tenant = await world.tenant('inherited');
    const labels = { 'temporal.io/deployment-name': 'orders', 'temporal.io/build-id': 'ancient' };
    const identity = {
      TEMPORAL_ADDRESS: world.sandbox.temporalAddress,
      TEMPORAL_NAMESPACE: 'default',
      TEMPORAL_DEPLOYMENT_NAME: tenant.deploymentName,
      TEMPORAL_WORKER_BUILD_ID: 'ancient',
    };
    const template = { metadata: { labels }, ...standIn('v0', identity) };
    await tenant.apply({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'old-name', labels },
      spec: { selector: { matchLabels: labels }, template },
    });
    await eventually('it to be made current', () =>
      tenant.temporal('setWorkerDeploymentCurrentVersion', { buildId: 'ancient' }),
    );
    const pods = await tenant.podUIDs('ancient');

    await tenant.ship(standIn('v1'));
    const [revision] = await tenant.revisions('ancient');
    expect(JSON.parse(atob(revision.data.groups))).toEqual([
      { name: 'default', template: (await tenant.deployment('ancient')).spec.template },
    ]);
    expect(revision.metadata).toMatchObject({
      finalizers: ['shiftboss/keep-revision'],
      ownerReferences: [{ name: 'orders', blockOwnerDeletion: false }],
    });
    expect(await tenant.podUIDs('ancient')).toEqual(pods);
  });

  test('that has workflows, but nothing to rebuild it from, is reported', async () => {
    const tenant = await world.tenant('stranded');
    const poller = tenant.pollFromOutside('manual');
    await eventually('it to be made current', () =>
      tenant.temporal('setWorkerDeploymentCurrentVersion', { buildId: 'manual' }),
    );
    await tenant.untilNewWorkflowsRunOn('manual');
    await poller.stop();
    await tenant.hold('manual', { byOverride: true });
    await tenant.ship(standIn('v1'));
    await tenant.until('its count', (status) => oldVersion(status, 'manual')?.pinnedWorkflows === 1);
    await tenant.until('the report', (status) => /no saved pod template/.test(oldVersion(status, 'manual').outage));
    expect(await tenant.warnings()).toEqual(['WorkersMissing']);
  });
});

test('a current version that loses its pollers is reported, and so is their return', async () => {
  const proxy = await TemporalProxy.start(world);
  const tenant = await world.tenant('lost-pollers', { hostPort: proxy.address });
  await tenant.ship(standIn('v1'));
  const untilReason = (reason: string) =>
    tenant.until(reason, (status) => conditionOf(status, 'Progressing').reason === reason);
  await untilReason('ActivePollers');
  proxy.interfere = (method) => (method === 'PollActivityTaskQueue' ? { code: 14, message: 'cut off' } : undefined);
  const status = await untilReason('WaitingForPollers');
  expect(status.message).toMatch(/no worker of it polls lost-pollers\/orders \(activity\)/);
  expect(conditionOf(status, 'Ready').status).toBe('True');

  proxy.interfere = () => undefined;
  await untilReason('ActivePollers');
  expect((await tenant.events()).slice(-2).map(({ type, reason }) => `${type} ${reason}`)).toEqual([
    'Warning WaitingForPollers',
    'Normal ActivePollers',
  ]);
});
