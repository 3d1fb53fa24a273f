import type { Desired } from '../../api/desired.ts';
import { formatDuration } from '../../api/duration.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { type Progress, rollingOut } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { abortedVerdict } from './abort.ts';
import { planMeasurement, whyItFailed } from './analysis/analysis.ts';
import { findingsOf } from './analysis/measurements.ts';

/** Call it before the target is made current. A build that replaces nothing has nothing to go back to. */
export function prepareWatch({ rolloutState, rollout, current }: Context, desired: Desired, onTrial: boolean): void {
  const isWanted = onTrial && desired.strategy !== 'Manual' && !!desired.analysis?.watchForMs;
  const canGoBack = !!current || !!rollout.replacesUnversioned;
  rolloutState.prepareWatch(isWanted && canGoBack ? { previous: current?.buildID } : undefined);
}

/** Goes on judging a build that has become current, and undoes it if it fails. `serving` is how it stands otherwise. */
export function planWatch(context: Context, { buildID }: Version, { analysis }: Desired, serving: Progress): Progress {
  const { rolloutState, rollout, temporal, temporalName, now } = context;
  if (!rollout.watch) return serving;
  if (!analysis?.watchForMs) {
    rolloutState.endWatch();
    return serving;
  }
  const { previous } = rollout.watch;
  const since = fromTimestamp(rollout.watch.since) ?? now;
  const endsAt = since + analysis.watchForMs;
  const trial = {
    target: { deploymentName: temporalName, buildID },
    baselineBuildID: previous,
    baselineIsPast: true,
    since,
    percentage: 100,
    leastPercentage: 100,
    heldMs: now - since,
  };
  const measured = !!temporal && planMeasurement(context, analysis, trial, endsAt);
  const failure = whyItFailed(context, analysis);
  if (failure) {
    rolloutState.undo(previous, 'Analysis', `after it became current, ${failure}`);
    return { verdict: abortedVerdict(context, 'the routing is about to change') };
  }

  const { measurements = [], culprit } = context.rollout.analysis ?? {};
  const last = measurements.at(-1);
  // A failing build is left to `failureLimit`, and never let through for having taken long.
  if (measured && context.reached(endsAt) && last?.result !== 'Failed') {
    rolloutState.endWatch();
    if (last?.result === 'Passed') return serving;
    const message = `build ${buildID} stays current, but ${formatDuration(analysis.watchForMs)} of watching reached no verdict: ${findingsOf(last, culprit)}`;
    context.notices.push({ type: 'Warning', reason: 'WatchInconclusive', message, occurrence: `${buildID} ${since}` });
    return serving;
  }
  if (serving.verdict.phase === 'Degraded') return serving;
  const message = `${serving.verdict.message}. The analysis watches it until ${toTimestamp(endsAt)}`;
  return { ...serving, verdict: rollingOut('Watching', message) };
}
