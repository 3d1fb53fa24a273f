import fc from 'fast-check';
import type { Analysis } from '../../src/api/desired.ts';
import type { AnalysisStatus } from '../../src/api/rollout-status.ts';
import { nextMeasurementAt, ruling, withMeasurement } from '../../src/plan/rollout/analysis/measurements.ts';
import { judgeWorkflows } from '../../src/plan/rollout/analysis/workflow-check.ts';
import { WorkflowReader } from '../../src/temporal/workflows/reader.ts';
import { surveyWorkflows } from '../../src/temporal/workflows/survey.ts';
import { seededRandom } from './seeded.ts';
import { type Conduct, CURRENT, DEPLOYMENT, SimulatedTraffic, TARGET, type Traffic } from './simulated-traffic.ts';

const MINUTE = 60_000;
const DEFAULTS: Analysis = {
  intervalMs: 30_000,
  failureLimit: 2,
  maxWaitMs: 30 * MINUTE,
  watchForMs: 0,
  onInconclusive: 'Pause',
};
const STEPS = [5, 25, 50];
const STEP_MS = 10 * MINUTE;
const GIVE_UP_MS = 180 * MINUTE;

type Outcome = 'promoted' | 'held' | 'aborted';

interface Kind extends Traffic {
  /** The least and the most workflows a second. */
  rates?: [number, number];
  maxSlowdown?: number;
  /** The outcomes that at least 99% of its rollouts must have. */
  wanted: Outcome[];
}

/** One rollout through the real survey and the real rules, under the default analysis. */
async function rollOut(kind: Kind, random: () => number): Promise<Outcome> {
  const { rates: [least, most] = [0.1, 10], maxSlowdown } = kind;
  const traffic = new SimulatedTraffic(kind, (least * (most / least) ** random()) / 1000, random);
  const reader = new WorkflowReader(traffic.gateway, 'rollout', random);
  const common = { baselineBuildID: CURRENT, baselineIsPast: false, since: 0 };
  const request = { ...common, buildID: TARGET, queues: ['orders'], ignoreTypes: [], exceptIDPrefix: 'test-' };
  const trial = { ...common, target: { deploymentName: DEPLOYMENT, buildID: TARGET }, leastPercentage: STEPS[0]! };
  const limits = { maxFailurePercentage: 5, minSample: 20, maxSlowdown };
  let state: AnalysisStatus | undefined;
  let suspects: string[] = [];
  for (const percentage of STEPS) {
    const endsAt = traffic.now + STEP_MS;
    for (let verdict = 'Wait'; verdict !== 'Promote'; ) {
      const now = nextMeasurementAt(DEFAULTS, state, 0, endsAt);
      traffic.advance(now, percentage);
      const survey = await surveyWorkflows(reader, DEPLOYMENT, { ...request, suspects }, now);
      const { check, culprit } = judgeWorkflows(
        survey,
        { ...trial, percentage, heldMs: now - (endsAt - STEP_MS) },
        limits,
      );
      suspects = culprit?.movingTo ? culprit.workflowIDs : [];
      state = withMeasurement(state, [check], percentage, now);
      if (state.failures > DEFAULTS.failureLimit) return 'aborted';
      if (now >= endsAt) verdict = ruling(DEFAULTS, state, now - endsAt);
      // A paused rollout goes on being measured, and with a small sample its verdict can still change.
      const patienceMs = check.target!.started >= 5 * limits.minSample ? DEFAULTS.maxWaitMs : GIVE_UP_MS;
      if (verdict !== 'Promote' && now - endsAt > patienceMs) return 'held';
    }
  }
  return 'promoted';
}

/** One short type, of which 1% fail on either build. */
const plain = (current: Conduct, target: Conduct): Traffic => ({
  types: [{ name: 'placeOrder', share: 1, medianMs: 200 }],
  conduct: (buildID) => ({ fails: 0.01, ...(buildID === TARGET ? target : current) }),
});

/** A busy type, a rare one, and one that stays open for days. 1% fail, and so does one attempt of an activity in ten. */
const mixed = (target: Conduct = {}, onlyType?: string, both: Conduct = {}): Traffic => ({
  types: [
    { name: 'placeOrder', share: 0.8, medianMs: 2_000 },
    { name: 'refundOrder', share: 0.05, medianMs: 20_000 },
    { name: 'subscribe', share: 0.15, medianMs: 72 * 60 * MINUTE },
  ],
  sleepers: 300,
  conduct: (buildID, type) => ({
    fails: 0.01,
    activityFails: 0.1,
    ...both,
    ...(buildID === TARGET && (onlyType ?? type) === type && target),
  }),
});

const NOT_ABORTED: Outcome[] = ['promoted', 'held'];
const CAUGHT: Outcome[] = ['aborted', 'held'];
const flakyStart = { failsFirstTask: 0.01 };
const days = [{ name: 'subscribe', share: 1, medianMs: 72 * 60 * MINUTE }];

export const KINDS: Record<string, Kind> = {
  'is good': { ...mixed(), maxSlowdown: 3, wanted: ['promoted'] },
  'is good, with one type': { ...plain({}, {}), wanted: ['promoted'] },
  'is good, with only workflows that last for days': { ...mixed(), types: days, wanted: ['promoted'] },
  'is good, while 1% of first tasks fail on both': { ...plain(flakyStart, flakyStart), wanted: NOT_ABORTED },
  'is good, while 30% fail on both': { ...plain({ fails: 0.3 }, { fails: 0.3 }), wanted: NOT_ABORTED },
  'is good, while an activity retries for ever on both': {
    ...mixed({}, undefined, { activityFails: 1 }),
    wanted: NOT_ABORTED,
  },
  'cannot replay open workflows': { ...mixed(), targetCannotReplay: true, wanted: ['aborted'] },
  'retries an activity for ever': { ...mixed({ activityFails: 1 }), wanted: ['aborted'] },
  'has an activity time out for ever': { ...mixed({ activityFails: 1, activityTimesOut: true }), wanted: ['aborted'] },
  'retries for ever in the rare type alone': {
    ...mixed({ activityFails: 1 }, 'refundOrder'),
    rates: [1, 10],
    wanted: ['aborted'],
  },
  'leaves 90% open with no error': { ...mixed({ hangs: 0.9 }), wanted: CAUGHT },
  'is ten times as slow, under maxSlowdown 3': { ...mixed({ slowdown: 10 }), maxSlowdown: 3, wanted: ['aborted'] },
  'fails every first task': { ...mixed({ failsFirstTask: 1 }), wanted: ['aborted'] },
  'fails 30% of first tasks': { ...plain({}, { failsFirstTask: 0.3 }), wanted: CAUGHT },
  'fails 30%': { ...plain({}, { fails: 0.3 }), wanted: ['aborted'] },
};

/** The seeds are fixed, so fewer rollouts are the first of more. */
export async function simulate(kind: Kind, rollouts: number) {
  const outcomes = { promoted: 0, held: 0, aborted: 0 };
  for (const seed of fc.sample(fc.noBias(fc.integer()), { seed: 1, numRuns: rollouts }))
    outcomes[await rollOut(kind, seededRandom(seed))]++;
  return outcomes;
}
