import { isMap, isSameJson, type JsonMap } from '../support/json.ts';

/** The merge patch that turns `present` into exactly `wanted`: a plain merge would keep the keys that `wanted` lacks. */
export function replacing(present: unknown, wanted: unknown): unknown {
  if (!isMap(present) || !isMap(wanted)) return wanted;
  const removed = Object.keys(present).map((key) => [key, null]);
  const kept = Object.entries(wanted).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, replacing(present[key], value)]],
  );
  return Object.fromEntries([...removed, ...kept]);
}

/** Like `replacing`, but without the fields that stay as they are. It must be sent with the version of `present`. */
export function changing(present: JsonMap, wanted: JsonMap): unknown {
  const changedOf = (map: JsonMap) =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !isSameJson(present[key], wanted[key])));
  return replacing(changedOf(present), changedOf(wanted));
}
