import {
  ActivityFailure,
  ApplicationFailure,
  condition,
  defineSignal,
  proxyActivities,
  setHandler,
} from '@temporalio/workflow';
import type * as activities from './activities.ts';

const { fulfilOrder, runChecks } = proxyActivities<typeof activities>({ startToCloseTimeout: '10s' });

export const release = defineSignal('release');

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
  await condition(() => released);
  return fulfilOrder();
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
