import { Environment } from '@marcbachmann/cel-js';
import { isMap } from '../../support/json.ts';
import { errorAt, type Path, type Remark } from './finding.ts';
import { type CelRule, type Schema, schemaOfField } from './schema.ts';

// The CRDs' own rules are run as they are, so that lint cannot drift from the API server.

const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable('self', 'dyn')
  .registerVariable('oldSelf', 'optional<dyn>')
  .registerFunction('string.charAt(int): string', (text: string, index: bigint) => text.charAt(Number(index)))
  .registerFunction('list.isSorted(): bool', (list: bigint[]) =>
    list.every((item, index) => item >= (list[index - 1] ?? item)),
  );

const NO_OLD_SELF: unknown = environment.evaluate('optional.none()');
const compiled = new Map<string, (context: Record<string, unknown>) => unknown>();

/** Field names that Kubernetes escapes, because CEL reserves them. */
const RESERVED = new Set(['namespace', 'in', 'as', 'if', 'for', 'import', 'package', 'return', 'var']);

/** Undefined for a rule about changes, which a new object is not put to. Throws for one that cannot be read. */
export function compileRule({ rule, optionalOldSelf }: CelRule): ((self: unknown) => unknown) | undefined {
  if (/\boldSelf\b/.test(rule) && !optionalOldSelf) return undefined;
  const program = compiled.get(rule) ?? environment.parse(rule);
  compiled.set(rule, program);
  return (self): unknown => program({ self, oldSelf: NO_OLD_SELF });
}

/** The rules that creating this value would break. They are not run on a part that `isBroken` says is malformed. */
export function checkRules(
  value: unknown,
  schema: Schema | undefined,
  isBroken: (path: Path) => boolean,
  path: Path = [],
): Remark[] {
  if (!schema) return [];
  const rules = isBroken(path) ? [] : (schema['x-kubernetes-validations'] ?? []);
  const self = rules.length > 0 ? toCel(value, schema) : undefined;
  const own = rules
    .filter((rule) => !holds(rule, self))
    .map(({ rule, message, fieldPath = '' }) =>
      errorAt([...path, ...fieldPath.split('.').slice(1)], message ?? `breaks the rule ${rule}`),
    );
  const inner = Array.isArray(value)
    ? value.flatMap((item, index) => checkRules(item, schema.items, isBroken, [...path, index]))
    : Object.entries(isMap(value) ? value : {}).flatMap(([key, field]) =>
        checkRules(field, schemaOfField(schema, key), isBroken, [...path, key]),
      );
  return [...own, ...inner];
}

function holds(rule: CelRule, self: unknown): boolean {
  try {
    return compileRule(rule)?.(self) !== false;
  } catch {
    // Our rules fail to evaluate only on a malformed field, which has its own error.
    return true;
  }
}

function toCel(value: unknown, schema: Schema | undefined): unknown {
  if (typeof value === 'number') return Number.isInteger(value) && schema?.type !== 'number' ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map((item) => toCel(item, schema?.items));
  if (!isMap(value)) return value;
  return new Map(
    Object.entries(value).map(([key, field]) => [
      schema?.properties && RESERVED.has(key) ? `__${key}__` : key,
      toCel(field, schema && schemaOfField(schema, key)),
    ]),
  );
}
