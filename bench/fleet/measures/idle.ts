import { metered, type Reading } from '../meter.ts';
import { untilQuiet } from '../quiet.ts';
import { atMost, type Row } from '../table.ts';
import { total } from '../tally.ts';
import type { Testbed } from '../testbed.ts';

const CPU_PERCENTAGE_BY_SIZE: Record<number, number> = { 100: 0.5, 300: 1 };
const WORKFLOWS_PER_BUILD = 5;
/** The minutes after a rollout are left out: a new build costs less then, and a draining one more. */
const AFTER_ROLLOUT_MS = 3 * 60_000;

export async function measureIdle(bed: Testbed): Promise<Row[]> {
  const fleet = bed.fleet.size;
  await bed.fleet.pause(AFTER_ROLLOUT_MS);
  const reading = await watchAtRest(bed, 'idle');
  return [
    { measure: 'Settled: Temporal calls a minute for each', ...atMost(callsEach(reading, fleet), 0.6, '', 2) },
    { measure: 'Settled: Kubernetes writes', ...atMost(total(reading.writes), 0, '', 0) },
    { measure: 'Settled: CPU, of one core', ...atMost(cpuPercentage(reading), CPU_PERCENTAGE_BY_SIZE[fleet], '%', 2) },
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

/** A fleet as it mostly looks: each object has an old build that waits for its workflows, and more on the current one. */
export async function measureDraining(bed: Testbed): Promise<Row[]> {
  const { fleet, temporal } = bed;
  const openOnCurrentBuilds = async () => {
    for (const name of fleet.names) await temporal.openWorkflows(name, fleet.currentBuildOf(name), WORKFLOWS_PER_BUILD);
  };
  await openOnCurrentBuilds();
  await fleet.edit(fleet.names);
  await fleet.until('roll out', fleet.names, fleet.isRolledOut);
  await openOnCurrentBuilds();
  await fleet.pause(AFTER_ROLLOUT_MS);
  // The count differs from one period to the next, so two are shown.
  const first = await watchAtRest(bed, 'draining');
  const later = await watchAtRest(bed, 'draining, later');
  if (fleet.names.some(fleet.hasOnePod)) throw new Error('a build with open workflows has lost its pods');
  return [...drainingRows('Draining', first, fleet.size), ...drainingRows('Draining, later', later, fleet.size)];
}

function drainingRows(title: string, reading: Reading, fleet: number): Row[] {
  const writesAndCpu = `${total(reading.writes)}, ${cpuPercentage(reading).toFixed(2)}%`;
  return [
    { measure: `${title}: Temporal calls a minute for each`, ...atMost(callsEach(reading, fleet), 1.5, '', 2) },
    { measure: `${title}: Kubernetes writes, CPU`, figure: writesAndCpu },
  ].map((row) => ({ ...row, fleet, load: reading.load }));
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
