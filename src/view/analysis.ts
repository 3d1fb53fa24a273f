import type { Measurement, Tally } from '../api/rollout-status.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { type CulpritView, culpritView } from './workflows.ts';

export interface AnalysisView {
  /** Oldest first. Empty before the first. */
  measurements: Measurement[];
  failures: number;
  tolerated?: number;
  series: Series[];
  /** The build that the target is compared with. Absent for unversioned workers. */
  baseline?: string;
  culprit?: CulpritView;
}

/** One check over time. */
export interface Series {
  name: string;
  /** Set for the check of workflows, whose values are percentages and have a baseline. */
  isFailureRate: boolean;
  min?: number;
  max?: number;
  points: { time: string; result: string; target?: number; baseline?: number }[];
}

/** Undefined when there is none. The last measurements stay in the status, and beside a settled build would read as news. */
export function analysisView(object: WorkerDeployment): AnalysisView | undefined {
  const { spec, status } = object;
  const { aborted, watch, analysis } = status?.rollout ?? {};
  const isLive = aborted ? aborted.by === 'Analysis' : status?.targetVersion?.status === 'Ramping' || !!watch;
  const settings = spec?.rollout?.analysis;
  const { failures = 0, measurements = [], culprit } = analysis ?? {};
  if (!isLive || (!settings && measurements.length === 0)) return undefined;
  const names = measurements.at(-1)?.checks.map(({ name }) => name) ?? [];
  return {
    measurements,
    failures,
    tolerated: settings?.failureLimit,
    baseline: baselineOf(object),
    series: names.map((name, index) => seriesOf(object, measurements, name, index)),
    culprit: culpritView(object, culprit),
  };
}

function baselineOf({ status }: WorkerDeployment): string | undefined {
  const { targetVersion, currentVersion, rollout } = status ?? {};
  if (targetVersion?.status !== 'Current') return currentVersion?.buildID;
  return rollout?.watch?.previous ?? rollout?.aborted?.heldOn;
}

function seriesOf({ spec }: WorkerDeployment, measurements: Measurement[], name: string, index: number): Series {
  const settings = spec?.rollout?.analysis;
  // A query may be named "workflows" too, and then comes after that check.
  const isFailureRate = name === 'workflows' && index === 0 && (!settings || !!settings.workflows);
  const { min, max } = settings?.prometheus?.find((query) => query.name === name) ?? {};
  const points = measurements.flatMap(({ time, checks }) => {
    const check = checks[index];
    if (check?.name !== name) return [];
    const target = isFailureRate ? rateOf(check.target) : check.value;
    return { time, result: check.result, target, baseline: rateOf(check.baseline) };
  });
  const limits = isFailureRate ? { max: settings?.workflows?.maxFailurePercentage } : { min, max };
  return { name, isFailureRate, ...limits, points };
}

/** With no workflow there is no rate, which must not be drawn as none failing. */
function rateOf(tally: Tally | undefined): number | undefined {
  return tally?.started ? Math.round((1000 * tally.failed) / tally.started) / 10 : undefined;
}
