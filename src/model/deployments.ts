import type { ControllerRevision, Deployment as KubernetesDeployment } from 'kubernetes-types/apps/v1';
import { ANNOTATION, DEFAULT_GROUP, LABEL } from '../api/names.ts';
import type { KubeObject, Stored } from '../kube/objects.ts';
import { fromTimestamp } from '../support/time.ts';
import { conditionOf } from './conditions.ts';

// What a Deployment says about its pods.

export type Deployment = Stored<KubernetesDeployment>;
export type Revision = Stored<ControllerRevision>;

export const buildOf = (object: KubeObject) => object.metadata.labels?.[LABEL.buildID] ?? '';
export const groupOf = (object: KubeObject) => object.metadata.labels?.[LABEL.group] ?? DEFAULT_GROUP;
export const wantedPods = (deployment: Deployment) => deployment.spec?.replicas ?? 1;

export const isAsleep = ({ metadata }: Deployment) => !!metadata.annotations?.[ANNOTATION.asleep];

export function sumOf(deployments: Deployment[], counter: 'replicas' | 'readyReplicas' | 'availableReplicas'): number {
  return deployments.reduce((sum, { status }) => sum + (status?.[counter] ?? 0), 0);
}

/** Until then, its status describes an earlier spec. */
export function isObserved({ metadata, status }: Deployment): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
}

export function availableSince(deployment: Deployment): number | undefined {
  const available = conditionOf(deployment.status, 'Available');
  return available?.status === 'True' ? fromTimestamp(available.lastTransitionTime) : undefined;
}

/** A Deployment at zero calls itself Available too. */
export function hasAvailablePods(deployment: Deployment): boolean {
  return availableSince(deployment) !== undefined && (deployment.status?.availableReplicas ?? 0) > 0;
}

export function isEmpty(deployment: Deployment): boolean {
  return wantedPods(deployment) === 0 && isObserved(deployment) && (deployment.status?.replicas ?? 0) === 0;
}

export function hasOutdatedPods({ status }: Deployment): boolean {
  return (status?.replicas ?? 0) > (status?.updatedReplicas ?? 0);
}

/** Whether every pod runs the present template and is available. */
export function isRolledOut(deployment: Deployment): boolean {
  const available = deployment.status?.availableReplicas ?? 0;
  return isObserved(deployment) && !hasOutdatedPods(deployment) && available >= wantedPods(deployment);
}

/** By Kubernetes' own deadline. */
export function hasStalled(deployment: Deployment): boolean {
  return isObserved(deployment) && conditionOf(deployment.status, 'Progressing')?.reason === 'ProgressDeadlineExceeded';
}

export function templateHashOf({ metadata, spec }: Deployment): string | undefined {
  return (
    spec?.template.metadata?.annotations?.[ANNOTATION.templateHash] ??
    metadata.annotations?.[ANNOTATION.assumedTemplateHash]
  );
}
