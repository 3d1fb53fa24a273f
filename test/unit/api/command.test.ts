import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCommand } from '../../../src/api/command.ts';

const SEEDED = { seed: 1, numRuns: 500 };

const text = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 8 });
const verb = (names: string[], fields: object = {}, ...required: string[]) =>
  fc.record<any>(
    { verb: fc.constantFrom(...names), nonce: text, buildID: text, uid: text, ...fields },
    { requiredKeys: ['verb', 'nonce', 'buildID', ...required], noNullPrototype: true },
  );
const at = fc.nat().map((seconds) => new Date(seconds * 1000).toISOString());
const commands = fc.oneof(
  verb(['pause', 'resume', 'abort', 'retry', 'claim']),
  verb(['promote'], { full: fc.boolean(), atPercentage: fc.nat(100) }),
  verb(['undo'], { toBuildID: text }),
  verb(['restart'], { at }, 'at'),
);

test('a command is read as it was written', () => {
  const property = fc.property(commands, (command) => {
    expect(readCommand(JSON.stringify(command))).toEqual({ command });
  });
  fc.assert(property, SEEDED);
});

test('a command that is cut short is never run', () => {
  const property = fc.property(commands, fc.nat(), (command, cut) => {
    const whole = JSON.stringify(command);
    expect(readCommand(whole.slice(0, cut % whole.length))).toEqual({ problem: expect.stringContaining('not JSON') });
  });
  fc.assert(property, SEEDED);
});

test('a command with a wrong or unknown field is refused by name, under its own nonce', () => {
  const field = fc.constantFrom('verb', 'buildID', 'uid', 'full', 'at', 'toBuildID', 'force');
  const wrong = fc.constantFrom<unknown>(null, '', [], {}, 'x'.repeat(129));
  const property = fc.property(commands, field, wrong, (command, name, value) => {
    expect(readCommand(JSON.stringify({ ...command, [name]: value }))).toEqual({
      problem: expect.stringContaining(name),
      nonce: command.nonce,
    });
  });
  fc.assert(property, SEEDED);
});

test('any other annotation is refused, and never throws', () => {
  const examples: [string][] = [[`${'['.repeat(100_000)}${']'.repeat(100_000)}`], ['{"__proto__":{"verb":"abort"}}']];
  const property = fc.property(fc.oneof(fc.json(), fc.string()), (annotation) => {
    expect(readCommand(annotation).problem).toMatch(/^annotation shiftboss\/command/);
  });
  fc.assert(property, { ...SEEDED, examples });
});
