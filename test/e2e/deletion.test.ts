import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import { changes, conditionOf, progressive, realWorker, standIn } from '../support/specs.ts';
import { TemporalProxy } from '../support/temporal-proxy.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const HOLD = 'example.com/hold';
const remove = (tenant: Tenant, ...flags: string[]) =>
  tenant.kubectl('delete', 'wd', 'orders', '--wait=false', ...flags);
const stageOf = (status: any) => (status.phase === 'Deleting' ? conditionOf(status, 'Deleting').reason : undefined);
const untilStage = (tenant: Tenant, stage: string, message = /./) =>
  tenant.until(`${stage} ${message}`, (status) => stageOf(status) === stage && message.test(status.message));
const worker = (tenant: Tenant, tag: string) => realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue });

async function setHold(tenant: Tenant, kind: string, name: string, held: boolean) {
  await eventually('the finalizer to change', async () => {
    const { resourceVersion, finalizers = [] } = JSON.parse(
      await tenant.kubectl('get', kind, name, '--output=json'),
    ).metadata;
    const metadata = {
      resourceVersion,
      finalizers: held ? [...finalizers, HOLD] : finalizers.filter((finalizer: string) => finalizer !== HOLD),
    };
    return tenant.kubectl('patch', kind, name, '--type=merge', `--patch=${JSON.stringify({ metadata })}`);
  });
}

async function expectNothingLeft(tenant: Tenant) {
  await tenant.untilGone();
  expect([await tenant.deployments(), await tenant.pods(), await tenant.revisions()]).toEqual([[], [], []]);
  expect(await tenant.routing()).toBeUndefined();
}

describe.concurrent('deleting a WorkerDeployment', () => {
  test('in the foreground lets a pinned workflow finish, then leaves nothing', async () => {
    const tenant = await world.tenant('drain');
    const v1 = await tenant.ship(worker(tenant, 'v1'), { rollout: progressive([50, '1h']) });
    const held = await tenant.hold(v1);
    await tenant.edit(standIn('v2'));
    await tenant.untilRamp(50);

    await remove(tenant, '--cascade=foreground');
    await untilStage(
      tenant,
      'WaitingForWorkflows',
      new RegExp(`^build ${v1} waits for 1 pinned workflow to close\\. `),
    );
    expect(await tenant.routing()).toMatchObject({ current: undefined, ramping: undefined });
    await tenant.deployment(v1);
    expect(await held.release()).toBe(v1);

    await expectNothingLeft(tenant);
    const order = ['ResettingRouting', 'WaitingForWorkflows', 'WaitingForPods', 'DeletingVersions'];
    expect([...new Set(tenant.statuses().map(stageOf))].filter((stage) => order.includes(stage))).toEqual(order);
    expect(await tenant.warnings()).toEqual([]);
    tenant.pollFromOutside();
    await tenant.untilNewWorkflowsRunOn('unversioned');
  });

  test.for([0, 3])(
    'with %i replicas and a foreign finalizer is Deleting throughout, counts down, and names it',
    async (replicas) => {
      const tenant = await world.tenant(`finalizer-${replicas}`);
      await tenant.deploy({ deployment: { replicas, template: standIn('v1') } });
      await (replicas > 0 ? tenant.untilPhase('Running') : tenant.untilPhase('RollingOut', /replicas: 0/));
      await setHold(tenant, 'wd', 'orders', true);
      const from = tenant.statuses().length;
      await remove(tenant);
      const status = await untilStage(tenant, 'WaitingForFinalizers', /example.com\/hold on WorkerDeployment orders/);
      expect(status).toMatchObject({ replicas: 0, readyReplicas: 0, availableReplicas: 0, upToDateReplicas: 0 });
      expect(await tenant.kubectl('get', 'wd', '--output=wide')).toMatch(/Deleting +0\/0 .*example.com\/hold/);

      const written = tenant
        .statuses()
        .slice(from)
        .filter(({ observedGeneration }) => observedGeneration === status.observedGeneration);
      expect(changes(written.map(({ phase }) => phase))).toEqual(['Deleting']);
      const counts = changes(written.map((each) => each.replicas));
      expect([counts[0], counts]).toEqual([replicas, counts.toSorted((a, b) => b - a)]);
      await soon(async () => (await tenant.object()).metadata.finalizers).toEqual([HOLD]);
      await setHold(tenant, 'wd', 'orders', false);
      await expectNothingLeft(tenant);
    },
  );

  test.for(['Deployment', 'Pod'])('names a foreign finalizer on a %s', async (kind) => {
    const tenant = await world.tenant(`child-${kind.toLowerCase()}`);
    await tenant.ship(standIn('v1'));
    const [{ metadata }] = await (kind === 'Pod' ? tenant.pods() : tenant.deployments());
    await setHold(tenant, kind, metadata.name, true);
    await remove(tenant);
    // The Deployment's count of pods can lag a moment behind the pod itself.
    const named = new RegExp(`${HOLD} on ${kind} ${metadata.name}`);
    await tenant.until(
      'the finalizer to be named',
      (status) => stageOf(status) === 'WaitingForFinalizers' && named.test(status.message) && status.replicas === 0,
    );
    await setHold(tenant, kind, metadata.name, false);
    await expectNothingLeft(tenant);
  });

  test('stops waiting when the policy is changed to Immediate, and says how many workflows it abandoned', async () => {
    const tenant = await world.tenant('immediate');
    const v1 = await tenant.ship(standIn('v1'));
    const held = [await tenant.park(v1), await tenant.park(v1)];
    await remove(tenant);
    await untilStage(tenant, 'WaitingForWorkflows', /2 pinned workflows/);
    await tenant.patch({ spec: { deletionPolicy: 'Immediate' } });
    await expectNothingLeft(tenant);
    expect((await tenant.events('Warning')).map(({ message }) => message)).toEqual([
      `deletionPolicy is Immediate: abandoning 2 pinned workflows (2 on build ${v1})`,
    ]);
    expect((await held[0].handle.describe()).status.name).toBe('RUNNING');
  });

  test('as an orphan, by cascade, leaves all running, and re-creating it restarts nothing', async () => {
    const tenant = await world.tenant('orphan');
    await tenant.ship(standIn('v1'));
    await tenant.ship(standIn('v2'));
    const [pods, routing] = [await tenant.podUIDs(), await tenant.routing()];
    await remove(tenant, '--cascade=orphan');
    await tenant.untilGone();
    const children = async () => [...(await tenant.deployments()), ...(await tenant.revisions())];
    expect((await children()).map(({ metadata }) => [metadata.ownerReferences, metadata.finalizers])).toEqual(
      Array(4).fill([undefined, undefined]),
    );

    await tenant.ship(undefined);
    const { uid } = (await tenant.object()).metadata;
    await soon(async () => (await children()).map(({ metadata }) => metadata.ownerReferences?.[0].uid)).toEqual(
      Array(4).fill(uid),
    );
    expect([await tenant.podUIDs(), await tenant.routing()]).toEqual([pods, routing]);
  });

  test('in the foreground under Orphan still leaves its workers running', async () => {
    const tenant = await world.tenant('orphan-foreground');
    const v1 = await tenant.ship(standIn('v1'), { deletionPolicy: 'Orphan' });
    await remove(tenant, '--cascade=foreground');
    await tenant.untilGone();
    expect((await tenant.deployment(v1)).metadata.ownerReferences).toBeUndefined();
    await tenant.untilNewWorkflowsRunOn(v1);
  });

  test('together with its Connection finishes, and the Connection goes last', async () => {
    const tenant = await world.tenant('together');
    // These characters are re-encoded by the API server, which must not keep a revision from going.
    await tenant.ship(standIn('v1', { URL: 'db?a=<1>&b=2' }));
    await tenant.kubectl('delete', 'connection/temporal', 'wd/orders');
    await expectNothingLeft(tenant);
    expect(await tenant.kubectl('get', 'connections', '--output=name')).toBe('');
  });

  test('is Blocked, with the way out, while Temporal refuses us, and finishes afterwards', async () => {
    const proxy = await TemporalProxy.start(world);
    const tenant = await world.tenant('outage', { hostPort: proxy.address });
    await tenant.ship(standIn('v1'));
    const pods = await tenant.podUIDs();
    proxy.interfere = (method) => (method.startsWith('Poll') ? undefined : { code: 14, message: 'down' });
    await remove(tenant);
    await untilStage(tenant, 'ResettingRouting', /waiting for Temporal/);
    proxy.interfere = (method) =>
      method.startsWith('Poll') ? undefined : { code: 7, message: 'Request unauthorized' };
    const status = await untilStage(tenant, 'Blocked', /Request unauthorized.*deletionPolicy to Orphan/);
    expect(conditionOf(status, 'Stalled').status).toBe('True');
    expect(await tenant.podUIDs()).toEqual(pods);

    proxy.interfere = () => undefined;
    await expectNothingLeft(tenant);
    expect(await tenant.warnings()).toEqual(['DeletionBlocked']);
  });

  test('is Blocked by a foreign manager, and waits for a stray worker, naming each', async () => {
    const tenant = await world.tenant('managed');
    const v1 = await tenant.ship(standIn('v1'));
    const stray = tenant.pollFromOutside(v1);
    await tenant.temporal('setWorkerDeploymentManager', { self: true, identity: 'on-call' });
    await remove(tenant);
    await untilStage(tenant, 'Blocked', /on-call manages the routing.*manager-identity unset/);
    expect((await tenant.routing())?.current).toBe(v1);

    await tenant.temporal('setWorkerDeploymentManager');
    await untilStage(tenant, 'WaitingForPollerExpiry', new RegExp(`build ${v1}: Temporal still lists its pollers`));
    await stray.stop();
    await expectNothingLeft(tenant);
  });

  test('with its whole namespace cleans Temporal up', async () => {
    const tenant = await world.tenant('namespace');
    await tenant.ship(standIn('v1'));
    await tenant.kubectl('delete', 'namespace', 'namespace');
    await expectNothingLeft(tenant);
  });
});

describe.concurrent('a Connection', () => {
  test('holds its finalizer exactly while something uses it', async () => {
    const tenant = await world.tenant('finalizers');
    await tenant.connect({}, 'spare');
    const held = () =>
      tenant.kubectl('get', 'connections', '--output=jsonpath={.items[?(@.metadata.finalizers)].metadata.name}');
    await tenant.ship(standIn('v1'));
    expect(await held()).toBe('temporal');
    await tenant.ship(undefined, { workerOptions: { connectionRef: { name: 'spare' } } });
    await soon(held).toEqual('spare');
    await tenant.kubectl('delete', 'wd', 'orders');
    await soon(held).toEqual('');
  });
});

test('kubectl wait, right after an edit, waits for the new build', async () => {
  const tenant = await world.tenant('wait');
  const v1 = await tenant.ship(standIn('v1'));
  await tenant.apply(tenant.manifest({ deployment: { replicas: 1, template: standIn('v2') } }));
  await tenant.kubectl('wait', '--for=condition=Ready', 'wd/orders', '--timeout=100s');
  const { status } = await tenant.object();
  expect(status.currentVersion.buildID).not.toBe(v1);
  expect(status.currentVersion.buildID).toBe(status.targetVersion.buildID);
});
