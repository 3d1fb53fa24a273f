import { isBuildOf } from '../fleet.ts';
import { metered, type Reading } from '../meter.ts';
import { atMost, type Row } from '../table.ts';
import { total } from '../tally.ts';
import type { VisibilityUse } from '../temporal-user.ts';
import type { Testbed } from '../testbed.ts';

/** One new build for every object at once, until the old builds' Deployments are gone. */
export interface Round extends Reading {
  /** Until every status said that the new build was current. */
  routedSeconds: number;
  /** Until the old builds' Deployments were gone. The costs are counted until the statuses say so too. */
  retiredSeconds: number;
  visibility: VisibilityUse;
}

export async function editAll(bed: Testbed, title: string): Promise<Round> {
  const { fleet, temporal } = bed;
  const done = new AbortController();
  const visibility = temporal.useVisibility(done.signal);
  let routedSeconds = 0;
  let retiredSeconds = 0;
  const reading = await metered(bed, title, async () => {
    const startedAt = Date.now();
    await fleet.edit(fleet.names);
    await fleet.until('roll out', fleet.names, fleet.isRolledOut);
    routedSeconds = (Date.now() - startedAt) / 1000;
    await fleet.until('retire their old builds', fleet.names, fleet.isSettled);
    retiredSeconds = (Date.now() - startedAt) / 1000;
    await fleet.until('say so', fleet.names, fleet.isReportedSettled);
    // Temporal's counters lag by up to a second.
    await fleet.pause(2_000);
  }).finally(() => done.abort());
  await confirmRouting(bed);
  return { ...reading, routedSeconds, retiredSeconds, visibility: await visibility };
}

/** A status is only the controller's word. */
async function confirmRouting({ fleet, temporal }: Testbed): Promise<void> {
  let unconfirmed = fleet.names;
  for (let attempt = 1; unconfirmed.length > 0; attempt++) {
    if (attempt > 30) throw new Error(`Temporal does not route to the latest build of ${unconfirmed.join(', ')}`);
    if (attempt > 1) await fleet.pause(1_000);
    const current = await temporal.currentBuilds();
    unconfirmed = unconfirmed.filter((name) => !isBuildOf(fleet.tagOf(name), current.get(name)));
  }
}

/** Without the benchmark's own. */
export function controllerCalls({ calls }: Round): number {
  return total(calls.made) - (calls.made.get('ListWorkflowExecutions') ?? 0);
}

export function editRows(fleet: number, rounds: Round[]): Row[] {
  const last = rounds.at(-1);
  if (!last) return [];
  const sum = (field: keyof VisibilityUse) => rounds.reduce((sum, { visibility }) => sum + visibility[field], 0);
  const refusals = atMost(sum('refused'), 0, '', 0);
  const each = (value: number) => (value / fleet).toFixed(1);
  return [
    {
      measure: 'All edited at once: all current; old builds gone',
      figure: `${last.routedSeconds.toFixed(0)} s; ${last.retiredSeconds.toFixed(0)} s`,
      // A round that does not finish ends the benchmark with an error.
      target: { text: 'all finish', met: true },
    },
    {
      measure: "All edited at once: the user's visibility calls refused",
      ...refusals,
      figure: `${refusals.figure} of ${sum('made')}${sum('failed') > 0 ? ` (${sum('failed')} failed otherwise)` : ''}`,
    },
    {
      measure: 'All edited at once: calls, writes, CPU for each',
      figure: `${each(controllerCalls(last))}, ${each(total(last.writes))}, ${each(last.cpuSeconds * 1000)} ms`,
    },
    {
      measure: 'All edited at once: CPU of the servers for each',
      figure: `${each(last.otherCpuSeconds * 1000)} ms`,
    },
  ].map((row) => ({ ...row, fleet, load: last.load }));
}
