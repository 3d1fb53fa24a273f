import type { z } from 'zod';
import { API_GROUP, OWN_API_GROUP } from '../../api/names.ts';
import { resourceTemplateSpec } from '../../api/resource-template.ts';
import { type TemplateRule, templateRules } from '../../api/template-rules.ts';
import { workerDeploymentSpec } from '../../api/worker-deployment.ts';
import { isMap, type JsonMap, mapAt } from '../../support/json.ts';
import { checkRules } from './cel.ts';
import { errorAt, fieldOf, type Path, type Remark, warningAt } from './finding.ts';
import { KINDS, type Kind } from './kinds.ts';
import { closest } from './spelling.ts';
import { checkStructure, withDefaults } from './structure.ts';

const OUR_GROUPS = [API_GROUP, OWN_API_GROUP];

type Fields = Record<string, unknown>;

export function kindOf({ apiVersion, kind }: Fields): Kind | undefined {
  return KINDS.find((known) => known.apiVersion === apiVersion && known.kind === kind);
}

/** Other kinds are none of our business, unless they are a slip away from ours. */
export function checkForeign({ apiVersion, kind }: Fields): Remark[] {
  const version = typeof apiVersion === 'string' ? apiVersion : '';
  const named = KINDS.find((known) => known.kind === kind);
  const group = version.split('/')[0] ?? '';
  // Other projects have a kind named Connection too.
  if (named && (!version.includes('/') || closest(group, OUR_GROUPS)))
    return [errorAt(['apiVersion'], `must be ${named.apiVersion}`)];
  if (!OUR_GROUPS.includes(group)) return [];
  if (typeof kind !== 'string') return [errorAt(['kind'], 'is required')];
  const meant = closest(
    kind,
    KINDS.map((known) => known.kind),
  );
  // So do other projects in our API group.
  return [
    meant
      ? errorAt(['kind'], `unknown kind; did you mean ${meant}?`)
      : warningAt(['kind'], 'Shiftboss has no such kind, so it is not checked'),
  ];
}

/** What the API server or the controller would refuse, and the object as it would be stored. */
export function checkObject(given: Fields, { kind, schema }: Kind): { stored: Fields; errors: Remark[] } {
  const stored = withDefaults({ ...given, metadata: given.metadata ?? {} }, schema) as Fields;
  const malformed = checkStructure(stored, schema);
  const { metadata } = stored;
  if (isMap(metadata) && metadata.name === undefined && !metadata.generateName)
    malformed.push(errorAt(['metadata', 'name'], 'is required'));
  // A rule on a field with a malformed part would only repeat that error in other words.
  const broken = new Set(malformed.flatMap(({ path }) => [path, ...holdersOf(path)]).map(fieldOf));
  const errors = [...malformed, ...checkRules(stored, schema, (path) => broken.has(fieldOf(path)))];
  return { stored, errors: errors.length > 0 ? errors : (BEYOND_THE_CRD[kind]?.(stored) ?? []) };
}

/** The map that a field is in, and the list that this map is in. */
function holdersOf(path: Path): Path[] {
  return typeof path.at(-2) === 'number' ? [path.slice(0, -1), path.slice(0, -2)] : [path.slice(0, -1)];
}

function issuesOf(schema: z.ZodType, spec: unknown): Remark[] {
  const issues = schema.safeParse(spec).error?.issues ?? [];
  return issues.map(({ path, message }) => errorAt(['spec', ...(path as Path)], message));
}

/** What the controller or the admission policy checks, because a CRD cannot. */
const BEYOND_THE_CRD: Record<string, (stored: Fields) => Remark[]> = {
  WorkerDeployment: ({ spec }) => issuesOf(workerDeploymentSpec, spec),
  WorkerResourceTemplate(stored) {
    const issues = issuesOf(resourceTemplateSpec, stored.spec);
    if (issues.length > 0) return issues;
    const template = mapAt(stored, 'spec', 'template') ?? {};
    return brokenRules(templateRules(false), template, errorAt);
  },
};

/** Each rule that a template's content breaks, at the field with which the rule's message begins. */
export function brokenRules(rules: TemplateRule[], template: JsonMap, remarkAt: typeof errorAt): Remark[] {
  return rules.flatMap((rule) => {
    const [field = '', ...rest] = rule.message.split(': ');
    return rule.holds(template) ? [] : remarkAt(field.split('.'), rest.join(': '));
  });
}
