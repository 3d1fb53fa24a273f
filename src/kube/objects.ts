import type { ManagedFieldsEntry, ObjectMeta, OwnerReference } from 'kubernetes-types/meta/v1';
import { valueAt } from '../support/json.ts';

export interface StoredMeta extends ObjectMeta {
  name: string;
  uid: string;
  resourceVersion: string;
}

/** An object as the API server returns it. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: StoredMeta;
}

export type Stored<T> = Omit<T, 'metadata'> & { metadata: StoredMeta };

export interface ObjectName {
  name: string;
  namespace?: string;
}

export function keyOf({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function parseKey(key: string): ObjectName {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

export function isTerminating(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

export function hasFinalizer(object: KubeObject, finalizer: string): boolean {
  return object.metadata.finalizers?.includes(finalizer) ?? false;
}

/** The finalizer by which the garbage collector deletes an object's children first. */
export const FOREGROUND = 'foregroundDeletion';

/** The API server takes it from our user agent. */
export const FIELD_MANAGER = 'shiftboss';

/** Who last set a field. A cache does not keep this. */
export function managersOf({ metadata }: KubeObject, path: string[]): string[] {
  const owns = ({ fieldsV1 }: ManagedFieldsEntry) => valueAt(fieldsV1, ...path.map((key) => `f:${key}`));
  return (metadata.managedFields ?? []).filter(owns).flatMap(({ manager }) => manager ?? []);
}
