// The fleet benchmark. Progress goes to standard error and the table to standard output. Exits with 1 on a missed target.
import { createInterface } from 'node:readline';
import { messageOf } from '../../src/support/errors.ts';
import { machine } from '../report.ts';
import { editAll, editRows, type Round } from './measures/edit.ts';
import { type FleetHistory, growthRows, memoryRows } from './measures/growth.ts';
import { measureDraining, measureIdle, measureSunset } from './measures/idle.ts';
import { measureRestart } from './measures/restart.ts';
import { measureOverrun, measureReaction } from './measures/timing.ts';
import { type MeasureName, parseMeasures, readOptions } from './options.ts';
import { type Row, tableOf } from './table.ts';
import { onTestbed, type Testbed } from './testbed.ts';

/** In the order in which they run. A restart comes after all, so that the others see one long-lived process. */
const ON_A_SETTLED_FLEET: [MeasureName, (bed: Testbed) => Promise<Row[]>][] = [
  ['idle', measureIdle],
  ['reaction', measureReaction],
  ['overrun', measureOverrun],
  ['sunset', measureSunset],
  ['draining', measureDraining],
];
/** They take minutes at any size, and are hardest on the largest fleet. */
const LARGEST_ONLY: MeasureName[] = ['idle', 'reaction', 'overrun'];

const options = readOptions();
if (process.platform !== 'linux') throw new Error('the fleet benchmark reads /proc, so it needs Linux');
const startedAt = Date.now();
const rows: Row[] = [];
const histories: FleetHistory[] = [];

try {
  for (const size of options.sizes) {
    const isLargest = size === options.sizes.at(-1);
    const measures = options.measures.filter((name) => isLargest || !LARGEST_ONLY.includes(name));
    await onTestbed(size, options, async (bed) => {
      const history = await measure(bed, measures, options.rounds);
      const smaller = histories.at(-1);
      if (smaller && measures.includes('edit')) rows.push(...growthRows(smaller, history));
      histories.push(history);
      if (isLargest && options.again) await repeatOnRequest(bed);
    });
  }
} finally {
  printRows();
}

async function measure(bed: Testbed, measures: MeasureName[], roundCount: number): Promise<FleetHistory> {
  const { size } = bed.fleet;
  const rounds: Round[] = [];
  while (rounds.length < roundCount) rounds.push(await editAll(bed, `round ${rounds.length + 1} of ${roundCount}`));
  if (measures.includes('edit')) rows.push(...editRows(size, rounds));
  for (const [name, take] of ON_A_SETTLED_FLEET) if (measures.includes(name)) rows.push(...(await take(bed)));
  const history = { size, rounds, peakMegabytes: bed.controller.usage().peakMegabytes };
  rows.push(...memoryRows(history));
  if (measures.includes('restart')) rows.push(...(await measureRestart(bed)));
  return history;
}

/** For tuning: the controller can be rebuilt between two lines, and the fleet need not be set up again. */
async function repeatOnRequest(bed: Testbed): Promise<void> {
  const prompt = () => {
    printRows();
    console.error(`Logs are in ${bed.sandbox.directory}/logs. Name measures to repeat, or end the input.`);
  };
  prompt();
  for await (const line of createInterface({ input: process.stdin })) {
    try {
      const measures = parseMeasures(line);
      await bed.controller.stop();
      bed.controller.start();
      await measure(bed, measures, Number(measures.includes('edit')));
    } catch (error) {
      console.error(messageOf(error));
    }
    prompt();
  }
}

function printRows(): void {
  if (rows.length === 0) return;
  if (rows.some(({ target }) => target && !target.met)) process.exitCode = 1;
  const minutes = ((Date.now() - startedAt) / 60_000).toFixed(1);
  console.log(
    `\n${tableOf(rows.splice(0))}\n\nBenchmark on ${machine()}; ${minutes} minutes\nController: ${options.controller}`,
  );
}
