import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import {
  changes,
  conditionOf,
  NO_DELAYS,
  neverPolling,
  oldVersion,
  progressive,
  realWorker,
  standIn,
} from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const rampsOf = (statuses: any[]) => changes(statuses.flatMap((status) => status.targetVersion.rampPercentage ?? []));

async function loadOf(tenant: Tenant, buildId: string): Promise<any[]> {
  const request = { deploymentVersion: { deploymentName: tenant.deploymentName, buildId }, reportTaskQueueStats: true };
  return (await tenant.temporal('describeWorkerDeploymentVersion', request)).versionTaskQueues;
}

describe.concurrent('a rollout', () => {
  test('leaves a pinned workflow on v1, runs new ones on v2, and stops v1 only after it closes', async () => {
    const tenant = await world.tenant('pinned');
    const worker = (tag: string) => realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue });
    const v1 = await tenant.ship(worker('v1'), { sunset: NO_DELAYS });
    const held = await tenant.hold(v1);
    const v1Pods = await tenant.podUIDs(v1);

    const v2 = await tenant.ship(worker('v2'));
    await tenant.untilNewWorkflowsRunOn(v2);
    const status = await tenant.until('the count', (status) => oldVersion(status, v1)?.pinnedWorkflows === 1);
    expect(oldVersion(status, v1)).toMatchObject({ status: 'Draining', waitingFor: '1 pinned workflow to close' });
    expect(await tenant.podUIDs(v1)).toEqual(v1Pods);
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.replicas))).toEqual([1]);

    expect(await held.release()).toBe(v1);
    await tenant.until('v1 to go', (status) => !status.deprecatedVersions);
    expect(await tenant.pods(v1)).toEqual([]);
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.replicas))).toEqual([1, 0]);
    expect(await tenant.routing()).toMatchObject({ current: v2, records: [v1, v2] });
    expect(
      (await tenant.events()).map(({ reason }) => reason).filter((reason) => reason !== 'RolloutComplete'),
    ).toEqual([
      'DeploymentCreated',
      'Promoted',
      'DeploymentCreated',
      'Promoted',
      'DeploymentScaled',
      'DeploymentDeleted',
    ]);
  });

  test('makes the first build current at once, and takes the next through each step', async () => {
    const tenant = await world.tenant('steps');
    const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([10, '4s'], [60, '4s']) });
    expect(rampsOf(tenant.statuses())).toEqual([]);

    const v2 = await tenant.ship(standIn('v2'));
    const moves = (await tenant.events()).filter(({ reason }) => ['Ramped', 'Promoted'].includes(reason));
    expect(moves.map(({ message }) => message)).toEqual([
      expect.stringMatching(`^make build ${v1} current, skipping its steps because no build is current`),
      `ramp build ${v2} to 10%, step 1 of 2`,
      `ramp build ${v2} to 60%, step 2 of 2`,
      `make build ${v2} current`,
    ]);
    expect(rampsOf(tenant.statuses())).toEqual([10, 60]);
    const { manager, ...routing } = (await tenant.routing())!;
    expect(routing).toMatchObject({ current: v2, ramping: undefined });
    const home = await tenant.kubectl('get', 'namespace', 'default', '--output=jsonpath={.metadata.uid}');
    expect(manager).toBe(`shiftboss/${home}`);
    const version = await tenant.temporal('describeWorkerDeploymentVersion', {
      deploymentVersion: { deploymentName: tenant.deploymentName, buildId: v2 },
    });
    expect(String(version.workerDeploymentVersionInfo.metadata.entries['temporal.io/controller'].data)).toBe(
      JSON.stringify(manager),
    );
  });

  test('ramps the first build when unversioned workers serve its queues', async () => {
    const tenant = await world.tenant('unversioned');
    tenant.pollFromOutside();
    await tenant.untilNewWorkflowsRunOn('unversioned');
    const v1 = await tenant.edit(standIn('v1'), { rollout: progressive([50, '1h']) });
    await tenant.untilRamp(50);
    expect(await tenant.routing()).toMatchObject({ current: undefined, ramping: v1, percentage: 50 });
  });

  test('under Manual leaves routing and the manager identity alone, and follows a promotion by hand', async () => {
    const tenant = await world.tenant('manual');
    const v1 = await tenant.edit(standIn('v1'), { rollout: { strategy: 'Manual' } });
    const status = await tenant.untilPhase('Paused', /strategy is Manual/);
    expect(conditionOf(status, 'Progressing')).toMatchObject({ status: 'True', reason: 'WaitingForPromotion' });
    expect(await tenant.routing()).toMatchObject({ current: undefined, manager: '' });

    await tenant.temporal('setWorkerDeploymentCurrentVersion', { buildId: v1 });
    await tenant.untilPhase('Running');
    expect(await tenant.routing()).toMatchObject({ current: v1, manager: '' });
  });

  test('waits while someone else is the manager, and goes on with the Kubernetes side', async () => {
    const tenant = await world.tenant('manager');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.temporal('setWorkerDeploymentManager', { self: true, identity: 'on-call' });

    const v2 = await tenant.edit(standIn('v2'), { deploymentLabels: { team: 'payments' } });
    const status = await tenant.untilPhase('Paused', /on-call manages the routing/);
    expect(conditionOf(status, 'Progressing').reason).toBe('ManagedElsewhere');
    expect((await tenant.deployment(v1)).metadata.labels.team).toBe('payments');
    expect(await tenant.routing()).toMatchObject({ current: v1, manager: 'on-call' });

    await tenant.temporal('setWorkerDeploymentManager', { identity: 'on-call' });
    await tenant.untilPhase('Running');
    expect((await tenant.routing())?.current).toBe(v2);
    expect(await tenant.warnings()).toEqual(['ManagedElsewhere']);
  });

  test('takes the manager identity back from its own bare name', async () => {
    const tenant = await world.tenant('legacy');
    await tenant.ship(standIn('v1'));
    await tenant.temporal('setWorkerDeploymentManager', { self: true, identity: 'shiftboss' });
    await tenant.ship(standIn('v2'));
    expect((await tenant.routing())?.manager).toMatch(/^shiftboss\/.+/);
  });

  test('holds a build that drops a task queue which a workflow uses, and names it, until that is allowed', async () => {
    const tenant = await world.tenant('queues');
    const v1 = await tenant.ship(standIn('v1', { TEMPORAL_TASK_QUEUE: 'charges,refunds' }));
    await tenant.park(v1, 'refunds');
    const template = standIn('v2', { TEMPORAL_TASK_QUEUE: 'charges' });
    const v2 = await tenant.deploy({ deployment: { replicas: 1, template, progressDeadlineSeconds: 10 } });
    const status = await tenant.untilPhase(
      'Degraded',
      /does not poll refunds \(workflow\), refunds \(activity\).*allowRemovedTaskQueues/,
    );
    expect(conditionOf(status, 'Stalled')).toMatchObject({ status: 'True', reason: 'TaskQueuesMissing' });
    expect((await tenant.routing())?.current).toBe(v1);

    await tenant.ship(undefined, { rollout: { allowRemovedTaskQueues: true } });
    expect((await tenant.routing())?.current).toBe(v2);
  });

  test('goes on without the idle queues that pods name after themselves, although its gates have run on them', async () => {
    const tenant = await world.tenant('host-queues');
    const env = [
      { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: 'TEMPORAL_TASK_QUEUE', value: `${tenant.queue},$(POD)` },
    ];
    const v1 = await tenant.ship(standIn('v1', {}, { env }), { rollout: { gate: { workflowType: 'checkOrders' } } });
    const [{ metadata: pod }] = await tenant.pods(v1);
    const ownQueue = ({ name, type }: any) => name === pod.name && type === 1;
    // The gate's own task counts as work for half a minute.
    await eventually(
      'the queue to be idle',
      async () => (await loadOf(tenant, v1)).find(ownQueue).stats.tasksAddRate === 0,
    );
    await tenant.ship(standIn('v2', {}, { env }));
    expect(await tenant.warnings()).toEqual([]);
    const told = (await tenant.events()).filter(({ reason }) => reason === 'TaskQueuesLeftBehind');
    expect(told.map(({ message }) => message)).toEqual([expect.stringContaining(`${pod.name} (activity)`)]);
  });

  test("goes back past an idle queue that the bad build added, and says so when Temporal's own check holds that", async () => {
    const tenant = await world.tenant('added-queue');
    const v1 = await tenant.ship(standIn('v1'));
    const v2 = await tenant.ship(standIn('v2', { TEMPORAL_TASK_QUEUE: `${tenant.queue},added` }));
    await soon(async () => (await loadOf(tenant, v2)).length).toEqual(4);
    expect((await tenant.shiftboss('undo')).code).toBe(0);
    await tenant.untilPhase('Degraded', /routing is held on build/);
    expect((await tenant.routing())?.current).toBe(v1);
    expect(await tenant.events('Warning')).toContainEqual(
      expect.objectContaining({ reason: 'TaskQueuesLeftBehind', message: expect.stringContaining('added (activity)') }),
    );

    await tenant.command('retry');
    await tenant.untilPhase('Running');
    await eventually('the queue to be busy', async () => {
      await tenant.start('placeOrder', undefined, 'added');
      return (await loadOf(tenant, v2)).some(({ name, stats }: any) => name === 'added' && stats.tasksAddRate > 0);
    });
    await tenant.command('undo');
    const held = await tenant.untilPhase(
      'Degraded',
      /leaving added \(workflow\).*missing active.*allowRemovedTaskQueues/,
    );
    expect(conditionOf(held, 'Stalled').reason).toBe('TaskQueuesMissing');
    await tenant.edit(undefined, { rollout: { allowRemovedTaskQueues: true } });
    await tenant.untilPhase('Degraded', /routing is held on build/);
    expect((await tenant.routing())?.current).toBe(v1);
  });

  test.each<[string, (tenant: Tenant) => Promise<unknown>]>([
    ['promote', (tenant) => tenant.shiftboss('promote', ['--full'])],
    ['share', (tenant) => tenant.patch({ spec: { rollout: { minAvailablePercentage: 30 } } })],
  ])(
    'says that a quota refuses the pods that it asked for, and goes on with those that fit (%s)',
    async (way, goOn) => {
      const tenant = await world.tenant(`quota-${way}`);
      await tenant.kubectl('create', 'quota', 'pods', '--hard=pods=8');
      const v1 = await tenant.deploy({ deployment: { template: standIn('v1') } });
      await tenant.untilPhase('Running');
      await tenant.kubectl('scale', `deployment/${(await tenant.deployment(v1)).metadata.name}`, '--replicas=6');
      await tenant.until('six pods', (status) => status.availableReplicas === 6);

      const v2 = await tenant.deploy({ deployment: { template: standIn('v2') } });
      await tenant.untilPhase('RollingOut', /4 more pods.*asked for 6.*exceeded quota: pods.*--full/);
      expect([(await tenant.routing())?.current, await tenant.warnings()]).toEqual([v1, ['NoRoomForPods']]);
      await goOn(tenant);
      await tenant.untilPhase('ScalingUp', /with 2 of 6 pods ready.*exceeded quota/);
      expect((await tenant.routing())?.current).toBe(v2);
    },
  );

  test('promotes worker groups together', async () => {
    const tenant = await world.tenant('groups');
    const spec = (tag: string, payments: object) => ({
      workerGroups: [
        {
          name: 'flows',
          deployment: { replicas: 1, template: standIn(tag, { TEMPORAL_TASK_QUEUE: 'flows' }) },
          deploymentLabels: { tier: 'gold' },
          drainingDeployment: { replicas: 1 },
        },
        { name: 'payments', deployment: { replicas: 2, template: payments, strategy: { type: 'Recreate' } } },
        { name: 'spare', deployment: { replicas: 0, template: neverPolling(tag) } },
      ],
      sunset: NO_DELAYS,
    });
    const payments = (tag: string) =>
      standIn(tag, { TEMPORAL_TASK_QUEUE: 'payments' }, { envFrom: [{ secretRef: { name: tag } }] });
    await tenant.kubectl('create', 'secret', 'generic', 'v1');
    const v1 = await tenant.deploy(spec('v1', payments('v1')));
    const { currentVersion } = await tenant.untilPhase('Running');
    expect(currentVersion.workerGroups.map(({ name }: any) => name)).toEqual(['flows', 'payments', 'spare']);
    const layout = (await tenant.deployments(v1)).map(({ metadata, spec }) => [
      spec.selector.matchLabels['temporal.io/worker-group'],
      spec.replicas,
      spec.strategy.type,
      metadata.labels.tier,
    ]);
    expect(layout).toEqual([
      ['flows', 1, 'RollingUpdate', 'gold'],
      ['payments', 2, 'Recreate', undefined],
      ['spare', 0, 'RollingUpdate', undefined],
    ]);

    const v2 = await tenant.deploy(spec('v2', payments('v2')));
    await tenant.until(
      'only payments to be missing',
      (status) => status.targetVersion.status === 'Inactive' && /in group payments: .*v2/.test(status.message),
    );
    expect((await tenant.routing())?.current).toBe(v1);

    await tenant.kubectl('create', 'secret', 'generic', 'v2');
    await tenant.until('v1 to go', (status) => status.currentVersion.buildID === v2 && !status.deprecatedVersions);
    expect(await tenant.deployments(v1)).toEqual([]);
  });
});
