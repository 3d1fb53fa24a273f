import { setTimeout as delay } from 'node:timers/promises';
import { ApplicationFailure } from '@temporalio/common';

/** Stands for real work. Returns the build that did it, which makes a rollout visible. */
export async function fulfilOrder(): Promise<string> {
  // Set ORDER_MS on a build to make it slow, or with over 10000 to make it time out.
  if (process.env.ORDER_MS) await delay(Number(process.env.ORDER_MS));
  // Set FAIL_ORDERS_PERCENT on a build to see an analysis roll it back.
  if (Math.random() * 100 < Number(process.env.FAIL_ORDERS_PERCENT)) {
    throw ApplicationFailure.nonRetryable('FAIL_ORDERS_PERCENT is set', 'OrderFailed');
  }
  // Set JAM_ORDERS=1 on a build to see its workflows retry until it is mended.
  if (process.env.JAM_ORDERS === '1')
    throw ApplicationFailure.create({ message: 'JAM_ORDERS is set', nextRetryDelay: '1s' });
  // Set WRONG_PASSWORD=1 to see the same at Temporal's own pace.
  if (process.env.WRONG_PASSWORD === '1')
    throw ApplicationFailure.retryable('the warehouse refuses the password hunter2', 'PermissionError');
  return process.env.TEMPORAL_WORKER_BUILD_ID || 'unversioned';
}

/** Stands for slow work. */
export async function packOrder(ms: number): Promise<string> {
  await delay(ms);
  return fulfilOrder();
}

/** Stands for a smoke test. Set FAIL_CHECKS=1 on a build to see its gate fail. */
export async function runChecks(): Promise<void> {
  if (process.env.FAIL_CHECKS === '1') throw ApplicationFailure.nonRetryable('FAIL_CHECKS is set', 'ChecksFailed');
}
