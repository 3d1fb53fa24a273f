import { isDeepStrictEqual } from 'node:util';
import { customResourceDefinitions } from '../src/api/crds.ts';
import type { Schema as StructuralSchema } from '../src/plugin/lint/schema.ts';
import { emit } from './emit.ts';

const COMMAND = 'npm run generate';

type Schema = StructuralSchema & { description?: string };
interface Definition {
  spec: {
    group: string;
    scope: string;
    names: { kind: string; plural: string; shortNames?: string[] };
    versions: [{ name: string; schema: { openAPIV3Schema: Schema } }];
  };
}

const code = (value: unknown) => `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``;
const sentence = (text: string) => (/[.!?]$/.test(text) ? text : `${text}.`);
const cell = (text: string) => text.replaceAll('|', '\\|').replaceAll('\n', ' ');
const isPodTemplate = (schema: Schema) => !!schema.properties?.spec?.properties?.containers;
const rulesOf = (schema: Schema) =>
  (schema['x-kubernetes-validations'] ?? []).map(({ message, rule, fieldPath }) =>
    [fieldPath && code(fieldPath.slice(1)), message ?? code(rule)].filter(Boolean).join(' '),
  );

function typeOf(schema: Schema): string {
  if (isPodTemplate(schema)) return 'PodTemplateSpec';
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties)}`;
  return schema.format === 'date-time' ? 'time' : (schema.type ?? 'any');
}

function limitsOf(schema: Schema): string[] {
  const range = (least: number | undefined, most: number | undefined, label: string) => {
    if (least === undefined) return most === undefined ? [] : [`${label} at most ${most}`];
    return [most === undefined ? `${label} at least ${least}` : `${label} ${least} to ${most}`];
  };
  const inner = schema.items ?? schema.additionalProperties;
  return [
    ...(schema.enum ? [`one of ${schema.enum.map(code).join(', ')}`] : []),
    ...range(schema.minimum, schema.maximum, 'value'),
    ...range(schema.minLength, schema.maxLength, 'length'),
    ...range(schema.minItems ?? schema.minProperties, schema.maxItems ?? schema.maxProperties, 'entries'),
    ...(schema.pattern ? [`matches ${code(schema.pattern)}`] : []),
    ...rulesOf(schema),
    ...(inner ? limitsOf(inner) : []),
  ];
}

/** `seen` holds the fields listed so far, so that a repeated structure is only pointed to. */
function rowsOf(parent: Schema, prefix: string, seen: Map<string, Schema['properties']>): string[] {
  return Object.entries<Schema>(parent.properties ?? {}).flatMap(([name, field]) => {
    const path = `${prefix}.${name}${field.items?.properties ? '[]' : ''}`;
    const inner = field.items ?? field;
    const nested = isPodTemplate(field) ? undefined : inner.properties;
    const twin =
      nested && Object.keys(nested).length > 1 && [...seen].find(([, other]) => isDeepStrictEqual(other, nested))?.[0];
    if (nested && !twin) seen.set(path, nested);
    const fallback = field.default === undefined ? '' : code(field.default);
    const cells = [
      code(path),
      typeOf(field),
      fallback || (parent.required?.includes(name) ? 'required' : ''),
      [field.description, twin && `Its fields are those of ${code(twin)}.`].filter(Boolean).join(' '),
      limitsOf(field).join('<br>'),
    ];
    return [`| ${cells.map(cell).join(' | ')} |`, ...(nested && !twin ? rowsOf(inner, path, seen) : [])];
  });
}

function sectionOf({ spec }: Definition, earlier: Definition[]): string[] {
  const { group, scope, names, versions } = spec;
  const schemaOf = (definition: Definition['spec']) => definition.versions[0].schema.openAPIV3Schema;
  const schema = schemaOf(spec);
  const called = [names.plural, ...(names.shortNames ?? [])].map(code).join(', ');
  const head = [
    `## ${names.kind}`,
    `${schema.description} ${code(`${group}/${versions[0].name}`)}, scope ${scope}. For kubectl: ${called}.`,
  ];
  const twin = earlier.find((other) => isDeepStrictEqual(schemaOf(other.spec).properties, schema.properties));
  if (twin) return [...head, `Its fields are those of ${twin.spec.names.kind}.`];
  const parts = ['spec', 'status'].filter((part) => schema.properties?.[part]);
  const tables = parts.flatMap((part) => {
    const rows = rowsOf(schema.properties?.[part] ?? {}, part, new Map());
    return [
      `### ${names.kind} ${part}`,
      ['| Field | Type | Default | Meaning | Rules |', '|---|---|---|---|---|', ...rows].join('\n'),
    ];
  });
  const rules = [...rulesOf(schema), ...rulesOf(schema.properties?.spec ?? {})];
  if (rules.length === 0) return [...head, ...tables];
  return [...head, 'Rules on the whole object:', rules.map((rule) => `- ${sentence(rule)}`).join('\n'), ...tables];
}

const definitions = customResourceDefinitions() as Definition[];
const generated = `${[
  '# API reference',
  `Generated from the schemas in \`src/api\` by \`${COMMAND}\`. A rule is given as the message that breaking it brings. A PodTemplateSpec is Kubernetes' own.`,
  definitions.map(({ spec: { names } }) => `- [${names.kind}](#${names.kind.toLowerCase()})`).join('\n'),
  ...definitions.flatMap((definition, index) => sectionOf(definition, definitions.slice(0, index))),
].join('\n\n')}\n`;

await emit('docs/reference/api.md', generated);
