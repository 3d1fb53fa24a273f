import type { ContainerStatus, Pod } from 'kubernetes-types/core/v1';

const STARTING = ['ContainerCreating', 'PodInitializing'];
const IMAGE_FAULTS = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];

/** Why a pod cannot run. The words stay the same while a container goes round its loop of failing and backing off. */
export function troubleOf({ status }: Pod): string | undefined {
  const scheduled = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (scheduled?.status === 'False') return `a pod is unschedulable: ${scheduled.message ?? scheduled.reason}`;
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const fault = containers.map(containerTrouble).find((trouble) => trouble !== undefined);
  const unready = status?.containerStatuses?.find(({ ready, state }) => state?.running && !ready);
  return fault ?? (unready && `container ${unready.name} runs but does not pass its readiness probe`);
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
