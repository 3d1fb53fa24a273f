import type { Deployment } from 'kubernetes-types/apps/v1';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { OwnerReference } from 'kubernetes-types/meta/v1';
import type { DeploymentSettings } from '../api/desired.ts';
import { ANNOTATION, API_VERSION } from '../api/names.ts';
import type { StoredMeta } from '../kube/objects.ts';
import { credentialUseIn } from './connection.ts';
import { deploymentName } from './names.ts';
import { type Slot, selectorLabels } from './pod-template.ts';

export function ownerReference({ name, uid }: StoredMeta, blockOwnerDeletion: boolean): OwnerReference {
  return { apiVersion: API_VERSION, kind: 'WorkerDeployment', name, uid, controller: true, blockOwnerDeletion };
}

/** Whatever its UID: a restored child still names the object that it had before. */
export function refersToWorkerDeployment(owner: OwnerReference, name: string): boolean {
  return owner.apiVersion === API_VERSION && owner.kind === 'WorkerDeployment' && owner.name === name;
}

/** The value of an annotation that lists the keys we manage. */
export function keyList(values: object): string | undefined {
  return Object.keys(values).sort().join(',') || undefined;
}

export interface DeploymentParts {
  /** With everything injected. */
  template: PodTemplateSpec;
  replicas?: number;
  settings: DeploymentSettings;
  labels: Record<string, string>;
  owners: OwnerReference[];
}

export function renderDeployment(
  slot: Slot,
  { template, replicas, settings, labels, owners }: DeploymentParts,
): Deployment {
  const managedLabels = keyList(labels);
  const managedSettings = keyList(settings);
  const credentialUse = credentialUseIn(template);
  return {
    metadata: {
      name: deploymentName(slot.owner.name, slot.group, slot.buildID),
      namespace: slot.owner.namespace,
      labels: { ...labels, ...selectorLabels(slot) },
      annotations: {
        ...template.metadata?.annotations,
        ...(credentialUse && { [ANNOTATION.credentialUse]: credentialUse }),
        ...(managedLabels && { [ANNOTATION.managedLabels]: managedLabels }),
        ...(managedSettings && { [ANNOTATION.managedSettings]: managedSettings }),
      },
      ownerReferences: owners,
    },
    spec: { ...settings, replicas, selector: { matchLabels: selectorLabels(slot) }, template },
  };
}
