import { describe, expect, test } from 'vitest';
import { ENDLESS } from '../../simulation/model/temporal-gateway.ts';
import { Scenario } from '../../simulation/scenario.ts';
import {
  startUnpinnedWorkflow,
  startUnversionedWorker,
  wakeUnpinnedWorkflows,
} from '../../simulation/steps/temporal.ts';
import { conditionOf, NO_DELAYS, progressive, standIn } from '../../support/specs.ts';

const RETRYING = { retrying: { type: 'charge', attempt: 9, timedOut: false, errorType: 'AuthError' } };
const startMany = ({ world }: Scenario, count: number) =>
  Array.from({ length: count }, () => startUnpinnedWorkflow(world, Infinity)!);
const closeAll = ({ world: { temporal } }: Scenario) =>
  temporal.workflows.unpinned.forEach((workflow) => temporal.workflows.close(workflow, 'Completed'));

describe('the health of workflows', () => {
  test.for([30, 900])('with %i open is reported, and then costs no write and under one call a minute', async (open) => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    startMany(tenant, open);
    const { workflows } = await tenant.until('a count', (status) => status.workflows);
    expect(workflows).toEqual([{ buildID: v1, open, autoUpgrade: open, stuck: 0 }]);
    await tenant.wait(400_000);
    const [statuses, calls] = [tenant.statuses().length, [] as string[]];
    tenant.world.callListeners.add(({ system, name }) => system === 'temporal' && calls.push(name));
    startMany(tenant, 2);
    await tenant.wait(80 * 60_000);
    const shared = ['listDeployments', 'listNamespace', 'inspect'];
    expect(calls.filter((name) => !shared.includes(name)).length).toBeLessThanOrEqual(80);
    // The look at the namespace is twice a minute, however many objects it has.
    expect(calls.filter((name) => name === 'inspect').length).toBeLessThanOrEqual(3 * 161);
    expect(tenant.statuses()).toHaveLength(statuses);
  });

  test('shows an activity that retries on the current build, in one Warning, until it gets through', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const { workflow } = tenant.hold(v1, RETRYING);
    const status = await tenant.untilPhase(
      'Running',
      /1 open workflow of build .* is stuck: activity charge of placeOrder/,
    );
    expect(conditionOf(status, 'WorkflowsHealthy')).toMatchObject({ status: 'False', reason: 'WorkflowsStuck' });
    await tenant.wait(600_000);
    workflow.retrying = undefined;
    expect(conditionOf(await tenant.untilPhase('Running', /is current$/), 'WorkflowsHealthy')).toBeUndefined();
    expect(await tenant.warnings()).toEqual(['WorkflowsStuck']);
  });

  test('names move for an old build that only retrying workflows hold, and that move leaves the sound ones', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const stuck = Array.from({ length: 70 }, () => tenant.hold(v1, RETRYING).workflow);
    const v2 = await tenant.ship(standIn('v2'));
    await tenant.untilPhase(
      'Running',
      /waits only for workflows that keep retrying.*shiftboss move orders .*--to current --stuck/,
    );
    const { workflow: sound } = tenant.hold(v1);
    await tenant.command('move', { buildID: v1, toBuildID: v2, only: { stuck: true } });
    const { move } = await tenant.until('the move', (status) => status.move.state === 'Completed');
    expect([move.changed, sound.buildID, stuck.filter(({ buildID }) => buildID === v2).length]).toEqual([70, v1, 70]);
  });

  test('after going back, counts what ran on the build that was left, and reports those that get stuck', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('forgetful'));
    await tenant.ship(standIn('v2'));
    startMany(tenant, 4);
    await tenant.until('a count', (status) => status.workflows);
    expect((await tenant.command('undo')).message).toContain('4 open auto-upgrade workflows had run on build v2');
    await tenant.untilPhase('Degraded', /held on build/);
    wakeUnpinnedWorkflows(tenant.world);
    await tenant.untilPhase(
      'Degraded',
      /4 of the 4 .* stuck on the way to build forgetful.*cannot be replayed.*or go back to build v2/,
    );
    expect(await tenant.warnings()).toEqual(['RolloutAborted', 'AutoUpgradeGoingBack', 'WorkflowsStuck']);
  });
});

test('a build that cannot replay is aborted, even when only marks can find the few that woke among many', async () => {
  const tenant = new Scenario();
  const rollout = { ...progressive([50, '10m']), analysis: { workflows: {} } };
  await tenant.ship(standIn('v1'), { rollout });
  const oldest = startMany(tenant, 500).slice(0, 10);
  await tenant.edit(standIn('forgetful'));
  await tenant.untilRamp(50);
  for (const workflow of oldest) tenant.world.temporal.workflows.runTask(workflow);
  await tenant.untilPhase('Degraded', /open workflows got stuck on moving to the build; the history of followOrder/);
});

describe('a deletion under Drain', () => {
  async function deletingWithAutoUpgrade(setup = {}) {
    const tenant = new Scenario(setup);
    const v1 = await tenant.ship(standIn('v1'));
    startMany(tenant, 3);
    tenant.delete();
    await tenant.untilPhase(
      'Deleting',
      /stays current, because 3 open auto-upgrade workflows on orders would have no worker/,
    );
    await tenant.wait(600_000);
    expect([tenant.routing()?.current, tenant.pods(v1).length]).toEqual([v1, 1]);
    expect(await tenant.warnings()).toEqual(['AutoUpgradeWorkflowsOpen']);
    return tenant;
  }

  test.for<[string, (tenant: Scenario) => unknown]>([
    ['they close', closeAll],
    ['an unversioned worker polls', ({ world }) => startUnversionedWorker(world)],
    ['the policy is Immediate', (tenant) => tenant.patch({ spec: { deletionPolicy: 'Immediate' } })],
  ])('keeps the build current for auto-upgrade workflows, until %s', async ([, wayOut]) => {
    const tenant = await deletingWithAutoUpgrade();
    await wayOut(tenant);
    await tenant.untilGone();
  });

  test('makes it current again for those that the count showed late', async () => {
    const tenant = await deletingWithAutoUpgrade({ server: { maxVersions: 100, visibilityLagMs: 8_000 } });
    expect((await tenant.events()).map(({ reason }) => reason)).toContain('RoutingRestored');
  });

  test('is not reversed by a failed read, once unversioned workers have taken over', async () => {
    const tenant = await deletingWithAutoUpgrade();
    startUnversionedWorker(tenant.world);
    await tenant.eventually('the reset', () => !tenant.routing()?.current);
    tenant.world.callListeners.add(({ name }) => name === 'pollers' && (tenant.world.faults.refusedCalls = 1));
    await tenant.wait(120_000);
    expect((await tenant.events()).map(({ reason }) => reason)).not.toContain('RoutingRestored');
  });

  test('lets pinned workflows be moved, so that one build is enough', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const held = tenant.hold(v1);
    const v2 = await tenant.ship(standIn('v2'));
    tenant.delete();
    await tenant.eventually('the idle build to go', () => !tenant.deployment(v2));
    expect((await tenant.command('move', { buildID: v1, toBuildID: v2 })).accepted).toBe(true);
    await tenant.eventually('the old build to go', () => !tenant.deployment(v1));
    expect(await held.release()).toBe(v2);
    await tenant.untilGone();
  });
});

describe('our own gate run', () => {
  const endless = { rollout: { gate: { workflowType: ENDLESS } }, sunset: NO_DELAYS };
  async function gated() {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    const v2 = await tenant.edit(standIn('v2'), endless);
    await tenant.until('the gate', (status) => status.targetVersion.testWorkflows);
    return { tenant, v2 };
  }

  test('does not hold a superseded build, and runs again when that build comes back', async () => {
    const { tenant, v2 } = await gated();
    await tenant.edit(standIn('v3'));
    await tenant.eventually('the build to go', () => !tenant.deployment(v2));
    await tenant.edit(standIn('v2'));
    const status = await tenant.until('the gate', ({ targetVersion }) => targetVersion.testWorkflows);
    expect([status.targetVersion.testWorkflows[0].status, await tenant.warnings()]).toEqual(['Running', []]);
  });

  test('does not hold a deletion', async () => {
    const { tenant } = await gated();
    tenant.delete();
    await tenant.untilGone();
  });
});

test('move takes a type or IDs, and unpin frees only those that have run on their new build', async () => {
  const tenant = new Scenario();
  const v1 = await tenant.ship(standIn('v1'));
  const [refund, named, other] = ['refund', 'order', 'order'].map((type) => tenant.hold(v1, { type }).workflow);
  const v2 = await tenant.ship(standIn('v2'));
  const run = async (verb: string, fields: object) => {
    const { nonce } = await tenant.command(verb, fields);
    return (await tenant.until(verb, ({ move }) => move.nonce === nonce && move.state === 'Completed')).move;
  };
  await run('move', { buildID: v1, toBuildID: v2, only: { type: 'refund' } });
  await run('move', { buildID: v1, toBuildID: v2, only: { workflowIDs: [named!.workflowID] } });
  tenant.world.temporal.workflows.runTask(refund!);
  expect(await run('unpin', { buildID: v2 })).toMatchObject({ changed: 1, notYetRun: 1 });
  expect([refund, named, other]).toMatchObject([
    { buildID: v2, ranOn: undefined },
    { buildID: v2, ranOn: v1 },
    { buildID: v1 },
  ]);
});
