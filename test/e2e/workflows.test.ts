import { describe, expect, test, vi } from 'vitest';
import { startSleepers, underTraffic, workerWith } from '../support/bad-builds.ts';
import { eventually } from '../support/eventually.ts';
import { NO_DELAYS, progressive, realWorker, standIn } from '../support/specs.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
vi.setConfig({ maxConcurrency: 4 });

const overrideOf = async (handle: any) =>
  (await handle.describe()).raw.workflowExecutionInfo.versioningInfo.versioningOverride;

describe.concurrent('with real workers', () => {
  test('an old build that retrying workflows hold says so, and they are found, moved and unpinned', async () => {
    const tenant = await world.tenant('rescue', { uiURL: 'https://ui.example.com/' });
    const v1 = await tenant.ship(realWorker('v1', { TEMPORAL_TASK_QUEUE: tenant.queue, JAM_ORDERS: '1' }));
    const sound = await tenant.hold(v1);
    const jammed = await tenant.start('followOrder', v1, tenant.queue, { workflowId: "it's stuck" });
    const v2 = await tenant.ship(await workerWith(tenant, 'typescript', 'v2'));
    const { workflows, message } = await tenant.until('the report', (status) => status.workflows?.[0].stuck, 150_000);
    expect(workflows).toMatchObject([{ buildID: v1, open: 2, stuck: 1, culprit: { activityType: 'fulfilOrder' } }]);
    expect(message).toContain(`--from ${v1} --to current --stuck`);
    expect(message).toContain("https://ui.example.com/namespaces/default/workflows/it's%20stuck");

    const listed = await tenant.shiftboss('workflows', [`--build=${v1}`, '--stuck', '--type=followOrder']);
    expect(listed.out).toMatch(/PROBLEM\nit's stuck .*activity fulfilOrder of followOrder keeps failing\n$/);
    const moved = await tenant.shiftboss('move', [`--from=${v1}`, '--to=current', '--stuck', '--yes']);
    expect(moved).toMatchObject({ code: 0, out: expect.stringContaining('it moved 1 stuck workflow') });
    await eventually('it to run on', async () => (await jammed.describe()).historyLength >= 11);
    expect((await overrideOf(jammed)).pinned.version.buildId).toBe(v2);

    await tenant.shiftboss('move', [`--from=${v1}`, `--to=${v2}`, `--id=${sound.handle.workflowId}`, '--yes']);
    const unpinned = await tenant.shiftboss('unpin', ['--build=current', '--yes']);
    expect(unpinned.out).toContain('it removed 1 override, and left 1');
    expect([await overrideOf(jammed), await sound.release()]).toEqual([null, v2]);
  });

  test('workflows that cannot go back with an undo are reported, and the cure frees them', async () => {
    const tenant = await world.tenant('going-back');
    await tenant.ship(await workerWith(tenant, 'python', 'v1'));
    const v2 = await tenant.ship(await workerWith(tenant, 'python', 'v2', 'unpatchedTimer'));
    const sleepers = await startSleepers(tenant, 2);
    await tenant.shiftboss('undo');
    const { currentVersion } = await tenant.untilPhase('Degraded', /held on build/);
    await tenant.untilNewWorkflowsRunOn(currentVersion.buildID);
    for (const handle of sleepers) await handle.signal('release');
    await tenant.untilPhase('Degraded', /2 of the 2 .* stuck on the way to build.*followOrder cannot be replayed/);
    expect(await tenant.warnings()).toEqual(['RolloutAborted', 'AutoUpgradeGoingBack', 'WorkflowsStuck']);
    await tenant.shiftboss('retry');
    expect(await Promise.all(sleepers.map((handle) => handle.result()))).toEqual([v2, v2]);
  });

  test('a deletion keeps the build current until an auto-upgrade workflow has finished on it', async () => {
    const tenant = await world.tenant('deleting');
    const v1 = await tenant.ship(await workerWith(tenant, 'python', 'v1'));
    const [sleeper] = await startSleepers(tenant, 1);
    await tenant.kubectl('delete', 'wd', 'orders', '--wait=false');
    await tenant.untilPhase('Deleting', /stays current, because 1 open auto-upgrade workflow/);
    await sleeper!.signal('release');
    expect(await sleeper!.result()).toBe(v1);
    await tenant.untilGone();
  });

  test('a gate of a type that the worker lacks says so, and holds nothing once its build is superseded', async () => {
    const tenant = await world.tenant('gate');
    const gate = { workflowType: 'noSuchCheck', taskQueues: [tenant.queue], timeout: '20m' };
    const v1 = await tenant.edit(await workerWith(tenant, 'python', 'v1'), { rollout: { gate }, sunset: NO_DELAYS });
    const { targetVersion } = await tenant.untilPhase(
      'RollingOut',
      /is stuck: the workflow task of noSuchCheck keeps failing/,
    );
    const run = world.client.workflow.getHandle(targetVersion.testWorkflows[0].workflowID);
    expect(Number((await run.describe()).raw.executionConfig?.workflowExecutionTimeout?.seconds)).toBe(1200);
    await tenant.ship(standIn('v2'), { rollout: {} });
    await eventually('the build to go', async () => (await tenant.deployments(v1)).length === 0);
    expect([(await run.describe()).status.name, await tenant.warnings()]).toEqual(['TERMINATED', ['GateStuck']]);
  });

  test('a first build takes its step beside unversioned workers, and goes back to them when it fails its watch', async () => {
    const tenant = await world.tenant('first-day');
    tenant.pollFromOutside();
    await tenant.untilNewWorkflowsRunOn('unversioned');
    const analysis = { interval: '3s', failureLimit: 0, watchFor: '10m', workflows: {} };
    await tenant.edit(await workerWith(tenant, 'python', 'v1', 'wrongPassword'), {
      rollout: { ...progressive([1]), analysis: { ...analysis, workflows: { ignoreTypes: ['placeOrder'] } } },
    });
    await tenant.untilRamp(1);
    expect((await tenant.shiftboss('get')).out).toContain('unversioned  99% of new workflows');
    await underTraffic(tenant, async () => {
      const hasBaseline = async () => (await world.client.workflow.count(`TaskQueue = '${tenant.queue}'`)).count > 30;
      await eventually('traffic', hasBaseline);
      await tenant.shiftboss('promote');
      await tenant.untilPhase('RollingOut', /watches it/);
      await tenant.edit(undefined, { rollout: { ...progressive([1]), analysis } });
      await tenant.untilPhase('Degraded', /on unversioned workers; activity fulfilOrder.*held on unversioned workers/);
    });
    await tenant.untilNewWorkflowsRunOn('unversioned');
  });
});
