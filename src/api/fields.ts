import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import * as z from 'zod';
import { DURATION_PATTERN, parseDuration } from './duration.ts';

/** One rule, twice: the API server enforces `cel`, and the controller runs `holds` on objects stored before the rule. */
export interface Rule<T> {
  cel: string;
  /** Absent when a stored object that breaks the rule can still be served. */
  holds?(value: T): boolean;
  /** Says how to fix it. */
  message: string;
}

/**
 * Put a rule on the narrowest field that it reads: the API server forgives a stored violation only while that field
 * is unchanged. For the same reason `cel` must never fail to evaluate, which is not forgiven.
 */
export function withRules<S extends z.ZodType>(schema: S, ...rules: Rule<z.output<S>>[]): S {
  const checked = rules.reduce(
    (next, rule) => next.refine((value) => rule.holds?.(value) ?? true, rule.message),
    schema,
  );
  const inherited = (schema.meta()?.['x-kubernetes-validations'] ?? []) as unknown[];
  const added = rules.map(validationOf);
  return checked.meta({ ...schema.meta(), 'x-kubernetes-validations': [...inherited, ...added] });
}

/**
 * Before 1.33 the API server forgives no stored violation when the status is written. An object that can still be
 * served needs its status, so a rule without `holds` forgives an unchanged value by itself.
 */
function validationOf<T>(rule: Rule<T>): object {
  const { cel, message } = rule;
  const judgesChanges = cel.includes('oldSelf');
  if ('holds' in rule || judgesChanges) return { rule: cel, message };
  return { rule: `(oldSelf.hasValue() && oldSelf.value() == self) || (${cel})`, message, optionalOldSelf: true };
}

export function exactlyOneOf<T extends object>(fields: (keyof T & string)[], message: string): Rule<T> {
  return {
    cel: `[${fields.map((field) => `has(self.${field})`).join(', ')}].exists_one(set, set)`,
    holds: (value) => fields.filter((field) => value[field] !== undefined).length === 1,
    message,
  };
}

export const int32 = () => z.int32().meta({ format: 'int32' });

export const atLeast = (least: number) =>
  withRules(int32(), {
    cel: `self >= ${least}`,
    holds: (value) => value >= least,
    message: `must be ${least} or more`,
  });

export const duration = () =>
  withRules(z.string().max(64), {
    cel: `self.matches('${DURATION_PATTERN}')`,
    holds: (text) => parseDuration(text) !== undefined,
    message:
      'must be a duration of 0s or more, such as 90s, 10m or 1h30m; there is no unit for days, so write 7d as 168h',
  });

export const durationOfAtLeastASecond = () =>
  withRules(duration(), {
    cel: `!self.matches('${DURATION_PATTERN}') || duration(self) >= duration('1s')`,
    holds: (text) => (parseDuration(text) ?? Infinity) >= 1000,
    message: 'must be 1s or more',
  });

export const timestamp = () => z.string().meta({ format: 'date-time' });

export const dnsLabel = () => z.string().regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

export const keySelector = (kind: string) =>
  z
    .object({
      name: z.string().default('').describe(`Name of the ${kind}, in this namespace.`),
      key: z.string().describe(`Key in the ${kind}.`),
      optional: z.boolean().optional().describe(`When true, a missing ${kind} or key is not an error.`),
    })
    .meta({ 'x-kubernetes-map-type': 'atomic' });

/** Marks the places where the CRD gets Kubernetes' own pod template schema. */
export const POD_TEMPLATE_MARK = 'x-pod-template';

/** Passed through untouched, since its exact content decides the build ID. */
export const podTemplate = () =>
  withRules(
    z
      .custom<PodTemplateSpec>((value) => typeof value === 'object' && value !== null)
      .meta({ [POD_TEMPLATE_MARK]: true }),
    {
      cel: 'has(self.spec) && size(self.spec.containers) > 0',
      holds: (template) => (template.spec?.containers?.length ?? 0) > 0,
      message: 'needs at least one container under spec.containers',
    },
  );

export const condition = () =>
  z.object({
    type: z.string().max(316),
    status: z.enum(['True', 'False', 'Unknown']),
    reason: z.string().max(1024),
    message: z.string().max(32768),
    observedGeneration: z.int().optional(),
    lastTransitionTime: timestamp(),
  });

export type Condition = z.output<ReturnType<typeof condition>>;
