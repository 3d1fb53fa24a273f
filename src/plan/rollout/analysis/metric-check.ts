import type { Analysis } from '../../../api/desired.ts';
import { fillTokens, metricLabels } from '../../../api/metric-labels.ts';
import type { Check } from '../../../api/rollout-status.ts';
import type { Context } from '../../core/context.ts';
import { inconclusive } from './measurements.ts';

type PrometheusQuery = NonNullable<Analysis['prometheus']>[number];

/** Undefined while the answer is still to be fetched. */
export function checkMetric(
  { facts, snapshot }: Context,
  buildID: string,
  { name, query, min = -Infinity, max = Infinity }: PrometheusQuery,
): Check | undefined {
  const { metadata, spec } = snapshot.object;
  const temporalNamespace = spec?.workerOptions.temporalNamespace ?? '';
  const labels = metricLabels({ owner: metadata, buildID, temporalNamespace }, false);
  // Tokens stand inside quoted label values, and a namespace can hold any character.
  const escaped = (value: string) =>
    value.replace(/["'`\\\n]/g, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
  const { known, value: values = [], fault } = facts.ask('metric', { query: fillTokens(query, labels, escaped) });
  if (fault) return inconclusive(name, fault.message);
  if (!known) return undefined;

  const breach = (value: number) => Math.max(value > max ? value - max : 0, value < min ? min - value : 0);
  const nearLimitFirst = (a: number, b: number) => breach(b) - breach(a) || (max < Infinity ? b - a : a - b);
  const [worst] = values.filter((value) => !Number.isNaN(value)).sort(nearLimitFirst);
  const value = worst !== undefined && Number.isFinite(worst) ? Number(worst.toPrecision(6)) : undefined;
  if (worst !== undefined && breach(worst) > 0) {
    return {
      name,
      result: 'Failed',
      value,
      message: `${value ?? worst} is ${worst > max ? `above the maximum of ${max}` : `below the minimum of ${min}`}`,
    };
  }
  if (values.length === 0) return inconclusive(name, 'the query returned no series');
  if (values.some(Number.isNaN)) return inconclusive(name, 'the query returned NaN');
  return { name, result: 'Passed', value, message: `${value ?? worst} is within the limits` };
}
