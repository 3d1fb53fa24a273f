import * as z from 'zod';
import { atLeast, duration, durationOfAtLeastASecond, withRules } from './fields.ts';

const MOST_QUERIES = 10;

const workflows = z.object({
  maxFailurePercentage: z
    .number()
    .min(0)
    .max(100)
    .default(5)
    .describe(
      "The share of the build's workflows that may fail, time out, or be stuck on a task or an activity, in all or in any one type. It must also be clearly worse than the current build's.",
    ),
  minSample: atLeast(1)
    .default(20)
    .describe('How many workflows must have started on the build before a step can pass.'),
  maxSlowdown: z
    .number()
    .min(1)
    .optional()
    .describe(
      "How many times as long as on the current build a type's workflows may take. Without it, a slowdown is only reported.",
    ),
  ignoreTypes: z
    .array(z.string().min(1).max(1000))
    .max(50)
    .optional()
    .describe('Workflow types that are left out of the check.'),
});

const prometheusQuery = withRules(
  z.object({
    name: z.string().min(1).max(63).describe('Names the query in the status.'),
    query: z
      .string()
      .min(1)
      .max(4096)
      .describe(
        "An instant query. {{temporal_worker_build_id}}, {{temporal_worker_deployment_name}} and {{temporal_namespace}} are replaced. Add _sanitized to a name for a self-hosted server's spelling.",
      ),
    min: z.number().optional().describe('Every value must be at least this.'),
    max: z.number().optional().describe('Every value must be at most this.'),
  }),
  {
    cel: 'has(self.min) || has(self.max)',
    holds: ({ min, max }) => min !== undefined || max !== undefined,
    message: 'set min, max or both',
  },
  {
    cel: '!has(self.min) || !has(self.max) || self.min <= self.max',
    holds: ({ min = -Infinity, max = Infinity }) => min <= max,
    message: 'min must not be greater than max',
  },
);

export const analysisSpec = withRules(
  z.object({
    interval: durationOfAtLeastASecond().default('30s').describe('How often to measure.'),
    failureLimit: atLeast(0)
      .default(2)
      .describe('How many failed measurements are tolerated. One more aborts the rollout.'),
    workflows: workflows.optional().describe('Judges the build by how its workflows are doing, as Temporal tells.'),
    prometheus: z
      .array(prometheusQuery)
      .max(MOST_QUERIES)
      .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
      .optional()
      .describe("Judges the build by queries to the Prometheus that the controller's --prometheus-address names."),
    maxWait: duration().default('30m').describe("How long to wait for a verdict, past the step's own duration."),
    watchFor: duration()
      .optional()
      .describe(
        'How long to go on measuring once the build is current. The previous build keeps its workers, and gets its traffic back on a failure. Default 0s.',
      ),
    onInconclusive: z
      .enum(['Pause', 'Promote', 'Abort'])
      .default('Pause')
      .describe('What to do after maxWait: keep the step, go on to the next, or abort.'),
  }),
  {
    cel: 'has(self.workflows) || (has(self.prometheus) && size(self.prometheus) > 0)',
    holds: (analysis) => !!analysis.workflows || !!analysis.prometheus?.length,
    message: 'measures nothing; add workflows: {} or a prometheus query',
  },
);

export type AnalysisSpec = z.output<typeof analysisSpec>;
