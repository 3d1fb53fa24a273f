import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { Schema } from '../../scripts/pod-template/crd-schema.ts';
import generated from '../../src/api/pod-template.generated.json' with { type: 'json' };

export const POD_TEMPLATE_SCHEMA = generated as Schema;

/** Constraints on fields, by their paths, such as `.spec.containers.env.name`. */
export interface FieldRules {
  never: RegExp;
  alwaysPresent: RegExp;
  /** Present, and not "", 0 or false. */
  neverEmpty: RegExp;
}

// What Go escapes, what it does not, and keys that JavaScript orders or treats differently.
const FRAGMENTS = [
  ...Array.from('aZ19 <>&"\\/\b\f\n\t\0\x1f\x7fé\u2028\u2029\ue000\uffff😀'),
  '10',
  '__proto__',
  'constructor',
];
const SUFFIXES = ['', 'n', 'u', 'm', 'k', 'M', 'G', 'T', 'P', 'E', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** Templates of the schema's shape, with keys in any order, empty values, nulls and awkward text. */
export class RandomTemplates {
  /** The paths that were given a value, and those given an empty one. */
  readonly filled = new Set<string>();
  readonly emptied = new Set<string>();

  constructor(
    private state: number,
    private readonly rules: FieldRules,
  ) {}

  next(): PodTemplateSpec {
    return this.object(POD_TEMPLATE_SCHEMA, '', false) as PodTemplateSpec;
  }

  /** Any spelling that Go can read. */
  quantity(): string {
    const whole = this.below(5) ? this.digits(this.pick([3, 3, 8, 22])) : String(2n ** BigInt(this.below(66)));
    const fraction = this.below(2) ? `.${this.digits(this.pick([3, 3, 12]))}` : '';
    const exponent = `${this.pick(['e', 'E'])}${this.pick(['', '+', '-'])}${this.below(30)}`;
    return this.pick(['', '', '', '+', '-']) + whole + fraction + this.pick([...SUFFIXES, exponent, exponent]);
  }

  private value(schema: Schema, path: string, empty: boolean): unknown {
    if (schema.pattern) return empty ? this.pick([0, '0', '0.0Gi']) : this.quantityAt(path);
    if (schema['x-kubernetes-int-or-string'])
      return this.value({ type: this.pick(['string', 'integer']) }, path, empty);
    if (schema.type === 'string') return empty ? '' : this.text() + this.pick(['', '', '', '\ud800']);
    if (schema.type === 'boolean') return !empty;
    if (schema.type === 'integer') return empty ? 0 : this.pick([1, -1]) * (1 + this.below(2 ** 30));
    const { items, additionalProperties: values } = schema;
    if (items) return this.times(empty ? 0 : 1 + this.below(2), () => this.value(items, path, !this.below(8)));
    if (!values) return this.object(schema, path, empty);
    const entry = () => [this.text(), this.value(values, path, !this.below(8))] as const;
    return Object.fromEntries(this.times(empty ? 0 : 1 + this.below(4), entry));
  }

  private object(schema: Schema, parent: string, empty: boolean): object {
    const entries: [string, unknown][] = [];
    for (const [name, field] of Object.entries(schema.properties ?? {})) {
      const path = `${parent}.${name}`;
      if (this.rules.never.test(path)) continue;
      const value = this.field(field, path, empty);
      if (value !== undefined) entries.splice(this.below(entries.length + 1), 0, [name, value]);
    }
    return Object.fromEntries(entries);
  }

  private field(schema: Schema, path: string, inEmptyObject: boolean): unknown {
    const neverEmpty = this.rules.neverEmpty.test(path);
    if (!neverEmpty && !this.rules.alwaysPresent.test(path)) {
      if (inEmptyObject || !this.below(4)) return undefined;
      if (!this.below(12)) return null;
    }
    const empty = !neverEmpty && !this.below(4);
    (empty ? this.emptied : this.filled).add(path);
    return this.value(schema, path, empty);
  }

  private quantityAt(path: string): string | number {
    if (!this.below(5)) return 1 + this.below(5000);
    if (/\.(sizeLimit|divisor)$/.test(path)) return this.quantity();
    // The API server rounds lists of resources up to thousandths, which a CRD does not.
    const fraction = this.below(2) ? `.${this.digits(3)}` : '';
    return this.digits(5) + this.pick([fraction, 'm', `${fraction}k`, `${fraction}Mi`, `${fraction}Gi`, 'e3']);
  }

  private text(): string {
    return this.times(1 + this.below(3), () => this.pick(FRAGMENTS)).join('');
  }

  private digits(most: number): string {
    return this.times(1 + this.below(most), () => '0000123456789'.charAt(this.below(13))).join('');
  }

  private times<T>(length: number, make: () => T): T[] {
    return Array.from({ length }, make);
  }

  private pick<T>(choices: T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  /** A linear congruential generator; only its high bits are used. */
  private below(limit: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }
}

/** Every field of the schema, by its path. */
export function schemaFields(schema = POD_TEMPLATE_SCHEMA, parent = ''): [string, Schema][] {
  return Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
    [`${parent}.${name}`, field] as [string, Schema],
    ...schemaFields(field, `${parent}.${name}`),
  ]);
}
