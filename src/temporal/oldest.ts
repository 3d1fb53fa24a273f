import type { TemporalGateway, VersionName } from './gateway.ts';
import type { Holders } from './model.ts';

const PAGE_SIZE = 200;
const MOST_COUNTS = 40;
/** Running workflows started within this span are found with few counts. Older ones take a few more. */
const FIRST_STEP_MS = 3_600_000;

/**
 * The oldest workflows pinned to a build. Temporal lists only from the newest, and refuses ORDER BY on SQL stores and in
 * its cloud, so with many this counts its way to a start time that leaves one page of them.
 */
export async function oldestPinned(
  gateway: TemporalGateway,
  version: VersionName,
  most: number,
  now: number,
): Promise<Holders> {
  const count = (startedBy?: number) => gateway.countOpen({ version, startedBy }, 'rollout');
  const total = await count();
  if (most === 0 || total === 0) return { total, oldest: [] };

  let [tooFew, enough, found] = [-Infinity, now, total];
  let startedBy: number | undefined;
  for (let counts = 0; found > PAGE_SIZE && counts < MOST_COUNTS && enough - tooFew > 1; counts++) {
    const time = Math.floor(
      tooFew === -Infinity ? Math.max(now - FIRST_STEP_MS * 8 ** counts, 0) : (tooFew + enough) / 2,
    );
    const counted = await count(time);
    if (counted < most) tooFew = time;
    else [enough, startedBy, found] = [time, time, counted];
  }
  // A page that cannot hold them all lacks the very oldest. Those that started by `tooFew` always fit.
  const limits = found > PAGE_SIZE && tooFew > -Infinity ? [tooFew, startedBy] : [startedBy];
  const pages = await Promise.all(
    limits.map((limit) => gateway.listOpen({ version, startedBy: limit }, { size: PAGE_SIZE }, 'rollout')),
  );
  const byRun = new Map(pages.flatMap(({ workflows }) => workflows).map((workflow) => [workflow.runID, workflow]));
  return { total, oldest: [...byRun.values()].sort((a, b) => a.startedAt - b.startedAt).slice(0, most) };
}
