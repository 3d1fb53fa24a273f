import { setTimeout as delay } from 'node:timers/promises';
import { systemClock } from '../../../src/support/clock.ts';
import type { TaskQueue, VersionName } from '../../../src/temporal/model.ts';
import { TemporalPool } from '../../../src/temporal/pool.ts';
import { startTemporalAlone } from '../../support/temporal-alone.ts';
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
};

/** The sandbox's Temporal server with no Kubernetes beside it, behind the controller's real gateway. */
export async function startRealServer(): Promise<Subject & { stop: () => Promise<void> }> {
  const { address: hostPort, connection, stop } = await startTemporalAlone(CONFIG);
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
      await stop();
    },
  };
}
