import { isMap } from '../../support/json.ts';
import { errorAt, type Path, type Remark } from './finding.ts';
import { type Schema, schemaOfField } from './schema.ts';
import { closest } from './spelling.ts';

// General validators know neither how the API server defaults and prunes nor its x-kubernetes keywords.

/** What the API server does before it validates: it drops nulls and fills in defaults. */
export function withDefaults(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (Array.isArray(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isMap(value)) return value;
  const defaults = Object.entries(schema.properties ?? {}).map(([key, field]) => [key, field.default] as const);
  const given = Object.entries(value).filter(([key, field]) => field !== null || !schemaOfField(schema, key));
  return Object.fromEntries(
    [...defaults, ...given]
      .filter(([, field]) => field !== undefined)
      .map(([key, field]) => [key, withDefaults(field, schemaOfField(schema, key))]),
  );
}

/** Types, bounds, and unknown or missing fields. */
export function checkStructure(value: unknown, schema: Schema, path: Path = []): Remark[] {
  const wrongType = typeProblem(value, schema);
  if (wrongType) return [errorAt(path, wrongType)];
  const own = boundProblems(value, schema).map((message) => errorAt(path, message));
  if (Array.isArray(value)) return [...own, ...checkItems(value, schema, path)];
  return isMap(value) ? [...own, ...checkFields(value, schema, path)] : own;
}

const TYPES: Record<string, [name: string, test: (value: unknown) => boolean]> = {
  object: ['a map of fields', isMap],
  array: ['a list', Array.isArray],
  string: ['a string', (value) => typeof value === 'string'],
  integer: ['a whole number', Number.isInteger],
  number: ['a number', Number.isFinite],
  boolean: ['true or false', (value) => typeof value === 'boolean'],
};

function typeProblem(value: unknown, schema: Schema): string | undefined {
  const allowed = schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : [schema.type ?? ''];
  const types = allowed.map((type) => TYPES[type]).filter((type) => type !== undefined);
  if (types.length === 0 || types.some(([, test]) => test(value))) return undefined;
  const found = Array.isArray(value) ? 'a list' : isMap(value) ? 'a map' : JSON.stringify(value).slice(0, 60);
  const quotable = allowed.includes('string') && ['number', 'boolean'].includes(typeof value);
  const unquotable =
    typeof value === 'string' &&
    /^(-?[0-9.]+|true|false)$/.test(value) &&
    !['array', 'object'].includes(schema.type ?? '');
  const fix = quotable ? '; put it in quotes' : unquotable ? '; remove the quotes' : '';
  return `must be ${types.map(([name]) => name).join(' or ')}, not ${found}${fix}`;
}

function boundProblems(value: unknown, schema: Schema): string[] {
  const within = (
    amount: number,
    least: number | undefined,
    most: number | undefined,
    say: (limit: string) => string,
  ) => [
    ...(least !== undefined && amount < least ? [say(`at least ${least}`)] : []),
    ...(most !== undefined && amount > most ? [say(`at most ${most}`)] : []),
  ];
  if (schema.enum && !schema.enum.includes(value)) return [`must be one of ${schema.enum.join(', ')}`];
  if (typeof value === 'number') {
    const [least, most] = schema.format === 'int32' ? [-(2 ** 31), 2 ** 31 - 1] : [];
    return within(value, schema.minimum ?? least, schema.maximum ?? most, (limit) => `must be ${limit}`);
  }
  if (typeof value === 'string') {
    const length = within(
      Array.from(value).length,
      schema.minLength,
      schema.maxLength,
      (limit) => `its length must be ${limit}`,
    );
    const fits = length.length > 0 || !schema.pattern || new RegExp(schema.pattern).test(value);
    return fits
      ? length
      : [
          `must ${isNamePattern(schema.pattern) ? 'be lower-case letters, digits and "-", to ' : ''}match ${schema.pattern}`,
        ];
  }
  const entries = (limit: string) => `the number of entries must be ${limit}`;
  if (Array.isArray(value)) return within(value.length, schema.minItems, schema.maxItems, entries);
  return isMap(value) ? within(Object.keys(value).length, schema.minProperties, schema.maxProperties, entries) : [];
}

const isNamePattern = (pattern = '') => /^\^\(?\[a-z0-9\]\(\[-a-z0-9/.test(pattern);

function checkItems(items: unknown[], schema: Schema, path: Path): Remark[] {
  const keys = schema['x-kubernetes-list-map-keys'];
  const unique = keys !== undefined || schema['x-kubernetes-list-type'] === 'set';
  const seen = new Set<string>();
  return items.flatMap((item, index) => {
    const remarks = checkStructure(item, schema.items ?? {}, [...path, index]);
    if (!unique || remarks.length > 0) return remarks;
    const identity =
      keys && isMap(item)
        ? keys.map((key) => `${key} ${JSON.stringify(item[key])}`).join(' and ')
        : JSON.stringify(item);
    if (seen.has(identity))
      return [errorAt([...path, index], `an earlier entry has ${identity} too; change or remove one`)];
    seen.add(identity);
    return [];
  });
}

function checkFields(fields: Record<string, unknown>, schema: Schema, path: Path): Remark[] {
  const missing = (schema.required ?? []).filter((key) => !Object.hasOwn(fields, key));
  const present = Object.entries(fields).flatMap(([key, value]) => {
    const field = schemaOfField(schema, key);
    if (field) return checkStructure(value, field, [...path, key]);
    if (schema['x-kubernetes-preserve-unknown-fields'] || !schema.type) return [];
    const meant = closest(key, Object.keys(schema.properties ?? {}));
    return [
      errorAt(
        [...path, key],
        `unknown field; ${meant ? `did you mean ${meant}?` : 'remove it, or check its indentation'}`,
      ),
    ];
  });
  return [...missing.map((key) => errorAt([...path, key], 'is required')), ...present];
}
