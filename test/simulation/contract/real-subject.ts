import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { LOOPBACK, reservePorts } from '../../../src/sandbox/ports.ts';
import { findPrograms } from '../../../src/sandbox/sandbox.ts';
import { Server } from '../../../src/sandbox/servers/server.ts';
import { temporalSpec } from '../../../src/sandbox/servers/temporal.ts';
import { Supervisor } from '../../../src/sandbox/supervisor.ts';
import { connectLocally } from '../../../src/sandbox/temporal-connection.ts';
import { systemClock } from '../../../src/support/clock.ts';
import type { TaskQueue, VersionName } from '../../../src/temporal/model.ts';
import { TemporalPool } from '../../../src/temporal/pool.ts';
import { traitsOf } from '../../support/temporal-traits.ts';
import { SERVER, type Subject } from './subject.ts';

const namespace = 'default';
const VERSIONED = 2;
const CONFIG = {
  'matching.maxVersionsInDeployment': SERVER.maxVersions,
  'matching.PollerHistoryTTL': `${SERVER.pollerLingerMs}ms`,
  'matching.wv.VersionDrainageStatusVisibilityGracePeriod': `${SERVER.drainageMs}ms`,
  'matching.wv.VersionDrainageStatusRefreshInterval': `${SERVER.drainageMs}ms`,
  'matching.maxTaskQueueIdleTime': `${SERVER.idleQueueMs}ms`,
  // The server's own spacing of writes, which the sandbox turns off.
  'history.workflowIdReuseMinimalInterval': undefined,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

/** The sandbox's Temporal server with no Kubernetes beside it, behind the controller's real gateway. */
export async function startRealServer(): Promise<Subject & { stop: () => Promise<void> }> {
  const [programs, ports] = [await findPrograms({}), await reservePorts()];
  const directory = await mkdtemp(join(tmpdir(), 'shiftboss-'));
  const supervisor = new Supervisor(directory);
  const server = new Server(
    { supervisor, directory, onCrash: console.error },
    temporalSpec(programs.temporal, ports, CONFIG),
  );
  await server.start();
  const hostPort = `${LOOPBACK}:${ports.temporal}`;
  const connection = connectLocally(hostPort);
  const api = connection.workflowService;
  const pools: TemporalPool[] = [];
  const workers = new Set<{ stopped: boolean }>();

  const keepPolling = async (
    { deploymentName, buildID }: VersionName,
    queue: TaskQueue,
    worker: { stopped: boolean },
  ) => {
    const deploymentOptions = { deploymentName, buildId: buildID, workerVersioningMode: VERSIONED };
    const request = { namespace, identity: 'worker', taskQueue: { name: queue.name }, deploymentOptions };
    const send = () =>
      queue.type === 'workflow' ? api.pollWorkflowTaskQueue(request) : api.pollActivityTaskQueue(request);
    while (!worker.stopped) await connection.withDeadline<unknown>(Date.now() + 70_000, send).catch(() => delay(200));
  };
  const terminate = async (workflowId: string) => {
    await api.terminateWorkflowExecution({ namespace, workflowExecution: { workflowId } });
  };

  return {
    traits: await traitsOf(connection),
    gateway(identity) {
      pools.push(new TemporalPool(identity, systemClock));
      return pools.at(-1)!.gatewayFor({ hostPort, namespace });
    },
    poll(version, queues) {
      const worker = { stopped: false };
      workers.add(worker);
      for (const queue of queues) void keepPolling(version, queue, worker);
      return () => void (worker.stopped = true);
    },
    terminate,
    makeUndeletable: ({ deploymentName, buildID }) =>
      terminate(`temporal-sys-worker-deployment-version:${deploymentName}:${buildID}`),
    now: Date.now,
    sleep: delay,
    async stop() {
      for (const worker of workers) worker.stopped = true;
      for (const pool of pools) pool.close();
      await server.stop();
      await connection.close();
      await supervisor.close();
      await ports.release();
    },
  };
}
