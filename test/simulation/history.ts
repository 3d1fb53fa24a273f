import fc from 'fast-check';
import { type Intent, ROLLOUTS, SUNSETS } from './manifests.ts';
import type { Release } from './model/temporal-server.ts';
import { FAULT_STEPS } from './steps/faults.ts';
import { KUBERNETES_STEPS } from './steps/kubernetes.ts';
import { LOSS_STEPS } from './steps/losses.ts';
import { NEIGHBOUR_STEPS } from './steps/neighbours.ts';
import { rarely } from './steps/step.ts';
import { TEMPORAL_STEPS } from './steps/temporal.ts';

export const STEPS = { ...KUBERNETES_STEPS, ...TEMPORAL_STEPS, ...FAULT_STEPS, ...LOSS_STEPS, ...NEIGHBOUR_STEPS };

export interface Setup extends Pick<Intent, 'grouped' | 'configured' | 'replicas' | 'rollout' | 'sunset'> {
  /** Decides latencies, start-up times and background traffic. */
  seed: number;
  /** The time at which it begins, where that matters. */
  startAt?: number;
  /** How long the first build has before the first step. */
  headStartMs: number;
  pace: 'quick' | 'default';
  server: { release: Release; maxVersions: number; visibilityLagMs: number };
  customBuildIDs: boolean;
  /** Whether an unversioned worker runs from the start. */
  firstDay?: boolean;
  /** Whose clock is ahead of Temporal's: the controller's alone, or the whole cluster's. */
  skew?: { of: 'controller' | 'cluster'; ms: number };
  /** Whether calls draw on the controller's real budgets. */
  budgets?: boolean;
  /** Whether the controller holds changes of status back, as when many objects change at once, until the faults stop. */
  crowded?: boolean;
  /** Whether commands are RolloutCommands, and not the annotation. */
  commandObjects?: boolean;
  /** Whether the namespace subscribes to a destination. */
  notifies?: boolean;
  /** A second tenant on a dead server, and API keys for both. */
  neighbour: boolean;
  /** Whether a person who holds the routing at the end keeps it. */
  managerStays: boolean;
  pollersDieAtTheEnd: boolean;
}

/** A wait, or just before the controller's nth call or write from now: that puts a step inside a pass. */
export type Cue = { ms: number } | { call: number } | { write: number };

export interface History {
  setup: Setup;
  steps: [Cue, name: string, argument: unknown][];
}

const setup = fc.record({
  seed: fc.noShrink(fc.nat()),
  headStartMs: rarely(5).map((none) => (none ? 0 : 8_000)),
  pace: rarely(8).map((slow) => (slow ? 'default' : 'quick')),
  server: fc.record({
    release: fc.constantFrom('1.31', '1.31', '1.31', '1.30', '1.29'),
    maxVersions: fc.constantFrom(100, 3, 2),
    visibilityLagMs: fc.constantFrom(0, 2_000, 8_000),
  }),
  grouped: rarely(6),
  customBuildIDs: rarely(5),
  configured: rarely(12),
  firstDay: rarely(8),
  replicas: fc.constantFrom(1, 2, null, 1, 2, null, 'backlog'),
  rollout: fc.constantFrom(...Object.keys(ROLLOUTS)),
  sunset: fc.constantFrom(...Object.keys(SUNSETS)),
  skew: fc.oneof(
    { weight: 7, arbitrary: fc.constant(undefined) },
    {
      weight: 1,
      arbitrary: fc.record({ of: fc.constantFrom('controller', 'cluster'), ms: fc.constantFrom(240_000, -240_000) }),
    },
  ),
  commandObjects: fc.boolean(),
  notifies: rarely(4),
  neighbour: rarely(20),
  managerStays: rarely(3),
  pollersDieAtTheEnd: rarely(4),
});

const cue = fc.oneof(
  { weight: 5, arbitrary: fc.record({ ms: fc.constantFrom(0, 300, 1_500, 4_000, 8_000, 15_000, 30_000, 70_000) }) },
  { weight: 2, arbitrary: fc.record({ call: fc.integer({ min: 1, max: 16 }) }) },
  { weight: 3, arbitrary: fc.record({ write: fc.integer({ min: 1, max: 8 }) }) },
);

const step = fc.oneof(
  ...Object.entries(STEPS).map(([name, { weight, argument }]) => ({
    weight,
    arbitrary: fc.tuple(cue, fc.constant(name), argument),
  })),
);

/** Each history keeps only some kinds of step. A few kinds that meet again and again find what a mix of all would miss. */
const kinds = fc.record(Object.fromEntries(Object.keys(STEPS).map((name) => [name, fc.boolean()])));

export const histories = fc
  .tuple(setup, fc.array(step, { maxLength: 36, size: 'max' }), fc.noShrink(kinds))
  .map(([setup, steps, kept]) => ({
    setup: { ...setup, crowded: setup.seed % 5 === 0 },
    steps: steps.filter(([, name]) => name === 'ship' || kept[name]),
  })) as fc.Arbitrary<History>;
