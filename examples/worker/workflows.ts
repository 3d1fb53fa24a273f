import {
  ActivityFailure,
  ApplicationFailure,
  condition,
  defineQuery,
  defineSignal,
  proxyActivities,
  setHandler,
  setWorkflowOptions,
  sleep,
} from '@temporalio/workflow';
import type * as activities from './activities.ts';

const { fulfilOrder, runChecks } = proxyActivities<typeof activities>({ startToCloseTimeout: '10s' });

// With one attempt, an interrupted activity shows as a failed workflow.
const { packOrder } = proxyActivities<typeof activities>({ startToCloseTimeout: '10m', retry: { maximumAttempts: 1 } });

export const release = defineSignal('release');
export const isReleased = defineQuery<boolean>('isReleased');

/** Returns the build ID that served it. */
export function placeOrder(): Promise<string> {
  return fulfilOrder();
}

/** Stays open, and so keeps its build alive, until it gets the `release` signal. */
export async function holdOrder(): Promise<string> {
  let released = false;
  setHandler(release, () => {
    released = true;
  });
  setHandler(isReleased, () => released);
  await condition(() => released);
  return fulfilOrder();
}

/** Like `holdOrder`, but it moves to each new build, which must be able to replay what it has done. */
export async function followOrder(): Promise<string> {
  await fulfilOrder();
  return holdOrder();
}
setWorkflowOptions({ versioningBehavior: 'AUTO_UPGRADE' }, followOrder);

/** Waits on a timer, which needs no worker, and then works for a while, which does. */
export async function scheduleOrder(waitMs: number, workMs: number): Promise<string> {
  if (waitMs > 0) await sleep(waitMs);
  return packOrder(workMs);
}

/** A rollout gate: the build gets traffic only if this completes on it. Returns its input. */
export async function checkOrders(input?: unknown): Promise<unknown> {
  try {
    await runChecks();
  } catch (error) {
    // Fails with the check's own reason, not with "Activity task failed".
    throw error instanceof ActivityFailure && error.cause instanceof ApplicationFailure ? error.cause : error;
  }
  return input;
}
