import { isDeepStrictEqual } from 'node:util';
import { customResourceDefinitions } from '../src/api/crds.ts';
import type { Schema as StructuralSchema } from '../src/plugin/lint/schema.ts';
import { emit } from './emit.ts';

type Schema = StructuralSchema & { description?: string };
type Fields = Record<string, Schema>;
interface Definition {
  spec: {
    group: string;
    scope: string;
    names: { kind: string; plural: string; shortNames?: string[] };
    versions: [{ name: string; schema: { openAPIV3Schema: Schema } }];
  };
}

/** Where a structure stands: its kind, and its path in that kind. */
interface Place {
  kind: string;
  path: string;
}

const INTRODUCTION = `# API reference

This page lists every field. \`npm run generate\` writes it from the schemas in \`src/api\`.
\`kubectl explain wd.spec.rollout\` shows the same text, and \`shiftboss lint\` checks a manifest against every rule,
including the formats and lengths of names that are left out here. A rule is quoted as the message that breaking it brings.

A field is a string unless it says otherwise or has fields of its own. A name that ends in \`[]\` is a list. A duration is
written like \`90s\`, \`10m\` or \`1h30m\`, and has no unit for days. PodTemplateSpec and Condition are Kubernetes' own types.`;

const DURATION_RULE = /^must be a duration of/;
const LOWER_BOUND_RULE = /^must be (\d+s? or more)$/;

const code = (value: unknown) => `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``;
const codes = (values: unknown[]) => values.map(code).join(', ');
const rulesOf = (schema: Schema) =>
  (schema['x-kubernetes-validations'] ?? []).map(({ message, rule, fieldPath }) =>
    [fieldPath && code(fieldPath.slice(1)), message ?? code(rule)].filter(Boolean).join(' '),
  );

/** The name of a type that the introduction explains, so that its insides need no listing. */
function knownTypeOf(schema: Schema): string | undefined {
  if (schema.properties?.spec?.properties?.containers) return 'PodTemplateSpec';
  if (schema.properties?.lastTransitionTime && schema.properties.type) return 'Condition';
  if (rulesOf(schema).some((rule) => DURATION_RULE.test(rule))) return 'duration';
  return schema.format === 'date-time' ? 'time' : undefined;
}

/** Undefined for a string and for an object whose fields follow. */
function typeOf(schema: Schema): string | undefined {
  const known = knownTypeOf(schema);
  if (known) return known;
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties) ?? 'string'}s`;
  return schema.type === 'string' || schema.properties ? undefined : (schema.type ?? 'any JSON');
}

function rangeOf(least: number | undefined, most: number | undefined): string | undefined {
  if (least === undefined) return most === undefined ? undefined : `up to ${most}`;
  return most === undefined ? `${least} or more` : `${least} to ${most}`;
}

/** What stands in brackets after a field's name. */
function traitsOf(field: Schema, isRequired: boolean): string[] {
  const value = field.items ?? field;
  const entries = rangeOf(field.minItems ?? field.minProperties, field.maxItems ?? field.maxProperties);
  const hasDefault = field.default !== undefined && field.default !== '' && !value.properties;
  return [
    typeOf(value),
    value.enum && `one of ${codes(value.enum)}`,
    rangeOf(value.minimum, value.maximum),
    ...rulesOf(value).map((rule) => LOWER_BOUND_RULE.exec(rule)?.[1]),
    entries && `${entries} entries`,
    hasDefault ? `default ${code(field.default)}` : isRequired ? 'required' : undefined,
  ].filter((trait) => trait !== undefined);
}

const sentenceOf = (rules: string[]) =>
  rules.length === 0 ? undefined : `_Rules:_ ${rules.map((rule) => `“${rule}”`).join(', ')}.`;

/** A rule on a single value only repeats what its type and description say. */
const compoundRulesOf = (schema: Schema) => (!knownTypeOf(schema) && schema.type === 'object' ? rulesOf(schema) : []);

/** Lists fields, and remembers them, so that those which come again are only pointed to. */
class Listing {
  private readonly listed: (Place & { fields: Fields; rules: string[] })[] = [];

  linesOf(parent: Schema, place: Place, indent = ''): string[] {
    const fields: Fields = parent.properties ?? {};
    const { names: shared, where } = this.overlapOf(fields, place);
    this.listed.push({ ...place, fields, rules: rulesOf(parent) });
    const own = Object.entries(fields).filter(([name]) => !shared.includes(name));
    const bare = own.filter(([, field]) => !field.description && field.type === 'string').map(([name]) => name);
    // The controller writes a status, so what it requires is of no use to a reader.
    const required = place.path.startsWith('status') ? [] : (parent.required ?? []);
    return [
      ...(shared.length > 0 ? [`${indent}- ${codes(shared)}: as in ${where}.`] : []),
      ...(bare.length > 0 ? [`${indent}- ${codes(bare)}`] : []),
      ...own
        .filter(([name]) => !bare.includes(name))
        .flatMap(([name, field]) => this.fieldLinesOf(name, field, required.includes(name), place, indent)),
    ];
  }

  private fieldLinesOf(name: string, field: Schema, isRequired: boolean, parent: Place, indent: string): string[] {
    const label = field.items ? `${name}[]` : name;
    const place = { kind: parent.kind, path: `${parent.path}.${label}` };
    const value = field.items ?? field;
    const fields = knownTypeOf(value) ? undefined : value.properties;
    const twin = fields && this.twinOf(value, place);
    const traits = traitsOf(field, isRequired);
    const head = traits.length > 0 ? `${code(label)} (${traits.join(', ')})` : code(label);
    const rules = [...(field.items ? rulesOf(field) : []), ...(twin ? [] : compoundRulesOf(value))];
    const text = [field.description, twin && `It is written like ${twin}.`, sentenceOf(rules)]
      .filter(Boolean)
      .join(' ');
    const line = `${indent}- ${head}${text && `: ${text}`}`;
    return fields && !twin ? [line, ...this.linesOf(value, place, `${indent}  `)] : [line];
  }

  private twinOf(schema: Schema, here: Place): string | undefined {
    const fields = schema.properties ?? {};
    const twin = this.listed.find(
      (other) => isDeepStrictEqual(other.fields, fields) && isDeepStrictEqual(other.rules, rulesOf(schema)),
    );
    return twin && Object.keys(fields).length > 1 ? nameOf(twin, here) : undefined;
  }

  /** The most fields that one earlier structure has too. A single one is shorter to repeat than to point to. */
  private overlapOf(fields: Fields, here: Place): { names: string[]; where?: string } {
    let best: { names: string[]; where?: string } = { names: [] };
    for (const other of this.listed) {
      const names = Object.keys(fields).filter((name) => isDeepStrictEqual(fields[name], other.fields[name]));
      if (names.length > Math.max(1, best.names.length)) best = { names, where: nameOf(other, here) };
    }
    return best;
  }
}

const nameOf = (place: Place, from: Place) =>
  place.kind === from.kind ? code(place.path) : `${place.kind}'s ${code(place.path)}`;

function sectionOf({ spec: { group, scope, names, versions } }: Definition, listing: Listing): string[] {
  const [version] = versions;
  const schema = version.schema.openAPIV3Schema;
  const { kind, plural, shortNames = [] } = names;
  const reach = scope === 'Cluster' ? 'cluster-scoped' : 'namespaced';
  const rules = [...rulesOf(schema), ...rulesOf(schema.properties?.spec ?? {})].filter(
    (rule) => rule !== 'spec is required',
  );
  const parts = ['spec', 'status'].flatMap((path) => {
    const part = schema.properties?.[path];
    return part ? [`### ${kind} ${path}`, listing.linesOf(part, { kind, path }).join('\n')] : [];
  });
  return [
    `## ${kind}`,
    `${schema.description} It is ${reach}, in ${code(`${group}/${version.name}`)}. kubectl knows it as ${codes([plural, ...shortNames])}.`,
    ...(rules.length > 0 ? ['Its rules:', rules.map((rule) => `- ${rule}`).join('\n')] : []),
    ...parts,
  ];
}

const definitions = customResourceDefinitions() as Definition[];
const listing = new Listing();
const generated = [
  INTRODUCTION,
  definitions.map(({ spec: { names } }) => `- [${names.kind}](#${names.kind.toLowerCase()})`).join('\n'),
  ...definitions.flatMap((definition) => sectionOf(definition, listing)),
].join('\n\n');

await emit('docs/reference/api.md', `${generated}\n`);
