import type { Desired } from '../../api/desired.ts';
import { formatDuration } from '../../api/duration.ts';
import { counted } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Ramp } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { type Progress, rollingOut, type Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { abort } from './abort.ts';
import { planMeasurement } from './analysis/analysis.ts';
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
  const measured = !analysis || planMeasurement(context, target, analysis, ramp, endsAt);
  const { failures = 0, measurements = [] } = context.rollout.analysis ?? {};
  if (analysis && failures > analysis.failureLimit) {
    const last = measurements.findLast(({ result }) => result === 'Failed');
    const why = `${counted(failures, 'measurement')} failed, the last at ${last?.rampPercentage ?? ramp.percentage}% with ${findingsOf(last)}`;
    return { aborted: abort(context, 'Analysis', why) };
  }
  context.rolloutState.noteStep(
    aligned && { number: aligned.index + 1, of: desired.steps.length, endsAt: toTimestamp(endsAt) },
  );
  return { stage: aligned && { ...aligned, endsAt, measured } };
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
    const { name, namespace } = context.snapshot.object.metadata;
    return holding({
      verdict: {
        phase: 'Paused',
        reason: 'Ramping',
        message: `${at}, until \`shiftboss promote ${name} -n ${namespace}\``,
      },
    });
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
  const findings = findingsOf(state?.measurements.at(-1));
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
