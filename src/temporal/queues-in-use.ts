import { forEachAtOnce } from '../support/concurrency.ts';
import type { TemporalGateway, VersionName } from './gateway.ts';
import { MOST_WORKFLOWS_INSPECTED, type QueueUse } from './model.ts';

const AT_ONCE = 20;

/**
 * The names among `use.names` that workflows run on, or on which one of the build's newest workflows has an activity.
 * No search attribute shows an activity's queue, and an activity that runs long or waits to retry is in no figure.
 */
export async function findQueuesInUse(
  gateway: TemporalGateway,
  version: VersionName,
  use: QueueUse,
  now: number,
): Promise<string[]> {
  const unused = new Set(use.names);
  // One busy queue can fill a page, so the others are asked for again.
  while (unused.size > 0) {
    const found = await gateway.someQueuesInUse({ ...use, names: [...unused] }, now);
    if (!found.some((name) => unused.has(name))) break;
    for (const name of found) unused.delete(name);
  }
  if (unused.size === 0) return use.names;

  const page = { size: MOST_WORKFLOWS_INSPECTED };
  const { workflows } = await gateway.listOpen({ version, withUnpinned: true }, page, 'housekeeping');
  await forEachAtOnce(workflows, AT_ONCE, async (workflow) => {
    for (const name of await gateway.activityQueuesOf(workflow)) unused.delete(name);
  });
  return use.names.filter((name) => !unused.has(name));
}
