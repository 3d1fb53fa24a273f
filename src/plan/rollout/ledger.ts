import type { Hold, Ledger } from '../../api/ledger.ts';
import { HISTORY_ANNOTATION, HOLD_METADATA, LEDGER_ANNOTATION } from '../../api/names.ts';
import { asStored, isSameJson } from '../../support/json.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { periodAfter } from '../core/facts.ts';
import { foreignManager } from '../core/routing.ts';
import { holdIn, holdsInTemporal, isSameHold } from './holds.ts';

/** Copies what a restore must not lose to the object's annotations, and the hold to Temporal too. */
export function planLedger(context: Context, decidedAt: string | undefined, newHistory: string | undefined): void {
  const { target, rollout, reported, deletion, now } = context;
  if (!target || deletion) return;
  // The status comes first. A copy that was ahead of it would be taken for the work of a restore.
  if (decidedAt !== reported.decidedAt) return context.wakeAt(now + 1);
  const about = { buildID: target.buildID, adoptedSpecHash: context.adoptedSpecHash };
  const hold = decidedAt === undefined ? undefined : { ...about, ...holdIn(rollout), decidedAt };
  const newLedger = changedLedger(context, {
    current: context.recovery ?? currentBuild(context),
    adopted: about.adoptedSpecHash ? { buildID: about.buildID, specHash: about.adoptedSpecHash } : undefined,
    heldConfig: context.heldConfig.length > 0 ? context.heldConfig : undefined,
    decidedAt,
    hold: holdIn(rollout) && hold,
  });
  if ((newLedger || newHistory) && mayTryAgain(context, context.snapshot.ledgerFailedAt)) {
    const annotations = {
      ...(newLedger && { [LEDGER_ANNOTATION]: newLedger }),
      ...(newHistory && { [HISTORY_ANNOTATION]: newHistory }),
    };
    context.act({ kind: 'setLedger', annotations, why: 'note the current build and any verdict on the object' });
  }
  if (hold) planMetadata(context, hold);
}

/** The text for the annotation, unless that is right as it is. */
function changedLedger(context: Context, entries: Omit<Ledger, 'of' | 'uid'>): string | undefined {
  const { snapshot, temporalName, ledger } = context;
  if (!ledger && !Object.values(entries).some(Boolean)) return undefined;
  const next = asStored({ of: temporalName, uid: snapshot.object.metadata.uid, ...entries }) as Ledger;
  return isSameJson(next, ledger) ? undefined : JSON.stringify(next);
}

function currentBuild(context: Context): Ledger['current'] {
  const { temporal, ledger } = context;
  if (!temporal) return ledger?.current;
  const { routing, currentChangedAt } = temporal;
  if (routing.current && currentChangedAt) return { buildID: routing.current, since: toTimestamp(currentChangedAt) };
  // A server that its pods do not poll says nothing of it.
  return context.versionNamed(ledger?.current?.buildID)?.elsewhere ? ledger?.current : undefined;
}

function planMetadata(context: Context, hold: Hold): void {
  const behind = holdsInTemporal(context).filter((found) => !isSameHold(found.hold, hold));
  // The manager may be another cluster's controller, whose rollout is not ours to hold.
  if (behind.length === 0 || isManagedByPeer(context) || !mayTryAgain(context, context.snapshot.metadataFailedAt))
    return;
  const entries = { [HOLD_METADATA]: JSON.stringify(hold) };
  const why = `note the verdict on build ${hold.buildID} in Temporal`;
  for (const { carrier } of behind) context.act({ kind: 'setMetadata', buildID: carrier.buildID, entries, why });
}

/** A controller's identity ends in the UID of its namespace. */
const isManagedByPeer = (context: Context) => /\/[0-9a-f-]{36}$/.test(foreignManager(context) ?? '');

function mayTryAgain(context: Context, failedAt: number | undefined): boolean {
  if (failedAt === undefined) return true;
  const since = fromTimestamp(context.reported.decidedAt) ?? context.rolloutStartedAt;
  return context.reached(failedAt + periodAfter(failedAt - since, context.snapshot.settings.settledIntervalMs));
}
