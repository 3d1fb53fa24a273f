import fc from 'fast-check';
import { expect, test } from 'vitest';
import { moveWorkflows } from '../../../src/controller/worker-deployment/move-workflows.ts';
import { TemporalError, TooLarge } from '../../../src/temporal/errors.ts';
import { findOldest } from '../../../src/temporal/workflows/oldest.ts';
import { WorkflowReader } from '../../../src/temporal/workflows/reader.ts';

const NOW = Date.parse('2026-01-01T00:00:00Z');
const version = { deploymentName: 'shop/orders', buildID: 'v1' };
const step = {
  kind: 'moveWorkflows' as const,
  nonce: 'm',
  buildID: 'v1',
  selection: { version },
  to: { buildID: 'v2', taskQueues: ['orders'] },
};

/** Lists from the newest, as Temporal does. */
function pinned(startTimes: number[]) {
  const all = startTimes
    .toSorted((a, b) => b - a)
    .map((startedAt, index) => ({
      workflowID: `w${index}`,
      runID: `${index}`,
      type: 't',
      taskQueue: 'orders',
      startedAt,
    }));
  const open = new Set(all);
  const matching = ({ startedBy = Infinity }) => [...open].filter(({ startedAt }) => startedAt <= startedBy);
  const gateway: any = {
    calls: 0,
    count: async (filter: any) => (gateway.calls++, { open: matching(filter).length }),
    async list(filter: any, { size, token = '-1' }: any) {
      gateway.calls++;
      const rest = matching(filter).filter(({ runID }) => Number(runID) > Number(token));
      return { workflows: rest.slice(0, size), next: rest.length > size ? rest[size - 1]!.runID : undefined };
    },
  };
  return { all, open, gateway };
}

test('the oldest workflows are found with few calls, however their starts are bunched', async () => {
  const bunch = fc.record({
    ageMs: fc.integer({ min: 0, max: 400 * 86_400_000 }),
    count: fc.integer({ min: 1, max: 2000 }),
    gapMs: fc.integer({ min: 20, max: 60_000 }),
  });
  const property = fc.asyncProperty(
    fc.array(bunch, { maxLength: 4 }),
    fc.integer({ min: 1, max: 50 }),
    async (bunches, most) => {
      const times = bunches.flatMap(({ ageMs, count, gapMs }) =>
        Array.from({ length: count }, (_, index) => NOW - ageMs - index * gapMs),
      );
      const { gateway } = pinned(times);
      const { total, oldest } = await findOldest(new WorkflowReader(gateway, 'rollout'), { version }, most, NOW);
      expect([total, oldest.map(({ startedAt }) => startedAt)]).toEqual([
        times.length,
        times.toSorted((a, b) => a - b).slice(0, most),
      ]);
      expect(gateway.calls).toBeLessThanOrEqual(45);
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 200 });
});

test('a move gets past a page of workflows that cannot be moved, and names one of them', async () => {
  const { all, open, gateway } = pinned(Array.from({ length: 200 }, (_, index) => index));
  gateway.repin = async (workflow: any) => {
    if (all.indexOf(workflow) < 60) throw new TemporalError('refused', 'no');
    open.delete(workflow);
  };
  all[199]!.taskQueue = 'unserved';
  let sweep;
  for (let batch = 0; batch < 4; batch++) sweep = await moveWorkflows(gateway, 'shop/orders', step, sweep, () => NOW);
  expect([...open]).toEqual([...all.slice(0, 60), all[199]]);
  expect(sweep).toEqual({ nonce: 'm', at: NOW, changed: 139, lastFailure: 'workflow w0 cannot be moved: no' });
});

test('a move asks for smaller pages until one fits in a reply, and says so if none does', async () => {
  const { open, gateway } = pinned(Array.from({ length: 25 }, (_, index) => index));
  const list = gateway.list;
  let fitting = 0;
  gateway.list = (filter: any, page: any) =>
    page.size > fitting ? Promise.reject(new TooLarge('too large')) : list(filter, page);
  gateway.repin = async (workflow: any) => open.delete(workflow);
  let sweep = await moveWorkflows(gateway, 'shop/orders', step, undefined, () => NOW);
  expect(sweep.lastFailure).toBe('its workflows cannot be listed: too large');
  fitting = 12;
  for (let batch = 0; batch < 3; batch++) sweep = await moveWorkflows(gateway, 'shop/orders', step, sweep, () => NOW);
  expect([open.size, sweep]).toEqual([0, { nonce: 'm', at: NOW, changed: 25, isDone: true }]);
});

test.each([
  ['list', 'its workflows cannot be listed: not now'],
  ['repin', 'workflow w0 cannot be moved: not now'],
])('a move whose %s is turned away for 30 s says why, until it gets on', async (method, failure) => {
  const { open, gateway } = pinned([1]);
  gateway.repin = async (workflow: any) => open.delete(workflow);
  const busy = { ...gateway, [method]: () => Promise.reject(new TemporalError('busy', 'not now')) };
  let sweep: any;
  const failureAfter = async (ms: number, through: any) =>
    (sweep = await moveWorkflows(through, 'shop/orders', step, sweep, () => NOW + ms)).lastFailure;
  expect(await failureAfter(0, busy)).toBeUndefined();
  expect(await failureAfter(29_000, busy)).toBeUndefined();
  expect(await failureAfter(31_000, busy)).toBe(failure);
  expect(await failureAfter(47_000, busy)).toBe(failure);
  expect(await failureAfter(63_000, gateway)).toBeUndefined();
  expect(open.size).toBe(0);
});

test('a sweep for stuck workflows that is turned away once takes that page again, and still ends', async () => {
  const { open, gateway } = pinned(Array.from({ length: 120 }, (_, index) => index));
  let looks = 0;
  gateway.inspect = async ({ workflowID }: any) => {
    if (++looks === 60) throw new TemporalError('busy', 'not now');
    return { status: 'Running', taskAttempt: workflowID === 'w59' ? 9 : 0 };
  };
  gateway.repin = async (workflow: any) => open.delete(workflow);
  let sweep;
  for (let batch = 0; batch < 4; batch++)
    sweep = await moveWorkflows(gateway, 'shop/orders', { ...step, onlyStuck: true }, sweep, () => NOW);
  expect([open.size, sweep]).toMatchObject([119, { isDone: true, changed: 1 }]);
});
