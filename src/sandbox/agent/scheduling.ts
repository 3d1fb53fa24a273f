import type { PodSpec } from 'kubernetes-types/core/v1';

export const NODE_NAME = 'sandbox';

/** The scheduler's message when the pod does not fit the node. Only `nodeSelector` is considered. */
export function whyUnschedulable(spec: PodSpec, nodeLabels: Record<string, string> = {}): string | undefined {
  const fits = Object.entries(spec.nodeSelector ?? {}).every(([label, value]) => nodeLabels[label] === value);
  return fits ? undefined : "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.";
}
