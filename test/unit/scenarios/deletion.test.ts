import { describe, expect, test } from 'vitest';
import { Scenario } from '../../simulation/scenario.ts';
import { conditionOf, progressive, standIn } from '../../support/specs.ts';

const untilStage = (tenant: Scenario, stage: string, message = /./) =>
  tenant.until(stage, (status) => conditionOf(status, 'Deleting').reason === stage && message.test(status.message));

async function expectNothingLeft(tenant: Scenario) {
  await tenant.untilGone();
  expect([tenant.deployments(), tenant.pods(), tenant.world.revisions, tenant.routing()]).toEqual([
    [],
    [],
    [],
    undefined,
  ]);
}

describe('deleting a WorkerDeployment', () => {
  test('by accident, in the foreground, can be taken back with the workflow unharmed', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const held = tenant.hold(v1);
    tenant.delete('Foreground');
    await untilStage(tenant, 'WaitingForWorkflows');
    await tenant.patch({ spec: { deletionPolicy: 'Orphan' } });
    await tenant.untilGone();
    const { metadata } = tenant.deployment(v1);

    expect(await tenant.ship(undefined)).toBe(v1);
    expect(tenant.deployment(v1).metadata.uid).toBe(metadata.uid);
    expect(tenant.routing()?.current).toBe(v1);
    expect(await held.release()).toBe(v1);
  });

  test('whose Connection never existed finishes', async () => {
    const tenant = new Scenario();
    tenant.world.api.delete('Connection', { namespace: 'shop', name: 'temporal' });
    await tenant.wait(1_000);
    await tenant.edit(standIn('v1'));
    expect(tenant.world.object.metadata.finalizers).toEqual(['temporal.io/delete-protection']);
    tenant.delete();
    await expectNothingLeft(tenant);
  });

  test('by force leaves no revision stuck', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    tenant.world.temporal.setManager({ identity: 'on-call', deploymentName: 'shop/orders' }, 'on-call');
    tenant.delete();
    await untilStage(tenant, 'Blocked');
    await tenant.patch({ metadata: { finalizers: null } });
    await tenant.eventually('them to go', () => tenant.world.revisions.length === 0);
  });

  test('as an orphan, by policy, leaves all running, and re-creating it restarts nothing', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), { deletionPolicy: 'Orphan' });
    await tenant.ship(standIn('v2'));
    const [pods, routing] = [tenant.pods(), tenant.routing()];
    tenant.delete();
    await tenant.untilGone();
    const children = () => [...tenant.deployments(), ...tenant.world.revisions].map(({ metadata }) => metadata);
    expect(children().map(({ ownerReferences = [], finalizers = [] }) => [...ownerReferences, ...finalizers])).toEqual(
      Array(4).fill([]),
    );

    await tenant.ship(undefined);
    await tenant.wait(10_000);
    expect(children().map(({ ownerReferences }) => ownerReferences[0].uid)).toEqual(
      Array(4).fill(tenant.world.object.metadata.uid),
    );
    expect([tenant.pods(), tenant.routing()]).toEqual([pods, routing]);
  });

  test('in the background lets a pinned workflow finish, then leaves nothing', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([50, '1h']) });
    const held = tenant.hold(v1);
    await tenant.edit(standIn('v2'));
    await tenant.untilRamp(50);

    tenant.delete();
    await untilStage(
      tenant,
      'WaitingForWorkflows',
      new RegExp(`^build ${v1} waits for 1 pinned workflow to close\\. `),
    );
    expect(tenant.routing()).toMatchObject({ current: undefined, ramping: undefined });
    expect(await held.release()).toBe(v1);
    await expectNothingLeft(tenant);
    const order = ['ResettingRouting', 'WaitingForWorkflows', 'WaitingForPods', 'DeletingVersions'];
    const stages = new Set(tenant.statuses().map((status) => conditionOf(status, 'Deleting').reason));
    expect([...stages].filter((stage) => order.includes(stage))).toEqual(order);
    expect(await tenant.warnings()).toEqual([]);
  });
});
