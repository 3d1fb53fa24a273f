import * as z from 'zod';
import { withRules } from './fields.ts';

const LABEL_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const LABEL_KEY = `^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?${LABEL_NAME}$`;
const LONGEST_KEY = 317;
const MOST_TERMS = 64;

const labelValue = () => z.string().regex(new RegExp(`^(${LABEL_NAME})?$`));

const requirement = withRules(
  z.object({
    key: z.string().max(LONGEST_KEY).regex(new RegExp(LABEL_KEY)).describe("The label's key."),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label is tested.'),
    values: z.array(labelValue()).optional().describe('For In and NotIn.'),
  }),
  {
    cel: "(self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)",
    holds: ({ operator, values = [] }) => ['In', 'NotIn'].includes(operator) === values.length > 0,
    message: 'give values with In and NotIn, and none with Exists and DoesNotExist',
  },
);

/** Kubernetes' own LabelSelector. */
export const labelSelector = () =>
  z
    .object({
      matchLabels: z.record(z.string(), labelValue()).optional().describe('Labels that must all have these values.'),
      matchExpressions: z.array(requirement).max(MOST_TERMS).optional().describe('Tests that must all pass.'),
    })
    .meta({ 'x-kubernetes-map-type': 'atomic' });

export type LabelSelector = z.output<ReturnType<typeof labelSelector>>;
type Requirement = z.output<typeof requirement>;

/** The terms of a selector that the labels fail, as kubectl writes them. The labels are selected when there is none. */
export function unmetTerms(selector: LabelSelector, labels: Record<string, string> = {}): string[] {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  const equalities = Object.entries(matchLabels).map(
    ([key, value]): Requirement => ({ key, operator: 'In', values: [value] }),
  );
  const present = new Map(Object.entries(labels));
  return [...equalities, ...matchExpressions].filter((term) => !isMet(term, present.get(term.key))).map(written);
}

function isMet({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  const isListed = value !== undefined && values.includes(value);
  const outcomes = { In: isListed, NotIn: !isListed, Exists: value !== undefined, DoesNotExist: value === undefined };
  return outcomes[operator];
}

function written({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
}
