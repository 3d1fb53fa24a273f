import type { ContainerStatus, Pod, PodCondition } from 'kubernetes-types/core/v1';

const STARTING = ['ContainerCreating', 'PodInitializing'];
const IMAGE_FAULTS = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];

/** Why a pod cannot run. The words stay the same while a container goes round its loop of failing and backing off. */
export function troubleOf(pod: Pod): string | undefined {
  const { status } = pod;
  const unscheduled = schedulingFailureOf(pod);
  if (unscheduled) return `a pod is unschedulable: ${unscheduled.message ?? unscheduled.reason}`;
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const fault = containers.map(containerTrouble).find((trouble) => trouble !== undefined);
  const unready = status?.containerStatuses?.find(({ ready, state }) => state?.running && !ready);
  return fault ?? (unready && `container ${unready.name} runs but does not pass its readiness probe`);
}

export function schedulingFailureOf(pod: Pod): PodCondition | undefined {
  return pod.status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
}

function containerTrouble({ name, image, state, lastState, restartCount }: ContainerStatus): string | undefined {
  const { reason = '', message } = state?.waiting ?? {};
  if (IMAGE_FAULTS.includes(reason)) return `image ${image} cannot be pulled`;
  const exit = state?.terminated ?? lastState?.terminated;
  const finishedItsJob = state?.terminated?.exitCode === 0 && restartCount === 0;
  if (exit && !finishedItsJob && (!state?.running || restartCount > 1)) {
    return `container ${name} is in a crash loop (${exit.reason === 'OOMKilled' ? 'out of memory' : `exit code ${exit.exitCode}`})`;
  }
  return reason && !STARTING.includes(reason) ? `container ${name} cannot start: ${message ?? reason}` : undefined;
}
