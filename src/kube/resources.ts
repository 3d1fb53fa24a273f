import type { ControllerRevision, Deployment } from 'kubernetes-types/apps/v1';
import type { ConfigMap, Event, Namespace, Pod, Secret } from 'kubernetes-types/core/v1';
import type { KubeObject, Stored } from './objects.ts';

/** Where a kind lives in the API. `T` is what reading one returns. */
export interface Resource<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** How many are listed at a time, for a kind of which one user can have many large ones. */
  pageSize?: number;
  /** Never set: it only carries the type. */
  readonly object?: T;
}

export function resource<T extends KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> {
  return { apiVersion, kind, plural };
}

export const deployments = resource<Stored<Deployment>>('apps/v1', 'Deployment', 'deployments');
export const controllerRevisions = {
  ...resource<Stored<ControllerRevision>>('apps/v1', 'ControllerRevision', 'controllerrevisions'),
  pageSize: 10,
};
export const pods = resource<Stored<Pod>>('v1', 'Pod', 'pods');
export const secrets = resource<Stored<Secret>>('v1', 'Secret', 'secrets');
export const configMaps = resource<Stored<ConfigMap>>('v1', 'ConfigMap', 'configmaps');
export const namespaces = resource<Stored<Namespace>>('v1', 'Namespace', 'namespaces');
export const events = resource<Stored<Event>>('v1', 'Event', 'events');

export interface Location {
  namespace?: string;
  name?: string;
  subresource?: string;
}

export function rootOf(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

export function pathOf({ apiVersion, plural }: Resource, { namespace, name, subresource }: Location): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), plural, name, subresource];
  return [rootOf(apiVersion), ...segments.filter((segment) => segment !== undefined).map(pathSegment)].join('/');
}

function pathSegment(text: string): string {
  // Escaping leaves these three as they are, and each would address something else.
  if (text === '' || text === '.' || text === '..') throw new Error(`"${text}" is not a valid Kubernetes name`);
  return encodeURIComponent(text);
}
