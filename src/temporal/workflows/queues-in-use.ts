import type { TemporalGateway } from '../gateway.ts';
import type { QueueUse, VersionName } from '../model.ts';
import { MOST_WORKFLOWS_INSPECTED } from './model.ts';
import { WorkflowReader } from './reader.ts';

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
  const reader = new WorkflowReader(gateway, 'housekeeping');
  const { workflows } = await reader.list({ version, state: 'open' }, page);
  const inspected = await reader.inspect(workflows);
  for (const name of inspected.flatMap(({ activityQueues }) => activityQueues)) unused.delete(name);
  return use.names.filter((name) => !unused.has(name));
}
