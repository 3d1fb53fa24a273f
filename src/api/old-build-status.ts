import * as z from 'zod';
import { timestamp } from './fields.ts';

// The state of what operators ask for old builds. Each is stored before anything is done about it.

export const restartStatus = z.object({
  at: z.string().describe("The mark that the pod templates get: the command's time."),
  builds: z.array(z.string()).describe('The builds that are left, in order. The first is being restarted.'),
  refreshConnection: z.boolean().optional().describe('Whether each also gets the Connection as it is now.'),
  message: z.string().optional().describe('What is being waited for.'),
});

export const workflowFilter = z.object({
  type: z.string().optional().describe('Only those of this workflow type.'),
  workflowIDs: z.array(z.string()).optional().describe('Only those with these IDs.'),
  stuck: z.boolean().optional().describe('Only those that keep failing a workflow task or an activity.'),
});

export const moveStatus = z.object({
  nonce: z.string().describe("The command's nonce."),
  from: z.string().describe('The build that loses its pinned workflows.'),
  to: z.string().describe('The build that gets them.'),
  unpin: z.boolean().optional().describe('Set when overrides are removed instead. Both builds are then the same.'),
  only: workflowFilter.optional().describe('Which of the pinned workflows it is about. All when absent.'),
  check: z.boolean().optional().describe('Set when each workflow is replayed first, and moved only if it passes.'),
  changed: z.int().optional().describe('With check, only.stuck or unpin, once complete: how many were changed.'),
  notYetRun: z.int().optional().describe('With unpin: how many keep their override, having not run on the build yet.'),
  state: z.string().describe('Moving, Completed or Stopped.'),
  total: z.int().describe('How many were pinned when the move began.'),
  remaining: z.int().describe('How many still are, or with only.stuck or unpin are still to be looked at.'),
  message: z.string().optional().describe('What holds the move up, or why it stopped.'),
  startedAt: timestamp().describe('When it began.'),
  progressedAt: timestamp().optional().describe('When `remaining` last fell.'),
  endedAt: timestamp().optional().describe('When it ended.'),
  earlier: z
    .array(
      z.object({
        from: z.string().describe('The build that lost workflows.'),
        to: z.string().describe('The build that got them.'),
        endedAt: timestamp().optional().describe('When that move ended.'),
      }),
    )
    .optional()
    .describe('Earlier moves, while their builds may still have work that no count shows.'),
});

export const configRef = z.object({
  kind: z.enum(['ConfigMap', 'Secret']).describe('Its kind.'),
  name: z.string().describe('Its name.'),
});

export const pinnedWorkflow = z.object({
  workflowID: z.string().describe('The workflow ID.'),
  runID: z.string().describe('The run ID.'),
  type: z.string().describe('The workflow type.'),
  taskQueue: z.string().describe('Its task queue.'),
  startedAt: timestamp().describe('When it started.'),
  problem: z.string().optional().describe('With --stuck: what it is stuck on.'),
});

export type RestartStatus = z.output<typeof restartStatus>;
export type MoveStatus = z.output<typeof moveStatus>;
export type ConfigRef = z.output<typeof configRef>;
export type WorkflowFilter = z.output<typeof workflowFilter>;
