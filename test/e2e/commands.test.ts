import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { soon } from '../support/eventually.ts';
import { conditionOf, NO_DELAYS, progressive, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const accepted = { accepted: true };
const refused = (message: RegExp) => ({ accepted: false, message: expect.stringMatching(message) });
const worker = (tenant: Tenant, tag: string, env = {}) =>
  realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue, ...env });

/** As a GitOps tool that heals drift would, for longer than any step of these tests. */
async function reapplyEverySecond(tenant: Tenant) {
  const manifest = tenant.manifest((await tenant.object()).spec);
  for (let second = 0; second < 5; second++, await delay(1_000))
    await tenant.apply(manifest, '--server-side', '--force-conflicts');
}

describe.concurrent('a rollout', () => {
  test('stays paused through GitOps syncs, and goes on after resume', async () => {
    const tenant = await world.tenant('pause');
    await tenant.ship(standIn('v1'), { rollout: progressive([10, '1h']) });
    expect(await tenant.command('pause')).toMatchObject(refused(/no rollout is under way/));
    await tenant.edit(standIn('v2'));
    await tenant.untilRamp(10);
    expect(await tenant.command('pause')).toMatchObject(accepted);
    const { rampLastModifiedAt } = (await tenant.untilPhase('Paused', /until `shiftboss resume`/)).targetVersion;
    await tenant.edit(undefined, { rollout: progressive([10, '2s']) });
    await reapplyEverySecond(tenant);
    const paused = await tenant.untilPhase('Paused');
    expect([conditionOf(paused, 'Progressing').status, paused.targetVersion.rampLastModifiedAt]).toEqual([
      'True',
      rampLastModifiedAt,
    ]);

    expect(await tenant.command('resume')).toMatchObject(accepted);
    await tenant.untilPhase('Running');
    expect(tenant.statuses().findLast((status) => status.rollout.pausedFor).rollout.pausedFor.seconds).toBeGreaterThan(
      5,
    );
  });

  test('under Manual is promoted by command, without claiming the manager identity', async () => {
    const tenant = await world.tenant('manual');
    const v1 = await tenant.edit(standIn('v1'), { rollout: { strategy: 'Manual' } });
    await tenant.untilPhase('Paused');
    await tenant.command('promote');
    await tenant.untilPhase('Running');
    expect(await tenant.routing()).toMatchObject({ current: v1, manager: '' });
  });

  test('that is aborted keeps its workers for pinned workflows, stays aborted, and can be retried', async () => {
    const tenant = await world.tenant('abort');
    const v1 = await tenant.ship(standIn('v1'), {
      rollout: progressive([50, '1h']),
      sunset: { ...NO_DELAYS, minVersionsToKeep: 0 },
    });
    const v2 = await tenant.edit(worker(tenant, 'v2'));
    await tenant.untilRamp(50);
    const held = await tenant.hold(v2, { byOverride: true });
    const { generation } = (await tenant.object()).metadata;
    expect(await tenant.command('abort')).toMatchObject(accepted);
    await tenant.until(
      'it to drain',
      ({ targetVersion }) => targetVersion.status === 'Draining' && targetVersion.pinnedWorkflows === 1,
    );
    await reapplyEverySecond(tenant);
    expect(await tenant.routing()).toMatchObject({ current: v1, ramping: undefined });
    expect([(await tenant.object()).metadata.generation, tenant.replicasOf(v2)]).toEqual([generation, [1]]);

    expect(await held.release()).toBe(v2);
    await soon(() => tenant.deployments(v2)).toEqual([]);
    expect(await tenant.command('promote')).toMatchObject(refused(/use retry/));
    await tenant.untilPhase('Degraded', /aborted: an operator aborted it/);

    await tenant.command('retry');
    await tenant.untilRamp(50);
    expect(await tenant.routing()).toMatchObject({ current: v1, ramping: v2 });
  });

  test('runs a failed gate again on retry', async () => {
    const tenant = await world.tenant('retry-gate');
    const checks = (FAIL_CHECKS: string) =>
      tenant.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'checks' }, data: { FAIL_CHECKS } });
    await checks('1');
    const template = worker(tenant, 'v1');
    Object.assign(template.spec.containers[0], { envFrom: [{ configMapRef: { name: 'checks' } }] });
    await tenant.edit(template, { rollout: { gate: { workflowType: 'checkOrders' } } });
    await tenant.untilPhase('Degraded', /failed its gate.*shiftboss retry/);
    await checks('0');
    await tenant.kubectl('delete', 'pods', '--all');
    expect(await tenant.command('retry')).toMatchObject(accepted);
    await tenant.untilPhase('Running');
  });
});
