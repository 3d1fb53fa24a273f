// What docs/concepts.md says about Temporal itself, asked of a real server with pinned Python workers.
import { join } from 'node:path';
import { Client } from '@temporalio/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TEST_WORKERS } from '../../scripts/compiled-workers.ts';
import { findPythonPrograms } from '../../scripts/python.ts';
import { eventually } from '../support/eventually.ts';
import { startTemporalAlone, type TemporalAlone } from '../support/temporal-alone.ts';

const DRAINED = 5;

let temporal: TemporalAlone;
let client: Client;

beforeAll(async () => {
  temporal = await startTemporalAlone();
  client = new Client({ connection: temporal.connection });
});
afterAll(() => temporal.stop());

/** Two builds on the task queue of that name, of which v1 is current. */
async function twoBuilds(name: string) {
  const { workflowService } = temporal.connection;
  const command = [(await findPythonPrograms()).python, join(TEST_WORKERS, 'python/lifetimes.py')];
  for (const build of ['v1', 'v2']) {
    const env = {
      TEMPORAL_ADDRESS: temporal.address,
      TEMPORAL_TASK_QUEUE: name,
      TEMPORAL_DEPLOYMENT_NAME: name,
      TEMPORAL_WORKER_BUILD_ID: build,
    };
    temporal.supervisor.start({ command, env }, join(temporal.directory, `${name}-${build}.log`));
  }
  const deployment = { namespace: 'default', deploymentName: name, identity: 'tester' };
  const report = () => client.workflow.execute('report', { taskQueue: name, workflowId: `${name}-report` });
  const promote = async (buildId: string) => {
    await eventually(`${buildId} to be current`, () =>
      workflowService.setWorkerDeploymentCurrentVersion({ ...deployment, buildId }),
    );
    await eventually(`new workflows to reach ${buildId}`, async () => (await report()) === buildId);
  };
  const rampToV2 = (percentage: number) =>
    eventually('the ramp', () =>
      workflowService.setWorkerDeploymentRampingVersion({ ...deployment, buildId: 'v2', percentage }),
    );
  const isV1Drained = async () => {
    const { workerDeploymentInfo } = await workflowService.describeWorkerDeployment(deployment);
    const v1 = workerDeploymentInfo?.versionSummaries?.find((it) => it.deploymentVersion?.buildId === 'v1');
    return v1?.status === DRAINED;
  };
  await promote('v1');
  return { promote, rampToV2, isV1Drained };
}

const untilPinned = (workflowId: string) =>
  eventually(`${workflowId} to be pinned`, async () => {
    const { raw } = await client.workflow.getHandle(workflowId).describe();
    return raw.workflowExecutionInfo?.versioningInfo?.deploymentVersion?.buildId;
  });

async function everySecond(taskQueue: string, workflowType: string) {
  const schedule = await client.schedule.create({
    scheduleId: taskQueue,
    spec: { intervals: [{ every: '1s' }] },
    action: { type: 'startWorkflow', workflowType, taskQueue },
  });
  const info = async () => (await schedule.describe()).info;
  const newestRun = () =>
    eventually('a run', async () => (await info()).recentActions.at(-1)?.action.workflow.workflowId);
  return { info, newestRun, newestBuild: async () => untilPinned(await newestRun()) };
}

test('a pinned workflow keeps its children and its next run on its build, unless it asks to upgrade', async () => {
  const { promote } = await twoBuilds('family');
  const ways = ['child', 'continue', 'upgrade'];
  for (const workflowId of ways) {
    await client.workflow.start('wait', { taskQueue: 'family', workflowId });
    await untilPinned(workflowId);
  }
  await promote('v2');

  const endedOn: Record<string, string> = {};
  for (const how of ways) {
    await client.workflow.getHandle(how).signal('go', how);
    endedOn[how] = await client.workflow.getHandle(how).result();
  }
  expect(endedOn).toEqual({ child: 'v1', continue: 'v1', upgrade: 'v2' });
});

test("a Schedule's runs follow the ramp and the promotion, and it keeps no build from draining", async () => {
  const { promote, rampToV2, isV1Drained } = await twoBuilds('short');
  const { newestBuild } = await everySecond('short', 'report');
  expect(await newestBuild()).toBe('v1');

  await rampToV2(50);
  await eventually('a run on the ramping build', async () => (await newestBuild()) === 'v2');
  await eventually('a later run on the current build', async () => (await newestBuild()) === 'v1');

  await promote('v2');
  await eventually('v1 to drain', isV1Drained);
  expect(await newestBuild()).toBe('v2');
});

test('by default, a Schedule skips its runs while one is open on an old build', async () => {
  const { promote, isV1Drained } = await twoBuilds('long');
  const { info, newestRun, newestBuild } = await everySecond('long', 'wait');
  expect(await newestBuild()).toBe('v1');
  await promote('v2');

  const skipped = (await info()).numActionsSkippedOverlap;
  await eventually('more skipped runs', async () => (await info()).numActionsSkippedOverlap >= skipped + 3);
  expect((await info()).numActionsTaken).toBe(1);
  expect(await isV1Drained()).toBe(false);

  await client.workflow.getHandle(await newestRun()).signal('go', 'end');
  await eventually('the next run, on v2', async () => (await newestBuild()) === 'v2');
});
