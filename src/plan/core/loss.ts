import type { History } from '../../api/history.ts';
import { type Ledger, readLedger, readSavedHistory } from '../../api/ledger.ts';
import { HISTORY_ANNOTATION, LEDGER_ANNOTATION, temporalNameOf } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { Recovery } from '../../api/worker-deployment-status.ts';
import { memoised } from '../../support/memo.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from './context.ts';
import { isLeftBehind } from './place.ts';
import { hasTemplates } from './versions.ts';

// Whoever changes the routing moves its times forward. Only a loss of Temporal's data sets them back.

type Known = Pick<
  Context,
  'snapshot' | 'reported' | 'ledger' | 'temporal' | 'deletion' | 'versions' | 'target' | 'fromClusterTime' | 'reached'
>;

/** A restore creates one kind after another, so an object and its children can come back this far apart. */
export const RESTORE_MS = 10 * 60_000;

export const ledgerOf = memoised(({ metadata }: WorkerDeployment): Ledger | undefined => {
  const ledger = readLedger(metadata.annotations?.[LEDGER_ANNOTATION]);
  return ledger?.of === temporalNameOf(metadata) ? ledger : undefined;
});

/** From the status or, when that is lost, from the annotation. */
export function historyOf({ metadata, status }: WorkerDeployment): History | undefined {
  if (status?.history) return status.history;
  const saved = readSavedHistory(metadata.annotations?.[HISTORY_ANNOTATION]);
  return saved?.of === temporalNameOf(metadata) ? withoutVerification(saved) : undefined;
}

/** Whoever may edit the object can write the annotation, so no name in it counts as verified. */
export function withoutVerification({ rollouts, rejected }: History): History {
  const unverified = rollouts.map((rollout) => ({
    ...rollout,
    commands: rollout.commands?.map(({ verified: _, ...command }) => command),
  }));
  return { rollouts: unverified, rejected };
}

/** Whether this status has ever described Temporal. That of a restored object has not. */
export const hasSeenTemporal = ({ reported }: Known) => reported.versionRecords !== undefined;

/** The build that we last knew to be current, if Temporal is now as it was before that. */
export function forgottenCurrent(known: Known): Recovery | undefined {
  const { reported, ledger, temporal } = known;
  const { buildID, lastCurrentTime: since } = reported.currentVersion ?? {};
  const inStatus = buildID && since ? { buildID, since } : undefined;
  const inLedger = known.versions.find((version) => version.buildID === ledger?.current?.buildID);
  // While the Connection led elsewhere, the status described another server.
  const wasAway = !!inLedger?.reported?.pollsElsewhere && !inLedger.elsewhere;
  const last = reported.recovery ?? inStatus ?? (hasSeenTemporal(known) && !wasAway ? undefined : ledger?.current);
  if (!last || !temporal || temporal.routing.current === last.buildID) return undefined;
  return (temporal.currentChangedAt ?? 0) < (fromTimestamp(last.since) ?? 0) ? last : undefined;
}

export function wasAborted({ reported: { rollout } }: Known, forgotten: Recovery | undefined): boolean {
  return !!rollout?.aborted && rollout.buildID === forgotten?.buildID;
}

export function findRecovery(known: Known): Recovery | undefined {
  if (known.deletion) return undefined;
  if (!known.temporal) return known.reported.recovery;
  const forgotten = forgottenCurrent(known);
  // An abort ends with the next target, and the build that it was about must not get its traffic back then.
  if (wasAborted(known, forgotten) && known.target?.buildID !== forgotten?.buildID) return undefined;
  const version = known.versions.find(({ buildID }) => buildID === forgotten?.buildID);
  if (version && hasTemplates(version)) return isLeftBehind(known.snapshot, version) ? undefined : forgotten;
  const isRestored = !hasSeenTemporal(known) || known.reported.recovery;
  return forgotten && isRestored && !known.reached(endOfRestore(known)) ? forgotten : undefined;
}

/** Until then, the children of an object that is new may still be on their way from a backup. */
export function endOfRestore(known: Known): number {
  return (known.fromClusterTime(fromTimestamp(known.snapshot.object.metadata.creationTimestamp)) ?? 0) + RESTORE_MS;
}
