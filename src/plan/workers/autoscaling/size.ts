import type { Trend } from '../../core/trend.ts';

// How many pods a load needs. The backlog says when there are too few. It cannot say when there are too many, since it
// is just as empty with exactly enough, so shrinking goes by the rate of tasks against what one pod has managed.

export interface Bounds {
  fewest: number;
  most: number;
  backlogPerPod: number;
  windowMs: number;
}

export interface Sample {
  at: number;
  /** Wanted and ready. */
  pods: number;
  ready: number;
  backlog: number;
  addRate: number;
  dispatchRate: number;
}

export interface Sizing {
  pods: number;
  /** What the last sample alone calls for, before `most`. */
  need: number;
  /** As it stands if the count stays. */
  trend: Trend;
}

/** Temporal's rates cover half a minute, and are cached for a few seconds more. */
const RATE_SPAN_MS = 35_000;
/** After a longer gap between samples, a peak may have been missed. */
const LONGEST_GAP_MS = 20_000;
const LONGEST_STEP_MS = 60_000;
/** Pods are kept for this much more than the present rate. */
const MARGIN = 1.25;

/** `knownRatePerPod` is what an earlier build, or an earlier process, found. */
export function size(bounds: Bounds, sample: Sample, earlier: Trend | undefined, knownRatePerPod?: number): Sizing {
  const { at, pods, backlog } = sample;
  const unbroken = earlier?.pods === pods && at - earlier.at <= LONGEST_GAP_MS;
  const known = earlier ?? untried(sample, knownRatePerPod);
  const learnt = prove(learn(unbroken ? known : { ...known, calm: undefined }, sample), sample, bounds.windowMs);
  const forBacklog = Math.ceil(backlog / bounds.backlogPerPod);
  const trend = forBacklog > pods && pods > 0 ? afterFallingBehind(learnt, sample) : learnt;
  const need = Math.max(forBacklog, podsForRate(trend, sample), bounds.fewest);

  const before = unbroken ? earlier.needs.filter((past) => at - past.at < bounds.windowMs) : [{ at, pods }];
  const needs = [...before.filter((past) => past.pods > need), { at, pods: need }];
  const sizing = { need, trend: { ...trend, at, pods, needs } };
  if (need >= pods || pods > bounds.most) return { ...sizing, pods: Math.min(Math.max(need, pods), bounds.most) };

  const rested = at - (trend.shrunk?.at ?? -Infinity) >= Math.min(bounds.windowMs, LONGEST_STEP_MS);
  const highest = Math.min(needs[0]?.pods ?? need, pods);
  return { ...sizing, pods: rested ? Math.max(highest, Math.floor(pods / 2)) : pods };
}

/** The trend once the count is changed to `pods`. */
export function resized(trend: Trend, sample: Sample, pods: number): Trend {
  if (pods === sample.pods) return trend;
  const shrunk = pods < sample.pods ? { at: sample.at, from: sample.pods, rate: rateOf(sample) } : undefined;
  return { ...trend, pods, shrunk, calm: undefined };
}

const rateOf = ({ addRate, dispatchRate }: Sample) => Math.max(addRate, dispatchRate);

function untried({ at, pods }: Sample, ratePerPod: number | undefined): Trend {
  const servedBy = { at, pods };
  return {
    at,
    pods,
    needs: [],
    servedBy,
    ratePerPod: ratePerPod ?? 0,
    ceiling: Infinity,
    provenPerPod: 0,
    tested: ratePerPod !== undefined,
  };
}

function learn(trend: Trend, sample: Sample): Trend {
  const { at, ready, backlog, dispatchRate } = sample;
  const servedBy =
    ready >= trend.servedBy.pods || at - trend.servedBy.at > RATE_SPAN_MS ? { at, pods: ready } : trend.servedBy;
  const managed = servedBy.pods > 0 ? dispatchRate / servedBy.pods : 0;
  const quiet = backlog === 0 && rateOf(sample) === 0;
  return {
    ...trend,
    servedBy,
    ratePerPod: Math.min(Math.max(trend.ratePerPod, managed), trend.ceiling),
    quietSince: quiet ? ((at - trend.at <= LONGEST_GAP_MS ? trend.quietSince : undefined) ?? at) : undefined,
  };
}

function prove(trend: Trend, { at, pods, backlog, addRate }: Sample, windowMs: number): Trend {
  if (backlog > 0 || pods === 0) return { ...trend, calm: undefined };
  const { since = at, rates = 0, samples = 0 } = trend.calm ?? {};
  const calm = { since, rates: rates + addRate, samples: samples + 1 };
  if (at - since < Math.max(windowMs, RATE_SPAN_MS)) return { ...trend, calm };
  const provenPerPod = Math.max(trend.provenPerPod, calm.rates / calm.samples / pods);
  return { ...trend, provenPerPod, calm: undefined, shrunk: undefined };
}

/** If the load is no higher than at the last shrink, that shrink was wrong, and is never made again at this rate. */
function afterFallingBehind(trend: Trend, sample: Sample): Trend {
  const { shrunk } = trend;
  const wrong = shrunk && shrunk.rate > 0 && sample.addRate <= shrunk.rate * MARGIN;
  const ceiling = wrong ? Math.min(trend.ceiling, (shrunk.rate * MARGIN) / shrunk.from) : trend.ceiling;
  return { ...trend, tested: true, ceiling, ratePerPod: Math.min(trend.ratePerPod, ceiling), shrunk: undefined };
}

/**
 * Never more than there are, except from zero: only a backlog adds pods. A build follows a falling rate freely, as far
 * as its pods have proved themselves. Asking more of each than that is a trial, made in small steps, a window apart.
 */
function podsForRate({ ratePerPod, provenPerPod, ceiling, tested }: Trend, sample: Sample): number {
  const { pods, backlog } = sample;
  const rate = rateOf(sample);
  if (rate === 0) return 0;
  // The small deduction keeps a rounding error from costing a pod.
  const at = (perPod: number) => Math.ceil(rate / perPod - 1e-9);
  const trial = backlog > 0 ? pods : pods - Math.ceil(pods / (tested ? 5 : 10));
  // Pods that have never fallen behind may be far too many, as after a takeover, so nothing limits their trials.
  const least = tested ? at(ratePerPod / MARGIN) : 0;
  return Math.max(Math.min(Math.max(least, Math.min(at(Math.min(provenPerPod, ceiling / MARGIN)), trial)), pods), 1);
}
