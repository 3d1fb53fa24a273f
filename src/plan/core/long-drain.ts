import type { Context } from './context.ts';
import { getsTraffic, retiredAt, type Version } from './versions.ts';

/** Temporal itself first looks this long after a build has lost its traffic, and only that often from then on. */
const LONG_DRAIN_AFTER_MS = 3 * 60_000;
/** What is not expected to change any more is read at only one in this many checks. */
export const CHECKS_PER_RARE_READ = 16;

/**
 * Whether an old build has nothing to do but wait for its workflows, which may take weeks. It is then looked at only as
 * often as a settled object. The look at the whole namespace ends that as soon as it sees that they have all closed.
 */
export function isInLongDrain(context: Context, version: Version): boolean {
  const { snapshot, reported, facts, now } = context;
  const isAtRest =
    reported.phase === 'Running' && context.specIsReported && !context.deletion && context.move?.state !== 'Moving';
  if (!isAtRest || getsTraffic(version) || !version.reported?.pinnedWorkflows || version.reported.outage) return false;
  const { buildID } = version;
  const mayHaveClosed =
    snapshot.signs?.builds?.includes(buildID) === false || facts.lastKnown('pinned', { buildID }) === 0;
  return !mayHaveClosed && now - retiredAt(version) >= LONG_DRAIN_AFTER_MS;
}

/** How often to read what a build had when it lost its traffic, such as its task queues. */
export function periodOfPastFacts(context: Context, version: Version): number {
  return context.snapshot.settings.settledIntervalMs * (isInLongDrain(context, version) ? CHECKS_PER_RARE_READ : 1);
}
