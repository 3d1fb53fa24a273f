import { isMap, type JsonMap } from '../support/json.ts';

// Kubernetes' strategic merge patch, for pod templates. One difference: an entry that a patch adds to a list goes last,
// where Kubernetes puts it first. A new variable can then refer to the others, and a sidecar is never the first container.

export class PatchError extends Error {}

const CONTAINER_LISTS = { env: 'name', ports: 'containerPort', volumeMounts: 'mountPath', volumeDevices: 'devicePath' };

/** The lists that are merged entry by entry, and the field that tells entries apart. Any other list is replaced. */
const MERGE_KEYS = new Map([
  ...['containers', 'initContainers'].flatMap((list): [string, string][] => [
    [`spec.${list}`, 'name'],
    ...Object.entries(CONTAINER_LISTS).map(([field, key]): [string, string] => [`spec.${list}.${field}`, key]),
  ]),
  ...['volumes', 'imagePullSecrets', 'schedulingGates', 'resourceClaims'].map((list): [string, string] => [
    `spec.${list}`,
    'name',
  ]),
  ['spec.hostAliases', 'ip'],
  ['spec.topologySpreadConstraints', 'topologyKey'],
]);

/** Throws a PatchError that names the field. */
export function strategicMerge(template: object, patch: JsonMap): JsonMap {
  return mergeMap(template, patch, []) ?? {};
}

function fail(path: string[], problem: string): never {
  throw new PatchError(`${['patch', ...path].join('.')}: ${problem}`);
}

/** Undefined when the patch deletes the map. */
function mergeMap(present: unknown, patch: JsonMap, path: string[]): JsonMap | undefined {
  const { $patch, $retainKeys, ...fields } = patch;
  if ($patch === 'delete') return undefined;
  if ($patch !== undefined && $patch !== 'replace') fail(path, '$patch must be delete or replace');
  if ($retainKeys !== undefined && !Array.isArray($retainKeys)) fail(path, '$retainKeys must be a list of field names');

  const kept = Object.entries(isMap(present) && $patch !== 'replace' ? present : {});
  const merged = new Map(kept.filter(([key]) => $retainKeys?.includes(key) ?? true));
  for (const [key, value] of Object.entries(fields)) {
    if (key.startsWith('$')) fail(path, `${key} is not supported; use $patch or $retainKeys`);
    const next = mergeValue(merged.get(key), value, [...path, key]);
    if (next === undefined) merged.delete(key);
    else merged.set(key, next);
  }
  return Object.fromEntries(merged);
}

function mergeValue(present: unknown, patch: unknown, path: string[]): unknown {
  const mergeKey = MERGE_KEYS.get(path.join('.'));
  if (patch === null) return undefined;
  if (mergeKey && isMap(patch) && patch.$patch === 'delete') return undefined;
  if (mergeKey) return mergeList(Array.isArray(present) ? present.filter(isMap) : [], patch, mergeKey, path);
  return isMap(patch) ? mergeMap(present, patch, path) : patch;
}

function mergeList(present: JsonMap[], patch: unknown, mergeKey: string, path: string[]): JsonMap[] {
  if (!Array.isArray(patch) || !patch.every(isMap)) fail(path, `it must be a list of entries with a ${mergeKey} each`);
  const isReplacement = (entry: JsonMap) => entry.$patch === 'replace' && entry[mergeKey] === undefined;
  let list: JsonMap[] = patch.some(isReplacement) ? [] : present;
  for (const entry of patch.filter((each) => !isReplacement(each))) {
    if (entry[mergeKey] == null) fail(path, `each entry needs a ${mergeKey}`);
    const matches = (other: JsonMap) => other[mergeKey] === entry[mergeKey];
    list = (list.some(matches) ? list : [...list, { [mergeKey]: entry[mergeKey] }]).flatMap<JsonMap>((other) =>
      matches(other) ? (mergeMap(other, entry, path) ?? []) : other,
    );
  }
  return list;
}
