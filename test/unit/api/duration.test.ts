import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../../src/api/duration.ts';

test.for<[string, number]>([
  ['0', 0],
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  ['1.5h', 5_400_000],
  ['.5s', 500],
  ['+1m0.5s', 60_500],
  ['1500µs', 1.5],
  ['250ms', 250],
  ['99999h', 99_999 * 3_600_000],
])('%s is a duration', ([text, ms]) => {
  expect(parseDuration(text)).toBe(ms);
});

test.for(['', '5', '7d', '-1s', '1,5s', '1 s', 'abc 5s', '1h\n', '.s', '1e3s', '1H', '9999999999h'])(
  '%j is not',
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);

test('whole seconds survive formatting and parsing', () => {
  fc.assert(
    fc.property(fc.nat(300_000_000), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000),
    { seed: 1 },
  );
});

const NANOS = { h: 3600e9, m: 60e9, s: 1e9, ms: 1e6, us: 1e3, µs: 1e3, μs: 1e3, ns: 1 };

test('a duration is the sum of its parts', () => {
  const part = fc.tuple(
    fc.stringMatching(/^([0-9]{1,5}(\.[0-9]{0,4})?|\.[0-9]{1,4})$/),
    fc.constantFrom(...Object.entries(NANOS)),
  );
  const property = fc.property(fc.array(part, { minLength: 1, maxLength: 6 }), (parts) => {
    const ms = parts.reduce((sum, [amount, [, nanos]]) => sum + (Number(amount) * nanos) / 1e6, 0);
    const parsed = parseDuration(parts.map(([amount, [unit]]) => amount + unit).join(''));
    expect(Math.abs(parsed! - ms)).toBeLessThanOrEqual(ms * 1e-12);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("of near misses, it takes only what Go's syntax allows and Go's range holds", () => {
  const GO = /^\+?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$/;
  const piece = fc.constantFrom('0', '1', '99999', '99999h', '9999999m', '.', 'h', 'm', 's', 'n', 'd', '+', '-', ' ');
  const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
    const ms = parseDuration(pieces.join(''));
    fc.pre(ms !== undefined);
    expect(pieces.join('')).toMatch(GO);
    expect(ms * 1e6).toBeLessThan(2 ** 63);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
