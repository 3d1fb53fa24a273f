import { increase, type Tally } from './tally.ts';

/** What workers call: the pods, and the server's own, which runs the workflows behind each deployment. */
const WORKER_OPERATION = /^(Poll|Respond|Record|ShutdownWorker|ResetStickyTaskQueue|GetWorkflowExecutionHistory)/;

/** By operation. `made` includes those that a rate limit `refused`. */
export interface Calls {
  made: Tally;
  refused: Tally;
}

/** Every call to the namespace that is not a worker's, by the frontend's own counters. They lag by up to a second. */
export async function readCalls(metricsUrl: string): Promise<Calls> {
  const response = await fetch(metricsUrl, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(`Temporal's metrics answered ${response.status}`);
  const page = await response.text();
  return {
    made: byOperation(page, 'service_requests'),
    refused: byOperation(page, 'service_errors_resource_exhausted'),
  };
}

export function callsBetween(before: Calls, after: Calls): Calls {
  return { made: increase(before.made, after.made), refused: increase(before.refused, after.refused) };
}

function byOperation(page: string, metric: string): Tally {
  const counts = new Map<string, number>();
  for (const [, labels = '', value] of page.matchAll(new RegExp(`^${metric}\\{(.*)\\} (\\S+)$`, 'gm'))) {
    const label = (name: string) => new RegExp(`(?:^|,)${name}="([^"]*)"`).exec(labels)?.[1];
    const operation = label('operation');
    if (label('service_name') !== 'frontend' || label('namespace') !== 'default') continue;
    if (operation && !WORKER_OPERATION.test(operation))
      counts.set(operation, (counts.get(operation) ?? 0) + Number(value));
  }
  return counts;
}
