import * as z from 'zod';

const text = (description: string) => z.string().optional().describe(description);

export const MOST_EXAMPLES = 3;

/** It never holds a failure's message or stack, which can quote customers' data. */
export const culprit = z.object({
  kind: z
    .string()
    .describe(
      'NonDeterministic, TaskFailing, ActivityFailing, ActivityTimingOut, Failed, TimedOut, Slow or Unfinished.',
    ),
  workflowType: text('The workflow type.'),
  activityType: text('The activity type, if an activity is at fault.'),
  errorType: text("The name of the error's class."),
  workflowIDs: z.array(z.string()).describe('Up to three workflows that show it.'),
  movingTo: text('The build that cannot finish their task, when they have not run on it yet.'),
});

export const buildWorkflows = z.object({
  buildID: text('The build. Absent for workflows with no version on its task queues.'),
  open: z.int().describe('Workflows that have been open for at least 30 seconds.'),
  autoUpgrade: z.int().describe('Those that move to the current build by themselves.'),
  stuck: z.int().describe('Those seen to keep failing a workflow task or an activity. There may be more.'),
  onlyStuck: z.boolean().optional().describe('True when every one that was looked at is stuck.'),
  culprit: culprit.optional().describe('What most of the stuck ones have in common.'),
});

export type Culprit = z.output<typeof culprit>;
export type BuildWorkflows = z.output<typeof buildWorkflows>;
