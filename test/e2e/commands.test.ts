import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import { changes, conditionOf, NO_DELAYS, progressive, realWorker, standIn, unpullable } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const accepted = { accepted: true };
const refused = (message: RegExp) => ({ accepted: false, message: expect.stringMatching(message) });
const worker = (tenant: Tenant, tag: string, env = {}) =>
  realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue, ...env });
const replicasOf = (tenant: Tenant, build: string) =>
  changes(tenant.deploymentHistory(build).map(({ object }) => object.spec.replicas));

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

  test('is held by rollout.paused, which no command overrides', async () => {
    const tenant = await world.tenant('spec-paused');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.edit(standIn('v2'), { rollout: { paused: true } });
    await tenant.untilPhase('Paused', /spec.rollout.paused is removed: build \S+ is ready/);
    expect(await tenant.command('promote', { full: true })).toMatchObject(refused(/spec.rollout.paused/));
    expect((await tenant.routing())?.current).toBe(v1);
    await tenant.ship(undefined, { rollout: {} });
  });

  test('is promoted one step at a time, or in full', async () => {
    const tenant = await world.tenant('promote');
    await tenant.ship(standIn('v1'), { rollout: progressive([10], [30, '1h'], [60, '1h']) });
    const v2 = await tenant.edit(standIn('v2'));
    const status = await tenant.untilPhase(
      'Paused',
      /at 10%, step 1 of 3, until `shiftboss promote orders -n promote`/,
    );
    expect(status.rollout.step).toEqual({ number: 1, of: 3 });
    expect(await tenant.command('promote', { buildID: 'other' })).toMatchObject(refused(/meant for build other/));

    await tenant.command('promote');
    await tenant.untilPhase('RollingOut', /at 30%, step 2 of 3$/);
    await tenant.command('promote', { full: true });
    expect((await tenant.untilPhase('Running')).currentVersion.buildID).toBe(v2);
    expect(changes(tenant.statuses().flatMap((status) => status.targetVersion.rampPercentage ?? []))).toEqual([10, 30]);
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
    expect([(await tenant.object()).metadata.generation, replicasOf(tenant, v2)]).toEqual([generation, [1]]);

    expect(await held.release()).toBe(v2);
    await soon(() => tenant.deployments(v2)).toEqual([]);
    expect(await tenant.command('promote')).toMatchObject(refused(/use retry/));
    await tenant.untilPhase('Degraded', /aborted: an operator aborted it/);

    await tenant.command('retry');
    await tenant.untilRamp(50);
    expect(await tenant.routing()).toMatchObject({ current: v1, ramping: v2 });
  });

  test('is undone after promotion, to a build that must be rebuilt, until the next build', async () => {
    const tenant = await world.tenant('undo');
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    const v2 = await tenant.ship(standIn('v2'));
    await soon(() => tenant.deployments(v1)).toEqual([]);
    await tenant.ship(undefined, { rollout: { ...progressive([10, '1s']), rollbackWindow: '0s' } });
    expect(await tenant.command('abort')).toMatchObject(refused(/use undo/));
    expect(await tenant.command('undo', { toBuildID: 'v0' })).toMatchObject(refused(new RegExp(`one of ${v1}`)));

    expect(await tenant.command('undo')).toMatchObject(accepted);
    await tenant.untilPhase('Degraded', new RegExp(`held on build ${v1}`));
    await reapplyEverySecond(tenant);
    await tenant.untilNewWorkflowsRunOn(v1);
    expect(await tenant.object()).toMatchObject({
      status: { currentVersion: { buildID: v1 }, targetVersion: { buildID: v2 } },
    });
    expect((await tenant.events()).map(({ reason }) => reason)).not.toContain('Ramped');

    const v3 = await tenant.ship(standIn('v3'));
    expect((await tenant.routing())?.current).toBe(v3);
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

  test("passes a step only after that step's gate, and is aborted when it fails", async () => {
    const tenant = await world.tenant('step-gate');
    const steps = [
      { rampPercentage: 10, pauseDuration: '1s', gate: { workflowType: 'checkOrders' } },
      { rampPercentage: 50, pauseDuration: '1s' },
    ];
    await tenant.ship(standIn('v1'), { rollout: { strategy: 'Progressive', steps } });
    const v2 = await tenant.ship(standIn('v2'));
    expect((await tenant.events()).map(({ reason }) => reason).filter((reason) => /Ramped|Gate/.test(reason))).toEqual([
      'Ramped',
      'GateStarted',
      'Ramped',
    ]);

    const v3 = await tenant.edit(worker(tenant, 'v3', { FAIL_CHECKS: '1' }));
    await tenant.untilPhase(
      'Degraded',
      new RegExp(`aborted: at 10%, .*workflow test-step-gate/orders:${v3}-\\S+-at-10 ended Failed`),
    );
    await soon(() => tenant.routing()).toMatchObject({ current: v2, ramping: undefined });
  });

  test('is aborted at the deadline under progressDeadlineAbort, and its pods go', async () => {
    const tenant = await world.tenant('deadline');
    await tenant.ship(standIn('v1'));
    const v2 = await tenant.deploy({
      deployment: { replicas: 1, template: unpullable('v2'), progressDeadlineSeconds: 5 },
      rollout: { progressDeadlineAbort: true },
    });
    expect(
      (await tenant.untilPhase('Degraded', /aborted: .*lacked available, polling pods for 5s/)).rollout.aborted.by,
    ).toBe('Deadline');
    await soon(() => tenant.deployments(v2)).toEqual([]);
    expect(await tenant.warnings()).toEqual(['RolloutAborted']);
  });

  test('raises an autoscaled build to its share before each move, once, and an old one on the way back', async () => {
    const tenant = await world.tenant('headroom');
    const spec = (tag: string) => ({
      deployment: { template: standIn(tag) },
      rollout: progressive([20], [50]),
      sunset: { scaledownDelay: '0s' },
    });
    // Stands for the autoscaler, which the sandbox does not run.
    const scale = async (build: string, replicas: number) => {
      await tenant.kubectl('scale', 'deployment', `orders-${build}`, `--replicas=${replicas}`);
      await eventually('the pods', async () => (await tenant.deployment(build)).status.availableReplicas === replicas);
    };
    const availableWhen = (build: string, test: (status: any) => boolean) => {
      const { order } = tenant
        .seen('WorkerDeployment')
        .find(({ object }) => object.status.targetVersion?.buildID === build && test(object.status))!;
      return tenant.deploymentHistory(build).findLast((seen) => seen.order < order)!.object.status.availableReplicas;
    };
    const v1 = await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    await scale(v1, 10);

    const v2 = await tenant.deploy(spec('v2'));
    await tenant.untilPhase('Paused', /at 20%/);
    await scale(v2, 1);
    await scale(v1, 8);
    await tenant.command('promote');
    await tenant.untilPhase('Paused', /at 50%/);
    await tenant.command('promote');
    await tenant.untilPhase('Running');
    expect(replicasOf(tenant, v2)).toEqual([1, 2, 1, 5, 10]);
    expect(
      [/moving to 20%/, /moving to 50%/, /being made current/].map((move) =>
        availableWhen(v2, ({ message }) => move.test(message)),
      ),
    ).toEqual([2, 5, 10]);

    await soon(() => tenant.pods(v1)).toEqual([]);
    await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    expect((await tenant.deployment(v1)).spec.replicas).toBe(10);
  });

  test('restarts the current build in place, once', async () => {
    const tenant = await world.tenant('restart');
    const v1 = await tenant.ship(standIn('v1'));
    const before = await tenant.podUIDs();
    expect(await tenant.command('restart', { at: new Date().toISOString() })).toMatchObject(accepted);
    await eventually('a new pod', async () => (await tenant.podUIDs()).every((uid) => !before.includes(uid)));
    expect(await tenant.ship(undefined, { deploymentLabels: { after: 'wards' } })).toBe(v1);
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.template))).toHaveLength(2);
  });

  test('answers a command that it cannot read', async () => {
    const tenant = await world.tenant('garbled');
    await tenant.ship(standIn('v1'));
    expect(await tenant.command('explode')).toMatchObject(refused(/annotation shiftboss\/command: verb/));
    expect(await tenant.command('abort', { uid: 'another' })).toMatchObject(refused(/earlier object/));
  });
});

test('an abort survives a restart of the controller, and is stored before the ramp is cleared', async () => {
  const tenant = await world.tenant('abort-restart');
  const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([50, '1h']) });
  await tenant.edit(standIn('v2'));
  await tenant.untilRamp(50);
  await tenant.command('abort');
  await world.killController();
  await tenant.patch({
    metadata: { annotations: { 'shiftboss/command': null } },
    spec: { rollout: progressive([50, '1s']) },
  });
  await world.startController();
  await tenant.until(
    'it to drain',
    (status) => status.phase === 'Degraded' && status.targetVersion.status === 'Drained',
  );
  expect(await tenant.routing()).toMatchObject({ current: v1, ramping: undefined });
  const stored = tenant.seen('WorkerDeployment').find(({ object }) => object.status.rollout?.aborted)!;
  expect(stored.object.status.targetVersion.rampPercentage).toBe(50);
});
