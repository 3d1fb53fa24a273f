import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { memoised } from '../support/memo.ts';
import { goJson, goString, isJsonObject, type JsonObject, sortedEntries } from './go-json.ts';
import { canonicalQuantity } from './quantity.ts';
import { type Field, STRUCTS, type Struct } from './template-fields.ts';

/**
 * The stored pod template, byte for byte as Go serialises the typed object. Build IDs are hashes of this text, so any
 * change to it starts a rollout of every WorkerDeployment that it touches.
 */
export const templateJson = memoised((template: PodTemplateSpec) => valueJson(template, 'PodTemplateSpec'));

function valueJson(value: unknown, type: string | undefined): string {
  if (Array.isArray(value)) return `[${value.map((item) => itemJson(item, type)).join(',')}]`;
  return itemJson(value, type);
}

/** Go reads a null in a list or map as the zero value. */
function itemJson(value: unknown, type: string | undefined): string {
  const struct = type === undefined ? undefined : STRUCTS.get(type);
  if (struct && isJsonObject(value ?? {})) return structJson((value ?? {}) as JsonObject, struct);
  if (type === 'Quantity') return quantityJson(value ?? 0);
  if (type === 'Quantities' && isJsonObject(value)) return mapJson(value, 'Quantity');
  if (type === 'Strings' && isJsonObject(value)) return mapJson(value, undefined);
  return goJson(value ?? (type === 'Integer' ? 0 : ''));
}

function quantityJson(value: unknown): string {
  return goJson(typeof value === 'string' || typeof value === 'number' ? canonicalQuantity(value) : value);
}

function mapJson(map: JsonObject, type: string | undefined): string {
  const members = sortedEntries(map).map(([key, value]) => `${goString(key)}:${itemJson(value, type)}`);
  return `{${members.join(',')}}`;
}

function structJson(object: JsonObject, struct: Struct): string {
  const members: string[] = [];
  for (const [name, field] of struct) {
    const json = fieldJson(object[name], field);
    if (json !== undefined) members.push(`"${name}":${json}`);
  }
  // Fields newer than the table reach the pods, so an edit to one must make a new build too.
  for (const [name, value] of sortedEntries(object)) {
    if (!struct.has(name) && value !== null) members.push(`${goString(name)}:${goJson(value)}`);
  }
  return `{${members.join(',')}}`;
}

/** Undefined when Go leaves the field out. */
function fieldJson(given: unknown, { type, keepsZero, whenAbsent }: Field): string | undefined {
  const value = given ?? whenAbsent;
  if (value === undefined) return undefined;
  if (value === null) return 'null';
  return keepsZero || !isEmpty(value, type) ? valueJson(value, type) : undefined;
}

/** Go's `omitempty`. A struct or quantity that is present is never empty. */
function isEmpty(value: unknown, type: string | undefined): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (type === 'Strings' || type === 'Quantities') return isJsonObject(value) && sortedEntries(value).length === 0;
  return type === undefined && (value === '' || value === 0 || value === false);
}
