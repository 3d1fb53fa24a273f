import { z } from 'zod';
import { timestamp } from './fields.ts';

// The state of what operators ask for old builds. Each is stored before anything is done about it.

export const restartStatus = z.object({
  at: z.string().describe("The mark that the pod templates get: the command's time."),
  builds: z.array(z.string()).describe('The builds that are left, in order. The first is being restarted.'),
  refreshConnection: z.boolean().optional().describe('Whether each also gets the Connection as it is now.'),
  message: z.string().optional().describe('What is being waited for.'),
});

export const moveStatus = z.object({
  nonce: z.string().describe("The command's nonce."),
  from: z.string().describe('The build that loses its pinned workflows.'),
  to: z.string().describe('The build that gets them.'),
  state: z.string().describe('Moving, Completed or Stopped.'),
  total: z.int().describe('How many were pinned when the move began.'),
  remaining: z.int().describe('How many still are, at the last count.'),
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
});

export type RestartStatus = z.output<typeof restartStatus>;
export type MoveStatus = z.output<typeof moveStatus>;
export type ConfigRef = z.output<typeof configRef>;
