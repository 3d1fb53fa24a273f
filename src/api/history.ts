import * as z from 'zod';
import { timestamp } from './fields.ts';

const text = (description: string) => z.string().optional().describe(description);

/** Who asked for something, and why. */
export const requester = z.object({
  requestedBy: text('The user who asked.'),
  verified: z.boolean().optional().describe('True when the admission policy has vouched for that name.'),
  reason: text('Why, in their words.'),
});

const commandRecord = z.object({
  nonce: z.string().describe("The command's nonce."),
  verb: z.string().describe('What was asked.'),
  time: timestamp().describe('When it was answered.'),
  ...requester.shape,
  accepted: z.boolean().describe('False when it was refused, and changed nothing.'),
  message: z.string().describe('The answer.'),
});

const pastRollout = z.object({
  buildID: z.string().describe('The build that the spec asked for.'),
  images: z.array(z.string()).describe('Its images.'),
  previousBuildID: text('The build that was current before it.'),
  startedAt: timestamp().describe('When the rollout began.'),
  endedAt: timestamp().optional().describe('When it came to its outcome.'),
  outcome: z
    .string()
    .describe('InProgress, Promoted, AlreadyCurrent, Aborted, Undone, Reverted, Failed, Superseded or Deleted.'),
  evidence: text('Why it went wrong.'),
  commands: z.array(commandRecord).optional().describe('The commands that were sent meanwhile, oldest first.'),
  omittedCommands: z.int().optional().describe('How many more there were.'),
});

const rejectedBuild = z.object({
  buildID: z.string().describe('The build.'),
  outcome: z.string().describe('Aborted, Undone, Reverted or Failed.'),
  time: timestamp().describe('When.'),
});

export const history = z.object({
  rollouts: z.array(pastRollout).describe('The last rollouts, oldest first.'),
  rejected: z
    .array(rejectedBuild)
    .optional()
    .describe('The builds that were judged bad, and have not been promoted since.'),
});

export const freezeStatus = z.object({ since: timestamp().describe('Since when.'), ...requester.shape });

export type Requester = z.output<typeof requester>;
export type CommandRecord = z.output<typeof commandRecord>;
export type PastRollout = z.output<typeof pastRollout>;
export type RejectedBuild = z.output<typeof rejectedBuild>;
export type History = z.output<typeof history>;
export type FreezeStatus = z.output<typeof freezeStatus>;
