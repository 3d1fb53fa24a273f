import { randomUUID } from 'node:crypto';
import proto from '@temporalio/proto';
import { describe, expect, test } from 'vitest';
import { gateIDPrefix } from '../../src/api/names.ts';
import { systemClock } from '../../src/support/clock.ts';
import { TemporalPool } from '../../src/temporal/pool.ts';
import { findQueuesInUse } from '../../src/temporal/workflows/queues-in-use.ts';
import { eventually, soon } from '../support/eventually.ts';
import { changes, conditionOf, NO_DELAYS, oldVersion, realWorker, standIn } from '../support/specs.ts';
import { type Interference, TemporalProxy } from '../support/temporal-proxy.ts';
import { useWorld } from '../support/use-world.ts';

// What differs between Temporal's releases and settings. A proxy makes the real server answer as an older one does.

const CAP = 3;
const world = useWorld({
  temporalConfig: {
    'matching.maxVersionsInDeployment': CAP,
    'frontend.WorkflowPauseEnabled': true,
    'frontend.WorkerHeartbeatsEnabled': true,
    'frontend.ListWorkersEnabled': true,
  },
});
const api = proto.temporal.api.workflowservice.v1;

function rewriting(Response: any, change: (response: any) => unknown): Interference {
  const rewrite = (bytes: Buffer) => {
    const response = Response.decode(bytes);
    change(response);
    return Response.encode(response).finish();
  };
  return { rewrite };
}

function as130(method: string): Interference | undefined {
  return method.startsWith('CreateWorkerDeployment') ? { code: 12, message: `unknown method ${method}` } : undefined;
}

function as129(method: string): Interference | undefined {
  if (method === 'ListWorkers') return { code: 12, message: 'method ListWorkers not supported' };
  if (method === 'DescribeWorkerDeploymentVersion')
    return rewriting(api.DescribeWorkerDeploymentVersionResponse, ({ versionTaskQueues }) => {
      for (const queue of versionTaskQueues) queue.stats &&= {};
    });
  if (method === 'DescribeWorkerDeployment')
    return rewriting(api.DescribeWorkerDeploymentResponse, ({ workerDeploymentInfo }) => {
      workerDeploymentInfo.routingConfigUpdateState = 0;
      for (const summary of workerDeploymentInfo.versionSummaries) summary.lastCurrentTime = null;
    });
  return as130(method);
}

async function behindProxy(namespace: string, interfere: TemporalProxy['interfere']) {
  const proxy = await TemporalProxy.start(world);
  proxy.interfere = interfere;
  return { proxy, tenant: await world.tenant(namespace, { hostPort: proxy.address }) };
}

function gatewayTo(hostPort: string) {
  const pool = new TemporalPool('tester', systemClock);
  world.onStop(() => pool.close());
  return pool.gatewayFor({ hostPort, namespace: 'default' });
}

describe.concurrent('Temporal', () => {
  test('1.29 puts no build to sleep and says why, undoes, and autoscales once it is upgraded', async () => {
    const { proxy, tenant } = await behindProxy('asleep', as129);
    const autoscaling = { maxReplicas: 2, stabilizationWindow: '1s', draining: { minReplicas: 0 } };
    const v1 = await tenant.ship(standIn('v1'), { autoscaling });
    await tenant.park(v1);
    const v2 = await tenant.ship(standIn('v2'));
    const stateOf = (status: any) => status.autoscaling?.find(({ buildID }: any) => buildID === v1)?.state;
    const counts = () => changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.replicas));

    const status = await tenant.until('the count', (status) => oldVersion(status, v1)?.pinnedWorkflows === 1);
    expect(conditionOf(status, 'Autoscaling')).toMatchObject({ status: 'False', reason: 'ServerTooOld' });
    expect([stateOf(status), counts()]).toEqual(['Holding', [1]]);
    expect(await tenant.warnings()).toEqual(['ServerTooOld']);

    await tenant.command('undo');
    await soon(async () => (await tenant.routing())?.current).toEqual(v1);
    await tenant.command('retry');
    await soon(async () => (await tenant.routing())?.current).toEqual(v2);

    proxy.interfere = () => undefined;
    await tenant.ship(undefined, { deploymentLabels: { server: 'upgraded' } });
    const upgraded = await tenant.until('v1 to sleep', (status) => stateOf(status) === 'Asleep');
    expect(conditionOf(upgraded, 'ServerSupport')).toBeUndefined();
    // As when an earlier release of the controller has put it to sleep on 1.29.
    proxy.interfere = as129;
    await soon(counts).toEqual([1, 0, 1]);
  });

  test('1.30, at a cap that the Connection does not state, has the cap named, and goes on once it is stated', async () => {
    const { tenant, proxy } = await behindProxy('capped', as130);
    const sunset = { minVersionsToKeep: 0 };
    for (let number = 1; number <= CAP; number++) await tenant.ship(standIn(`v${number}`), { sunset });
    const blocked = await tenant.edit(standIn('v4'));
    await tenant.untilPhase('RollingOut', /Worker Versioning.*Or Temporal is at its cap on versions.*holds 3/);
    expect((await tenant.deployments()).map(({ spec }) => spec.replicas)).toEqual([1, 1, 1, 1]);

    await tenant.connect({ hostPort: proxy.address, maxVersionsPerDeployment: CAP });
    await tenant.untilPhase('Running');
    expect((await tenant.routing())?.current).toBe(blocked);
  });

  test('calls a build drained whose last workflow is paused, and the build keeps its workers and its record', async () => {
    const tenant = await world.tenant('paused');
    const worker = realWorker('v1', { TEMPORAL_TASK_QUEUE: tenant.queue });
    const v1 = await tenant.ship(worker, { sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } });
    const held = await tenant.hold(v1);
    const { handle } = held;
    const aboutIt = () => ({ workflowId: handle.workflowId, reason: 'rollout', requestId: randomUUID() });
    await tenant.temporal('pauseWorkflowExecution', aboutIt());
    const running = `WorkflowId = '${handle.workflowId}' AND ExecutionStatus = 'Running'`;
    await soon(async () => (await world.client.workflow.count(running)).count).toEqual(0);

    const v2 = await tenant.ship(standIn('v2'));
    const status = await tenant.until('v1 to drain', (status) => oldVersion(status, v1)?.status === 'Drained');
    expect(oldVersion(status, v1)).toMatchObject({ pinnedWorkflows: 1, waitingFor: '1 pinned workflow to close' });
    expect((await tenant.shiftboss('workflows', ['--build', v1])).out).toContain(handle.workflowId);
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.replicas))).toEqual([1]);

    await tenant.temporal('unpauseWorkflowExecution', aboutIt());
    expect(await held.release()).toBe(v1);
    await soon(async () => (await tenant.routing())?.records).toEqual([v2]);
  });

  test('shows the queues of open and recent workflows and of their activities, but not those of gates', async () => {
    const tenant = await world.tenant('in-use', false);
    const { deploymentName } = tenant;
    const { enums } = proto.temporal.api;
    await tenant.start('any', undefined, 'open');
    await (await tenant.start('any', undefined, 'closed')).terminate();
    await tenant.start('any', undefined, 'gated', { workflowId: `test-${deploymentName}:v1-gated` });
    await tenant.start('any');
    const workerVersioningMode = enums.v1.WorkerVersioningMode.WORKER_VERSIONING_MODE_VERSIONED;
    const asWorker = { deploymentOptions: { deploymentName, buildId: 'v1', workerVersioningMode } };
    const poll = () => tenant.temporal('pollWorkflowTaskQueue', { ...asWorker, taskQueue: { name: tenant.queue } });
    // On a busy server, registering the build can outlast the poll's 2 s. A worker then polls again.
    await eventually('the build to register', poll);
    await tenant.temporal('setWorkerDeploymentCurrentVersion', { buildId: 'v1' });
    const taskToken = await eventually('a task', async () => {
      const { taskToken } = await poll();
      return taskToken.length > 0 && taskToken;
    });
    const activity = { activityId: '1', activityType: { name: 'slow' }, startToCloseTimeout: { seconds: 600 } };
    await tenant.temporal('respondWorkflowTaskCompleted', {
      ...asWorker,
      taskToken,
      versioningBehavior: enums.v1.VersioningBehavior.VERSIONING_BEHAVIOR_AUTO_UPGRADE,
      commands: [
        {
          commandType: enums.v1.CommandType.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK,
          scheduleActivityTaskCommandAttributes: { ...activity, taskQueue: { name: 'activities' } },
        },
      ],
    });

    const gateway = gatewayTo(world.sandbox.temporalAddress);
    const names = ['open', 'closed', 'gated', 'activities', "nobody's"];
    const use = { names, withinMs: 600_000, exceptIDPrefix: gateIDPrefix(deploymentName) };
    const inUseAt = (now: number) => findQueuesInUse(gateway, { deploymentName, buildID: 'v1' }, use, now);
    await soon(() => inUseAt(Date.now())).toEqual(['open', 'closed', 'activities']);
    await soon(() => inUseAt(Date.now() + use.withinMs)).toEqual(['open', 'activities']);
  });

  test("gives a build's heartbeats, whether it lists them in full or only names the workers", async () => {
    const { tenant, proxy } = await behindProxy('heartbeats', () => undefined);
    const { deploymentName } = tenant;
    const workerHeartbeat = ['v1', 'v2'].map((buildId, index) => ({
      workerInstanceKey: `worker-${buildId}`,
      taskQueue: 'orders',
      deploymentVersion: { deploymentName, buildId },
      status: proto.temporal.api.enums.v1.WorkerStatus.WORKER_STATUS_RUNNING,
      activityTaskSlotsInfo: { currentUsedSlots: index + 1 },
    }));
    await tenant.temporal('recordWorkerHeartbeat', { workerHeartbeat });
    const gateway = gatewayTo(proxy.address);
    const heartbeats = () => gateway.heartbeats({ deploymentName, buildID: 'v2' });
    await eventually('the heartbeats', async () => (await heartbeats()).length > 0);
    expect(await heartbeats()).toMatchObject([{ runningTasks: 2 }]);

    const onlyNames = rewriting(api.ListWorkersResponse, (response) => {
      response.workers = response.workersInfo.map(({ workerHeartbeat }: any) => ({
        workerInstanceKey: workerHeartbeat.workerInstanceKey,
        deploymentVersion: workerHeartbeat.deploymentVersion,
      }));
      response.workersInfo = [];
    });
    proxy.interfere = (method) => (method === 'ListWorkers' ? onlyNames : undefined);
    expect(await heartbeats()).toMatchObject([{ runningTasks: 2 }]);
    expect(proxy.count('DescribeWorker')).toBe(1);
  });
});
