import type { ContainerState, Pod, PodSpec } from 'kubernetes-types/core/v1';
import type { Stored } from '../../kube/objects.ts';

/** A pod from the API server, which always has these fields. */
export type LivePod = Stored<Pod> & { metadata: { namespace: string }; spec: PodSpec };

/** What the agent knows of one container. */
export interface ContainerReport {
  state: ContainerState;
  lastState: ContainerState;
  ready: boolean;
  restartCount: number;
}

/** A fault in a pod's spec or in what it refers to, as opposed to a failed call. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}
