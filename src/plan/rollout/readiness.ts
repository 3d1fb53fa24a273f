import type { Desired, Group } from '../../api/desired.ts';
import { DEFAULT_GROUP } from '../../api/names.ts';
import {
  availableSince,
  type Deployment,
  groupOf,
  hasAvailablePods,
  hasOutdatedPods,
  isObserved,
} from '../../model/deployments.ts';
import { listed } from '../../support/text.ts';
import { queuesNotIn, type TaskQueue } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { isPolling } from '../core/pollers.ts';
import { isSystemQueue, sharedQueues } from '../core/private-queues.ts';
import { degraded, rollingOut } from '../core/verdict.ts';
import { isRegistered, type Version } from '../core/versions.ts';
import type { WorkerChanges } from '../workers/changes.ts';
import type { Wait } from './deadline.ts';
import { judgeDrop, namesOf } from './dropped-queues.ts';
import { diagnoseRegistration } from './registration.ts';
import { lacksOnlyExtraPods } from './shortfall.ts';

export interface Ready {
  ready: true;
  queues: TaskQueue[];
  readySince: number;
  /** The current build's queues that it does not poll. */
  dropped: TaskQueue[];
  /** Whether Temporal must be told that leaving them behind is meant. */
  ignoreMissingTaskQueues: boolean;
}

/** `timed`: the wait counts toward the progress deadline. */
type NotReady = Wait & { ready: false; timed: boolean; queues?: TaskQueue[] };
export type Readiness = Ready | NotReady;

/** Queues register one by one. When we cannot tell which to expect, we give them this long. */
const QUEUES_SETTLE_MS = 2_000;
/** A server registers about five a second. Allowing this for each keeps the wait ahead of a build that has many. */
const MS_PER_QUEUE = 500;
/** How long a queue of the current build's may be late before the target goes on without it, if it has no work. */
const IDLE_QUEUE_GRACE_MS = 10_000;
/** How long a queue that is needed may be late before that is a fault. */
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

export function podsReadySince(context: Context, { deployments }: Version): number {
  return Math.max(0, ...deployments.map((deployment) => context.fromClusterTime(availableSince(deployment)) ?? 0));
}

function waiting(message: string, timed = true): NotReady {
  return { ready: false, timed, verdict: rollingOut('WaitingForPollers', message) };
}

/** Whether the target can serve traffic. The server checks none of this when a version is promoted. */
export function checkReadiness(
  context: Context,
  target: Version,
  desired: Desired,
  workers: WorkerChanges,
  goingBack: boolean,
): Readiness {
  // Going back is held only by Temporal's own check, when the routing is changed.
  const mayDrop = desired.allowRemovedTaskQueues || goingBack;
  return (
    awaitAvailablePods(context, target, desired, workers) ??
    awaitRegistration(context, target, desired) ??
    (mayDrop ? undefined : awaitQueuesOfCurrent(context, target)) ??
    checkQueues(context, target, desired, mayDrop)
  );
}

export const wantsPods = ({ groups }: Desired) => groups.some(({ replicas }) => replicas !== 0);

/** Whether a build that has registered polls the task queues that it should. */
function checkQueues(context: Context, target: Version, desired: Desired, mayDrop: boolean): Readiness {
  const build = `build ${target.buildID}`;
  const { current } = context;
  const queues = queuesOf(context, target);
  const registeredAt = Math.max(podsReadySince(context, target), target.record?.createdAt ?? 0);
  const currentQueues = queuesToMatch(context, target, mayDrop ? 0 : endOfIdleGrace(context, registeredAt));
  const stillRegistering = (message: string): Readiness => {
    pollSoon(context, registeredAt);
    return waiting(message);
  };
  if (!queues?.length) return stillRegistering(`${build} is waiting for its task queues to register`);
  if (!currentQueues)
    return stillRegistering(`${build} is waiting for Temporal to list the task queues of the current build`);

  const dropped = queuesNotIn(currentQueues, queues).filter((queue) => !isSystemQueue(queue));
  const mustJudge = dropped.length > 0 && !mayDrop;
  const drop = current && mustJudge ? checkDrop(context, target, current, dropped, registeredAt) : undefined;
  if (drop && 'verdict' in drop) return { ...drop, queues };

  // Registration comes in bursts, seconds apart, so those that have come so far say little about how many will.
  const expectedCount = queues.length + sharedQueues(dropped, current).length;
  const settledAt = registeredAt + Math.max(QUEUES_SETTLE_MS, expectedCount * MS_PER_QUEUE);
  if (mayRegisterMore(context, target, desired, dropped) && !context.reached(settledAt))
    return waiting(`${build} is waiting for its task queues to register`);
  if (wantsPods(desired) && !isKnownToPoll(context, target, queues))
    return stillRegistering(`${build} has ready pods and is waiting for them to poll Temporal`);
  const ignoreMissingTaskQueues = desired.allowRemovedTaskQueues || !!drop?.takenOver;
  return { ready: true, queues, readySince: registeredAt, dropped, ignoreMissingTaskQueues };
}

/** Whether the current build's queues fail to tell us that all of the target's have registered. A gate needs every one. */
function mayRegisterMore({ current }: Context, target: Version, desired: Desired, dropped: TaskQueue[]): boolean {
  return target.status !== 'Ramping' && (dropped.length > 0 || !current || desired.gate !== undefined);
}

function awaitAvailablePods(
  context: Context,
  target: Version,
  desired: Desired,
  { unsettled }: WorkerChanges,
): NotReady | undefined {
  // Old pods can keep a Deployment Available while its new ones never start, so a roll in place must finish first.
  const pending = groupsLacking(
    target,
    desired,
    (deployment) =>
      (hasAvailablePods(deployment) || lacksOnlyExtraPods(context, target, desired, deployment)) &&
      isObserved(deployment) &&
      !hasOutdatedPods(deployment) &&
      !unsettled.includes(deployment),
  );
  if (pending.length === 0) return undefined;
  const forPods = `waiting for available pods${inGroups(pending)}`;
  if (target.status !== 'Ramping') return waiting(`build ${target.buildID} is ${forPods}`);
  const message = `build ${target.buildID} is held at ${context.temporal?.routing.ramp?.percentage}%, ${forPods}`;
  return { ready: false, timed: true, verdict: rollingOut('Ramping', message) };
}

function awaitRegistration(context: Context, target: Version, desired: Desired): NotReady | undefined {
  if (isRegistered(target)) return undefined;
  if (!wantsPods(desired))
    return waiting(`build ${target.buildID} has replicas: 0, so no worker can register it; raise replicas`, false);
  const readySince = podsReadySince(context, target);
  pollSoon(context, readySince);
  return { ready: false, timed: true, verdict: diagnoseRegistration(context, target, readySince) };
}

/**
 * Holds the target while Temporal has only just made a new record for the current build's old pods, as after a loss of
 * its data. Each queue comes back at its next poll, and until then the list cannot show what the target would drop.
 */
function awaitQueuesOfCurrent(context: Context, { buildID }: Version): NotReady | undefined {
  const { current } = context;
  if (!current?.record) return undefined;
  const { createdAt } = current.record;
  const readySince = podsReadySince(context, current);
  const isNewerThanItsPods = readySince > 0 && createdAt > readySince + QUEUE_GRACE_MS;
  if (!isNewerThanItsPods || context.reached(createdAt + QUEUE_GRACE_MS)) return undefined;
  return waiting(`build ${buildID} is waiting for the current build's task queues to register again`, false);
}

/** Holds the target while a queue that it lacks may still register, or has work that would find no worker. */
function checkDrop(
  context: Context,
  target: Version,
  current: Version,
  dropped: TaskQueue[],
  registeredAt: number,
): NotReady | { takenOver: boolean } {
  const build = `build ${target.buildID}`;
  const awaiting = (queues: TaskQueue[]) => {
    pollSoon(context, registeredAt);
    return waiting(`${build} is waiting for its workers to poll ${namesOf(queues)}, which the current build serves`);
  };
  const expected = target.status === 'Ramping' ? [] : sharedQueues(dropped, current);
  if (expected.length > 0 && !context.reached(endOfIdleGrace(context, registeredAt))) return awaiting(expected);

  const { stranded, takenOver, doubt } = judgeDrop(context, current, dropped, registeredAt);
  if (stranded.length === 0 && !doubt)
    return mayStillArrive(context, target, expected) ? awaiting(expected) : { takenOver };
  const lacking = stranded.length > 0 ? stranded : dropped;
  const work =
    stranded.length > 0
      ? 'They have work, or had lately, and no other worker'
      : `Whether they have work cannot be told${doubt?.fault ? `: ${doubt.fault.message}` : ' yet'}`;
  const message = `${build} is held because it does not poll ${namesOf(lacking)}, which current build ${current.buildID} serves. ${work}. Poll them, or set rollout.allowRemovedTaskQueues`;
  const overdue = degraded('TaskQueuesMissing', message);
  const wait = { ...awaiting(lacking), overdue };
  // Queues register one by one, so at first this is no fault.
  return context.reached(registeredAt + QUEUE_GRACE_MS) ? { ...wait, verdict: overdue } : wait;
}

/** Whether queues have registered so lately that the expected ones may be next. A busy server outlasts any fixed wait. */
function mayStillArrive(context: Context, target: Version, expected: TaskQueue[]): boolean {
  const gainedAt = context.facts.gainedQueueAt(target.buildID);
  if (gainedAt === undefined || expected.length === 0) return false;
  return !context.reached(Math.max(endOfIdleGrace(context, gainedAt), gainedAt + expected.length * MS_PER_QUEUE));
}

/** A server that is registering a crowd of builds takes longer over each queue. */
function endOfIdleGrace({ snapshot }: Context, registeredAt: number): number {
  return registeredAt + IDLE_QUEUE_GRACE_MS + (snapshot.patienceMs ?? 0);
}

/** Undefined until fetched, and when the server does not find the version: that must not read as having no queues. */
function queuesOf(context: Context, { buildID }: Version): TaskQueue[] | undefined {
  return context.facts.ask('version', { buildID }, { essential: true }).value?.taskQueues;
}

/**
 * The current build's queues. While the target lacks one that it has until `graceEnd` to register, an earlier look is
 * enough to go on waiting. Only a fresh one lets it through.
 */
function queuesToMatch(context: Context, target: Version, graceEnd: number): TaskQueue[] | undefined {
  const { current, facts, now } = context;
  if (!current) return [];
  const earlier = facts.lastKnown('version', { buildID: current.buildID })?.taskQueues ?? [];
  const lacking = queuesNotIn(earlier, queuesOf(context, target) ?? []).filter((queue) => !isSystemQueue(queue));
  const mustWait = target.status !== 'Ramping' && now < graceEnd && sharedQueues(lacking, current).length > 0;
  return mustWait ? earlier : queuesOf(context, current);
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
  const { temporal, patienceMs = 0 } = context.snapshot;
  const waitedMs = context.now - since;
  const intervalMs = waitedMs > 120_000 ? 10_000 : Math.min(Math.max(waitedMs / 10, 250), 2_000);
  // A reading from before the wait began may be long out of date.
  const lastLookAt = (temporal.outcome === 'read' && temporal.at) || context.now;
  context.wakeAt(lastLookAt + Math.max(intervalMs, patienceMs / 4));
}
