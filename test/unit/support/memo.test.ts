import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { memoisedLoosely } from '../../../src/support/memo.ts';

async function collectGarbage() {
  // What a WeakRef points to is kept until the present task has ended.
  await setImmediate();
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
}

function numberedResults() {
  let computed = 0;
  return memoisedLoosely(() => ({ number: ++computed }));
}

test('a loose result is given again for as long as somebody holds it', async () => {
  const [resultFor, key] = [numberedResults(), {}];
  const held = resultFor(key);
  await collectGarbage();
  expect(resultFor(key)).toBe(held);
  expect(resultFor({})).toEqual({ number: 2 });
});

test('one that nobody holds is let go, and computed anew', async () => {
  const [resultFor, key] = [numberedResults(), {}];
  expect(resultFor(key).number).toBe(1);
  await collectGarbage();
  expect(resultFor(key).number).toBe(2);
});
