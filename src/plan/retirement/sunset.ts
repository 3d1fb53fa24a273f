import { impliesWork } from '../../model/builds.ts';
import { isEmpty, wantedPods } from '../../model/deployments.ts';
import { afterWaitOf } from '../../model/format-1.ts';
import { counted } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { type Fact, periodAfter } from '../core/facts.ts';
import { CHECKS_PER_RARE_READ, isInLongDrain } from '../core/long-drain.ts';
import {
  getsTraffic,
  hasDeployments,
  hasTemplates,
  retiredAt,
  sunsetStart,
  type Version,
  wasPromoted,
} from '../core/versions.ts';

/** What becomes of a version's workers in this pass. */
export interface Fate {
  /**
   * `serve`: at full size. `drain`: kept for pinned workflows. Both bring lost workers back.
   * `leave`: as they are. `scaleDown` and `delete` follow only from a fresh count of zero.
   */
  workers: 'serve' | 'drain' | 'leave' | 'scaleDown' | 'delete';
  pinned?: number;
  waitingFor?: string;
  /** What follows that wait, where it is known. */
  afterWait?: string;
  until?: number;
  supersededAt?: number;
}

export const needsWorkers = ({ workers }: Fate) => workers === 'serve' || workers === 'drain';

/** Counts lag behind starts, so a workflow pinned just before the build was superseded may not show at once. */
const COUNT_LAG_MS = 10_000;
/** A version that had registered is not given up on a few readings. */
const MISSING_GRACE_MS = 2 * 60_000;
const LONGEST_COUNT_PERIOD_MS = 32_000;
/** One object's share of the namespace's visibility calls. */
const COUNTS_PER_SECOND = 2;
/** An undo that can go through should not wait for a count. */
const UNDO_UNCOUNTED_MS = 30_000;

/** `hurried` skips the sunset delays, and nothing else. */
export function sunsetOf(context: Context, version: Version, hurried: boolean): Fate {
  if (context.deletion === 'Immediate' && !(context.temporal && getsTraffic(version))) {
    return {
      workers: version.deployments.every(isEmpty) ? 'delete' : 'scaleDown',
      pinned: recentCount(context, version).value,
    };
  }
  if (context.deletion && context.temporal && getsTraffic(version))
    return { workers: 'serve', pinned: recentCount(context, version).value };
  if (getsTraffic(version)) return { workers: 'serve' };
  if (version === context.wanted) return { workers: 'serve', pinned: pinnedDuringUndo(context, version) };
  if (isWaitingForRecovery(context, version)) return { workers: 'serve' };
  if (!context.temporal) return { ...lastReportedFate(version), supersededAt: lastTargetedAt(context, version) };
  if (version.status === 'Draining') {
    const pinned = recentCount(context, version).value ?? version.reported?.pinnedWorkflows;
    return { ...draining(pinned), supersededAt: lastTargetedAt(context, version) };
  }
  return retiredFate(context, version, hurried);
}

/** Until the traffic is back, both the build that had it and the target keep their workers, whichever is wanted. */
function isWaitingForRecovery({ recovery, target, rollout }: Context, version: Version): boolean {
  return !!recovery && !rollout.aborted && (version === target || version.buildID === recovery.buildID);
}

/** An undo waits as long as its build cannot serve. So do that build's workflows, which must still show as an outage. */
function pinnedDuringUndo(context: Context, version: Version): number | undefined {
  const undoneAt = fromTimestamp(context.rollout.aborted?.time);
  if (undoneAt === undefined) return undefined;
  const count = context.reached(undoneAt + UNDO_UNCOUNTED_MS) ? recentCount(context, version).value : undefined;
  return count ?? version.reported?.pinnedWorkflows;
}

function lastReportedFate({ status, reported }: Version): Fate {
  return {
    workers: status === 'Draining' || reported?.pinnedWorkflows ? 'drain' : 'leave',
    pinned: reported?.pinnedWorkflows,
    waitingFor: reported?.waitingFor,
    afterWait: reported && afterWaitOf(reported),
    until: fromTimestamp(reported?.waitingUntil),
  };
}

function draining(pinned: number | undefined): Fate {
  const waitingFor = pinned
    ? `${counted(pinned, 'pinned workflow')} to close`
    : 'Temporal to confirm that it has drained';
  return { workers: 'drain', pinned, waitingFor, afterWait: pinned ? 'Retire' : undefined };
}

/** Temporal's "Drained" is a past observation: a workflow can be pinned to any version at any time. */
function retiredFate(context: Context, version: Version, hurried: boolean): Fate {
  const { deployments } = version;
  // Whoever deletes the object needs to know of every pinned workflow, even of those that we have no workers for.
  if (!hasTemplates(version) && !context.deletion) return { workers: 'leave' };

  const hasPods = deployments.some((deployment) => wantedPods(deployment) > 0);
  const { next, supersededAt } = schedule(context, version, hurried, hasPods);
  const due = deployments.length > 0 && context.reached(next.at);
  // An older count may keep a build, but only a fresh one lets it go.
  const recent = recentCount(context, version);
  const count =
    due && recent.value === 0
      ? context.facts.ask('pinned', { buildID: version.buildID }, { likelyZero: !version.reported?.pinnedWorkflows })
      : recent;
  if (due) context.wakeAt(context.facts.endOfPeriod(countPeriod(context, version)));

  if (!count.known) return { ...lastReportedFate(version), supersededAt, ...uncounted(context, version, count) };
  if (count.value > 0) return { ...draining(count.value), supersededAt };
  const idle = { pinned: 0, supersededAt };
  if (deployments.length === 0)
    return { ...idle, workers: 'leave', waitingFor: hasDeployments(version) ? 'its Deployments to go' : undefined };
  if (!due)
    return { ...idle, workers: 'leave', waitingFor: next.waitingFor, afterWait: next.afterWait, until: next.at };
  const doubt = doubtAboutUnlisted(context, version);
  if (doubt) return { ...idle, workers: 'leave', waitingFor: doubt };
  if (deployments.every(isEmpty)) return { ...idle, workers: 'delete', waitingFor: 'its Deployments to go' };
  return { ...idle, workers: 'scaleDown', waitingFor: 'its pods to stop' };
}

/**
 * A build may have had traffic while we could not look. Its summary may then be missing just this once, and its last
 * workflows too new to be counted.
 */
function doubtAboutUnlisted({ facts }: Context, { buildID, status }: Version): string | undefined {
  if (status !== 'NotRegistered') return undefined;
  const { known, value, fault } = facts.ask('version', { buildID });
  if (!known) return `Temporal to confirm that it has no record${fault ? `, which fails: ${fault.message}` : ''}`;
  return value && impliesWork(value.record.status) ? 'Temporal to list it' : undefined;
}

/** When it stopped being the target, if that was not while it had traffic. Until then a gate may have been started on it. */
function lastTargetedAt({ reported, snapshot, now }: Context, version: Version): number | undefined {
  const { generation = 0 } = snapshot.object.metadata;
  // It may have been the target of a spec that came and went with no status written.
  if (version.deployments.length > 0 && generation > (reported.observedGeneration ?? generation) + 1) return now;
  const wasWanted =
    reported.targetVersion?.buildID === version.buildID && reported.phase !== 'Deleting' && !reported.rollout?.aborted;
  return fromTimestamp(version.reported?.supersededAt) ?? (wasWanted ? now : undefined);
}

type NextStep = Pick<Fate, 'waitingFor' | 'afterWait'> & { at: number };

/** When the next step is due: scaling down while there are pods, and deleting after that. */
function schedule(
  context: Context,
  version: Version,
  hurried: boolean,
  hasPods: boolean,
): { next: NextStep; supersededAt?: number } {
  const { deletion, now } = context;
  const served = version.status === 'Drained' && wasPromoted(version);
  const supersededAt = lastTargetedAt(context, version) ?? (served ? undefined : (context.deletionRequestedAt ?? now));
  if (!context.desired && !deletion) return { supersededAt, next: { at: Infinity, waitingFor: 'a valid spec' } };
  if (version.missingSince !== undefined && hasPods) {
    const next = { at: version.missingSince + MISSING_GRACE_MS, waitingFor: 'Temporal to list it again' };
    return { supersededAt, next };
  }
  const countedAt = supersededAt !== undefined ? supersededAt + COUNT_LAG_MS : 0;
  const lastCount = { at: countedAt, waitingFor: 'a last count of its pinned workflows' };
  const delay = served && !deletion && !hurried ? sunsetDelay(context, version, hasPods) : undefined;
  const next = delay && delay.at >= lastCount.at ? delay : lastCount;
  // A build that served is known by when it was last current, so the time is kept only while it matters.
  return { next, supersededAt: served && now >= countedAt ? undefined : supersededAt };
}

function sunsetDelay({ desired }: Context, version: Version, hasPods: boolean): NextStep | undefined {
  if (!desired) return undefined;
  const scaleDownAt = sunsetStart(version) + desired.scaledownDelayMs;
  if (hasPods) return { at: scaleDownAt, waitingFor: 'sunset.scaledownDelay to pass', afterWait: 'ScaleDown' };
  return { at: scaleDownAt + desired.deleteDelayMs, waitingFor: 'sunset.deleteDelay to pass', afterWait: 'Delete' };
}

function uncounted(context: Context, { buildID }: Version, { fault }: Fact<number>): Partial<Fate> {
  if (!fault || fault.kind === 'busy') return {};
  const waitingFor = (what: string) => ({ waitingFor: what, afterWait: undefined, until: undefined });
  if (fault.isOwnBudget) return waitingFor("its turn to be counted, within the controller's own budget of calls");
  // The whole server may have gone away in the middle of the pass, which is no fault of its visibility store.
  if (fault.kind === 'unavailable' && context.facts.hasJustFailed('pinned', { buildID })) return {};
  context.notices.push({
    type: 'Warning',
    reason: 'PinnedCountFailed',
    message: `build ${buildID} is kept, because its pinned workflows cannot be counted: ${fault.message}. Check Temporal's visibility store`,
    occurrence: buildID,
  });
  return waitingFor(`a count of its pinned workflows, which fails: ${fault.message}`);
}

/** Whether its record has stayed away. */
export function hasLostItsRecord(context: Context, { missingSince }: Version): boolean {
  return missingSince !== undefined && context.reached(missingSince + MISSING_GRACE_MS);
}

/** Good enough to keep or bring back workers, and to report. Never to remove anything. */
export function recentCount(context: Context, version: Version): Fact<number> {
  if (!context.temporal) return { known: false };
  const mayStillWork =
    getsTraffic(version) || (version.status === 'Draining' && context.snapshot.signs?.open !== false);
  const likelyZero = !mayStillWork && !version.reported?.pinnedWorkflows;
  return context.facts.ask(
    'pinned',
    { buildID: version.buildID },
    { everyMs: countPeriod(context, version), likelyZero },
  );
}

function countPeriod(context: Context, version: Version): number {
  const { now, snapshot, deletion, deletionRequestedAt = 0, versions } = context;
  const isGone = version.deployments.length === 0 && version.status !== 'Draining' && !deletion;
  const { settledIntervalMs } = snapshot.settings;
  // The look at the whole namespace would see a workflow that is pinned to it anew, and wake the object.
  if (isGone && snapshot.signs?.open === false && !version.reported?.pinnedWorkflows)
    return settledIntervalMs * CHECKS_PER_RARE_READ;
  if (isGone || isInLongDrain(context, version)) return settledIntervalMs;
  const since = Math.max(retiredAt(version), deletionRequestedAt, fromTimestamp(version.reported?.supersededAt) ?? 0);
  // Any build may have workflows, and then costs a call of its own, so they take turns.
  const takingTurns = versions.filter(hasDeployments);
  const roundMs = 1000 * 2 ** Math.ceil(Math.log2(takingTurns.length / COUNTS_PER_SECOND));
  // In a crowd, the looks start as far apart as they would be after a longer wait.
  const waitedMs = Math.max(now - since, snapshot.patienceMs ?? 0);
  return Math.max(periodAfter(waitedMs, LONGEST_COUNT_PERIOD_MS), roundMs);
}
