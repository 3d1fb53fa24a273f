import * as z from 'zod';
import { sha256Hex } from '../../support/hash.ts';
import { isEmptyMap, type JsonMap, mapAt, sortedJson, valueAt } from '../../support/json.ts';
import { type Converted, withValue } from './values.ts';

// The annotation in which an object takes along what an older form cannot express.

export const CARRIED = 'shiftboss/carried';
const AT = ['metadata', 'annotations', CARRIED];
/** The API server's limit for all annotations of an object. */
const LARGEST_BYTES = 256 * 1024;

const entries = z.array(
  z.object({
    /** What each field held, by dotted path. */
    was: z.record(z.string(), z.unknown()),
    /** Fields that were absent. */
    added: z.array(z.string()).optional(),
    /** A hash of what took their place, which shows whether someone has edited it since. */
    left: z.string(),
  }),
);
export type Entry = z.output<typeof entries>[number];

const read = (object: JsonMap, field: string) => valueAt(object, ...field.split('.'));
const stateOf = (object: JsonMap, fields: string[]) =>
  sha256Hex(sortedJson(fields.toSorted().map((field) => read(object, field)))).slice(0, 12);
const assigned = (object: JsonMap, values: [string, unknown][]) =>
  values.reduce((next, [field, value]) => withValue(next, field.split('.'), value), object);

/** Sets fields, or removes those given as undefined, and says how to undo it. */
export function exchange(object: JsonMap, values: JsonMap): { object: JsonMap; entry: Entry } {
  const fields = Object.keys(values);
  const added = fields.filter((field) => read(object, field) === undefined);
  const was = Object.fromEntries(
    fields.filter((field) => !added.includes(field)).map((field) => [field, read(object, field)]),
  );
  const next = assigned(object, Object.entries(values));
  return { object: next, entry: { was, ...(added.length > 0 && { added }), left: stateOf(next, fields) } };
}

export function carriedBy(object: JsonMap): Entry[] {
  const text = valueAt(object, ...AT);
  if (text === undefined) return [];
  try {
    return entries.parse(JSON.parse(z.string().parse(text)));
  } catch {
    throw new Error(`annotation ${CARRIED} is damaged; restore it, or remove it to convert without what it holds`);
  }
}

export function carrying(object: JsonMap, carried: Entry[]): JsonMap {
  if (carried.length > 0) {
    const text = JSON.stringify(carried);
    if (Buffer.byteLength(text) > LARGEST_BYTES)
      throw new Error(`annotation ${CARRIED} would be over 256 KiB; remove the status or some workerGroups first`);
    return withValue(object, AT, text);
  }
  if (valueAt(object, ...AT) === undefined) return object;
  const bare = withValue(object, AT, undefined);
  const parent = AT.slice(0, -1);
  return isEmptyMap(valueAt(bare, ...parent)) ? withValue(bare, parent, undefined) : bare;
}

/** Puts back what was carried. An edit made meanwhile wins, and the carried value then stays in the annotation. */
export function restored(source: JsonMap): Converted {
  let object = source;
  const stuck: Entry[] = [];
  for (const entry of carriedBy(source).toReversed()) {
    const { was, added = [], left } = entry;
    const fields = [...Object.keys(was), ...added];
    const hasPlace = fields.every((field) => mapAt(object, ...field.split('.').slice(0, -1)));
    if (hasPlace && stateOf(object, fields) === left)
      object = assigned(object, [
        ...Object.entries(was),
        ...added.map((field): [string, unknown] => [field, undefined]),
      ]);
    // A newer status is no edit, and a default that we filled in held nothing.
    else if (Object.keys(was).some((field) => field.startsWith('spec.'))) stuck.unshift(entry);
  }
  const warnings = stuck.map(
    ({ was }) =>
      `${Object.keys(was).join(', ')} is not restored, because the spec was edited there; its value stays in annotation ${CARRIED}`,
  );
  return { object: carrying(object, stuck), warnings };
}
