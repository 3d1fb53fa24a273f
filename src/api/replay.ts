import * as z from 'zod';
import { durationOfAtLeastASecond, timestamp } from './fields.ts';

export const REPLAY_DEFAULTS = { maxWorkflows: 200, timeout: '5m', onInconclusive: 'Pause' } as const;

export const replaySpec = z.object({
  maxWorkflows: z
    .int()
    .min(1)
    .max(10_000)
    .default(REPLAY_DEFAULTS.maxWorkflows)
    .describe('How many workflows are replayed. Of more, a sample is taken.'),
  timeout: durationOfAtLeastASecond()
    .default(REPLAY_DEFAULTS.timeout)
    .describe('How long a pod has to start and to replay them.'),
  onInconclusive: z
    .enum(['Pause', 'Promote', 'Abort'])
    .default(REPLAY_DEFAULTS.onInconclusive)
    .describe('What to do when the check reaches no verdict: wait for a person, go on, or abort.'),
  podLabels: z
    .record(z.string(), z.string().max(63))
    .meta({ maxProperties: 64 })
    .optional()
    .describe(
      "Labels for the throwaway pods, which get none of the workers'. A network policy or a cloud identity may need one.",
    ),
});

export const replayFailure = z.object({
  workflowType: z.string().optional().describe('The workflow type. Only the first few failures have it.'),
  workflowID: z.string().optional().describe('The workflow ID. Likewise.'),
  runID: z.string().describe('The run ID.'),
  cause: z.string().describe('As in causes.'),
  eventID: z.int().optional().describe('Where the code and the history part.'),
});

const replayCheck = z.object({
  id: z.string().describe('A hash of what is checked.'),
  purpose: z.string().describe('Rollout, Change (in place), Move or Undo.'),
  buildID: z.string().describe('The build whose code replays the histories.'),
  state: z
    .string()
    .describe(
      'Waiting, Running, Confirming (on the build where the failures run now), Passed, Failed, Inconclusive or Skipped.',
    ),
  since: timestamp().describe('When it reached that state.'),
  message: z.string().describe('What was found, or what is waited for.'),
  queues: z.array(z.string()).optional().describe('The workflow queues that it covers.'),
  fault: z.string().optional().describe('What kept some of the workflows from being checked.'),
  selected: z.int().optional().describe('How many workflows it is about, of which a sample may have been replayed.'),
  causes: z
    .record(z.string(), z.int())
    .optional()
    .describe('How many workflows came to each end, such as replays or mismatch.'),
  failures: z.array(replayFailure).optional().describe('Some of those that failed.'),
});

export const replayStatus = z.object({
  checks: z.array(replayCheck).optional().describe("The checks under way, and the last one of the target's rollout."),
  hasPods: z.boolean().optional().describe('Set from before a throwaway pod is made until all are gone.'),
});

export type ReplaySpec = z.output<typeof replaySpec>;
export type ReplayFailure = z.output<typeof replayFailure>;
export type ReplayCheck = z.output<typeof replayCheck>;
export type ReplayStatus = z.output<typeof replayStatus>;
