import type { Poller, TaskQueue } from '../../temporal/model.ts';
import type { Context } from './context.ts';
import type { AskOptions } from './facts.ts';
import type { Version } from './versions.ts';

/** The server lists a poller for five minutes after it has gone. A live one returns at least once a minute when idle. */
const RECENT_MS = 3 * 60_000;

export const isRecent = ({ lastSeenAt }: Poller, at: number) => at - lastSeenAt < RECENT_MS;

/** The pollers of one build, or with no build ID the unversioned ones. */
export function pollersOf({ temporalName }: Context, pollers: Poller[], buildID: string | undefined): Poller[] {
  return pollers.filter(({ version }) =>
    buildID === undefined ? !version : version?.buildID === buildID && version.deploymentName === temporalName,
  );
}

/** A list that may be minutes old must be judged as of when it was read, or every poller on it would seem gone. */
export function isPolling(context: Context, pollers: Poller[], buildID: string | undefined, at = context.now): boolean {
  return pollersOf(context, pollers, buildID).some((poller) => isRecent(poller, at));
}

/** Whether a build, or with no build ID an unversioned worker, polled a queue at the last look. Undefined if unknown. */
export function lookForPoller(
  context: Context,
  queue: TaskQueue,
  buildID: string | undefined,
  options: AskOptions,
): boolean | undefined {
  const pollers = context.facts.ask('pollers', queue, options).value;
  return pollers && isPolling(context, pollers, buildID, context.facts.answeredAt('pollers', queue));
}

/** Only a poll registers a queue. So every queue of a record this young has a recent poller, and none need be looked at. */
export function hasJustPolledAll({ now, snapshot }: Context, { record }: Version): boolean {
  return !!record && now - record.createdAt < Math.min(RECENT_MS, snapshot.settings.settledIntervalMs);
}
