import * as z from 'zod';
import { atLeast, durationOfAtLeastASecond, int32, timestamp, withRules } from './fields.ts';

const MOST_QUEUES = 100;

export const autoscalingSpec = withRules(
  z.object({
    minReplicas: atLeast(1).default(1).describe('The fewest pods of a build that gets new workflows, or is about to.'),
    maxReplicas: atLeast(1).describe('The most pods of any one build.'),
    targetBacklogPerReplica: atLeast(1).default(20).describe('A build gets one pod for this many waiting tasks.'),
    stabilizationWindow: durationOfAtLeastASecond()
      .default('5m')
      .describe('How long fewer pods must have been enough before a build shrinks.'),
    taskQueues: z
      .array(z.string().min(1).max(1000))
      .min(1)
      .max(MOST_QUEUES)
      .optional()
      .describe("The task queues whose tasks count. Default: all of the build's."),
    draining: z
      .object({
        minReplicas: atLeast(0)
          .optional()
          .describe('The fewest pods of an old build. With 0 it sleeps until it has a task. Default: minReplicas.'),
      })
      .optional()
      .describe('For builds that only finish their pinned workflows.'),
  }),
  {
    cel: '!has(self.maxReplicas) || self.?minReplicas.orValue(1) <= self.maxReplicas',
    holds: ({ minReplicas, maxReplicas }) => minReplicas <= maxReplicas,
    message: 'minReplicas cannot be above maxReplicas; change one of them',
  },
  {
    cel: '!has(self.maxReplicas) || self.?draining.?minReplicas.orValue(0) <= self.maxReplicas',
    holds: ({ draining, maxReplicas }) => (draining?.minReplicas ?? 0) <= maxReplicas,
    message: 'draining.minReplicas cannot be above maxReplicas; change one of them',
  },
);

export const BESIDE_REPLICAS = 'autoscaling owns the number of pods; remove replicas, or autoscaling';

export const autoscalingStatus = z.object({
  buildID: z.string().describe('The build ID.'),
  workerGroup: z.string().optional().describe('The group, for a build that has several.'),
  state: z.string().describe('Steady, AtMaximum, Shrinking, Busy, Asleep or Holding.'),
  replicas: int32().describe('The pods that were decided on.'),
  backlog: z.int().optional().describe('Tasks that were waiting.'),
  dispatchRate: z.number().optional().describe('Tasks a second that its workers were taking.'),
  ratePerPod: z.number().optional().describe('Tasks a second that one pod has been seen to manage.'),
  message: z.string().describe('Why.'),
  time: timestamp().describe('When these figures were read. They are rewritten on a new decision, or after 30 s.'),
});

export type AutoscalingSpec = z.output<typeof autoscalingSpec>;
export type AutoscalingEntry = z.output<typeof autoscalingStatus>;
