import type { OwnerReference } from 'kubernetes-types/meta/v1';
import { API_VERSION } from '../api/names.ts';
import type { ResourceTemplate } from '../api/resource-template.ts';
import { workerNameOf } from './templates.ts';

// A WorkerDeployment does not own its templates, because Argo CD never prunes an object that has an owner. Its deletion
// removes them instead. Earlier releases and Temporal's Go controller did own them, and that reference is taken off.

/** The template's owners, without the reference that a controller gave it to its WorkerDeployment. */
export function foreignOwnersOf(template: ResourceTemplate): OwnerReference[] {
  const isOurs = ({ apiVersion, kind, name, controller }: OwnerReference) =>
    apiVersion === API_VERSION && kind === 'WorkerDeployment' && name === workerNameOf(template) && controller;
  return (template.metadata.ownerReferences ?? []).filter((owner) => !isOurs(owner));
}

export function isOwnedByWorkers(template: ResourceTemplate): boolean {
  return foreignOwnersOf(template).length < (template.metadata.ownerReferences?.length ?? 0);
}
