import * as z from 'zod';
import { int32, timestamp } from './fields.ts';
import { requester } from './history.ts';
import { pinnedWorkflow } from './old-build-status.ts';
import { culprit } from './workflow-status.ts';

const time = (description: string) => timestamp().optional().describe(description);

const tally = z.object({
  started: z.int().describe('Workflows started on the build since the ramp began.'),
  failed: z.int().describe('Those that failed, timed out or are stuck.'),
  completed: z.int().optional().describe('Those that completed, or continued as new.'),
});

const result = z.string().describe('Passed, Failed or Inconclusive.');

const check = z.object({
  name: z.string().describe('"workflows", or the name of a Prometheus query.'),
  result,
  message: z.string().describe('The numbers, and what follows from them.'),
  value: z.number().optional().describe("The target's failure percentage, or the query's worst value."),
  target: tally.optional().describe("The target build's workflows."),
  baseline: tally.optional().describe("The current build's workflows over the same time."),
});

const measurement = z.object({
  time: timestamp().describe('When it was taken.'),
  rampPercentage: z.number().describe('The ramp at that time.'),
  result,
  checks: z.array(check).describe('The result of each check.'),
});

const analysis = z.object({
  failures: int32().describe('How many measurements have failed.'),
  measurements: z.array(measurement).describe('The last few, oldest first.'),
  workflowsSeen: z.int().optional().describe('Workflows started on either build since the ramp began.'),
  workflowsRouted: z.number().optional().describe('How many of those the ramp should have sent to the target.'),
  culprit: culprit.optional().describe('What the last measurement found wrong with the workflows.'),
});

export const rolloutStatus = z.object({
  buildID: z
    .string()
    .optional()
    .describe('The build that all this belongs to. It is reset when the spec asks for another.'),
  startedAt: time('When the build became the target, or was last retried.'),
  templateHash: z.string().optional().describe('Under a custom build ID, the pod templates that are on trial.'),
  templateChangedAt: time('When they last changed. The step and the analysis start again from here.'),
  waitingSince: time('Since when it has lacked available, polling pods. The progress deadline counts from here.'),
  step: z
    .object({
      number: int32().describe('Counted from 1.'),
      of: int32().describe('How many steps there are.'),
      endsAt: time("When the step's duration is over. Absent while paused, and for a step with no duration."),
    })
    .optional()
    .describe('The step that the ramp is at.'),
  busyQueues: z
    .array(z.object({ name: z.string().describe("The queue's name."), type: z.string().describe('Its type.') }))
    .optional()
    .describe('Task queues that the build drops, and that have been seen to have work during this rollout.'),
  paused: z.boolean().optional().describe('Set by the pause command.'),
  pausedSince: time('Since when the command, rollout.paused or a freeze has held the rollout.'),
  pausedFor: z
    .object({
      seconds: z.number().describe('How long.'),
      stepStartedAt: timestamp().describe('The start of the step that this extends.'),
    })
    .optional()
    .describe('Time spent paused, which does not count toward the step.'),
  promotedStep: int32().optional().describe('The rampPercentage of the step that the promote command ended.'),
  promotedTo: z.string().optional().describe('Set by the promote command: Current, or Full, which also skips gates.'),
  retries: int32().optional().describe('How often the retry command has started the rollout again.'),
  replacesUnversioned: z.boolean().optional().describe('Set when the build takes over from unversioned workers.'),
  watch: z
    .object({
      previous: z.string().optional().describe('The build to go back to. Absent for unversioned workers.'),
      since: time('When the build was first seen to be current.'),
    })
    .optional()
    .describe('Present from just before the promotion until analysis.watchFor has passed.'),
  aborted: z
    .object({
      time: timestamp().describe('When.'),
      by: z.string().describe('Analysis, Gate, Replay, Deadline, Command or Undo.'),
      message: z.string().describe('Why.'),
      heldOn: z.string().optional().describe('The earlier build that undo holds the routing on.'),
      toUnversioned: z.boolean().optional().describe('Set when undo holds it on unversioned workers instead.'),
    })
    .optional()
    .describe('Present while the build is kept from traffic.'),
  analysis: analysis.optional().describe('The evidence of rollout.analysis.'),
});

export const lastCommand = z.object({
  nonce: z.string().describe("The command's nonce."),
  verb: z.string().optional().describe('What was asked.'),
  ...requester.shape,
  accepted: z.boolean().describe('False when the command was refused, and changed nothing.'),
  message: z.string().describe('What happens now, or why it was refused.'),
  time: timestamp().describe('When it was answered.'),
  pinned: z.int().optional().describe('For workflows, move and unpin: how many open workflows it is about.'),
  workflows: z.array(pinnedWorkflow).optional().describe('For workflows: the oldest of them, oldest first.'),
});

export type RolloutStatus = z.output<typeof rolloutStatus>;
export type AnalysisStatus = z.output<typeof analysis>;
export type Measurement = z.output<typeof measurement>;
export type Check = z.output<typeof check>;
export type Tally = z.output<typeof tally>;
export type LastCommand = z.output<typeof lastCommand>;
