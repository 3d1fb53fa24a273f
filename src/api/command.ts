import * as z from 'zod';
import { parseJson } from '../support/json.ts';
import { LONGEST_REASON, LONGEST_USER, MOST_LISTED_WORKFLOWS } from './names.ts';

/** A command is a RolloutCommand or this annotation. It is never an edit of the spec, which GitOps would undo. */
export const COMMAND_ANNOTATION = 'shiftboss/command';

const text = () => z.string().min(1).max(128);

const common = {
  /** Makes each command distinct. The controller answers with it in `status.lastCommand`. */
  nonce: text(),
  /** The build that it is about. For a rollout's verbs, the target that the sender saw: if that has changed, it is refused. */
  buildID: text(),
  /** The object that it is meant for, so that one restored from a backup does not run it again. */
  uid: text().optional(),
  requestedBy: z.string().min(1).max(LONGEST_USER).optional(),
  reason: z.string().max(LONGEST_REASON).optional(),
};

const workflowName = () => z.string().min(1).max(1000);

/** Narrows a command to some of a build's workflows. */
const only = z
  .strictObject({
    type: workflowName().optional(),
    workflowIDs: z.array(workflowName()).min(1).max(MOST_LISTED_WORKFLOWS).optional(),
    stuck: z.boolean().optional(),
  })
  .optional();

const command = z.discriminatedUnion('verb', [
  z.strictObject({
    verb: z.enum(['pause', 'resume', 'abort', 'retry', 'claim', 'cancelMove', 'skipReplay']),
    ...common,
  }),
  z.strictObject({
    verb: z.literal('promote'),
    full: z.boolean().optional(),
    /** The ramp that the sender saw, so that a step that has just begun is not ended unseen. */
    atPercentage: z.number().optional(),
    ...common,
  }),
  z.strictObject({
    verb: z.literal('undo'),
    toBuildID: text().optional(),
    toUnversioned: z.boolean().optional(),
    check: z.boolean().optional(),
    ...common,
  }),
  z.strictObject({
    verb: z.literal('restart'),
    at: z.iso.datetime(),
    /** Without it, the build must still be the current one. */
    scope: z.enum(['build', 'all']).optional(),
    refreshConnection: z.boolean().optional(),
    ...common,
  }),
  z.strictObject({ verb: z.literal('workflows'), limit: z.int().min(1).max(MOST_LISTED_WORKFLOWS), only, ...common }),
  z.strictObject({
    verb: z.literal('move'),
    toBuildID: text(),
    dryRun: z.boolean().optional(),
    check: z.boolean().optional(),
    only,
    ...common,
  }),
  z.strictObject({ verb: z.literal('unpin'), dryRun: z.boolean().optional(), only, ...common }),
]);

/** The annotation's value is this, as JSON. */
export type Command = z.output<typeof command>;

export const WORKER_VERBS = command.options.flatMap(({ shape: { verb } }): Command['verb'][] =>
  'options' in verb ? verb.options : [verb.value],
);

export type CommandReading =
  { command: Command; problem?: undefined } | { command?: undefined; problem: string; nonce?: string };

export function readCommand(annotation: string): CommandReading {
  const value = parseJson(annotation);
  if (value === undefined) return { problem: `annotation ${COMMAND_ANNOTATION} is not JSON` };
  return parseCommand(value, `annotation ${COMMAND_ANNOTATION}`);
}

/** `source` begins the message of a problem. */
export function parseCommand(value: unknown, source: string): CommandReading {
  const parsed = command.safeParse(value);
  if (parsed.success) return { command: parsed.data };
  const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ');
  return {
    problem: `${source}: ${problems}`,
    nonce: z.object({ nonce: text() }).safeParse(value).data?.nonce,
  };
}

type Unsigned<C> = C extends unknown ? Omit<C, 'nonce' | 'requestedBy'> : never;

/** A command before it is sent. */
export type Request = Unsigned<Command>;
