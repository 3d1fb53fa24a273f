import { type Hold, readHold } from '../../api/ledger.ts';
import { HOLD_METADATA } from '../../api/names.ts';
import type { RolloutStatus } from '../../api/rollout-status.ts';
import { asStored, isSameJson } from '../../support/json.ts';
import { printable } from '../../support/text.ts';
import { fromTimestamp, toExactTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { specHash } from '../core/target.ts';
import type { Version } from '../core/versions.ts';

// An abort, an undo or a pause is kept in the status, in the ledger annotation and in Temporal. The latest word counts.

const LONGEST_MESSAGE = 2_000;

type Substance = Omit<Hold, 'decidedAt'>;

/** Undefined when nothing holds the build. */
export function holdIn({ buildID, aborted, paused }: RolloutStatus = {}): Substance | undefined {
  if (!buildID) return undefined;
  if (!aborted) return paused ? { buildID, paused } : undefined;
  const message = printable(aborted.message, LONGEST_MESSAGE);
  return asStored({ buildID, aborted: { ...aborted, message } }) as Substance;
}

export const isSameHold = (a: RolloutStatus | undefined, b: RolloutStatus | undefined) =>
  isSameJson(holdIn(a), holdIn(b));

const timeOf = (hold: { decidedAt?: string } | undefined) => fromTimestamp(hold?.decidedAt) ?? 0;

/** The builds that carry a hold. Nothing gets traffic before a fresh look at both, and the current one is never pruned. */
const carriersOf = ({ target, current }: Context) =>
  [...new Set([target, current])].filter((version): version is Version => !!version?.record);

/** The word on the target that each of those builds carries in Temporal, as far as they have been read. */
export function holdsInTemporal(context: Context): { carrier: Version; hold?: Hold }[] {
  const everyMs = context.snapshot.settings.settledIntervalMs;
  return carriersOf(context).flatMap((carrier) => {
    const detail = context.facts.ask('version', { buildID: carrier.buildID }, { everyMs }).value;
    return detail ? { carrier, hold: onTarget(context, readHold(detail.metadata[HOLD_METADATA])) } : [];
  });
}

/** The hold, if it is about the target, which may have had an inherited ID then. */
function onTarget({ target, desired }: Context, hold: Hold | undefined): Hold | undefined {
  if (!hold || !target) return undefined;
  const isOfSpec = desired && hold.adoptedSpecHash && hold.adoptedSpecHash === specHash(desired);
  return hold.buildID === target.buildID || isOfSpec ? { ...hold, buildID: target.buildID } : undefined;
}

const latest = (holds: (Hold | undefined)[]) => holds.toSorted((a, b) => timeOf(b) - timeOf(a))[0];

/** Takes on a word on the target that is later than the status. Returns the time of the latest that is known. */
export function recallHold(context: Context): number {
  const { reported, ledger, target, rollout, rolloutState, deletion } = context;
  if (!target || deletion) return timeOf(reported);
  const inLedger = onTarget(context, ledger?.hold);
  const known = Math.max(timeOf(reported), inLedger ? 0 : timeOf(ledger));
  const found = latest([inLedger, ...holdsInTemporal(context).map(({ hold }) => hold)]);
  if (!found || timeOf(found) <= known) return known;
  if (isSameHold(found, rollout)) return timeOf(found);

  rolloutState.recall(holdIn(withoutOutdatedUndo(context, found)) ?? {});
  const state = found.aborted ? 'is aborted' : found.paused ? 'is paused' : 'may go on';
  const source = found === inLedger ? "the object's annotation" : 'Temporal';
  const message = `the status had lost a verdict, as after a restore, and ${source} has kept it: the rollout of build ${target.buildID} ${state} since ${found.decidedAt}`;
  context.notices.push({ type: 'Warning', reason: 'VerdictRestored', message, occurrence: found.decidedAt });
  return timeOf(found);
}

/** An undo that another build's promotion has overtaken still keeps its build from traffic, but moves none. */
function withoutOutdatedUndo({ temporal }: Context, hold: Hold): Hold {
  const { aborted, buildID } = hold;
  const isOvertaken =
    (temporal?.currentChangedAt ?? 0) > timeOf(hold) && ![buildID, aborted?.heldOn].includes(temporal?.routing.current);
  return aborted && isOvertaken
    ? { ...hold, aborted: { ...aborted, heldOn: undefined, toUnversioned: undefined } }
    : hold;
}

/** The time for `status.decidedAt`. It never goes back, whatever a clock does. `known` comes from `recallHold`. */
export function decidedAtOf({ reported, rollout, now }: Context, known: number): string | undefined {
  const holds = holdIn(rollout) !== undefined;
  if (isSameHold(reported.rollout, rollout) && (known > 0 || !holds))
    return known > 0 ? toExactTimestamp(known) : undefined;
  // The end of one hold says nothing of the time since, in which another build may have been judged.
  return toExactTimestamp(holds ? Math.max(now, known + 1) : known + 1);
}
