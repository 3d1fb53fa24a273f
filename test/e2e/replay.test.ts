import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pods } from '../../src/kube/resources.ts';
import { issue, tlsSecretData } from '../support/certificates.ts';
import { eventually, soon } from '../support/eventually.ts';
import { orderAt, TEST_WORKER } from '../support/replay-scene.ts';
import { clientCA, secureFrontend, serverCA } from '../support/secure-frontend.ts';
import { conditionOf, oldVersion, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld({ rbac: { replay: true }, controllerFlags: ['--replay-image=shiftboss'] });
const CHECKED = { rollout: { replay: {} } };
const EDITED = { EDITED: '1' };

const marksOf = (tenant: Tenant, tag: string) => join(world.sandbox.directory, `marks-${tenant.namespace}-${tag}`);

async function worker(tenant: Tenant, tag: string, env: Record<string, string> = {}) {
  const variables = { TEMPORAL_TASK_QUEUE: tenant.queue, MARKS: marksOf(tenant, tag), ...env };
  return standIn(tag, variables, { command: await TEST_WORKER.python() });
}

/** Workflows that sleep for a month. On an edited build each gets the edit that it is named after. */
async function sleepers(tenant: Tenant, edits: string[], behavior = 'AutoUpgrade') {
  const start = (edit: string) =>
    orderAt(world.client, 'sleeping', { taskQueue: tenant.queue, workflowId: `${edit}/${tenant.namespace}` });
  const handles = await Promise.all(edits.map(start));
  const ids = handles.map(({ workflowId }) => `'${workflowId}'`).join();
  const query = `WorkflowId IN (${ids}) AND TemporalWorkflowVersioningBehavior = '${behavior}'`;
  await eventually('them to be listed', async () => (await world.client.workflow.count(query)).count === edits.length);
  return handles;
}

const replayPods = async ({ namespace }: Tenant) =>
  (await world.sandbox.kube.list(pods, { namespace, labelSelector: 'shiftboss/replay-of' })).items;
const untilNoPods = async (tenant: Tenant) => {
  await tenant.until('the pods to go', (status) => !status.replay?.hasPods);
  expect(await replayPods(tenant)).toEqual([]);
};

describe.concurrent('with rollout.replay', () => {
  test('an unpatched change is stopped with no workflow harmed, and a patched one is promoted', async () => {
    const tenant = await world.tenant('unpatched');
    const v1 = await tenant.ship(await worker(tenant, 'v1', { CODEC_KEY: 'one' }), CHECKED);
    expect(tenant.statuses().at(-1).replay.checks).toMatchObject([
      { state: 'Passed', message: 'there is no workflow to replay' },
    ]);
    const [bad] = await sleepers(tenant, ['timerFirst', 'patched']);
    const history = await bad!.fetchHistory();

    await tenant.edit(await worker(tenant, 'v2', { ...EDITED, CODEC_KEY: 'one' }));
    const status = await tenant.untilPhase('Degraded');
    expect(conditionOf(status, 'Stalled').reason).toBe('ReplayFailed');
    expect(status.message).toMatch(/1 of 2 workflows did not replay, such as order timerFirst\/unpatched at event \d+/);
    expect([(await tenant.routing())?.current, await bad!.fetchHistory(), existsSync(marksOf(tenant, 'v2'))]).toEqual([
      v1,
      history,
      false,
    ]);
    expect((await tenant.shiftboss('get')).out).toMatch(/^Replay +Failed for the rollout/m);
    await untilNoPods(tenant);

    await bad!.terminate();
    await soon(async () => (await bad!.describe()).status.name).toEqual('TERMINATED');
    expect(await tenant.shiftboss('retry')).toMatchObject({ code: 0 });
    expect((await tenant.untilPhase('Running')).replay.checks).toMatchObject([
      { state: 'Passed', causes: { replays: 1 } },
    ]);
    await untilNoPods(tenant);
  });

  test('a lost key is caught, its words go nowhere, and promote --full skips the check', async () => {
    // Behind mutual TLS, so that the checker needs the workers' certificate.
    const frontend = await secureFrontend(world, 'certificates');
    const tenant = await world.tenant('lost-key', false);
    const secrets = { ca: { 'ca.crt': serverCA.cert }, client: tlsSecretData(issue(clientCA, 'orders')) };
    for (const [name, stringData] of Object.entries(secrets))
      await tenant.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
    await tenant.connect({ ...frontend.spec, mutualTLSSecretRef: { name: 'client' } });
    await tenant.ship(await worker(tenant, 'v1', { CODEC_KEY: 'one' }), CHECKED);
    await sleepers(tenant, ['same', 'throws']);
    const v2 = await tenant.edit(await worker(tenant, 'v2', { ...EDITED, CODEC_KEY: 'another' }));
    await tenant.untilPhase('Degraded', /2 of 2 workflows did not replay.*cannot decode a payload/);
    expect(JSON.stringify([tenant.statuses(), await tenant.events(), world.controllerLog()])).not.toContain('hunter2');
    expect(frontend.calls).toContainEqual(
      expect.objectContaining({ method: 'GetWorkflowExecutionHistory', caller: 'orders' }),
    );
    await tenant.shiftboss('promote', ['--full']);
    await tenant.until('the promotion', (status) => status.currentVersion.buildID === v2);
  });

  test('a change in place waits for its check, is not blamed for what is broken already, and can be forced', async () => {
    const tenant = await world.tenant('in-place');
    const fields = { ...CHECKED, workerOptions: { unsafeCustomBuildID: 'only' } };
    await tenant.ship(await worker(tenant, 'v1'), fields);
    await sleepers(tenant, ['renamed', 'same']);
    const before = await tenant.podUIDs();
    await tenant.edit(await worker(tenant, 'v2', EDITED));
    await tenant.untilPhase('Degraded', /the change to the pods of build only failed its replay check/);
    expect(await tenant.podUIDs()).toEqual(before);

    expect(await tenant.shiftboss('skip-replay')).toMatchObject({ code: 0 });
    await tenant.untilPhase('Running');
    expect(await tenant.podUIDs()).not.toEqual(before);
    await tenant.ship(await worker(tenant, 'v3', EDITED));
    const passed = (await tenant.events('Normal')).findLast(({ reason }) => reason === 'ReplayPassed');
    expect(passed.message).toContain('1 of 2 workflows replayed; for 1, it fails on the build where it runs now too');
  });

  test('pinned workflows stop no rollout, and move --check moves only those that replay', async () => {
    const tenant = await world.tenant('pinned');
    const PINNED = { PINNED: '1' };
    const v1 = await tenant.ship(await worker(tenant, 'v1', PINNED), CHECKED);
    await sleepers(tenant, ['same', 'patched', 'renamed'], 'Pinned');
    const v2 = await tenant.ship(await worker(tenant, 'v2', { ...EDITED, ...PINNED }));
    const move = (flag: string) => tenant.shiftboss('move', ['--from', v1, '--to', v2, '--check', flag]);
    expect(await move('--dry-run')).toMatchObject({
      code: 0,
      out: expect.stringMatching(/of 3 workflows .*, 2 could move; .*order renamed\/pinned/),
    });
    expect((await tenant.object()).status.move).toBeUndefined();

    expect(await move('--yes')).toMatchObject({
      code: 1,
      out: expect.stringMatching(/1 of 3 workflows left; for 1, the code does not issue/),
    });
    await tenant.until('one to be left', (status) => oldVersion(status, v1).pinnedWorkflows === 1);
    const versions = ['same', 'renamed'].map(
      async (edit) => (await world.client.workflow.getHandle(`${edit}/pinned`).describe()).raw,
    );
    const overrides = (await Promise.all(versions)).map(
      (raw) => !!raw.workflowExecutionInfo?.versioningInfo?.versioningOverride,
    );
    expect(overrides).toEqual([true, false]);
    await untilNoPods(tenant);
  });

  test('undo --check goes back only if the workflows replay there', async () => {
    const tenant = await world.tenant('undo');
    const v1 = await tenant.ship(await worker(tenant, 'v1'));
    const v2 = await tenant.ship(await worker(tenant, 'v2', EDITED));
    await eventually('the routing to reach the queue', async () => (await tenant.routing())?.current === v2);
    const [, newer] = await sleepers(tenant, ['same', 'timerFirst']);
    expect(await tenant.shiftboss('undo', ['--check'])).toMatchObject({
      code: 1,
      err: expect.stringMatching(/has not passed: 1 of 2 workflows did not replay, such as order timerFirst\/undo/),
    });
    expect((await tenant.routing())?.current).toBe(v2);
    await newer!.terminate();
    expect(await tenant.shiftboss('undo', ['--check'])).toMatchObject({ code: 0 });
    await tenant.until('the undo', (status) => status.currentVersion.buildID === v1);
  });
});

test('a worker that never polls is inconclusive, and no pod outlasts a crash, a newer build or a deletion', async () => {
  const tenant = await world.tenant('cleanup');
  await tenant.ship(await worker(tenant, 'v1'), CHECKED);
  await sleepers(tenant, ['same']);
  const [python, script] = await TEST_WORKER.python();
  // Only the throwaway pod has this variable, and there the worker hangs.
  const hanging = async (tag: string) => {
    const template = await worker(tenant, tag);
    const command = ['sh', '-c', '[ "$TEMPORAL_TLS" = false ] && exec sleep 600; exec "$0" "$1"', python, script];
    return { spec: { containers: [{ ...template.spec.containers[0], command }] } };
  };
  const nextPod = (earlier?: any) =>
    eventually('a pod', async () =>
      (await replayPods(tenant)).find(({ metadata }) => metadata.uid !== earlier?.metadata.uid),
    );

  await tenant.edit(await hanging('v2'), { rollout: { replay: { timeout: '3s' } } });
  await tenant.untilPhase('Paused', /no verdict: the throwaway worker did not poll/);
  await untilNoPods(tenant);

  await tenant.edit(await hanging('v3'), CHECKED);
  const first = await nextPod();
  expect(Object.keys(first.metadata.labels!)).toEqual(['shiftboss/replay-of']);
  await world.killController();
  await tenant.patch({ spec: { deployment: { template: await hanging('v4') } } });
  await world.startController();
  const second = await nextPod(first);
  await soon(async () => (await replayPods(tenant)).map(({ metadata }) => metadata.uid)).toEqual([second.metadata.uid]);

  await tenant.kubectl('delete', 'wd', tenant.name, '--cascade=orphan');
  await soon(() => replayPods(tenant)).toEqual([]);
});
