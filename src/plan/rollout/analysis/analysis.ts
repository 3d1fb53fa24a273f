import type { Analysis } from '../../../api/desired.ts';
import { gateIDPrefix } from '../../../api/names.ts';
import type { AnalysisStatus, Check } from '../../../api/rollout-status.ts';
import { counted, printable } from '../../../support/text.ts';
import type { Context } from '../../core/context.ts';
import { howToSee } from '../../core/culprit.ts';
import { workflowQueuesOf } from '../../core/private-queues.ts';
import type { Trial } from './evidence.ts';
import { findingsOf, inconclusive, nextMeasurementAt, withMeasurement, withTraffic } from './measurements.ts';
import { checkMetric } from './metric-check.ts';
import { judgeWorkflows } from './workflow-check.ts';

/** The check of workflows, and what it adds to the analysis' state. */
type WorkflowFindings = { check: Check } & Pick<AnalysisStatus, 'culprit' | 'workflowsSeen' | 'workflowsRouted'>;

/**
 * Takes a measurement when one is due, into the rollout's state. False while its facts are still to be fetched.
 * `endsAt` is when the step, or the watch, is over.
 */
export function planMeasurement(
  context: Context,
  analysis: Analysis,
  trial: Trial,
  endsAt: number | undefined,
): boolean {
  const { rollout, now } = context;
  if (!context.reached(nextMeasurementAt(analysis, rollout.analysis, trial.since, endsAt))) return true;

  const { check, ...found } = (analysis.workflows && checkWorkflows(context, trial, analysis.workflows)) ?? {};
  const metrics = (analysis.prometheus ?? []).map((query) => checkMetric(context, trial.target.buildID, query));
  const checks = [...(analysis.workflows ? [check] : []), ...metrics];
  if (!checks.every((one) => one !== undefined)) return false;
  const shown = checks.map((one) => ({ ...one, message: printable(one.message, 400) }));
  const measured = { ...withMeasurement(rollout.analysis, shown, trial.percentage, now), culprit: undefined, ...found };
  context.rolloutState.noteAnalysis(measured);
  context.wakeAt(nextMeasurementAt(analysis, measured, trial.since, endsAt));
  return true;
}

/** Why the analysis aborts the rollout, once more measurements have failed than it tolerates. */
export function whyItFailed({ rollout, snapshot }: Context, { failureLimit }: Analysis): string | undefined {
  const { failures = 0, measurements = [], culprit } = rollout.analysis ?? {};
  if (failures <= failureLimit) return undefined;
  const last = measurements.findLast(({ result }) => result === 'Failed');
  const blamed = last?.checks.some(({ name, result }) => name === 'workflows' && result === 'Failed');
  const named = blamed ? culprit : undefined;
  const evidence = last ? `, the last at ${last.rampPercentage}% with ${findingsOf(last, named)}` : '';
  return `${counted(failures, 'measurement')} failed${evidence}${howToSee(snapshot, named)}`;
}

function checkWorkflows(
  { facts, rollout, temporalName }: Context,
  trial: Trial,
  limits: NonNullable<Analysis['workflows']>,
): WorkflowFindings | undefined {
  const { target, baselineBuildID, baselineIsPast, since, percentage } = trial;
  const { buildID } = target;
  const detail = facts.ask('version', { buildID }, { essential: true });
  if (!detail.known) return undefined;
  const queues = workflowQueuesOf(detail.value);
  if (queues.length === 0)
    return {
      check: inconclusive('workflows', 'the build polls no workflow task queue, so it has no workflows to count'),
    };

  const lastCulprit = rollout.analysis?.culprit;
  const { value: survey, fault } = facts.ask('survey', {
    buildID,
    queues,
    since,
    baselineBuildID,
    baselineIsPast,
    ignoreTypes: limits.ignoreTypes ?? [],
    exceptIDPrefix: gateIDPrefix(temporalName),
    suspects: lastCulprit?.movingTo ? lastCulprit.workflowIDs : [],
  });
  if (fault) return { check: inconclusive('workflows', `they cannot be counted: ${fault.message}`) };
  if (!survey) return undefined;
  const judged = judgeWorkflows(survey, trial, limits);
  if (baselineIsPast) return judged;
  const seen = (judged.check.target?.started ?? 0) + (judged.check.baseline?.started ?? 0);
  return { ...judged, ...withTraffic(rollout.analysis, seen, percentage) };
}
