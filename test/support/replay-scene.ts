import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { Client } from '@temporalio/client';
import { buildGoWorker, buildJavaWorker, TEST_WORKERS } from '../../scripts/compiled-workers.ts';
import { findPythonPrograms } from '../../scripts/python.ts';
import { eventually } from './eventually.ts';
import type { TemporalAlone } from './temporal-alone.ts';

/** The command of each worker in test/workers. */
export const TEST_WORKER = {
  typescript: async () => [process.execPath, join(TEST_WORKERS, 'typescript/worker.js')],
  python: async () => [(await findPythonPrograms()).python, join(TEST_WORKERS, 'python/worker.py')],
  go: buildGoWorker,
  java: buildJavaWorker,
};
export type Sdk = keyof typeof TEST_WORKER;

/** Where a run of `order` stands: after a task with no command, after one that set a month's timer, or closed. */
export type Stage = 'waiting' | 'sleeping' | 'closed';

/** Starts a run of a test worker's workflow, and resolves when it is at the stage. */
export async function orderAt(
  client: Client,
  stage: Stage,
  options: { taskQueue: string; workflowId: string },
  type = 'order',
) {
  const handle = await client.workflow.start(type, options);
  const isIdleAfter = (attributes: string) => async () => {
    const { events } = (await handle.fetchHistory()) as any;
    const since = events.findLastIndex((event: any) => event[attributes]);
    return since >= 0 && events.slice(since).some((event: any) => event.workflowTaskCompletedEventAttributes);
  };
  await eventually(`${options.workflowId} to wait`, isIdleAfter('activityTaskCompletedEventAttributes'));
  if (stage === 'waiting') return handle;
  await handle.signal('go');
  await eventually(`${options.workflowId} to sleep`, isIdleAfter('workflowExecutionSignaledEventAttributes'));
  if (stage === 'sleeping') return handle;
  await handle.signal('go');
  await handle.result();
  return handle;
}

/** A deployment whose first build is current, and the way to replay its workflows on another. */
export async function replayScene(
  temporal: TemporalAlone,
  sdk: Sdk,
  name: string,
  variables: Record<string, string> = {},
) {
  const { address, connection, directory, supervisor } = temporal;
  const client = new Client({ connection });
  const command = await TEST_WORKER[sdk]();
  const env = {
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: 'default',
    TEMPORAL_TASK_QUEUE: name,
    TEMPORAL_DEPLOYMENT_NAME: name,
    ...variables,
  };
  const first = { ...env, TEMPORAL_WORKER_BUILD_ID: 'v1', MARKS: join(directory, `${name}-first.txt`) };
  const startWorker = (more: object = {}) =>
    supervisor.start({ command, env: { ...first, ...more } }, join(directory, `${name}.log`));
  const worker = startWorker();
  const deployment = { namespace: 'default', deploymentName: name };
  await eventually('the first build to be current', () =>
    connection.workflowService.setWorkerDeploymentCurrentVersion({ ...deployment, buildId: 'v1', identity: 'tester' }),
  );

  const marks = join(directory, `${name}-replayed.txt`);
  return {
    client,
    command,
    /** A file that exists once a replayed worker has run an activity. */
    marks,
    startWorker,
    stopFirstBuild: () => worker.stop(0),
    order: (workflowId: string, stage: Stage, type?: string) =>
      orderAt(client, stage, { taskQueue: name, workflowId }, type),
    untilListed: (query: string, count: number) =>
      eventually(
        'the list',
        async () => (await client.workflow.count(`TaskQueue = '${name}' AND ${query}`)).count === count,
      ),
    async builds() {
      const { workerDeploymentInfo } = await connection.workflowService.describeWorkerDeployment(deployment);
      return workerDeploymentInfo!.versionSummaries!.map((summary) => summary.deploymentVersion!.buildId);
    },
    async replay(flags: string[], more: Record<string, string> = {}, workerCommand = command) {
      const args = [resolve('dist/shiftboss.js'), 'replay', ...flags, '--', ...workerCommand];
      const child = spawn(process.execPath, args, {
        env: { PATH: process.env.PATH, ...env, MARKS: marks, ...more },
        timeout: 200_000,
      });
      const [out, err, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
      return { out, err, code };
    },
  };
}
