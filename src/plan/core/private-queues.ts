import type { TaskQueue, VersionDetail } from '../../temporal/model.ts';
import type { Version } from './versions.ts';

// Some task queues belong to one process. They come and go with it, but stay in its version's list for good.

/** What Kubernetes adds to a Deployment's name to name a pod: the ReplicaSet's hash, and five random characters. */
const POD_SUFFIX = /^-[bcdfghjklmnpqrstvwxz2-9]{5,10}-[bcdfghjklmnpqrstvwxz2-9]{5}/;

/** Whether an SDK made the queue for itself. No workflow or activity of the user's runs there. */
export const isSystemQueue = ({ name }: TaskQueue) => name.startsWith('temporal-sys/');

/** Whether the queue is the SDK's own, or is named after the host of one of the build's pods. */
export function isPrivateQueue(queue: TaskQueue, version: Version | undefined): boolean {
  const namesAPodOf = (deploymentName: string) =>
    queue.name
      .split(deploymentName)
      .slice(1)
      .some((rest) => POD_SUFFIX.test(rest));
  return isSystemQueue(queue) || !!version?.deployments.some(({ metadata }) => namesAPodOf(metadata.name));
}

/** The queues that are not private to one of the build's processes. */
export function sharedQueues(queues: TaskQueue[], version: Version | undefined): TaskQueue[] {
  return queues.filter((queue) => !isPrivateQueue(queue, version));
}

/** The queues that the build's workers should go on polling, whichever of its pods come and go. */
export function lastingQueues(queues: TaskQueue[], version: Version | undefined): TaskQueue[] {
  const shared = sharedQueues(queues, version);
  return shared.length > 0 ? shared : queues;
}

/** The names of the queues on which a version runs users' workflows. */
export function workflowQueuesOf(detail: VersionDetail | undefined): string[] {
  const queues = detail?.taskQueues ?? [];
  return queues.filter((queue) => queue.type === 'workflow' && !isSystemQueue(queue)).map(({ name }) => name);
}
