import { metered, type Reading } from '../meter.ts';
import { untilQuiet } from '../quiet.ts';
import { atMost, type Row } from '../table.ts';
import { total } from '../tally.ts';
import type { Testbed } from '../testbed.ts';

export async function measureIdle(bed: Testbed): Promise<Row[]> {
  const fleet = bed.fleet.size;
  const reading = await watchAtRest(bed, 'idle');
  return [
    { measure: 'Settled: Temporal calls a minute for each', ...atMost(callsEach(reading, fleet), 1, '', 2) },
    { measure: 'Settled: Kubernetes writes', ...atMost(total(reading.writes), 0, '', 0) },
    { measure: 'Settled: CPU, of one core', ...atMost(cpuPercentage(reading), fleet <= 300 ? 1 : undefined, '%', 2) },
    { measure: 'Settled: RSS', figure: `${reading.lastMegabytes.toFixed(0)} MB` },
  ].map((row) => ({ ...row, fleet, load: reading.load }));
}

/** The day after a fleet-wide rollout with the default delays: every object has an old Deployment at zero. */
export async function measureSunset(bed: Testbed): Promise<Row[]> {
  const { fleet } = bed;
  await fleet.edit(fleet.names, { lingering: true });
  await fleet.until('scale their old builds down', fleet.names, fleet.hasOnePod);
  const reading = await watchAtRest(bed, 'awaiting sunset');
  await fleet.edit(fleet.names);
  await fleet.until('retire their old builds', fleet.names, fleet.isSettled);
  const figure = `${callsEach(reading, fleet.size).toFixed(2)}, ${total(reading.writes)}, ${cpuPercentage(reading).toFixed(2)}%`;
  const measure = 'Awaiting deleteDelay: calls a minute for each, writes, CPU';
  return [{ measure, fleet: fleet.size, figure, load: reading.load }];
}

async function watchAtRest(bed: Testbed, title: string): Promise<Reading> {
  await untilQuiet(bed);
  return metered(bed, title, () => bed.fleet.pause(bed.options.idleSeconds * 1000));
}

/** The List that the whole fleet shares is counted too. */
function callsEach({ calls, seconds }: Reading, fleet: number): number {
  return total(calls.made) / fleet / (seconds / 60);
}

function cpuPercentage({ cpuSeconds, seconds }: Reading): number {
  return (100 * cpuSeconds) / seconds;
}
