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
