import { describe, expect, test } from 'vitest';
import { Scenario } from '../../simulation/scenario.ts';
import { changes, NO_DELAYS, progressive, standIn } from '../../support/specs.ts';

const accepted = { accepted: true };
const refused = (message: RegExp) => ({ accepted: false, message: expect.stringMatching(message) });

describe('a rollout', () => {
  test('is held by rollout.paused, which no command overrides', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.edit(standIn('v2'), { rollout: { paused: true } });
    await tenant.untilPhase('Paused', /spec.rollout.paused is removed: build \S+ is ready/);
    expect(await tenant.command('promote', { full: true })).toMatchObject(refused(/spec.rollout.paused/));
    expect(tenant.routing()?.current).toBe(v1);
    await tenant.ship(undefined, { rollout: {} });
  });

  test('is promoted one step at a time, or in full', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'), { rollout: progressive([10], [30, '1h'], [60, '1h']) });
    const v2 = await tenant.edit(standIn('v2'));
    const status = await tenant.untilPhase('Paused', /at 10%, step 1 of 3, until `shiftboss promote orders -n shop`/);
    expect(status.rollout.step).toEqual({ number: 1, of: 3 });
    expect(await tenant.command('promote', { buildID: 'other' })).toMatchObject(refused(/meant for build other/));

    await tenant.command('promote');
    await tenant.untilPhase('RollingOut', /at 30%, step 2 of 3$/);
    await tenant.command('promote', { full: true });
    expect((await tenant.untilPhase('Running')).currentVersion.buildID).toBe(v2);
    expect(changes(tenant.statuses().flatMap((status) => status.targetVersion.rampPercentage ?? []))).toEqual([10, 30]);
  });

  test('is undone after promotion, to a build that must be rebuilt, until the next build', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    const v2 = await tenant.ship(standIn('v2'));
    await tenant.eventually('them to go', () => tenant.deployments(v1).length === 0);
    await tenant.ship(undefined, { rollout: { ...progressive([10, '1s']), rollbackWindow: '0s' } });
    expect(await tenant.command('abort')).toMatchObject(refused(/use undo/));
    expect(await tenant.command('undo', { toBuildID: 'v0' })).toMatchObject(refused(new RegExp(`one of ${v1}`)));

    expect(await tenant.command('undo')).toMatchObject(accepted);
    await tenant.untilPhase('Degraded', new RegExp(`held on build ${v1}`));
    await tenant.wait(60_000);
    expect(tenant.routing()?.current).toBe(v1);
    expect(tenant.world.object).toMatchObject({
      status: { currentVersion: { buildID: v1 }, targetVersion: { buildID: v2 } },
    });
    expect((await tenant.events()).map(({ reason }) => reason)).not.toContain('Ramped');

    const v3 = await tenant.ship(standIn('v3'));
    expect(tenant.routing()?.current).toBe(v3);
  });

  test("passes a step only after that step's gate, and is aborted when it fails", async () => {
    const tenant = new Scenario();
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

    const v3 = await tenant.edit(standIn('failing'));
    await tenant.untilPhase(
      'Degraded',
      new RegExp(`aborted: at 10%, .*workflow test-shop/orders:${v3}-\\S+-at-10 ended Failed`),
    );
    await tenant.eventually('the ramp to be cleared', () => !tenant.routing()?.ramping);
    expect(tenant.routing()?.current).toBe(v2);
  });

  test('is aborted at the deadline under progressDeadlineAbort, and its pods go', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    const v2 = await tenant.deploy({
      deployment: { replicas: 1, template: standIn('crashing'), progressDeadlineSeconds: 5 },
      rollout: { progressDeadlineAbort: true },
    });
    expect(
      (await tenant.untilPhase('Degraded', /aborted: .*lacked available, polling pods for 5s/)).rollout.aborted.by,
    ).toBe('Deadline');
    await tenant.eventually('them to go', () => tenant.deployments(v2).length === 0);
    expect(await tenant.warnings()).toEqual(['RolloutAborted']);
  });

  test('raises an autoscaled build to its share before each move, once, and an old one on the way back', async () => {
    const tenant = new Scenario();
    const spec = (tag: string) => ({
      deployment: { template: standIn(tag) },
      rollout: progressive([20], [50]),
      sunset: { scaledownDelay: '0s' },
    });
    const availableWhen = (build: string, test: (status: any) => boolean) => {
      const { order } = tenant
        .seen('WorkerDeployment')
        .find(({ object }) => object.status.targetVersion?.buildID === build && test(object.status))!;
      return tenant.deploymentHistory(build).findLast((seen) => seen.order < order)!.object.status.availableReplicas;
    };
    const v1 = await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    await tenant.scale(v1, 10);

    const v2 = await tenant.deploy(spec('v2'));
    await tenant.untilPhase('Paused', /at 20%/);
    await tenant.scale(v2, 1);
    await tenant.scale(v1, 8);
    await tenant.command('promote');
    await tenant.untilPhase('Paused', /at 50%/);
    await tenant.command('promote');
    await tenant.untilPhase('Running');
    expect(tenant.replicasOf(v2)).toEqual([1, 2, 1, 5, 10]);
    expect(
      [/moving to 20%/, /moving to 50%/, /being made current/].map((move) =>
        availableWhen(v2, ({ message }) => move.test(message)),
      ),
    ).toEqual([2, 5, 10]);

    await tenant.eventually('them to go', () => tenant.pods(v1).length === 0);
    await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    expect(tenant.deployment(v1).spec.replicas).toBe(10);
  });

  test('restarts the current build in place, once', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'));
    const before = tenant.pods();
    expect(await tenant.command('restart', { at: new Date(tenant.world.clock.now()).toISOString() })).toMatchObject(
      accepted,
    );
    await tenant.eventually('a new pod', () => tenant.pods().every((pod) => !before.includes(pod)));
    expect(await tenant.ship(undefined, { deploymentLabels: { after: 'wards' } })).toBe(v1);
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.template))).toHaveLength(2);
  });

  test('answers a command that it cannot read', async () => {
    const tenant = new Scenario();
    await tenant.ship(standIn('v1'));
    expect(await tenant.command('explode')).toMatchObject(refused(/annotation shiftboss\/command: verb/));
    expect(await tenant.command('abort', { uid: 'another' })).toMatchObject(refused(/earlier object/));
  });

  test('an abort survives a restart of the controller, and is stored before the ramp is cleared', async () => {
    const tenant = new Scenario();
    const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([50, '1h']) });
    await tenant.edit(standIn('v2'));
    await tenant.untilRamp(50);
    await tenant.command('abort');
    tenant.world.process.kill();
    await tenant.patch({
      metadata: { annotations: { 'shiftboss/command': null } },
      spec: { rollout: progressive([50, '1s']) },
    });
    tenant.world.startController();
    await tenant.until(
      'it to drain',
      (status) => status.phase === 'Degraded' && status.targetVersion.status === 'Drained',
    );
    expect(tenant.routing()).toMatchObject({ current: v1, ramping: undefined });
    const stored = tenant.seen('WorkerDeployment').find(({ object }) => object.status.rollout?.aborted)!;
    expect(stored.object.status.targetVersion.rampPercentage).toBe(50);
  });
});
