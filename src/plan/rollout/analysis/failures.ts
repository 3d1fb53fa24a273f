import { ON_TRIAL } from '../../../temporal/workflows/model.ts';
import { culpritAmong } from '../../core/culprit.ts';
import type { Comparison, Side, Trial } from './evidence.ts';
import { type Finding, onBaseline, workflowsOf } from './finding.ts';
import { CLEAR, isWorse, LIKELY, rateOf, type Sample } from './significance.ts';

// The rules about workflows that failed, timed out or are stuck.

const ended = ({ started, failed }: Side): Sample => ({ size: started, bad: failed });

/** An estimate from a few of many open workflows is worth no more than those few, so the whole side shrinks to match. */
function endedOrStuck({ started, failed, stuck, open, inspected }: Side): Sample {
  const coverage = open > inspected ? inspected / open : 1;
  return { size: started * coverage, bad: Math.min(failed + stuck, started) * coverage };
}

export const troubledIn = ({ started, failed, stuck }: Side) => Math.min(failed + stuck, started);
export const percentageOf = (side: Side) =>
  Math.round(rateOf({ size: side.started, bad: troubledIn(side) }) * 1000) / 10;

function isWorseBy(certainty: number, { target, baseline }: Comparison): boolean {
  return [ended, endedOrStuck].some((sampleOf) => isWorse(sampleOf(target), sampleOf(baseline), certainty));
}

export function describeFailures({ type, target, baseline }: Comparison, trial: Trial, limit: number): string {
  const ours = `${Math.round(troubledIn(target))} of ${workflowsOf(target.started, type)} failed or got stuck`;
  const theirs = `${Math.round(troubledIn(baseline))} of ${Math.round(baseline.started)} (${percentageOf(baseline)}%)`;
  return `${ours} (${percentageOf(target)}%; limit ${limit}%), against ${theirs} ${onBaseline(trial)}`;
}

/** Of all types together, or of one. */
export function judgeFailures(comparison: Comparison, trial: Trial, limit: number): Finding | undefined {
  const { type, target, baseline } = comparison;
  const isOverLimit = (side: Side) => 100 * troubledIn(side) > limit * side.started;
  if (!isOverLimit(target)) return undefined;
  const numbers = describeFailures(comparison, trial, limit);
  const culprit = culpritAmong(target.troubled, ON_TRIAL);
  if (isWorseBy(CLEAR, comparison)) return { result: 'Failed', message: numbers, culprit };

  // Among many types one is often over the limit, by chance or by its nature. That alone must not hold the build.
  const isNewAndFailing = baseline.started === 0 && troubledIn(target) >= 2;
  if (type !== undefined && !isWorseBy(LIKELY, comparison) && !isNewAndFailing) return undefined;
  const why = isOverLimit(baseline)
    ? 'so both builds are failing and this one is not clearly worse'
    : 'which is not yet clearly worse';
  return { result: 'Inconclusive', message: `${numbers}, ${why}`, culprit };
}
