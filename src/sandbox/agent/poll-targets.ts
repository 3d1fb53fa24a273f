import type { Environment } from './environment.ts';
import { loopbackAddress } from './loopback.ts';

export interface PollTarget {
  address: string;
  namespace: string;
  taskQueue: string;
  /** Absent for an unversioned worker. */
  version?: { deploymentName: string; buildId: string };
}

/** What a stand-in with this environment polls, and a line for its log that says so. */
export function pollTargets(env: Environment): { targets: PollTarget[]; summary: string } {
  const idle = (why: string) => ({ targets: [], summary: `polls nothing: ${why}` });
  const given = env.get('TEMPORAL_ADDRESS');
  if (!given) return idle('TEMPORAL_ADDRESS is not set');
  const address = loopbackAddress(given);
  if (!address) return idle(`${given} is not a loopback host and port, and a stand-in must not take real tasks`);

  const deploymentName = env.get('TEMPORAL_DEPLOYMENT_NAME');
  const buildId = env.get('TEMPORAL_WORKER_BUILD_ID');
  const listed = (env.get('TEMPORAL_TASK_QUEUE') ?? deploymentName ?? '').split(',').map((name) => name.trim());
  const queues = [...new Set(listed)].filter((name) => name !== '');
  if (queues.length === 0) return idle('TEMPORAL_TASK_QUEUE names no queue');

  const namespace = env.get('TEMPORAL_NAMESPACE') || 'default';
  const version = deploymentName && buildId ? { deploymentName, buildId } : undefined;
  const worker = version ? `build ${buildId} of ${deploymentName}` : 'an unversioned worker';
  return {
    targets: queues.map((taskQueue) => ({ address, namespace, taskQueue, version })),
    summary: `polls ${queues.join(', ')} in namespace ${namespace} at ${address} as ${worker}`,
  };
}
