import { describe, expect, test } from 'vitest';
import { TEMPORAL_NAME } from '../../simulation/manifests.ts';
import { Scenario } from '../../simulation/scenario.ts';
import { changes, conditionOf, oldVersion, progressive, standIn } from '../../support/specs.ts';

const rampsOf = (tenant: Scenario) =>
  changes(tenant.statuses().flatMap((status) => status.targetVersion.rampPercentage ?? []));

describe('a rollout', () => {
  test.for([
    ['with a gate', { gate: { workflowType: 'checkOrders' } }],
    ['without a gate', {}],
  ] as const)('clears the ramp on a revert, %s, even while the current build has no pod', async ([, gate]) => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { rollout: { ...progressive([30, '1h']), ...gate } });
    const v2 = await tenant.edit(standIn('v2'));
    await tenant.untilRamp(30);
    const [container] = tenant.deployment(v1).spec.template.spec.containers;
    const broken = { spec: { containers: [{ ...container, image: 'orders:crashing' }] } };
    tenant.patchDeployment(v1, { spec: { template: broken } });
    for (const pod of tenant.pods(v1)) pod.stop();
    await tenant.until('v1 to lose its pod', (status) => conditionOf(status, 'PodsAvailable').status === 'False');

    expect(await tenant.edit(standIn('v1'))).toBe(v1);
    await tenant.until('v2 to drain', (status) => oldVersion(status, v2)?.status === 'Drained');
    expect(tenant.routing()).toMatchObject({ current: v1, ramping: undefined, percentage: 0 });
  });

  test('clears the ramp of a build that is superseded by one that never starts', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([30, '1h']) });
    const v2 = await tenant.edit(standIn('v2'));
    await tenant.untilRamp(30);
    await tenant.edit(standIn('crashing'));
    await tenant.until('v2 to drain', (status) => oldVersion(status, v2)?.status === 'Drained');
    expect(tenant.routing()).toMatchObject({ current: v1, ramping: undefined });
  });

  test('goes back within the window at once, but puts the build that it left through the steps again', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset: { scaledownDelay: '0s' } });
    const v2 = await tenant.ship(standIn('v2'));
    await tenant.eventually('v1 to be scaled down', () => tenant.pods(v1).length === 0);

    const before = tenant.statuses().length;
    await tenant.ship(standIn('v1'), { rollout: { ...progressive([5, '1h']), gate: { workflowType: 'checkOrders' } } });
    const firstAsCurrent = tenant
      .statuses()
      .slice(before)
      .find((status) => status.currentVersion.buildID === v1);
    expect(firstAsCurrent.currentVersion.healthySince).toBeDefined();
    const reasons = (await tenant.events()).map(({ reason }) => reason);
    expect(reasons).toContain('RolledBack');
    expect(reasons).not.toContain('GateStarted');
    expect(rampsOf(tenant)).toEqual([]);

    await tenant.edit(standIn('v2'));
    await tenant.untilRamp(5);
    expect(tenant.routing()).toMatchObject({ current: v1, ramping: v2 });
  });

  test('goes back through the steps once the window has passed', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const v2 = await tenant.ship(standIn('v2'));
    await tenant.until('v1 to drain', (status) => oldVersion(status, v1)?.status === 'Drained');
    await tenant.edit(standIn('v1'), { rollout: { ...progressive([5, '1h']), rollbackWindow: '500ms' } });
    await tenant.untilRamp(5);
    expect(tenant.routing()).toMatchObject({ current: v2, ramping: v1 });
  });
});

test('under a controller that may not make pods, rollout.replay holds the build, says what to set, and can be skipped', async () => {
  const scenario = new Scenario();
  await scenario.ship(standIn('v1'));
  const v2 = await scenario.edit(standIn('v2'), { rollout: { replay: {} } });
  await scenario.untilPhase('Degraded', /Set the chart value rbac.replay/);
  expect(await scenario.command('skipReplay')).toMatchObject({ accepted: true });
  await scenario.untilPhase('Running');
  expect([scenario.routing()?.current, (await scenario.command('skipReplay')).accepted]).toEqual([v2, false]);
});

test('going back to a build that has a patch for old builds waits for no replay check', async () => {
  const scenario = new Scenario();
  const versionOverrides = [{ buildID: '*', patch: { metadata: { labels: { old: 'yes' } } } }];
  const v1 = await scenario.ship(standIn('v1'), { versionOverrides });
  scenario.hold(v1);
  await scenario.ship(standIn('v2'));
  await scenario.until('the patch', ({ deprecatedVersions }) => deprecatedVersions[0].override === 'Applied');
  await scenario.edit(undefined, { rollout: { replay: {} } });
  await scenario.command('undo');
  await scenario.eventually('the undo', () => scenario.routing()?.current === v1);
  expect(await scenario.warnings()).not.toContain('ReplayFailed');
});

describe('a build whose task queues register slowly', () => {
  const queues = Array.from({ length: 20 }, (_, index) => ({ name: `queue-${index}`, type: 'activity' as const }));

  /** The current build polls all the queues. The next one adds one every 3 s, until it has `count`. */
  async function registerSlowly(count: number) {
    const scenario = new Scenario();
    const poll = (buildID: string, some: typeof queues) =>
      scenario.world.temporal.pollers.start({ deploymentName: TEMPORAL_NAME, buildID, identity: buildID }, some);
    const v1 = await scenario.ship(standIn('v1'));
    poll(v1, queues);
    const v2 = await scenario.edit(standIn('v2'));
    for (const queue of queues.slice(0, count)) {
      await scenario.wait(3_000);
      expect(scenario.routing()?.current).toBe(v1);
      poll(v2, [queue]);
    }
    await scenario.eventually('the promotion', () => scenario.routing()?.current === v2);
    await scenario.untilPhase('Running');
    return scenario;
  }

  test('is awaited for as long as they keep coming, and nothing is called left behind', async () => {
    expect(await (await registerSlowly(20)).warnings()).toEqual([]);
  });

  test('goes on without the idle ones once no more come', async () => {
    expect(await (await registerSlowly(15)).warnings()).toEqual(['TaskQueuesLeftBehind']);
  });
});
