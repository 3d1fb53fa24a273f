import { counted, listed } from '../../support/text.ts';
import { queuesNotIn, type TaskQueue } from '../../temporal/model.ts';
import type { WorkflowSelection } from '../../temporal/workflows/model.ts';
import type { Context } from '../core/context.ts';
import type { AskOptions } from '../core/facts.ts';
import { lookForPoller } from '../core/pollers.ts';
import { lastingQueues } from '../core/private-queues.ts';
import { planRouteChange } from '../core/routing.ts';
import type { Version } from '../core/versions.ts';
import { namesOf } from './dropped-queues.ts';
import { pollSoon } from './readiness.ts';

// The first day: while no build is current, whatever a ramp leaves goes to unversioned workers.

const RECHECK_MS = 32_000;

/** Undefined until the pollers of each queue are known. */
function pollingOf(context: Context, version: Version, queues: TaskQueue[], options: AskOptions) {
  const shared = lastingQueues(queues, version).filter(({ type }) => type !== 'nexus');
  const looks = shared.map((queue) => ({ queue, isPolled: lookForPoller(context, queue, undefined, options) }));
  if (looks.some(({ isPolled }) => isPolled === undefined)) return undefined;
  const polled = looks.filter(({ isPolled }) => isPolled).map(({ queue }) => queue);
  return { polled, unpolled: queuesNotIn(shared, polled) };
}

/** Notes whether a first build takes over from unversioned workers. Resolves the doubt before it gets any traffic. */
export function noteUnversionedWorkers(context: Context, target: Version, queues: TaskQueue[]): void {
  if (context.current) return;
  const isRamping = target.status === 'Ramping';
  const polling = pollingOf(context, target, queues, isRamping ? { everyMs: RECHECK_MS } : { essential: true });
  if (polling?.polled.length) context.rolloutState.noteUnversionedWorkers();
  // A workflow on the build sends its activities to the build, so an activity queue of its own needs nobody else.
  const unserved = polling?.unpolled.filter(({ type }) => type === 'workflow') ?? [];
  if (!isRamping || unserved.length === 0) return;
  const message = `no unversioned worker polls ${namesOf(unserved)}, so the workflows there that the ramp does not send to build ${target.buildID} wait until it is current. Start one, or run ${context.commandLine('promote', '--full')}`;
  context.warn('QueuesWithoutWorkers', message, `${context.rollout.startedAt} ${target.buildID}`);
}

/** Says that the old Deployment may go, for as long as its workers are seen. */
export function noteIdleUnversionedWorkers(context: Context, target: Version, queues: TaskQueue[] = []): void {
  const { rollout, snapshot, notices, asides } = context;
  if (!rollout.replacesUnversioned || rollout.watch || !context.temporal) return;
  // These are the lists that are read for the build's own pollers.
  const polling = pollingOf(context, target, queues.slice(0, 2), { everyMs: snapshot.settings.settledIntervalMs });
  if (!polling?.polled.length) return;
  const message = `unversioned workers get no new tasks on the queues of build ${target.buildID}. Their Deployment may go once its running activities have ended, unless it polls other queues. Until then \`shiftboss undo\` can go back to it`;
  notices.push({ type: 'Normal', reason: 'UnversionedWorkersIdle', message, occurrence: target.buildID });
  asides.push(message);
}

/** Gives the traffic back to unversioned workers, once there are any. Returns how far that has got, and nothing when it is done. */
export function planReturnToUnversioned(context: Context): string | undefined {
  const { current, temporal, facts, rollout, rolloutStartedAt } = context;
  if (!temporal) return current && 'waiting for Temporal to answer';
  if (!current) return undefined;
  if (context.routeChange) return 'clearing the ramp';
  const queues = facts.ask('version', { buildID: current.buildID }, { essential: true }).value?.taskQueues;
  const polling = queues && pollingOf(context, current, queues, { essential: true });
  const stall = (message: string) => {
    const occurrence = `${rollout.startedAt} unversioned`;
    if (polling) context.notices.push({ type: 'Warning', reason: 'UndoStalled', message, occurrence });
    pollSoon(context, rolloutStartedAt);
    return message;
  };
  if (!polling?.polled.length)
    return stall(`no unversioned worker polls the queues of build ${current.buildID}. Start them again`);
  const unserved = workflowQueuesAmong(polling.unpolled);
  const stranded =
    unserved.length > 0 && facts.ask('count', autoUpgradeOn(context, unserved), { essential: true }).value?.open;
  if (stranded)
    return stall(
      `${counted(stranded, 'auto-upgrade workflow')} on ${listed(unserved)} would have no worker. Start an unversioned one there`,
    );

  const leaving = polling.unpolled.length > 0 ? `, leaving ${namesOf(polling.unpolled)} behind` : '';
  const why = `send new workflows to unversioned workers again${leaving}`;
  planRouteChange(context, { buildID: '', ignoreMissingTaskQueues: true, why, event: 'RolledBack' });
  return 'unversioned workers are getting the traffic back';
}

/** After a first build is aborted, everything rests on the unversioned workers, and nobody else looks after those. */
export function warnOfUnservedQueues(context: Context): void {
  const { current, target, temporal, rollout, facts, snapshot } = context;
  const reliesOnThem = rollout.replacesUnversioned || rollout.aborted?.toUnversioned;
  if (!temporal || current || !target || !reliesOnThem || context.routeChange) return;
  const detail = facts.ask('version', { buildID: target.buildID }, { everyMs: snapshot.settings.settledIntervalMs });
  const polling = pollingOf(context, target, detail.value?.taskQueues ?? [], { everyMs: RECHECK_MS });
  const unserved = workflowQueuesAmong(polling?.unpolled ?? []);
  if (unserved.length === 0) return;
  const message = `no unversioned worker polls ${listed(unserved)}, so new and auto-upgrade workflows there have no worker. Start one, or ship another build`;
  context.warn('QueuesWithoutWorkers', message, `${rollout.aborted?.time}`);
}

const workflowQueuesAmong = (queues: TaskQueue[]) =>
  queues.filter(({ type }) => type === 'workflow').map(({ name }) => name);

function autoUpgradeOn({ temporalName }: Context, queues: string[]): WorkflowSelection {
  return { deploymentName: temporalName, state: 'open', behavior: 'AutoUpgrade', queues };
}
