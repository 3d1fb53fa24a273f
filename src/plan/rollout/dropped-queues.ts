import { gateIDPrefix } from '../../api/names.ts';
import { listed } from '../../support/text.ts';
import { type Fault, nameOfQueue, queuesNotIn, type TaskQueue } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { periodAfter } from '../core/facts.ts';
import { isPolling, isRecent } from '../core/pollers.ts';
import { sharedQueues } from '../core/private-queues.ts';
import type { Version } from '../core/versions.ts';

// A task queue of the current build that the next one does not poll goes to unversioned workers, and there may be none.

/** Long enough to take in a workflow that runs once a day. */
const LATELY_MS = 25 * 3_600_000;
/** Temporal's rates cover half a minute, so looking this often misses no task. */
const LOOK_EVERY_MS = 16_000;
const LONGEST_WORKFLOW_LOOK_MS = 64_000;

export const namesOf = (queues: TaskQueue[]) => listed(queues.map(nameOfQueue));

export interface DropFindings {
  /** The queues that have work, and would have no worker for it. */
  stranded: TaskQueue[];
  /** Whether other workers take over a queue that has work. Temporal's own check would refuse that. */
  takenOver: boolean;
  /** Set while the rest cannot be judged, with the fault if a read has failed. */
  doubt?: { fault?: Fault };
}

/** Finds out what dropping these queues would do. `since` is when the question first came up. */
export function judgeDrop(context: Context, current: Version, dropped: TaskQueue[], since: number): DropFindings {
  const { busy, doubt } = findBusyQueues(context, current, dropped, since);
  const stranded = busy.filter((queue) => !hasOtherWorkers(context, queue));
  return { stranded, takenOver: stranded.length < busy.length, doubt };
}

/** A queue that was busy once stays so for the rollout. Otherwise the build would slip through between two of its tasks. */
function findBusyQueues(context: Context, { buildID }: Version, dropped: TaskQueue[], since: number) {
  const { facts, rollout, now } = context;
  const wasBusy = (queue: TaskQueue) =>
    !!rollout.busyQueues?.some(({ name, type }) => name === queue.name && type === queue.type);
  if (dropped.every(wasBusy)) return { busy: dropped };

  const load = facts.ask('load', { buildID }, { everyMs: periodAfter(now - since, LOOK_EVERY_MS) });
  const withTasks = (load.value ?? []).filter(({ backlog, addRate }) => backlog > 0 || addRate > 0);
  const use = {
    names: [...new Set(dropped.map(({ name }) => name))],
    withinMs: LATELY_MS,
    exceptIDPrefix: gateIDPrefix(context.temporalName),
  };
  const everyMs = periodAfter(now - since, LONGEST_WORKFLOW_LOOK_MS);
  const inUse = facts.ask('queuesInUse', { buildID, use }, { everyMs });
  const idle = queuesNotIn(dropped, withTasks).filter((queue) => !wasBusy(queue) && !inUse.value?.includes(queue.name));

  const busy = queuesNotIn(dropped, idle);
  context.rolloutState.noteBusyQueues(busy);
  const unanswered = [load, inUse].find(({ known }) => !known);
  return { busy, doubt: unanswered && idle.length > 0 ? { fault: unanswered.fault } : undefined };
}

/** Whether unversioned workers poll the queue, or the current version of another deployment does. Undefined when unknown. */
export function hasOtherWorkers(context: Context, queue: TaskQueue): boolean | undefined {
  const { facts, temporalName, now } = context;
  const recently = { everyMs: LOOK_EVERY_MS };
  const pollers = facts.ask('pollers', queue, recently).value;
  if (!pollers) return undefined;
  if (isPolling(context, pollers, undefined)) return true;
  const answers = pollers.map((poller) => {
    const { deploymentName, buildID } = poller.version ?? {};
    if (!deploymentName || deploymentName === temporalName || !isRecent(poller, now)) return false;
    const routing = facts.ask('routing', { deploymentName }, recently).value;
    return routing && routing.current === buildID;
  });
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

/** Names the queues that a build leaves behind, once for each rollout. Those of single pods are no cause for alarm. */
export function noteDrop({ current, rollout, notices }: Context, { buildID }: Version, dropped: TaskQueue[]): void {
  if (dropped.length === 0) return;
  const shared = sharedQueues(dropped, current);
  const names = namesOf([...shared, ...queuesNotIn(dropped, shared)]);
  notices.push({
    type: shared.length > 0 ? 'Warning' : 'Normal',
    reason: 'TaskQueuesLeftBehind',
    message: `build ${buildID} does not poll ${names}, which build ${current?.buildID} polls. Workflows that are pinned to that build keep its workers. Any other task there needs a worker of another deployment, or an unversioned one`,
    occurrence: `${rollout.startedAt} ${buildID}`,
  });
}
