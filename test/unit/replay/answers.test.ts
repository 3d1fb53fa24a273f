import { expect, test } from 'vitest';
import { readFencedAnswer, readQueryAnswer } from '../../../src/replay/answers.ts';

const FENCE = 20;
const failing = (message: string, cause = 24) => ({ cause, failure: { message } });
const encoded = (encoding: string, data: string) => ({
  cause: 24,
  failure: {
    message: 'Encoded failure',
    encodedAttributes: { metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(data) },
  },
});
const PASS = {
  go: (id: number) => `[TMPRL1100] missing replay command for WorkflowPropertiesModified: (EventId:${id}, EventType:x)`,
  java: (id: number) => `[TMPRL1100] No command scheduled that corresponds to event_id: ${id}\nevent_type: x`,
  core: (id: number) =>
    `[TMPRL1100] No command scheduled for event HistoryEvent(id: ${id}, WorkflowPropertiesModified)`,
};

test.for(Object.entries(PASS))("%s's words pass only with the fence's own ID", ([, words]) => {
  const causes = [FENCE, FENCE + 1, FENCE + 2, 2, 200].map((id) => readFencedAnswer(failing(words(id)), FENCE)?.cause);
  expect(causes).toEqual(['replays', 'extraCommand', 'extraCommand', 'mismatch', 'mismatch']);
});

test.for([
  ['new words about the fence', failing('[TMPRL1100] unexpected workflow_properties_modified #20'), 'unknownWording'],
  ['new words about anything else', failing('history and code differ'), 'mismatch'],
  ['a completion with no command', {}, 'noCommand'],
  ['a completion that closes the run', { closesRun: true }, 'endsEarly'],
  [
    'a pass in the cause of a failed workflow',
    { closesRun: true, failure: { cause: { message: PASS.go(FENCE) } } },
    'replays',
  ],
  [
    'a pass that is encoded as plain JSON',
    encoded('json/plain', JSON.stringify({ message: PASS.go(FENCE) })),
    'replays',
  ],
  ['an encrypted failure', encoded('binary/encrypted', '?'), undefined],
  ['an exception', failing('boom', 14), 'throws'],
] as const)('%s is read as %s', ([, answer, cause]) => {
  expect(readFencedAnswer(answer as any, FENCE)?.cause).toBe(cause);
});

test("no number from an exception's text is taken for an event", () => {
  expect(readQueryAnswer(failing('Event 7 is card 4111', 14), 30).eventID).toBeUndefined();
  expect(readQueryAnswer(failing('[TMPRL1100] Event 4111 does not match'), 30).eventID).toBeUndefined();
  expect(readQueryAnswer(failing('[TMPRL1100] Event 7 does not match'), 30).eventID).toBe(7);
});
