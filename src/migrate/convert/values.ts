import { isMap, type JsonMap } from '../../support/json.ts';

/** A copy with the field set, or removed when the value is undefined. A field that stays keeps its place. */
export function withValue(root: JsonMap, [key, ...rest]: string[], value: unknown): JsonMap {
  if (key === undefined) return root;
  const present = Object.hasOwn(root, key) ? root[key] : undefined;
  if (rest.length > 0 && !isMap(present) && value === undefined) return root;
  const next = rest.length > 0 ? withValue(isMap(present) ? present : {}, rest, value) : value;
  return next === undefined ? without(root, [key]) : { ...root, [key]: next };
}

export const without = (map: JsonMap, keys: string[]): JsonMap =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

export const only = (map: JsonMap, keys: string[]): JsonMap =>
  Object.fromEntries(Object.entries(map).filter(([key]) => keys.includes(key)));

/** Puts other fields where the first of `keys` stood. */
export function substituted(map: JsonMap, keys: string[], fields: JsonMap): JsonMap {
  const first = Object.keys(map).find((key) => keys.includes(key));
  return Object.fromEntries(
    Object.entries(map).flatMap((entry) => {
      if (entry[0] === first) return Object.entries(fields);
      return keys.includes(entry[0]) ? [] : [entry];
    }),
  );
}

export interface Converted {
  object: JsonMap;
  warnings: string[];
}

/** What the older form has at the top of the spec, and the newer under `deployment`. */
export const OLD_FORM_FIELDS = ['replicas', 'minReadySeconds', 'progressDeadlineSeconds', 'template'];
