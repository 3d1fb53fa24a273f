import { describe, expect, test } from 'vitest';
import { Scenario } from '../../simulation/scenario.ts';
import { startUnpinnedWorkflow } from '../../simulation/steps/temporal.ts';
import { NO_DELAYS, standIn } from '../../support/specs.ts';

const MINUTE = 60_000;
const INTERVAL_MS = 384_000;
/** More than the look at a namespace lists, so that it cannot tell which builds have workflows. */
const MANY = 120;
const RETRYING = { type: 'charge', attempt: 9, timedOut: false, errorType: 'AuthError' };

/** The calls to Temporal during that time, without the lists that a whole namespace shares. */
async function callsDuring(tenant: Scenario, ms: number) {
  const calls: string[] = [];
  const listener = ({ system, name }: any) => system === 'temporal' && calls.push(name);
  tenant.world.callListeners.add(listener);
  await tenant.wait(ms);
  tenant.world.callListeners.delete(listener);
  return calls.filter((name) => !['listDeployments', 'listNamespace'].includes(name));
}

const countOf = (calls: string[], name: string) => calls.filter((call) => call === name).length;

describe('a settled object', () => {
  test('is described at one check in four, and has its pollers looked at in each', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    await tenant.wait(INTERVAL_MS);
    const calls = await callsDuring(tenant, 8 * INTERVAL_MS);
    expect(countOf(calls, 'describeDeployment')).toBe(2);
    expect(countOf(calls, 'pollers')).toBe(16);
    expect(calls).toHaveLength(26);
  });

  test('has its retired builds counted rarely, until the namespace shows a workflow', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    await tenant.ship(standIn('v2'), { sunset: NO_DELAYS });
    await tenant.wait(2 * INTERVAL_MS);
    expect(tenant.pods(v1)).toHaveLength(0);
    expect(countOf(await callsDuring(tenant, 16 * INTERVAL_MS), 'countPinned')).toBe(1);

    tenant.hold(v1);
    await tenant.wait(INTERVAL_MS + MINUTE, () => tenant.pods(v1).length > 0);
    expect(tenant.pods(v1)).not.toHaveLength(0);
  });

  test('is described at its next check if its version contradicts the List', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    await tenant.wait(INTERVAL_MS);
    while (!(await callsDuring(tenant, MINUTE)).includes('describeDeployment'));
    // The List keeps the routing, and only the version itself says otherwise.
    tenant.world.inTemporal!.versions[0]!.record.status = 'Inactive';
    expect(await callsDuring(tenant, INTERVAL_MS)).toContain('describeDeployment');
  });

  test('shows a new manager, which the List does not, within four checks', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    await tenant.wait(INTERVAL_MS);
    tenant.world.inTemporal!.manager = 'a person';
    await tenant.wait(4 * INTERVAL_MS + 1_000);
    expect(tenant.world.object.status).toMatchObject({ managerIdentity: 'a person', managedElsewhere: true });
  });
});

describe('a build in a long drain', () => {
  async function longDrain(othersOpen: number) {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    const held = tenant.hold(v1);
    await tenant.ship(standIn('v2'), { sunset: NO_DELAYS });
    for (let count = 0; count < othersOpen; count++) startUnpinnedWorkflow(tenant.world, Infinity);
    await tenant.wait(2 * INTERVAL_MS);
    const hasPods = () => tenant.pods(v1).length > 0;
    return { tenant, v1, held, hasPods };
  }

  test('costs its object under 1.5 calls a minute', async () => {
    const { tenant } = await longDrain(0);
    const calls = await callsDuring(tenant, 8 * INTERVAL_MS);
    // The look at the namespace describes the only open workflow twice a minute.
    const shared = Math.floor((8 * INTERVAL_MS) / 30_000);
    expect(calls.length - shared).toBeLessThan((1.5 * 8 * INTERVAL_MS) / MINUTE);
  });

  test.for([
    ['a small namespace', 0, 2 * MINUTE],
    ['a large namespace', MANY, INTERVAL_MS + 2 * MINUTE],
  ] as const)('is retired once its workflows have closed, in %s', async ([, othersOpen, withinMs]) => {
    const { tenant, held, hasPods } = await longDrain(othersOpen);
    expect(hasPods()).toBe(true);
    await held.release();
    await tenant.wait(withinMs, () => !hasPods());
    expect(hasPods()).toBe(false);
  });

  test('has the loss of its pollers reported within 10 minutes', async () => {
    const { tenant, v1 } = await longDrain(MANY);
    for (const pod of tenant.pods(v1)) pod.stopPolling();
    await tenant.wait(10 * MINUTE);
    expect(tenant.world.object.status.message).toContain(
      `build ${v1} has 1 pinned workflow, but none of its pods polls`,
    );
  });

  test('has one retrying activity among 20 workflows reported within four checks', async () => {
    const { tenant, v1, held } = await longDrain(0);
    for (let count = 1; count < 20; count++) tenant.hold(v1);
    await tenant.wait(1_000);
    for (let count = 0; count < MANY; count++) startUnpinnedWorkflow(tenant.world, Infinity);
    await tenant.wait(MINUTE);
    held.workflow.retrying = RETRYING;
    await tenant.wait(4 * INTERVAL_MS + 1_000);
    expect(tenant.world.object.status.message).toContain(`of build ${v1} is stuck: activity charge`);
  });

  test('has a retrying activity reported within 10 minutes, among many newer workflows', async () => {
    const { tenant, v1, held } = await longDrain(MANY);
    held.workflow.retrying = RETRYING;
    await tenant.wait(10 * MINUTE);
    expect(tenant.world.object.status.message).toContain(`of build ${v1} is stuck: activity charge`);
  });
});
