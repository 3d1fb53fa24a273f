import type { Context } from './context.ts';

/** Someone is likely to be waiting for the answer, and the shared List does not show the manager. */
const RECHECK_MANAGER_MS = 8_000;

/** The manager of the Temporal deployment, when that is neither us nor an earlier self. A human wins. */
export function foreignManager({
  temporal,
  snapshot: { settings },
}: Pick<Context, 'temporal' | 'snapshot'>): string | undefined {
  const manager = temporal?.manager;
  return manager && manager !== settings.identity && !settings.predecessors.includes(manager) ? manager : undefined;
}

export function awaitHandBack(context: Context): void {
  context.wakeAt(context.facts.endOfPeriod(RECHECK_MANAGER_MS));
}

export function handBackCommand({ temporalName }: Context): string {
  return `\`temporal worker deployment manager-identity unset --deployment-name ${temporalName}\``;
}

/** A controller in a rebuilt cluster has a new identity, and so finds its predecessor to be the manager. */
export function howToTakeOver(context: Context): string {
  return `To hand it back, run ${handBackCommand(context)}. If that manager is gone, as after a restore, run ${context.commandLine('claim')}`;
}

export interface RouteChange {
  buildID: string;
  percentage?: number;
  ignoreMissingTaskQueues?: boolean;
  why: string;
  event: string;
}

/** Every routing change goes through here. A pass makes at most one, since each changes the conflict token. */
export function planRouteChange(context: Context, { ignoreMissingTaskQueues = false, ...move }: RouteChange): void {
  if (foreignManager(context)) return awaitHandBack(context);
  if (context.routeChange) return;
  const { temporal, desired, snapshot } = context;
  // Under Manual, people go on changing the routing themselves, which a manager would keep them from.
  const claim =
    temporal?.manager !== snapshot.settings.identity && (!!temporal?.manager || desired?.strategy !== 'Manual');
  context.act({ kind: 'route', claim, ignoreMissingTaskQueues, ...move });
}

export function planClearRamp(context: Context, because: string): void {
  const ramping = context.temporal?.routing.ramp?.buildID;
  const why = `clear the ramp to ${ramping ? `build ${ramping}` : 'unversioned workers'}: ${because}`;
  planRouteChange(context, { buildID: '', percentage: 0, why, event: 'RampCleared' });
}
