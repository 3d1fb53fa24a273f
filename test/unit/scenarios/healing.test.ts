import { describe, expect, test } from 'vitest';
import { Scenario } from '../../simulation/scenario.ts';
import { oldVersion, progressive, standIn } from '../../support/specs.ts';

describe('an old version', () => {
  test('that is draining gets its Deployment back after a background delete, as it last ran', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const held = tenant.hold(v1);
    await tenant.ship(standIn('v2'));
    tenant.patchDeployment(v1, { spec: { template: { metadata: { labels: { hotfix: 'one' } } } } });
    await tenant.wait(10_000);
    const before = tenant.deployment(v1);

    tenant.world.api.delete('Deployment', before.metadata);
    await tenant.eventually('a new Deployment', () => tenant.deployment(v1));
    expect(tenant.deployment(v1).metadata.uid).not.toBe(before.metadata.uid);
    expect(tenant.deployment(v1).spec.template).toEqual(before.spec.template);
    expect(await held.release()).toBe(v1);
  });

  test('that is current, and a target that is ramping, both get their Deployments back', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([50, '1h']) });
    const v2 = await tenant.edit(standIn('v2'));
    await tenant.untilRamp(50);
    const specs = () => [v1, v2].map((build) => tenant.deployment(build).spec);
    const before = specs();
    for (const { metadata } of tenant.deployments()) tenant.world.api.delete('Deployment', metadata);
    await tenant.eventually(
      'both',
      () => tenant.deployments().filter(({ status }) => status?.availableReplicas === 1).length === 2,
    );
    expect(specs()).toEqual(before);
  });

  test('that is drained and at zero is woken for a workflow pinned to it', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset: { scaledownDelay: '0s' } });
    await tenant.ship(standIn('v2'));
    await tenant.until('its sunset', (status) => /deleteDelay/.test(oldVersion(status, v1).waitingFor));
    await tenant.eventually('its pods to go', () => tenant.pods(v1).length === 0);

    expect(await tenant.hold(v1).release()).toBe(v1);
    await tenant.eventually('its pods to go again', () => tenant.pods(v1).length === 0);
  });
});

test('a Connection that is applied just before its user is not reported as missing, however late its watch is', async () => {
  const tenant = new Scenario();
  await tenant.wait(1_000);
  const { api, faults, clock } = tenant.world;
  faults.watchHeldUntil.Connection = clock.now() + 20_000;
  const { spec } = api.get('Connection', { namespace: 'shop', name: 'temporal' });
  api.create('Connection', { metadata: { namespace: 'shop', name: 'new' }, spec });
  await tenant.ship(standIn('v1'), { workerOptions: { connectionRef: { name: 'new' } } });
  expect(await tenant.warnings()).toEqual([]);
});
