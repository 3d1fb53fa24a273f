import type { Holders, WorkflowSelection } from './model.ts';
import { distinct, type WorkflowReader } from './reader.ts';

const PAGE_SIZE = 200;
const MOST_COUNTS = 40;
/** Running workflows started within this span are found with few counts. Older ones take a few more. */
const FIRST_STEP_MS = 3_600_000;

/**
 * The oldest of a selection of open workflows. Temporal lists only from the newest, and refuses ORDER BY on SQL stores and in
 * its cloud, so with many this counts its way to a start time that leaves one page of them.
 */
export async function findOldest(
  reader: WorkflowReader,
  selection: WorkflowSelection,
  most: number,
  now: number,
): Promise<Holders> {
  const count = async (startedBy?: number) => (await reader.count({ ...selection, startedBy })).open;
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
    limits.map((limit) => reader.list({ ...selection, startedBy: limit }, { size: PAGE_SIZE })),
  );
  const listed = distinct(pages.flatMap(({ workflows }) => workflows));
  return { total, oldest: listed.sort((a, b) => a.startedAt - b.startedAt).slice(0, most) };
}
