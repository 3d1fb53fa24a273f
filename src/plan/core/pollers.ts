import type { Poller } from '../../temporal/model.ts';
import type { Context } from './context.ts';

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
