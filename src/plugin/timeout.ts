import { formatDuration } from '../api/duration.ts';
import { systemClock } from '../support/clock.ts';

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Runs `wait` with a signal that aborts when the time is up (never, for 0) or the user interrupts. Its reason says
 * which, in words. A second interrupt ends the process.
 */
export async function withPatience<T>(timeoutMs: number, wait: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const waiting = new AbortController();
  const interrupt = () => waiting.abort('interrupted');
  const timeOut = () =>
    waiting.abort(`timed out after ${timeoutMs < 1000 ? `${timeoutMs}ms` : formatDuration(timeoutMs)}`);
  const cancelTimer = timeoutMs > 0 ? systemClock.after(timeoutMs, timeOut) : undefined;
  for (const signal of INTERRUPTS) process.once(signal, interrupt);
  try {
    return await wait(waiting.signal);
  } finally {
    cancelTimer?.();
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
  }
}
