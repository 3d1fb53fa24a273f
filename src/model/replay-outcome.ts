// What a replay can come to. Only `text` holds anything of a history or a failure.

/** The results that count against a build. */
export const FAILURES = ['Incompatible', 'Diverges', 'Fails'] as const;
export const RESULTS = ['Compatible', ...FAILURES, 'Inconclusive', 'Skipped'] as const;
export type Result = (typeof RESULTS)[number];

/** Each cause, with its result and its words. */
export const CAUSES = {
  replays: ['Compatible', 'it replays'],
  queryOnly: [
    'Compatible',
    'only a query could check it, because the worker encrypts its failures. In Go that misses most changes',
  ],
  mismatch: ['Incompatible', 'the code does not issue the commands that the history has'],
  extraCommand: ['Diverges', 'the code issues a command after the last event, which the old code did not'],
  endsEarly: ['Diverges', 'the code ends the workflow where the old code went on'],
  unknownType: ['Fails', 'the worker does not have this workflow type'],
  throws: ['Fails', 'the code throws, or cannot decode a payload'],
  unknownWording: ['Inconclusive', 'the SDK answers in words that Shiftboss does not know'],
  noCommand: ['Inconclusive', 'the worker completed the task, which no known SDK does'],
  noAnswer: ['Inconclusive', 'the worker did not answer'],
  notPolled: ['Inconclusive', 'the worker does not poll its task queue'],
  unreadable: ['Inconclusive', 'its history cannot be read'],
  advanced: ['Inconclusive', 'it kept advancing between its replay and its move'],
  notMoved: ['Inconclusive', 'it replays, but Temporal refused to move it'],
  tooLarge: ['Skipped', 'its history is over the limit on size'],
  notBegun: ['Skipped', 'it has completed no workflow task that left it open'],
  gone: ['Skipped', 'it no longer exists'],
  brokenAlready: ['Skipped', 'it fails on the build where it runs now too'],
} as const satisfies Record<string, [Result, string]>;

export type Cause = keyof typeof CAUSES;

export interface Outcome {
  cause: Cause;
  /** Where the code and the history part, if the SDK says. */
  eventID?: number;
  /** The worker's or the server's own words, which may quote the user's data. */
  text?: string;
}

export const resultOf = ({ cause }: Pick<Outcome, 'cause'>): Result => CAUSES[cause][0];
export const isFailure = (outcome: Pick<Outcome, 'cause'>) => FAILURES.some((result) => result === resultOf(outcome));

export const isCause = (word: string): word is Cause => Object.hasOwn(CAUSES, word);
