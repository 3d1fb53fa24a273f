import { loadavg } from 'node:os';
import { writesSince } from './audit-log.ts';
import { machineCpuMs } from './process-usage.ts';
import { increase, itemised, type Tally } from './tally.ts';
import { type Calls, callsBetween, readCalls } from './temporal-metrics.ts';
import type { Testbed } from './testbed.ts';

/** What a stretch of time cost. */
export interface Reading {
  seconds: number;
  cpuSeconds: number;
  /** Of the rest of the machine, which is mostly the sandbox's servers. */
  otherCpuSeconds: number;
  /** The highest and the last of one sample a second. */
  highestMegabytes: number;
  lastMegabytes: number;
  calls: Calls;
  writes: Tally;
  warnings: Tally;
  /** The mean of the machine's one-minute load average, the sandbox's own share included. */
  load: number;
}

/** Does the work, and logs and returns what the controller used meanwhile. */
export async function metered(
  { sandbox, controller, fleet }: Testbed,
  title: string,
  work: () => Promise<void>,
): Promise<Reading> {
  const [callsBefore, warningsBefore] = await Promise.all([readCalls(sandbox.temporalMetricsUrl), fleet.warnings()]);
  const startedAt = Date.now();
  const sample = () => ({ ...controller.usage(), machineCpuMs: machineCpuMs(), load: loadavg()[0] ?? 0 });
  const first = sample();
  const samples = [first];
  const sampler = setInterval(() => samples.push(sample()), 1_000);
  await work().finally(() => clearInterval(sampler));
  const last = sample();
  samples.push(last);

  const reading = {
    seconds: (Date.now() - startedAt) / 1000,
    cpuSeconds: (last.cpuMs - first.cpuMs) / 1000,
    otherCpuSeconds: (last.machineCpuMs - first.machineCpuMs - (last.cpuMs - first.cpuMs)) / 1000,
    highestMegabytes: Math.max(...samples.map(({ megabytes }) => megabytes)),
    lastMegabytes: last.megabytes,
    calls: callsBetween(callsBefore, await readCalls(sandbox.temporalMetricsUrl)),
    writes: writesSince(sandbox.directory, startedAt),
    warnings: increase(warningsBefore, await fleet.warnings()),
    load: samples.reduce((sum, { load }) => sum + load, 0) / samples.length,
  };
  console.error(`[${fleet.size}] ${title}: ${describe(reading)}`);
  return reading;
}

function describe({ seconds, cpuSeconds, highestMegabytes, lastMegabytes, load, ...counts }: Reading): string {
  const memory = `up to ${highestMegabytes.toFixed(0)} MB and then ${lastMegabytes.toFixed(0)}`;
  return [
    `${seconds.toFixed(0)} s, ${cpuSeconds.toFixed(2)} s of CPU, ${memory}, load ${load.toFixed(1)}`,
    `calls: ${itemised(counts.calls.made)}`,
    `refused: ${itemised(counts.calls.refused)}`,
    `writes: ${itemised(counts.writes)}`,
    `warnings: ${itemised(counts.warnings)}`,
  ].join('\n    ');
}
