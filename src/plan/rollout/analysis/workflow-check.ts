import type { Analysis } from '../../../api/desired.ts';
import type { Check, Tally } from '../../../api/rollout-status.ts';
import type { Culprit } from '../../../api/workflow-status.ts';
import { counted } from '../../../support/text.ts';
import type { Survey } from '../../../temporal/workflows/model.ts';
import { compareByType, type Side, sumOfSides, type Trial } from './evidence.ts';
import { describeFailures, judgeFailures, percentageOf, troubledIn } from './failures.ts';
import type { Finding } from './finding.ts';
import { judgeCompletions, judgeSlowdown } from './pace.ts';
import { judgeUpgrades } from './upgrades.ts';

/** Applies every rule. The result is the worst finding, and among equals the first. */
export function judgeWorkflows(
  survey: Survey,
  trial: Trial,
  { maxFailurePercentage, minSample, maxSlowdown }: NonNullable<Analysis['workflows']>,
): { check: Check; culprit?: Culprit } {
  const byType = compareByType(survey, trial);
  const target = sumOfSides(byType.map((one) => one.target));
  const baseline = sumOfSides(byType.map((one) => one.baseline));
  const named = byType.filter(({ type }) => type !== undefined);
  const comparisons = [...named, { target, baseline }];

  const findings = [
    judgeUpgrades(survey.upgrading, trial),
    ...comparisons.map((comparison) => judgeFailures(comparison, trial, maxFailurePercentage)),
    ...named.map((comparison) => judgeSlowdown(comparison, trial, maxSlowdown)),
    ...comparisons.map((comparison) => judgeCompletions(comparison, trial)),
    judgeSample(target, minSample),
  ].filter((finding) => finding !== undefined);
  const worst = (result: Finding['result']) => findings.find((finding) => finding.result === result);
  const numbers = describeFailures({ target, baseline }, trial, maxFailurePercentage);
  const remark = worst('Passed');
  const passed = { ...remark, result: 'Passed', message: remark ? `${numbers}, but ${remark.message}` : numbers };

  const { result, message, culprit } = worst('Failed') ?? worst('Inconclusive') ?? passed;
  const tallies = { target: tallyOf(target), baseline: tallyOf(baseline) };
  return { check: { name: 'workflows', result, message, value: percentageOf(target), ...tallies }, culprit };
}

function judgeSample({ started }: Side, minSample: number): Finding | undefined {
  if (started >= minSample) return undefined;
  const message = `only ${Math.floor(started)} of the ${counted(minSample, 'workflow')} needed have started on the build`;
  return { result: 'Inconclusive', message };
}

function tallyOf(side: Side): Tally {
  return { started: Math.round(side.started), failed: Math.round(troubledIn(side)), completed: side.completed };
}
