import { expect, test } from 'vitest';
import { loadSimulation } from '../simulation/bundle.ts';
import { HAPPENINGS } from '../simulation/tally.ts';

const HISTORIES = 1_000;
const LEAST_OF_EACH = 5;

test(`${HISTORIES} histories keep the promises, and everything of interest happens in them`, {
  timeout: 600_000,
}, async () => {
  const { search, explain } = await loadSimulation();
  const { played, tally, failures } = await search(1, HISTORIES);
  if (failures[0]) expect.fail(await explain(failures[0]));
  expect(played).toBe(HISTORIES);
  expect(HAPPENINGS.filter((what) => tally[what]! < LEAST_OF_EACH)).toEqual([]);
});

test('a seed decides the whole history', async () => {
  const { historyOf, play } = await loadSimulation();
  const traceOf = async (seed: number) => {
    const trace: string[] = [];
    await play(historyOf(seed), trace);
    return trace;
  };
  const first = await traceOf(1);
  expect(await traceOf(2)).not.toEqual(first);
  expect(await traceOf(1)).toEqual(first);
});
