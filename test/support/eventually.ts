import { setTimeout as delay } from 'node:timers/promises';

/** Resolves to the first truthy result. The time limit only ends a hopeless wait: no test asserts speed through it. */
export async function eventually<T>(what: string | (() => string), probe: () => T | Promise<T>, timeoutMs = 90_000) {
  let lastError: unknown;
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; ) {
    const startedAt = Date.now();
    try {
      const result = await probe();
      if (result) return result as NonNullable<T>;
    } catch (error) {
      lastError = error;
    }
    // A probe that calls a server is repeated less often, and more so when the machine is busy.
    await delay(Math.min(100 + 20 * (Date.now() - startedAt), 700));
  }
  throw new Error(`gave up waiting for ${typeof what === 'string' ? what : what()}`, { cause: lastError });
}

/** Like `expect.poll`, which cannot be used in concurrent tests. */
export function soon(probe: () => unknown) {
  // Vitest is loaded late, because the benchmarks use this module without it.
  const until =
    (matcher: string) =>
    async (...expected: unknown[]) => {
      const { expect, vi } = await import('vitest');
      const check = async () => (expect(await probe()) as any)[matcher](...expected);
      await vi.waitFor(check, { timeout: 90_000, interval: 500 });
    };
  return {
    toEqual: until('toEqual'),
    toMatch: until('toMatch'),
    toMatchObject: until('toMatchObject'),
    toBeDefined: until('toBeDefined'),
  };
}
