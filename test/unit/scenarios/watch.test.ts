import { describe, expect, test } from 'vitest';
import { Scenario } from '../../simulation/scenario.ts';
import { startRoutedWorkflows, startUnversionedWorker } from '../../simulation/steps/temporal.ts';
import { conditionOf, NO_DELAYS, oldVersion, standIn } from '../../support/specs.ts';

const watched = { rollout: { analysis: { interval: '10s', watchFor: '5m', workflows: {} } }, sunset: NO_DELAYS };

/** One short workflow a second, for as long as the script runs. */
function startTraffic({ world }: Scenario) {
  const next = () => {
    startRoutedWorkflows(world, 500);
    world.clock.after(1_000, next);
  };
  next();
}

async function afterPromotionOf(tag: string) {
  const tenant = new Scenario();
  const v1 = await tenant.ship(standIn('v1'), watched);
  startTraffic(tenant);
  await tenant.wait(120_000);
  const v2 = await tenant.edit(standIn(tag));
  await tenant.untilPhase('RollingOut', /is current.*watches it until/);
  return { tenant, v1, v2 };
}

describe('under watchFor and AllAtOnce', () => {
  test('a good build is not ready until the time is up, and only then does the previous one lose its workers', async () => {
    const { tenant, v1 } = await afterPromotionOf('v2');
    await tenant.wait(290_000);
    const { status } = tenant.world.object;
    expect([conditionOf(status, 'Ready').status, tenant.pods(v1).length]).toEqual(['False', 1]);
    expect(oldVersion(status, v1).waitingFor).toBe('analysis.watchFor to pass');
    await tenant.untilPhase('Running');
    await tenant.eventually('the previous build to go', () => !tenant.deployment(v1));
    expect(await tenant.warnings()).toEqual([]);
  });

  test('a bad build is undone, also across a crash, and stays undone', async () => {
    const { tenant, v1 } = await afterPromotionOf('failing');
    tenant.world.process.kill();
    tenant.world.startController();
    const { rollout } = await tenant.untilPhase('Degraded', /after it became current.*placeOrder fails.*held on build/);
    expect(rollout.aborted).toMatchObject({ by: 'Analysis', heldOn: v1 });
    await tenant.wait(600_000);
    expect([tenant.routing()?.current, tenant.replicasOf(v1)]).toEqual([v1, [1]]);
  });

  test('a retry watches a build again that could not be undone yet', async () => {
    const { tenant } = await afterPromotionOf('failing');
    tenant.world.temporal.setManager({ identity: 'on-call', deploymentName: 'shop/orders' }, 'on-call');
    await tenant.untilPhase('Degraded', /after it became current/);
    await tenant.command('retry');
    await tenant.untilPhase('Degraded', /after it became current/);
    expect(tenant.statuses().filter(({ phase, rollout }) => rollout.retries && phase === 'Running')).toEqual([]);
  });

  test('promote ends the watch, and promote --full begins none', async () => {
    const { tenant } = await afterPromotionOf('v2');
    expect((await tenant.command('promote')).message).toContain('stops watching');
    expect((await tenant.untilPhase('Running')).rollout.watch).toBeUndefined();
    const seen = tenant.statuses().length;
    await tenant.edit(standIn('slow'));
    await tenant.command('promote', { full: true });
    await tenant.untilPhase('Running');
    expect(
      tenant
        .statuses()
        .slice(seen)
        .filter(({ rollout }) => rollout.watch),
    ).toEqual([]);
    expect((await tenant.events()).findLast(({ reason }) => reason === 'Promoted').message).toContain(
      'because of promote --full',
    );
  });

  test('a watch with nothing to judge by ends with a Warning', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), watched);
    await tenant.ship(standIn('v2'));
    expect(await tenant.warnings()).toEqual(['WatchInconclusive']);
  });

  test('a first build that fails is undone to the unversioned workers', async () => {
    const tenant = new Scenario();
    startUnversionedWorker(tenant.world);
    await tenant.wait(2_000);
    const prometheus = [{ name: 'errors', query: 'errors{build="{{temporal_worker_build_id}}"}', max: 0.5 }];
    await tenant.edit(standIn('failing'), { rollout: { analysis: { watchFor: '5m', prometheus } } });
    await tenant.untilPhase('Degraded', /held on unversioned workers/);
    expect(tenant.routing()?.current).toBeUndefined();
  });
});
