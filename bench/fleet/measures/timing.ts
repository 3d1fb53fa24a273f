import { metered } from '../meter.ts';
import { untilQuiet } from '../quiet.ts';
import { type Policy, STEP_MS } from '../spec.ts';
import { p95AtMost, type Row } from '../table.ts';
import type { Testbed } from '../testbed.ts';

/** The ways in which a pod starts, by sample. The late polls are spread, so that they fall anywhere between two looks. */
const STARTS: Record<string, (sample: number) => Policy['start']> = {
  'Ready and polling at once': () => undefined,
  'Polling, then ready': () => ({ first: 'polling', byMs: 3_000 }),
  'Ready, then polling': (sample) => ({ first: 'ready', byMs: 2_000 + ((sample * 370) % 2_000) }),
};

/** From pods that are both ready and polling to the change of routing, for one rollout at a time. */
export async function measureReaction(bed: Testbed): Promise<Row[]> {
  await untilQuiet(bed);
  const rows: Row[] = [];
  for (const [title, startOf] of Object.entries(STARTS)) rows.push(await measureStart(bed, title, startOf));
  return rows;
}

async function measureStart(bed: Testbed, title: string, startOf: (sample: number) => Policy['start']): Promise<Row> {
  const { fleet, temporal, options } = bed;
  const seconds: number[] = [];
  const { load } = await metered(bed, title, async () => {
    for (let sample = 0; sample < options.samples; sample++) {
      const name = fleet.names[sample % fleet.size] ?? '';
      await fleet.edit([name], { start: startOf(sample) });
      await fleet.until('roll out and settle', [name], fleet.isSettled);
      const { firstPollAt, firstRoutedAt } = await temporal.timesOf(name, fleet.tagOf(name));
      const availableAt = fleet.availableAt(name);
      if (availableAt === undefined) throw new Error(`${name} was promoted, but its pods were never available`);
      seconds.push((firstRoutedAt - Math.max(firstPollAt, availableAt)) / 1000);
    }
  });
  return { measure: `${title} → routed, p95`, fleet: fleet.size, ...p95AtMost(seconds, 2), load };
}

/** How much longer than its pause a step lasts. The rollouts overlap, or each would add half a minute. */
export async function measureOverrun(bed: Testbed): Promise<Row[]> {
  const { fleet, temporal, options } = bed;
  const names = fleet.names.slice(-options.samples);
  const seconds: number[] = [];
  const { load } = await metered(bed, 'overrun', async () => {
    for (const name of names) {
      await fleet.edit([name], { ramped: true });
      await fleet.pause(1_000);
    }
    await fleet.until('roll out and settle', names, fleet.isSettled);
  });
  for (const name of names) {
    const { firstRoutedAt, promotedAt } = await temporal.timesOf(name, fleet.tagOf(name));
    if (promotedAt - firstRoutedAt < STEP_MS) throw new Error(`${name} cut its step short`);
    seconds.push((promotedAt - firstRoutedAt - STEP_MS) / 1000);
  }
  return [{ measure: 'Ramp step overrun, p95', fleet: fleet.size, ...p95AtMost(seconds, 1), load }];
}
