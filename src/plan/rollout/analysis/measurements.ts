import type { Analysis } from '../../../api/desired.ts';
import type { AnalysisStatus, Check, Measurement } from '../../../api/rollout-status.ts';
import type { Culprit } from '../../../api/workflow-status.ts';
import { describeCulprit } from '../../../model/culprit.ts';
import { fromTimestamp, toExactTimestamp } from '../../../support/time.ts';

const KEPT = 5;
const SOONEST_RECHECK_MS = 5_000;

export const inconclusive = (name: string, message: string): Check => ({ name, result: 'Inconclusive', message });

export function withMeasurement(
  state: AnalysisStatus | undefined,
  checks: Check[],
  rampPercentage: number,
  now: number,
): AnalysisStatus {
  const result = ['Failed', 'Inconclusive'].find((worse) => checks.some((check) => check.result === worse)) ?? 'Passed';
  const measurement = { time: toExactTimestamp(now), rampPercentage, result, checks };
  return {
    ...state,
    failures: (state?.failures ?? 0) + Number(result === 'Failed'),
    measurements: [...(state?.measurements ?? []), measurement].slice(-KEPT),
  };
}

/** The share changes from step to step, so what the ramp should have sent to the target is added up as it goes. */
export function withTraffic(state: AnalysisStatus | undefined, workflowsSeen: number, rampPercentage: number) {
  const { workflowsSeen: seenBefore = 0, workflowsRouted: routedBefore = 0 } = state ?? {};
  // Counts fall when Temporal's retention removes closed workflows.
  const routed =
    workflowsSeen >= seenBefore
      ? routedBefore + ((workflowsSeen - seenBefore) * rampPercentage) / 100
      : (routedBefore * workflowsSeen) / seenBefore;
  return { workflowsSeen, workflowsRouted: Math.round(routed * 100) / 100 };
}

/** On each interval, and once when the step's time is up, so that the step neither overruns nor passes on old news. */
export function nextMeasurementAt(
  analysis: Analysis,
  state: AnalysisStatus | undefined,
  rampSince: number,
  stepEndsAt = Infinity,
): number {
  const last = state?.measurements.at(-1);
  const lastAt = fromTimestamp(last?.time) ?? rampSince;
  const { intervalMs } = analysis;
  // Workflows are being harmed, and unlike a metric's window their state is new at each look.
  const isUrgent = last?.checks.some(isHarmingWorkflows);
  const waitMs = isUrgent ? Math.max(intervalMs / 3, Math.min(intervalMs, SOONEST_RECHECK_MS)) : intervalMs;
  return Math.min(lastAt + waitMs, lastAt < stepEndsAt ? stepEndsAt : Infinity);
}

/** Before the numbers suffice for a failure, a fifth of the target's workflows beside none of the baseline's will do. */
function isHarmingWorkflows({ result, target, baseline }: Check): boolean {
  if (!target || !baseline) return false;
  return result === 'Failed' || (target.failed >= Math.max(target.started / 5, 1) && baseline.failed === 0);
}

/** The checks that gave a measurement its result. `culprit` is that of its check of workflows. */
export function findingsOf(measurement: Measurement | undefined, culprit: Culprit | undefined): string {
  const findings = measurement?.checks
    .filter(({ result }) => result === measurement.result)
    .map(
      ({ name, message }) =>
        `${name}: ${message}${name === 'workflows' && culprit ? `; ${describeCulprit(culprit)}` : ''}`,
    );
  return findings?.join('; ') ?? 'nothing has been measured yet';
}

/** What the analysis makes of a step whose time is up. */
export function ruling(
  analysis: Analysis,
  state: AnalysisStatus | undefined,
  overdueMs: number,
): 'Promote' | 'Wait' | 'Pause' | 'Abort' {
  const result = state?.measurements.at(-1)?.result;
  if (result === 'Passed') return 'Promote';
  // A failing build is left to `failureLimit`, and never let through for having taken long.
  return result === 'Inconclusive' && overdueMs >= analysis.maxWaitMs ? analysis.onInconclusive : 'Wait';
}
