import { type Culprit, MOST_EXAMPLES } from '../../../api/workflow-status.ts';
import { printable } from '../../../support/text.ts';
import type { Comparison, Side, Trial } from './evidence.ts';
import { type Finding, onBaseline, workflowsOf } from './finding.ts';
import { CLEAR, isWorse } from './significance.ts';

// The rules about workflows that have no error, but do not get on.

const LIFETIMES = 5;
const LEAST_DURATIONS = 5;
/** Without `maxSlowdown`, one of this size is reported. */
const NOTABLE_SLOWDOWN = 2;
/** A workflow of a few milliseconds takes twice as long on a busier node, and nobody minds. */
const LEAST_DELAY_MS = 100;

/** Workflows that stay open for days complete on neither build, so nothing is expected of them. */
export function judgeCompletions({ type, target, baseline }: Comparison, trial: Trial): Finding | undefined {
  // The previous build's workflows have had longer to complete.
  if (trial.baselineIsPast || baseline.started === 0) return undefined;
  // As the ramp grows, the target's workflows are the younger ones. Until the present share has lasted for several
  // of this type's lifetimes, only the least share is owed.
  const hasEvenedOut = type !== undefined && trial.heldMs > LIFETIMES * medianMsOf(baseline);
  const mostOdds = hasEvenedOut ? Infinity : trial.leastPercentage / (100 - trial.leastPercentage);
  const expected = baseline.completed * Math.min(target.started / baseline.started, mostOdds);
  const shortfall = expected - target.completed;
  // It must be large, and beyond two standard deviations.
  if (shortfall <= expected / 2 || shortfall <= 2 * Math.sqrt(expected)) return undefined;
  const theirs = `${baseline.completed} of ${Math.round(baseline.started)} ${onBaseline(trial)}`;
  return {
    result: 'Inconclusive',
    message: `only ${target.completed} of ${workflowsOf(target.started, type)} completed, against ${theirs}`,
    culprit: culpritOf('Unfinished', type, target.waiting),
  };
}

/** Compares the medians of one type's durations. */
export function judgeSlowdown(
  { type, target, baseline }: Comparison,
  trial: Trial,
  maxSlowdown: number | undefined,
): Finding | undefined {
  if (type === undefined || [target, baseline].some(({ durations }) => durations.length < LEAST_DURATIONS))
    return undefined;
  const [ours, theirs] = [medianMsOf(target), Math.max(medianMsOf(baseline), 1)];
  const slowdown = ours / theirs;
  const isTooSlow = maxSlowdown !== undefined && slowdown > maxSlowdown;
  if (ours - theirs < LEAST_DELAY_MS || (!isTooSlow && slowdown < NOTABLE_SLOWDOWN)) return undefined;

  // A median jumps about where durations vary widely. So the target must also clearly have more of the long ones.
  const dividingMs = Math.sqrt(ours * theirs);
  const longOnes = ({ durations }: Side) => durations.filter(({ ms }) => ms > dividingMs);
  const sampleOf = (side: Side) => ({ size: side.durations.length, bad: longOnes(side).length });
  if (!isWorse(sampleOf(target), sampleOf(baseline), CLEAR)) return undefined;
  const seconds = (ms: number) => `${Number((ms / 1000).toPrecision(2))}s`;
  const limit = maxSlowdown === undefined ? '' : `; limit ${maxSlowdown}`;
  return {
    result: isTooSlow ? 'Failed' : 'Passed',
    message: `${printable(type, 100)} takes ${slowdown.toFixed(1)} times as long as ${onBaseline(trial)} (${seconds(ours)} against ${seconds(theirs)}${limit})`,
    culprit: culpritOf('Slow', type, longOnes(target)),
  };
}

function medianMsOf({ durations }: Side): number {
  return durations.map(({ ms }) => ms).sort((a, b) => a - b)[Math.floor(durations.length / 2)] ?? 0;
}

function culpritOf(kind: string, type: string | undefined, examples: { workflowID: string }[]): Culprit {
  const workflowIDs = examples.slice(0, MOST_EXAMPLES).map(({ workflowID }) => workflowID);
  return { kind, workflowType: type && printable(type, 100), workflowIDs };
}
