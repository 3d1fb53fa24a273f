import { createHash } from 'node:crypto';

export const FAULT_KINDS = [
  'kill the controller',
  'restart the API server',
  'restart Temporal',
  'stall Temporal',
  'cut Temporal',
  "lose Temporal's replies",
  'stall the API server',
  'cut the API server',
  "lose the API server's replies",
] as const;

export interface Fault {
  kind: (typeof FAULT_KINDS)[number];
  /** From the edit or the deletion. */
  afterMs: number;
  forMs: number;
}

const STYLES = ['all at once', 'ramp', 'gated ramp', 'after a failed gate', 'going back'] as const;

export interface Round {
  style: (typeof STYLES)[number];
  /** The image tag to ship. */
  tag: string;
  faults: Fault[];
  /** For how many rollouts the workflow that is held in this one stays open. */
  holdFor: number;
}

export interface Schedule {
  rounds: Round[];
  deletion: Fault[];
}

export const FIRST_TAG = 'v0';

const FAULTS_PER_ROUND = 2;
const FAULTS_IN_DELETION = 4;
/** About as long as an undisturbed rollout. */
const WINDOW_MS = 7_000;
/** Longer than a call's deadline in the controller, and than a task's timeout. */
const LONG_STALL_MS = 20_000;

/** The same seed gives the same schedule, and a longer one begins with the rounds of a shorter. */
export function scheduleFor(seed: number, rollouts: number): Schedule {
  let draws = 0;
  const below = (bound: number) => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() % bound;
  // Dealt like cards, so that even a short run meets every kind.
  const dealer = <T>(cards: readonly T[]) => {
    const deck: T[] = [];
    return () => {
      if (deck.length === 0) deck.push(...cards);
      return deck.splice(below(deck.length), 1)[0] as T;
    };
  };
  const [nextKind, nextStyle] = [dealer(FAULT_KINDS), dealer(STYLES)];
  const faults = (count: number, windowMs: number) =>
    Array.from({ length: count }, (): Fault => {
      const kind = nextKind();
      const long = kind.startsWith('stall') && below(3) === 0;
      return { kind, afterMs: below(windowMs), forMs: long ? LONG_STALL_MS : 500 + below(5_000) };
    });

  const tags = [FIRST_TAG];
  const rounds = Array.from({ length: rollouts }, (_, index): Round => {
    const dealt = nextStyle();
    // A recent build is still draining. An older one may be half retired, or gone.
    const earlier = tags.slice(-6).filter((tag) => tag !== tags.at(-1));
    const style = dealt === 'going back' && earlier.length === 0 ? 'ramp' : dealt;
    const tag = (style === 'going back' && earlier[below(earlier.length)]) || `v${index + 1}`;
    tags.push(tag);
    // Every other build has nothing to wait for, so it retires amid the next round's faults.
    return { style, tag, faults: faults(FAULTS_PER_ROUND, WINDOW_MS), holdFor: index % 2 === 0 ? 2 + below(4) : 0 };
  });
  return { rounds, deletion: faults(FAULTS_IN_DELETION, 3 * WINDOW_MS) };
}
