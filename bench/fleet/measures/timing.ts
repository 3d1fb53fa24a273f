import { metered } from '../meter.ts';
import { untilQuiet } from '../quiet.ts';
import { STEP_MS } from '../spec.ts';
import { p95AtMost, type Row } from '../table.ts';
import type { Testbed } from '../testbed.ts';

/** From ready and polling pods to the change of routing, for one rollout at a time. */
export async function measureReaction(bed: Testbed): Promise<Row[]> {
  const { fleet, temporal, options } = bed;
  const seconds: number[] = [];
  await untilQuiet(bed);
  const { load } = await metered(bed, 'reaction', async () => {
    for (let sample = 0; sample < options.samples; sample++) {
      const name = fleet.names[sample % fleet.size] ?? '';
      await fleet.edit([name]);
      await fleet.until('roll out and settle', [name], fleet.isSettled);
      const { firstPollAt, firstRoutedAt } = await temporal.timesOf(name, fleet.tagOf(name));
      const availableAt = fleet.availableAt(name);
      if (availableAt === undefined) throw new Error(`${name} was promoted, but its pods were never available`);
      seconds.push((firstRoutedAt - Math.max(firstPollAt, availableAt)) / 1000);
    }
  });
  const measure = 'Pods ready and polling → routing changed, p95';
  return [{ measure, fleet: fleet.size, ...p95AtMost(seconds, 2), load }];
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
