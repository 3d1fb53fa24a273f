import { writesSince } from '../audit-log.ts';
import { metered } from '../meter.ts';
import { untilQuiet } from '../quiet.ts';
import { atMost, type Row } from '../table.ts';
import { type Tally, total } from '../tally.ts';
import { type Calls, callsBetween, readCalls } from '../temporal-metrics.ts';
import type { Testbed } from '../testbed.ts';

const GIVE_UP_MS = 5 * 60_000;
const TEMPORAL_WRITE = /^(Set|Update|Create|Delete|Start)/;

export async function measureRestart(bed: Testbed): Promise<Row[]> {
  const { sandbox, controller, fleet } = bed;
  await untilQuiet(bed);
  await controller.stop();
  // For the counters to take in the old process's last calls.
  await fleet.pause(2_000);
  const before = await readCalls(sandbox.temporalMetricsUrl);
  const callsSoFar = async () => callsBetween(before, await readCalls(sandbox.temporalMetricsUrl));
  const startedAt = Date.now();
  controller.start();

  let observedSeconds = 0;
  const { load, seconds } = await metered(bed, 'restart', async () => {
    // The counters do not name the deployment. A work queue gives every object a turn before any gets a second.
    while (described(await callsSoFar()) < fleet.size) {
      if (Date.now() - startedAt > GIVE_UP_MS) throw new Error('the restarted controller does not read Temporal');
      await fleet.pause(500);
    }
    observedSeconds = (Date.now() - startedAt) / 1000;
    await untilQuiet(bed);
  });
  const { made } = await callsSoFar();
  const writes = total(writesSince(sandbox.directory, startedAt)) + total(writesAmong(made));
  return [
    { measure: 'Restart: all observed', ...atMost(observedSeconds, fleet.size <= 300 ? 20 : undefined, ' s', 1) },
    { measure: 'Restart: writes to Kubernetes and Temporal', ...atMost(writes, 0, '', 0) },
    {
      measure: 'Restart: calls for each, until quiet again',
      figure: `${(total(made) / fleet.size).toFixed(1)} in ${seconds.toFixed(0)} s`,
    },
  ].map((row) => ({ ...row, fleet: fleet.size, load }));
}

function described({ made, refused }: Calls): number {
  return (made.get('DescribeWorkerDeployment') ?? 0) - (refused.get('DescribeWorkerDeployment') ?? 0);
}

function writesAmong(calls: Tally): Tally {
  return new Map([...calls].filter(([operation]) => TEMPORAL_WRITE.test(operation)));
}
