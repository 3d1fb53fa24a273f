import fc from 'fast-check';
import { type History, histories, type Setup } from './history.ts';
import { play } from './play.ts';
import { addTo, type Tally } from './tally.ts';
import type { Violation } from './world.ts';

export { play };

export interface Failure extends Violation {
  seed: number;
}

const drawing = (seed: number) => ({ seed, numRuns: 1, unbiased: true });

export const historyOf = (seed: number) => fc.sample(histories, drawing(seed))[0]!;

interface Scope {
  /** Which set-ups to play. */
  matters?: (setup: Setup) => boolean;
  /** The search ends when it has found this many. */
  mostFailures?: number;
}

/** Plays the histories of consecutive seeds. */
export async function search(firstSeed: number, count: number, { matters = () => true, mostFailures = 1 }: Scope = {}) {
  const found = { played: 0, tally: {} as Tally, failures: [] as Failure[] };
  for (; found.played < count && found.failures.length < mostFailures; found.played++) {
    const seed = firstSeed + found.played;
    const history = historyOf(seed);
    if (!matters(history.setup)) continue;
    const { violation, tally } = await play(history);
    addTo(found.tally, tally);
    if (violation) found.failures.push({ seed, ...violation });
    // A history never leaves the queue of promise callbacks, and would starve everything else.
    await new Promise((resolve) => setImmediate(resolve));
  }
  return found;
}

/** The smallest history found that breaks the same promise. */
export async function shrink({ seed, of }: Failure): Promise<History> {
  const holds = async (history: History) => (await play(history)).violation?.of !== of;
  const { counterexample } = await fc.check(fc.asyncProperty(histories, holds), drawing(seed));
  if (!counterexample) throw new Error(`seed ${seed} failed once and then passed: something is not deterministic`);
  return counterexample[0];
}

/** For a person: what broke, the shrunk history, and how to see it again. */
export async function explain(failure: Failure) {
  const history = await shrink(failure);
  const { violation } = await play(history);
  return [
    `Seed ${failure.seed} violates ${failure.of}: ${failure.message}`,
    `Shrunk to ${history.steps.length} steps, which end in: ${violation?.message}`,
    `  ${JSON.stringify(history.setup)}`,
    ...history.steps.map((step) => `  ${step.map((part) => JSON.stringify(part)).join(' ')}`),
    `Replay it with a trace: npm run simulate -- --replay ${failure.seed}`,
  ].join('\n');
}
