import * as z from 'zod';
import { atLeast, podTemplate, withRules } from './fields.ts';

export const DEFAULT_PROGRESS_DEADLINE_SECONDS = 600;

type PodCount = number | string;
const isZero = (count: PodCount | undefined) => count === 0 || count === '0%';

// Before 1.34 the API server ignores maxLength on an int-or-string, and prices a rule as if the string had 3 MiB. One
// pass over that, in each of 32 worker groups, is over its limit, and it refuses the whole CRD. So the rules below use
// nothing that is priced by length: no matches(), no string(), and `in [int]` where `== int` would be usual.
const celIsZero = (field: string) => `has(self.${field}) && (self.${field} == 0 || self.${field} == '0%')`;

interface PercentageForm {
  cel: string;
  pattern: RegExp;
}

function percentageOfUpTo(digits: number): PercentageForm {
  const positions = Array.from({ length: digits }, (_, index) => index);
  const isDigit = "self.charAt(i) >= '0' && self.charAt(i) <= '9'";
  const conditions = [
    `size(self) >= 2 && size(self) <= ${digits + 1}`,
    "self.charAt(size(self) - 1) == '%'",
    `[${positions.join(',')}].all(i, i >= size(self) - 1 || ${isDigit})`,
  ];
  return { cel: conditions.join(' && '), pattern: new RegExp(`^[0-9]{1,${digits}}%$`) };
}

const ANY_PERCENTAGE = percentageOfUpTo(9);
const UP_TO_100: PercentageForm = {
  cel: `self == '100%' || ${percentageOfUpTo(2).cel}`,
  pattern: /^(100|[0-9]{1,2})%$/,
};

const podCount = (percentage: PercentageForm, message: string) =>
  withRules(z.union([z.int(), z.string()]).meta({ 'x-kubernetes-int-or-string': true, maxLength: 16 }), {
    cel: `type(self) in [int] ? self >= 0 : ${percentage.cel}`,
    holds: (count) => (typeof count === 'number' ? count >= 0 : percentage.pattern.test(count)),
    message,
  });

const rollingUpdate = withRules(
  z.object({
    maxUnavailable: podCount(UP_TO_100, 'must be a number of pods such as 2, or a percentage from 0% to 100%')
      .optional()
      .describe(
        'How many pods may be unavailable during the roll: a number, or a percentage rounded down. Default 25%.',
      ),
    maxSurge: podCount(ANY_PERCENTAGE, 'must be a number of pods such as 2, or a percentage such as 10%')
      .optional()
      .describe('How many extra pods may run during the roll: a number, or a percentage rounded up. Default 25%.'),
  }),
  {
    cel: `!(${celIsZero('maxUnavailable')} && ${celIsZero('maxSurge')})`,
    holds: ({ maxUnavailable, maxSurge }) => !(isZero(maxUnavailable) && isZero(maxSurge)),
    message: 'maxUnavailable and maxSurge cannot both be 0, or no pod could ever be replaced; raise one of them',
  },
);

const strategy = withRules(
  z.object({
    type: z.enum(['RollingUpdate', 'Recreate']).optional().describe('RollingUpdate when omitted.'),
    rollingUpdate: rollingUpdate.optional().describe('The pace of a rolling update.'),
  }),
  {
    cel: "!(has(self.type) && self.type == 'Recreate' && has(self.rollingUpdate))",
    holds: (value) => !(value.type === 'Recreate' && value.rollingUpdate),
    message: 'type Recreate takes no rollingUpdate; remove one of them',
  },
);

export const replicas = () =>
  atLeast(0).optional().describe('Pods for each live build. Omit it when an autoscaler owns the count.');

export const MIN_READY_SECONDS = 'How long a new pod must be ready before it counts as available.';
export const PROGRESS_DEADLINE_SECONDS =
  'How long the target build may go without available, polling pods before the rollout is reported as Degraded.';

export function deadlineExceedsMinReady(value: {
  minReadySeconds?: number;
  progressDeadlineSeconds?: number;
}): boolean {
  return (value.progressDeadlineSeconds ?? DEFAULT_PROGRESS_DEADLINE_SECONDS) > (value.minReadySeconds ?? 0);
}

export const DEADLINE_RULE = {
  cel: `self.?progressDeadlineSeconds.orValue(${DEFAULT_PROGRESS_DEADLINE_SECONDS}) > self.?minReadySeconds.orValue(0)`,
  message: `progressDeadlineSeconds (default ${DEFAULT_PROGRESS_DEADLINE_SECONDS}) must be greater than minReadySeconds; raise it`,
};

/** An apps/v1 DeploymentSpec. */
export const deploymentSpec = withRules(
  z.object({
    replicas: replicas(),
    template: podTemplate().describe('The worker pod. A change makes a new build.'),
    strategy: strategy
      .optional()
      .describe(
        "How the pods of one build are replaced in place, as on a restart. Applies to every build's Deployment.",
      ),
    minReadySeconds: atLeast(0).optional().describe(MIN_READY_SECONDS),
    progressDeadlineSeconds: atLeast(1).optional().describe(`${PROGRESS_DEADLINE_SECONDS} Default 600.`),
    revisionHistoryLimit: atLeast(0).optional().describe('How many old ReplicaSets each Deployment keeps.'),
    paused: z.boolean().optional().describe("Pauses the target build's Deployment, as `kubectl rollout pause` does."),
    selector: z
      .looseObject({})
      .optional()
      .describe("Allowed so that a Deployment's spec can be pasted in. Each build gets its own selector instead."),
  }),
  { ...DEADLINE_RULE, holds: deadlineExceedsMinReady },
);

export type DeploymentSpec = z.output<typeof deploymentSpec>;
