import fc from 'fast-check';
import type { Analysis } from '../../src/api/desired.ts';
import type { AnalysisStatus } from '../../src/api/rollout-status.ts';
import {
  nextMeasurementAt,
  ruling,
  withMeasurement,
  withTraffic,
} from '../../src/plan/rollout/analysis/measurements.ts';
import { judgeWorkflows } from '../../src/plan/rollout/analysis/workflow-check.ts';
import { seededRandom } from './seeded.ts';

const MINUTE = 60_000;
const limits = { maxFailurePercentage: 5, minSample: 20 };
const DEFAULTS: Analysis = {
  intervalMs: 30_000,
  failureLimit: 2,
  maxWaitMs: 30 * MINUTE,
  onInconclusive: 'Pause',
  workflows: limits,
};
const STEPS = [5, 25, 50];
const STEP_MS = 10 * MINUTE;
const GIVE_UP_MS = 180 * MINUTE;

export interface Builds {
  /** The chance that a workflow fails, on the current build and on the target. */
  failing: [current: number, target: number];
  /** The chance that it cannot finish its first task, and so carries no version. */
  firstTask?: [current: number, target: number];
}

/** One rollout under the default analysis, with between 0.1 and 10 workflows a second. */
function rollOut({ failing, firstTask = [0, 0] }: Builds, random: () => number) {
  const perMs = 10 ** (random() * 2 - 1) / 1000;
  const tallies = [0, 1].map(() => ({ started: 0, failed: 0 }));
  let [now, nextStart, unattributed, unattributedBefore] = [0, 0, 0, 0];
  let state: AnalysisStatus | undefined;
  for (const percentage of STEPS) {
    const endsAt = now + STEP_MS;
    for (let verdict = 'Wait'; verdict !== 'Promote'; ) {
      now = nextMeasurementAt(DEFAULTS, state, 0, endsAt);
      for (; nextStart < now; nextStart -= Math.log(1 - random()) / perMs) {
        const build = Number(random() * 100 < percentage);
        unattributedBefore += Number(random() < firstTask[0]);
        if (random() < firstTask[build]) unattributed++;
        else
          tallies[build] = {
            started: tallies[build].started + 1,
            failed: tallies[build].failed + Number(random() < failing[build]),
          };
      }
      const [baseline, target] = tallies;
      const traffic = withTraffic(state, baseline.started + target.started + unattributed, percentage);
      const check = judgeWorkflows(
        { target, baseline, unattributed, unattributedBefore, routed: traffic.workflowsRouted },
        limits,
      );
      state = { ...withMeasurement(state, [check], percentage, now), ...traffic };
      if (state.failures > DEFAULTS.failureLimit) return 'aborted';
      if (now >= endsAt) verdict = ruling(DEFAULTS, state, now - endsAt);
      // A paused rollout goes on being measured.
      if (now - endsAt > GIVE_UP_MS) return 'paused';
    }
  }
  return 'promoted';
}

export function simulate(builds: Builds, rollouts = 1_000) {
  const outcomes = { promoted: 0, paused: 0, aborted: 0 };
  for (const seed of fc.sample(fc.noBias(fc.integer()), { seed: 1, numRuns: rollouts }))
    outcomes[rollOut(builds, seededRandom(seed))]++;
  return outcomes;
}
