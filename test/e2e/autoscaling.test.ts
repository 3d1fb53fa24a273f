import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import { changes, conditionOf, oldVersion, progressive, realWorker, standIn } from '../support/specs.ts';
import { TemporalProxy } from '../support/temporal-proxy.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld({
  // A worker whose slots are full does not poll, which the sandbox's 4 s would take for a lost one.
  temporalConfig: { 'matching.PollerHistoryTTL': '20s' },
  controllerFlags: ['--settled-check-interval=20s'],
});
const WINDOW_S = 5;
/** Temporal's rates take half a minute to fall to zero. */
const PATIENCE_MS = 180_000;

const scaling = (fields: object = {}) => ({
  autoscaling: {
    maxReplicas: 3,
    targetBacklogPerReplica: 5,
    stabilizationWindow: `${WINDOW_S}s`,
    draining: { minReplicas: 0 },
    ...fields,
  },
});
const worker = (tenant: Tenant, tag: string, env = {}) =>
  realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue, ...env });
const counts = (tenant: Tenant, buildID: string) =>
  changes(tenant.deploymentHistory(buildID).map(({ object }) => object.spec.replicas));
const entryOf = (status: any, buildID: string) => status.autoscaling?.find((entry: any) => entry.buildID === buildID);
const untilState = async (tenant: Tenant, buildID: string, state: string) =>
  entryOf(
    await tenant.until(`${buildID} to be ${state}`, (status) => entryOf(status, buildID)?.state === state, PATIENCE_MS),
    buildID,
  );
const untilAsleep = async (tenant: Tenant, buildID: string) => {
  await untilState(tenant, buildID, 'Asleep');
  await eventually('its pods to go', async () => (await tenant.pods(buildID)).length === 0);
};
const schedule = (tenant: Tenant, waitS: number, workS: number, buildID?: string) =>
  tenant.start('scheduleOrder', buildID, tenant.queue, { args: [waitS * 1000, workS * 1000] });

describe.concurrent('autoscaling', () => {
  test('takes the current build up for a burst and back down, and leaves a draining one alone', async () => {
    const tenant = await world.tenant('burst');
    const v1 = await tenant.ship(standIn('v1'), scaling({ draining: undefined }));
    await tenant.park(v1);
    const v2 = await tenant.ship(worker(tenant, 'v2', { ACTIVITY_SLOTS: '2' }));
    await tenant.untilNewWorkflowsRunOn(v2);

    const burst = await Promise.all(Array.from({ length: 40 }, () => schedule(tenant, 0, 2)));
    expect(await untilState(tenant, v2, 'AtMaximum')).toMatchObject({ replicas: 3, backlog: expect.any(Number) });
    expect(new Set(await Promise.all(burst.map((handle) => handle.result())))).toEqual(new Set([v2]));
    await eventually('one pod', () => counts(tenant, v2).length > 2 && counts(tenant, v2).at(-1) === 1, PATIENCE_MS);

    const [seen, peak] = [counts(tenant, v2), counts(tenant, v2).indexOf(3)];
    expect(seen).toEqual([...seen.slice(0, peak).sort((a, b) => a - b), ...seen.slice(peak).sort((a, b) => b - a)]);
    expect(counts(tenant, v1)).toEqual([1]);
    expect((await tenant.events()).map(({ message }) => message).join()).toMatch(/to 3 pods \(\d+ tasks waiting/);
    expect((await tenant.shiftboss('get')).out).toMatch(/scaling +Steady at 1, 0 tasks waiting/);
    expect(await tenant.warnings()).toEqual([]);
  });

  test.each(['signal', 'query', 'timer'])(
    'wakes a sleeping build for a %s, and the workflow finishes on it',
    async (cause) => {
      const tenant = await world.tenant(`wake-${cause}`);
      const v1 = await tenant.ship(worker(tenant, 'v1'), scaling());
      const held = await tenant.hold(v1);
      const timed = cause === 'timer' ? await schedule(tenant, 95, 0) : undefined;
      await tenant.ship(standIn('v2'));
      await untilAsleep(tenant, v1);
      expect((await tenant.routing())?.records).toContain(v1);

      if (timed) expect((await timed.describe()).status.name).toBe('RUNNING');
      if (cause === 'query')
        expect(await eventually('an answer', () => held.handle.query('isReleased').then(String))).toBe('false');
      else expect(await (timed?.result() ?? held.release())).toBe(v1);
      expect(counts(tenant, v1).slice(0, 3)).toEqual([1, 0, 1]);
      expect(await tenant.warnings()).toEqual([]);
    },
  );

  test('never interrupts an activity that outlasts the window many times, and sleeps after it', async () => {
    const tenant = await world.tenant('long-activity');
    const v1 = await tenant.ship(worker(tenant, 'v1'), scaling());
    await tenant.hold(v1);
    await tenant.ship(standIn('v2'));
    const pods = await tenant.podUIDs(v1);
    const slow = await schedule(tenant, 0, 14 * WINDOW_S, v1);
    expect(await untilState(tenant, v1, 'Busy')).toMatchObject({ replicas: 1, backlog: 0, dispatchRate: 0 });
    expect(await tenant.podUIDs(v1)).toEqual(pods);
    expect(await slow.result()).toBe(v1);
    const finishedAt = (await slow.describe()).closeTime!.getTime();
    await untilState(tenant, v1, 'Asleep');
    const stopped = await eventually('zero', () =>
      tenant.deploymentHistory(v1).find(({ object }) => object.spec.replicas === 0),
    );
    expect(stopped.at).toBeGreaterThan(finishedAt);
  });

  test('holds a count that it cannot check, says so, and wakes a build that it stops watching', async () => {
    const proxy = await TemporalProxy.start(world);
    const tenant = await world.tenant('blind', { hostPort: proxy.address });
    const direct = (tag: string) => standIn(tag, { TEMPORAL_ADDRESS: world.sandbox.temporalAddress });
    const v1 = await tenant.ship(direct('v1'), scaling());
    await tenant.park(v1);
    await tenant.ship(direct('v2'));
    await untilAsleep(tenant, v1);

    proxy.interfere = (method) =>
      method === 'DescribeWorkerDeploymentVersion' ? { code: 8, message: 'rate limit exceeded' } : undefined;
    const status = await tenant.until('an outage', (status) => oldVersion(status, v1).outage);
    expect(conditionOf(status, 'Autoscaling')).toMatchObject({
      status: 'False',
      reason: 'BacklogUnknown',
      message: expect.stringContaining('rate limit'),
    });
    expect(counts(tenant, v1)).toEqual([1, 0]);

    await tenant.patch({ spec: { deletionPolicy: 'Orphan' } });
    await tenant.kubectl('delete', 'wd', 'orders');
    expect((await tenant.deployment(v1)).spec.replicas).toBe(1);
  });

  test('wakes only the group whose queue has the task', async () => {
    const tenant = await world.tenant('groups');
    const spec = (tag: string) => ({
      workerGroups: ['orders', 'refunds'].map((name) => ({
        name,
        deployment: { template: standIn(tag, { TEMPORAL_TASK_QUEUE: `groups-${name}` }) },
        ...scaling({ taskQueues: [`groups-${name}`] }),
      })),
    });
    const v1 = await tenant.deploy(spec('v1'));
    await tenant.untilPhase('Running');
    await tenant.park(v1, 'groups-orders');
    await tenant.deploy(spec('v2'));
    const replicas = async () =>
      Object.fromEntries(
        (await tenant.deployments(v1)).map(({ metadata, spec }) => [
          metadata.labels['temporal.io/worker-group'],
          spec.replicas,
        ]),
      );
    await soon(replicas).toEqual({ orders: 0, refunds: 0 });
    await eventually('its pods to go', async () => (await tenant.pods(v1)).length === 0);
    expect(await (await tenant.start('placeOrder', v1, 'groups-refunds')).result()).toBe(v1);
    expect(await replicas()).toEqual({ orders: 0, refunds: 1 });
  });

  test('sizes a new build for its share before each step, and stands down beside another autoscaler', async () => {
    const tenant = await world.tenant('shares');
    const v1 = await tenant.ship(standIn('v1'), scaling({ maxReplicas: 10, stabilizationWindow: '1h' }));
    await tenant.kubectl('scale', `deployment/${(await tenant.deployment(v1)).metadata.name}`, '--replicas=8');
    const v2 = await tenant.ship(standIn('v2'), { rollout: progressive([25, '1s'], [50, '1s']) });
    expect(counts(tenant, v2)).toEqual([1, 2, 4, 8]);
    const order = (await tenant.events())
      .map(({ reason }) => reason)
      .filter((reason) => /Scaled|Ramped|Promoted/.test(reason));
    expect(order.slice(1)).toEqual([
      'DeploymentScaled',
      'Ramped',
      'DeploymentScaled',
      'Ramped',
      'DeploymentScaled',
      'Promoted',
    ]);

    const template = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      spec: { scaleTargetRef: {}, maxReplicas: 20 },
    };
    await tenant.apply({
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'WorkerResourceTemplate',
      metadata: { name: 'hpa' },
      spec: { workerDeploymentRef: { name: 'orders' }, template },
    });
    await tenant.until(
      'it to stand down',
      (status) => conditionOf(status, 'Autoscaling').reason === 'AnotherAutoscaler',
    );
    await tenant.ship(undefined, scaling({ maxReplicas: 2 }));
    expect(counts(tenant, v2).at(-1)).toBe(8);
  });
});

test('kubectl apply refuses autoscaling beside anything else that sets the count', async () => {
  const tenant = await world.tenant('refused');
  const [template, { autoscaling }] = [standIn('v1'), scaling()];
  const group = { name: 'a', deployment: { template } };
  const cases: [object, RegExp][] = [
    [{ autoscaling, deployment: { template, replicas: 2 } }, /remove replicas, or autoscaling/],
    [{ autoscaling, template, replicas: 0 }, /remove replicas, or autoscaling/],
    [
      { workerGroups: [{ ...group, autoscaling, deployment: { template, replicas: 2 } }] },
      /workerGroups\[0\].*remove replicas/,
    ],
    [
      { autoscaling, template, drainingDeployment: { replicas: 1 } },
      /replace drainingDeployment with autoscaling.draining/,
    ],
    [{ autoscaling, workerGroups: [group] }, /belongs on each group/],
    [{ ...scaling({ minReplicas: 4 }), template }, /minReplicas cannot be above maxReplicas/],
    [{ ...scaling({ minReplicas: 0 }), template }, /autoscaling.minReplicas.*1 or more/],
  ];
  for (const [spec, message] of cases)
    await expect(tenant.apply(tenant.manifest(spec), '--dry-run=server')).rejects.toThrow(message);
});
