import type { Desired } from '../../api/desired.ts';
import { formatDuration } from '../../api/duration.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import type { Ramp } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { type Progress, rollingOut, type Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { abort } from './abort.ts';
import { planMeasurement, whyItFailed } from './analysis/analysis.ts';
import type { Trial } from './analysis/evidence.ts';
import { findingsOf, ruling } from './analysis/measurements.ts';
import { planGate } from './gate.ts';
import type { Ready } from './readiness.ts';
import { activeStep, isPaused, type Position, stepEnd } from './steps.ts';

/** A ramp that stands at one of the spec's steps. */
export interface Stage extends Position {
  endsAt: number | undefined;
  /** False while a measurement is due and not yet taken. */
  measured: boolean;
}

export function describeStep({ index, step }: Position, { steps }: Desired): string {
  return `${step.percentage}%, step ${index + 1} of ${steps.length}`;
}

/** Watches a build that has a share of the traffic, whatever else it waits for. It may abort the rollout. */
export function watchRamp(
  context: Context,
  target: Version,
  desired: Desired,
  ramp: Ramp,
): { stage?: Stage; aborted?: Verdict } {
  const position = activeStep(desired.steps, ramp.percentage);
  const aligned = position?.step.percentage === ramp.percentage ? position : undefined;
  const endsAt = aligned && stepEnd(context, aligned.step, ramp);
  const { analysis } = desired;
  const measured = !analysis || planMeasurement(context, analysis, trialOf(context, target, desired, ramp), endsAt);
  const failure = analysis && whyItFailed(context, analysis);
  if (failure) return { aborted: abort(context, 'Analysis', failure) };
  context.rolloutState.noteStep(
    aligned && { number: aligned.index + 1, of: desired.steps.length, endsAt: toTimestamp(endsAt) },
  );
  return { stage: aligned && { ...aligned, endsAt, measured } };
}

function trialOf(
  { rollout, current, temporalName, now }: Context,
  { buildID }: Version,
  { steps }: Desired,
  ramp: Ramp,
): Trial {
  // A retry may find the old ramp still in place. Its failures are not this attempt's.
  const starts = [rollout.startedAt, rollout.templateChangedAt].map((time) => fromTimestamp(time) ?? 0);
  return {
    target: { deploymentName: temporalName, buildID },
    baselineBuildID: current?.buildID,
    baselineIsPast: false,
    since: Math.max(ramp.since ?? 0, ...starts),
    percentage: ramp.percentage,
    leastPercentage: Math.min(steps[0]?.percentage ?? 100, ramp.percentage),
    heldMs: now - (ramp.changedAt ?? now),
  };
}

/** What keeps the ramp at its step. Undefined when it may go on. */
export function waitAtStep(
  context: Context,
  target: Version,
  desired: Desired,
  stage: Stage,
  ready: Ready,
): Progress | undefined {
  const { step, endsAt } = stage;
  if (context.rollout.promotedStep === step.percentage) return undefined;
  const at = `build ${target.buildID} at ${describeStep(stage, desired)}`;
  const gate = step.gate && planGate(context, target, desired, { gate: step.gate, step: step.percentage }, ready);
  const holding = (progress: Progress): Progress => ({ ...progress, gateRuns: gate?.runs });
  if (gate?.failure) return holding({ verdict: abort(context, 'Gate', `at ${step.percentage}%, ${gate.failure}`) });

  if (step.pauseMs === undefined && !gate?.verdict) {
    const message = `${at}, until ${context.commandLine('promote')}`;
    return holding({ verdict: { phase: 'Paused', reason: 'Ramping', message } });
  }
  if (endsAt === undefined && step.pauseMs !== undefined && !isPaused(context))
    context.wakeAt(context.facts.endOfPeriod(8_000));
  const timeIsUp = endsAt !== undefined && context.reached(endsAt);
  if (gate?.verdict)
    return holding({ verdict: rollingOut('Ramping', `${at}: ${gate.verdict.message}`), nextRouteChangeAt: endsAt });
  if (!timeIsUp || !stage.measured)
    return holding({ verdict: rollingOut('Ramping', at), nextRouteChangeAt: endsAt ?? Infinity });
  const verdict = awaitAnalysis(context, desired, at, endsAt);
  return verdict && holding({ verdict });
}

function awaitAnalysis(context: Context, { analysis }: Desired, at: string, endsAt: number): Verdict | undefined {
  if (!analysis) return undefined;
  const state = context.rollout.analysis;
  const findings = findingsOf(state?.measurements.at(-1), state?.culprit);
  const noVerdict = `the analysis has reached no verdict in ${formatDuration(analysis.maxWaitMs)}: ${findings}`;
  switch (ruling(analysis, state, context.now - endsAt)) {
    case 'Promote':
      return undefined;
    case 'Wait':
      if (endsAt + analysis.maxWaitMs > context.now) context.wakeAt(endsAt + analysis.maxWaitMs);
      return rollingOut('Ramping', `${at}, is waiting for the analysis to pass: ${findings}`);
    case 'Pause':
      return {
        phase: 'Paused',
        reason: 'AnalysisInconclusive',
        message: `${at}: ${noVerdict}. It goes on when a measurement passes, or with \`shiftboss promote\``,
      };
    case 'Abort':
      return abort(context, 'Analysis', noVerdict);
  }
}
