import type { Desired, Group } from '../api/desired.ts';
import { DEFAULT_GROUP } from '../api/names.ts';
import { listed } from '../support/text.ts';
import { queuesNotIn, type TaskQueue } from '../temporal/model.ts';
import type { Context } from './context.ts';
import type { Wait } from './deadline.ts';
import { isPolling } from './pollers.ts';
import { availableSince, groupOf, hasAvailablePods, hasOutdatedPods, isObserved } from './pods.ts';
import { diagnoseRegistration } from './registration.ts';
import { lacksOnlyExtraPods } from './shortfall.ts';
import type { Deployment } from './snapshot.ts';
import { degraded, rollingOut } from './verdict.ts';
import { isRegistered, type Version } from './versions.ts';

export interface Ready {
  ready: true;
  queues: TaskQueue[];
  readySince: number;
}

/** `timed`: the wait counts toward the progress deadline. */
export type Readiness = Ready | (Wait & { ready: false; timed: boolean; queues?: TaskQueue[] });

/** Queues register one by one. When we cannot tell which to expect, we give them this long. */
const QUEUES_SETTLE_MS = 2_000;
/** How long a queue may be late before it counts as dropped. */
export const QUEUE_GRACE_MS = 60_000;
/** A record this young was made by the pods that are running now. */
const JUST_REGISTERED_MS = 60_000;

/** Groups that should have pods, and have no Deployment that passes the test. */
export function groupsLacking(target: Version, desired: Desired, passes: (deployment: Deployment) => boolean): Group[] {
  const served = new Set(target.deployments.filter(passes).map(groupOf));
  return desired.groups.filter(({ name, replicas }) => replicas !== 0 && !served.has(name));
}

export function inGroups(groups: Group[]): string {
  const names = groups.map(({ name }) => name).filter((name) => name !== DEFAULT_GROUP);
  return names.length > 0 ? ` in group${names.length > 1 ? 's' : ''} ${listed(names)}` : '';
}

export function podsReadySince({ deployments }: Version): number {
  return Math.max(0, ...deployments.map((deployment) => availableSince(deployment) ?? 0));
}

/** Whether the target can serve traffic. The server checks none of this when a version is promoted. */
export function checkReadiness(context: Context, target: Version, desired: Desired): Readiness {
  const build = `build ${target.buildID}`;
  const waiting = (message: string, timed = true): Readiness => ({
    ready: false,
    timed,
    verdict: rollingOut('WaitingForPollers', message),
  });

  // Old pods can keep a Deployment Available while its new ones never start, so a roll in place must finish first.
  const changing = new Set(context.actions.flatMap((action) => ('ref' in action ? action.ref.uid : [])));
  const pending = groupsLacking(
    target,
    desired,
    (deployment) =>
      (hasAvailablePods(deployment) || lacksOnlyExtraPods(context, target, desired, deployment)) &&
      isObserved(deployment) &&
      !hasOutdatedPods(deployment) &&
      !changing.has(deployment.metadata.uid),
  );
  if (pending.length > 0) {
    const wait = waiting(`${build} is waiting for available pods${inGroups(pending)}`);
    const ramp = context.temporal?.routing.ramp;
    return target.status === 'Ramping'
      ? {
          ready: false,
          timed: true,
          verdict: rollingOut(
            'Ramping',
            `${build} is held at ${ramp?.percentage}%, waiting for available pods${inGroups(pending)}`,
          ),
        }
      : wait;
  }
  const wantsPods = desired.groups.some(({ replicas }) => replicas !== 0);
  if (!isRegistered(target) && !wantsPods)
    return waiting(`${build} has replicas: 0, so no worker can register it; raise replicas`, false);

  const readySince = podsReadySince(target);
  if (!isRegistered(target)) {
    pollSoon(context, readySince);
    return { ready: false, timed: true, verdict: diagnoseRegistration(context, target, readySince) };
  }

  const [queues, currentQueues] = [
    queuesOf(context, target),
    context.current ? queuesOf(context, context.current) : [],
  ];
  const registeredAt = Math.max(readySince, target.record?.createdAt ?? 0);
  const stillRegistering = (message: string): Readiness => {
    pollSoon(context, registeredAt);
    return waiting(message);
  };
  if (!queues?.length) return stillRegistering(`${build} is waiting for its task queues to register`);
  if (!currentQueues)
    return stillRegistering(`${build} is waiting for Temporal to list the task queues of the current build`);

  const dropped = queuesNotIn(currentQueues, queues);
  if (dropped.length > 0 && !desired.allowRemovedTaskQueues) {
    const names = listed(dropped.map(({ name, type }) => `${name} (${type})`));
    const message = `${build} is held because it does not poll ${names}, which current build ${context.current?.buildID} serves. Poll them, or set rollout.allowRemovedTaskQueues`;
    const overdue = degraded('TaskQueuesMissing', message);
    pollSoon(context, registeredAt);
    // Queues register one by one, so at first this is no fault.
    const late = rollingOut(
      'WaitingForPollers',
      `${build} is waiting for its workers to poll ${names}, which the current build serves`,
    );
    const verdict = context.reached(registeredAt + QUEUE_GRACE_MS) ? overdue : late;
    return { ready: false, timed: true, queues, verdict, overdue };
  }

  const mayGrow = target.status !== 'Ramping' && (dropped.length > 0 || !context.current || desired.gate !== undefined);
  if (mayGrow && !context.reached(registeredAt + QUEUES_SETTLE_MS))
    return waiting(`${build} is waiting for its task queues to register`);
  if (wantsPods && !isKnownToPoll(context, target, queues))
    return stillRegistering(`${build} has ready pods and is waiting for them to poll Temporal`);
  return { ready: true, queues, readySince: registeredAt };
}

/** Undefined until fetched, and when the server does not find the version: that must not read as having no queues. */
function queuesOf(context: Context, { buildID }: Version): TaskQueue[] | undefined {
  return context.facts.ask('version', { buildID }, { essential: true }).value?.taskQueues;
}

/** A record outlasts its pollers: those of a build that comes back, and those that stop in the middle of a ramp. */
function isKnownToPoll(context: Context, { buildID, status, record }: Version, queues: TaskQueue[]): boolean {
  if (status === 'Inactive' && record && context.now - record.createdAt < JUST_REGISTERED_MS) return true;
  return queues.some((queue) =>
    isPolling(context, context.facts.ask('pollers', queue, { essential: true }).value ?? [], buildID),
  );
}

/** Temporal has no watch. Looks often while the end of a wait is likely to be near, and less as it drags on. */
export function pollSoon(context: Context, since: number): void {
  const waitedMs = context.now - since;
  context.wakeAt(context.now + (waitedMs > 120_000 ? 10_000 : Math.min(Math.max(waitedMs / 10, 250), 2_000)));
}
