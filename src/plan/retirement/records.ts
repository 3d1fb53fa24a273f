import { counted, listed } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { periodAfter } from '../core/facts.ts';
import { pollersOf } from '../core/pollers.ts';
import { foreignManager } from '../core/routing.ts';
import type { Refusal } from '../core/snapshot.ts';
import { retiredAt, type Version } from '../core/versions.ts';

/** Why a record that is due for deletion cannot go yet. */
export interface RecordBlocker {
  buildID: string;
  heldBy: 'Manager' | 'Workflows' | 'Pollers' | 'Fault';
  message: string;
}

const FIRST_RETRY_MS = 5_000;
const LONGEST_RETRY_MS = 5 * 60_000;

export interface RecordDeletion {
  why: string;
  /** Deletes a record even though workflows are pinned to it. */
  abandon?: boolean;
  /** Since when the record has been due. Its blockers are looked at less often as that recedes. */
  dueSince(version: Version): number;
}

/**
 * Deletes the first of the records that can go, and says what blocks those before it. A refused delete counts as a
 * write and can make the deployment unreadable, so whatever would refuse it is looked up by reading first.
 */
export function planRecordDeletion(context: Context, candidates: Version[], deletion: RecordDeletion): RecordBlocker[] {
  const blockers: RecordBlocker[] = [];
  for (const version of candidates) {
    const blocker = blockerOf(context, version, deletion);
    if (blocker === 'unknown') break;
    if (blocker) {
      blockers.push({ buildID: version.buildID, ...blocker });
      continue;
    }
    const { temporal, snapshot } = context;
    // It is held until the new attempt succeeds, or the status would flap with each.
    const refusal = snapshot.refusals.get(version.buildID);
    if (refusal) blockers.push({ buildID: version.buildID, ...blockerFrom(refusal) });
    if (temporal?.manager && temporal.manager !== snapshot.settings.identity) {
      context.act({ kind: 'claim', why: `take the manager identity over from ${temporal.manager}` });
    } else {
      const why = `delete the version record of build ${version.buildID}: ${deletion.why}`;
      context.act({
        kind: 'deleteVersion',
        buildID: version.buildID,
        skipDrainage: !!deletion.abandon,
        why,
        event: 'VersionDeleted',
      });
    }
    break;
  }
  return blockers;
}

function blockerOf(
  context: Context,
  version: Version,
  deletion: RecordDeletion,
): Omit<RecordBlocker, 'buildID'> | 'unknown' | undefined {
  const { facts, snapshot, now } = context;
  const { buildID } = version;
  const everyMs = periodAfter(
    now - deletion.dueSince(version),
    context.deletion ? 16_000 : snapshot.settings.settledIntervalMs,
  );
  const manager = foreignManager(context);
  if (manager) return { heldBy: 'Manager', message: `${manager} manages the deployment` };

  const refusal = snapshot.refusals.get(buildID);
  if (refusal && !context.reached(refusal.at + Math.min(FIRST_RETRY_MS * 2 ** (refusal.times - 1), LONGEST_RETRY_MS))) {
    return blockerFrom(refusal);
  }

  // When these reads fail, the delete itself will tell.
  const detail = facts.ask('version', { buildID }, { everyMs: snapshot.settings.settledIntervalMs });
  const lookups = (detail.value?.taskQueues ?? []).map((queue) => facts.ask('pollers', queue, { everyMs }));
  if ([detail, ...lookups].some(({ known, fault }) => !known && (!fault || fault.kind === 'busy'))) return 'unknown';
  const identities = new Set(
    lookups.flatMap(({ value = [] }) => pollersOf(context, value, buildID)).map(({ identity }) => identity),
  );
  if (identities.size > 0)
    return { heldBy: 'Pollers', message: `Temporal still lists its pollers: ${listed([...identities].sort(), 3)}` };
  if (deletion.abandon) return undefined;

  // The server does not count before it deletes. An older count may keep a record, but only a fresh one releases it.
  const recent = facts.ask('pinned', { buildID }, { everyMs });
  const { value: pinned, fault } = recent.value === 0 ? facts.ask('pinned', { buildID }) : recent;
  if (fault && fault.kind !== 'busy')
    return { heldBy: 'Fault', message: `its pinned workflows cannot be counted: ${fault.message}` };
  if (pinned === undefined) return 'unknown';
  return pinned > 0 ? { heldBy: 'Workflows', message: `it has ${counted(pinned, 'pinned workflow')}` } : undefined;
}

function blockerFrom({ fault: { message } }: Refusal): Omit<RecordBlocker, 'buildID'> {
  if (message.includes('active pollers')) return { heldBy: 'Pollers', message: 'Temporal still lists its pollers' };
  return { heldBy: 'Fault', message: `Temporal does not delete it: ${message}` };
}

export function oldestFirst(versions: Version[]): Version[] {
  return versions.toSorted((a, b) => retiredAt(a) - retiredAt(b));
}
