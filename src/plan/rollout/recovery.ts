import { wantedPods } from '../../model/deployments.ts';
import { listed } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { forgottenCurrent, hasSeenTemporal, wasAborted } from '../core/loss.ts';
import { isLeftBehind } from '../core/place.ts';
import type { Version } from '../core/versions.ts';

/** Says what Temporal has lost, in the pass that first sees it, and has the rollout begin again. */
export function noticeLoss(context: Context): void {
  const { temporal, reported, deletion, notices, rolloutState } = context;
  if (!temporal || deletion || reported.recovery) return;
  // Giving a build its traffic back is always told, and stored first.
  if (!context.recovery && hasMovedAway(context)) return;
  const lost = whatWasLost(context);
  if (lost) {
    rolloutState.startAgain();
    const message = `Temporal has lost data, as after a restore: ${lost}. Workflows of the lost time may be gone too`;
    const occurrence = `${reported.versionConflictToken} ${reported.rollout?.startedAt}`;
    notices.push({ type: 'Warning', reason: 'RoutingLost', message, occurrence });
  } else warnIfBothForgot(context);
}

/** Whether the Connection now leads to another server than the one where a build had, or may have had, traffic. */
function hasMovedAway(context: Context): boolean {
  const mayHaveServed = ({ reported }: Version) =>
    !hasSeenTemporal(context) || reported?.status === 'Current' || reported?.status === 'Ramping';
  return context.versions.some((version) => mayHaveServed(version) && isLeftBehind(context.snapshot, version));
}

function whatWasLost(context: Context): string | undefined {
  const { temporal, reported, recovery, isRecovering, target } = context;
  const current = forgottenCurrent(context);
  const { buildID, rampLastModifiedAt, rampPercentage } = reported.targetVersion ?? {};
  const lostRamp = (temporal?.routingChangedAt ?? 0) < (fromTimestamp(rampLastModifiedAt) ?? 0);
  const ramp = lostRamp ? [`build ${buildID} had ${rampPercentage}%, and takes those steps again`] : [];
  if (!current) return ramp[0];

  const was = `build ${current.buildID} was current since ${current.since}`;
  if (isRecovering) return [`${was}, and gets its traffic back`, ...ramp].join('; ');
  if (recovery || wasAborted(context, current))
    return `${was}, but an operator's verdict decides which build gets the traffic`;
  return `${was}, but its pod templates are gone too, so only build ${target?.buildID} can get the traffic`;
}

/** Other builds are running, so this is no first day, but nothing says which of them was current. */
function warnIfBothForgot(context: Context): void {
  const { temporal, ledger, versions, target, notices } = context;
  if (hasSeenTemporal(context) || ledger || temporal?.routingChangedAt) return;
  const unexplained = versions.filter((version) => version !== target && version.deployments.some(wantedPods));
  if (unexplained.length === 0) return;
  const others = listed(unexplained.map(({ buildID }) => buildID));
  const message = `neither the object nor Temporal knows which build was current, or whether one was judged bad. Build ${target?.buildID} is treated as a first build, and build ${others} is retired once no workflow is pinned to it. If that is wrong, revert the spec`;
  notices.push({ type: 'Warning', reason: 'RoutingUnknown', message, occurrence: '' });
}
