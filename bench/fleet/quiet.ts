import { total } from './tally.ts';
import { callsBetween, readCalls } from './temporal-metrics.ts';
import type { Testbed } from './testbed.ts';

const WINDOW_MS = 10_000;
const MOST_WINDOWS = 12;

/**
 * Lets the controller finish what it has put off: until it calls Temporal at under twice the pace of the target, or for
 * two minutes, since one that polls never slows down. The two spare calls are for chance, which rules a small fleet.
 */
export async function untilQuiet({ sandbox, fleet }: Testbed): Promise<void> {
  const quiet = 2 * fleet.size * (WINDOW_MS / 60_000) + 2;
  for (let windows = 0; windows < MOST_WINDOWS; windows++) {
    const before = await readCalls(sandbox.temporalMetricsUrl);
    await fleet.pause(WINDOW_MS);
    if (total(callsBetween(before, await readCalls(sandbox.temporalMetricsUrl)).made) <= quiet) return;
  }
}
