import type { ResourceTemplate } from '../api/resource-template.ts';
import { keyOf } from '../kube/objects.ts';

export function workerNameOf({ spec }: ResourceTemplate): string {
  return (spec?.workerDeploymentRef ?? spec?.temporalWorkerDeploymentRef)?.name ?? '';
}

export function workerKeyOf(template: ResourceTemplate): string {
  return keyOf({ namespace: template.metadata.namespace, name: workerNameOf(template) });
}

/** Undefined stands for every group. */
export function groupsOf({ spec }: ResourceTemplate): string[] | undefined {
  return spec?.workerGroup ? [spec.workerGroup] : spec?.workerGroups;
}
