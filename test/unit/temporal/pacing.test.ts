import { expect, test } from 'vitest';
import { sleep } from '../../../src/support/clock.ts';
import { CallBudget } from '../../../src/temporal/budget.ts';
import type { Priority } from '../../../src/temporal/gateway.ts';
import { WriteSpacer } from '../../../src/temporal/write-spacer.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

test('a budget serves rollouts first, and housekeeping gives up instead of queueing for long', async () => {
  const clock = new VirtualClock();
  const budget = new CallBudget(clock, 2);
  const take = (priority: Priority) => budget.take(priority).then(clock.now, ({ kind }) => kind);
  const turns = (
    [
      'housekeeping',
      'rollout',
      'housekeeping',
      'housekeeping',
      'rollout',
      'rollout',
      'housekeeping',
      'housekeeping',
    ] as const
  ).map(take);
  await clock.advance(10_000);
  const outcomes = await Promise.all(turns);
  expect(outcomes.slice(0, 3)).toEqual([0, 0, 1500]);
  expect(outcomes.slice(4)).toEqual([500, 1000, 'busy', 'busy']);
});

test('a budget holds calls back while too many are unanswered', async () => {
  const clock = new VirtualClock();
  const budget = new CallBudget(clock, 100, 2);
  const sentAt = [700, 300, 500, 100].map(async (answerMs) => {
    const end = await budget.take('rollout');
    clock.after(answerMs, end);
    return clock.now();
  });
  await clock.advance(10_000);
  expect(await Promise.all(sentAt)).toEqual([0, 0, 300, 700]);
});

test('writes to one deployment are spaced from the end of the last, even if it failed', async () => {
  const clock = new VirtualClock();
  const spacer = new WriteSpacer(clock);
  const failing = spacer
    .run('a', () => sleep(clock, 300).then(() => Promise.reject(new Error('refused'))))
    .catch(clock.now);
  const later = ['a', 'a', 'b'].map((name) => spacer.run(name, async () => clock.now()));
  await clock.advance(10_000);
  expect(await Promise.all([failing, ...later])).toEqual([300, 1500, 2700, 0]);
});

test('a budget settles under a lower limit of the server, and recovers once that is lifted', async () => {
  const clock = new VirtualClock();
  const budget = new CallBudget(clock, 35);
  const server = { perSecond: 10, tokens: 20, at: 0, served: 0, refused: 0 };
  const call = async () => {
    (await budget.take('housekeeping'))();
    const earned = ((clock.now() - server.at) / 1000) * server.perSecond;
    Object.assign(server, { tokens: Math.min(server.tokens + earned, 2 * server.perSecond), at: clock.now() });
    if (server.tokens < 1) return (server.refused++, budget.slowDown());
    server.tokens--;
    server.served++;
  };
  const perSecondOver = async (seconds: number) => {
    Object.assign(server, { served: 0, refused: 0 });
    for (let tick = 0; tick < seconds * 10; tick++) {
      for (let caller = 0; caller < 4; caller++) call().catch(() => {});
      await clock.advance(100);
    }
    return { served: server.served / seconds, refused: server.refused / seconds };
  };
  await perSecondOver(10);
  const limited = await perSecondOver(120);
  expect(limited.served).toBeGreaterThan(9);
  expect(limited.refused).toBeLessThan(0.3);
  server.perSecond = 50;
  await perSecondOver(120);
  expect((await perSecondOver(10)).served).toBeCloseTo(35, 0);
});

test('a budget that is refused without end still serves a call a second, rollouts first', async () => {
  const clock = new VirtualClock();
  const budget = new CallBudget(clock, 4);
  for (let refusal = 0; refusal < 30; refusal++) {
    await clock.advance(1_000);
    budget.slowDown();
  }
  const turns = (['housekeeping', 'rollout'] as const).map((priority) => budget.take(priority).then(clock.now));
  await clock.advance(10_000);
  const [housekeeping, rollout] = await Promise.all(turns);
  expect(rollout).toBe(31_000);
  expect(housekeeping).toBeGreaterThan(31_000);
});
