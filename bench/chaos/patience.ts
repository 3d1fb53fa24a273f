import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { messageOf } from '../../src/support/errors.ts';

/** Far above the longest fault and the controller's longest backoff. A wait that outlasts it is a stall. */
const PATIENCE_MS = 180_000;
const RETRY_MS = 250;
const CALL_MS = 10_000;

/** Repeats the attempt until it does not reject. The last rejection says what was in the way. */
export async function persist<T>(what: string, signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await delay(RETRY_MS, undefined, { signal })) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw new Error(`waited ${PATIENCE_MS / 1000}s for ${what}: ${messageOf(error)}`);
    }
  }
}

export function inTime<T>(client: Client, call: () => Promise<T>): Promise<T> {
  return client.withDeadline(Date.now() + CALL_MS, call);
}

/** Undefined when Temporal answers that there is no such thing. Any other failure rejects. */
export function unlessMissing<T>(client: Client, call: () => Promise<T>): Promise<T | undefined> {
  const NOT_FOUND = 5;
  return inTime(client, call).catch((error: unknown) => {
    if ((error as { code?: unknown }).code === NOT_FOUND) return undefined;
    throw error;
  });
}
