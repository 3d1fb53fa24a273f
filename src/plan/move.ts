import type { MoveStatus } from '../api/care-status.ts';
import type { Command } from '../api/command.ts';
import { counted, listed, printable } from '../support/text.ts';
import { fromTimestamp, toTimestamp } from '../support/time.ts';
import type { TaskQueue } from '../temporal/model.ts';
import { type Answer, unknownBuild, withoutTemporal } from './answer.ts';
import type { Context } from './context.ts';
import { podTrouble } from './deadline.ts';
import { isPolling } from './pollers.ts';
import { hasAvailablePods } from './pods.ts';
import type { Fate } from './sunset.ts';
import { getsTraffic, isRegistered, type Version } from './versions.ts';

// A move keeps no list. It re-pins whatever is still pinned to the first build, so it goes on after any crash.

/** Each batch costs one list and one count, of the four visibility calls a second that a namespace gets. */
const BATCH_EVERY_MS = 2_000;
const RETRY_SWEEP_MS = 16_000;
/** How long a build may be unable to take the workflows before that is a Warning. */
const PATIENCE_MS = 60_000;
/** Counts lag behind the last batch, and a count of zero would retire the build that got it. */
const COUNT_LAG_MS = 30_000;

export const isMoving = (move: MoveStatus | undefined): move is MoveStatus => move?.state === 'Moving';

const versionNamed = ({ versions }: Context, buildID: string) =>
  versions.find((version) => version.buildID === buildID);

export function answerWorkflows(
  context: Context,
  { buildID, limit, nonce }: Command & { verb: 'workflows' },
): Answer | undefined {
  if (!context.temporal) return withoutTemporal(context);
  const holders = context.facts.ask('holders', { buildID, most: limit, nonce }, { essential: true }).value;
  if (!holders) return undefined;
  // Workflows can outlast every trace of their build, and are then the ones that most need finding.
  if (holders.total === 0 && !versionNamed(context, buildID)) return unknownBuild(buildID);
  return {
    message: `build ${buildID} has ${counted(holders.total, 'pinned workflow')}`,
    pinned: holders.total,
    workflows: holders.oldest.map((workflow) => ({ ...workflow, startedAt: toTimestamp(workflow.startedAt) })),
  };
}

export function answerMove(context: Context, command: Command & { verb: 'move' }): Answer | undefined {
  const { buildID: from, toBuildID: to, dryRun, nonce } = command;
  const { move, facts, now } = context;
  if (!context.temporal) return withoutTemporal(context);
  if (isMoving(move))
    return {
      refused: `a move from build ${move.from} to build ${move.to} is under way; wait for it, or use move --cancel`,
    };
  if (!versionNamed(context, to)) return unknownBuild(to);
  const obstacle = from === to ? 'the two builds are the same' : obstacleTo(context, { from, to });
  if (obstacle) return { refused: obstacle };

  const holders = facts.ask('holders', { buildID: from, most: 0, nonce }, { essential: true }).value;
  const [theirs, ours] = [from, to].map((buildID) => facts.ask('version', { buildID }, { essential: true }));
  if (!holders || !theirs?.known || !ours?.known) return undefined;
  const pinned = holders.total;
  if (pinned === 0 && !versionNamed(context, from)) return unknownBuild(from);
  if (pinned === 0) return { message: `no workflow is pinned to build ${from}`, pinned };

  const served = ours.value?.taskQueues ?? [];
  const lacking = (theirs.value?.taskQueues ?? []).filter((queue) => !served.some((other) => sameQueue(queue, other)));
  const names = listed(lacking.map(({ name, type }) => `${name} (${type})`));
  const caveat =
    names && `. Build ${to} does not poll ${names}, so workflows on those stay, and activities on them find no worker`;
  const what = `${counted(pinned, 'workflow')} from build ${from} to build ${to}${caveat}`;
  if (dryRun) return { message: `would move ${what}`, pinned };
  context.move = { nonce, from, to, state: 'Moving', total: pinned, remaining: pinned, startedAt: toTimestamp(now) };
  context.commit();
  return { message: `moving ${what}`, pinned };
}

const sameQueue = (a: TaskQueue, b: TaskQueue) => a.name === b.name && a.type === b.type;

export function answerCancelMove(context: Context): Answer {
  const { move } = context;
  if (!isMoving(move)) return { refused: 'no move is under way' };
  end(context, move, 'Stopped', 'an operator cancelled it');
  return { message: `the move is stopped. What has reached build ${move.to} stays there` };
}

/** What makes a move wrong, at its start or at any time after. */
function obstacleTo(context: Context, { from, to }: Pick<MoveStatus, 'from' | 'to'>): string | undefined {
  const { deletion, rollout, target, wanted } = context;
  const [source, destination] = [versionNamed(context, from), versionNamed(context, to)];
  if (deletion) return 'the WorkerDeployment is being deleted';
  if (source && (getsTraffic(source) || source === wanted))
    return `build ${from} gets new workflows, or is about to; roll out another build first`;
  if (rollout.aborted && destination === target) return `the rollout of build ${to} is aborted`;
  if (!destination || !isRegistered(destination)) return `Temporal does not list build ${to}`;
  if (destination.deployments.length + destination.saved.size === 0)
    return `build ${to} has no Deployment and no saved pod template`;
  return undefined;
}

function end(context: Context, move: MoveStatus, state: 'Completed' | 'Stopped', why?: string): void {
  context.move = { ...move, state, message: why, endedAt: toTimestamp(context.now) };
  const outcome = why ? `stopped with ${counted(move.remaining, 'workflow')} left: ${why}` : 'is complete';
  const message = `the move from build ${move.from} to build ${move.to} ${outcome}`;
  context.notices.push({ type: why ? 'Warning' : 'Normal', reason: `Move${state}`, message, occurrence: move.nonce });
}

export function planMoving(context: Context): void {
  const { move, temporal, facts, deletion } = context;
  if (!isMoving(move) || !(temporal || deletion)) return;
  const obstacle = obstacleTo(context, move);
  const destination = versionNamed(context, move.to);
  if (obstacle || !destination) return end(context, move, 'Stopped', obstacle);

  const { value: remaining = move.remaining, fault } = facts.ask(
    'pinned',
    { buildID: move.from },
    { everyMs: BATCH_EVERY_MS },
  );
  if (remaining === 0) return end(context, { ...move, remaining }, 'Completed');
  const uncounted = fault && fault.kind !== 'busy' ? `its workflows cannot be counted: ${fault.message}` : undefined;
  const holdUp = planBatch(context, move, destination) ?? uncounted;
  context.move = { ...move, remaining, message: holdUp && printable(holdUp, 500) };
  if (holdUp && context.reached((fromTimestamp(move.startedAt) ?? 0) + PATIENCE_MS)) {
    const message = `the move from build ${move.from} is held up: ${holdUp}. Mend that, or use \`shiftboss move --cancel\``;
    context.warn('MoveStalled', message, move.nonce);
  }
}

/** Returns what holds the move up. */
function planBatch(context: Context, move: MoveStatus, destination: Version): string | undefined {
  const { facts, snapshot } = context;
  const { buildID, deployments } = destination;
  if (!deployments.some(hasAvailablePods)) {
    const trouble = podTrouble(context, destination, context.now - (fromTimestamp(move.startedAt) ?? 0));
    return `build ${buildID} has no available pod${trouble ? `: ${trouble}` : ''}`;
  }
  const recently = { everyMs: 4 * BATCH_EVERY_MS };
  const queues = facts
    .ask('version', { buildID }, recently)
    .value?.taskQueues.filter(({ type }) => type === 'workflow');
  const lookups = (queues ?? []).map((queue) => ({ queue, pollers: facts.ask('pollers', queue, recently).value }));
  const taskQueues = lookups.flatMap(({ queue, pollers = [] }) =>
    isPolling(context, pollers, buildID) ? queue.name : [],
  );
  if (taskQueues.length === 0) return `no worker of build ${buildID} is seen to poll for workflow tasks`;

  const sweep = snapshot.sweep?.nonce === move.nonce ? snapshot.sweep : undefined;
  const pauseMs = sweep?.lastFailure && !sweep.token ? RETRY_SWEEP_MS : BATCH_EVERY_MS;
  if (context.reached((sweep?.at ?? -Infinity) + pauseMs)) {
    const why = `move workflows from build ${move.from} to build ${buildID}`;
    context.act({ kind: 'moveWorkflows', nonce: move.nonce, buildID: move.from, toBuildID: buildID, taskQueues, why });
  }
  return sweep?.failure ?? sweep?.lastFailure;
}

/** Whether workflows are arriving at a build, or may not show in its count yet. */
export function isReceiving(context: Context, { buildID }: Version): boolean {
  const { move, deletion } = context;
  if (move?.to !== buildID || deletion === 'Immediate' || deletion === 'Orphan') return false;
  const endedAt = fromTimestamp(move.endedAt);
  return endedAt === undefined || !context.reached(endedAt + COUNT_LAG_MS);
}

/** A build that is receiving workflows keeps its workers, or gets them back, whatever its count says. */
export function sparedByMove(context: Context, version: Version, fate: Fate): Fate {
  if (fate.workers === 'serve' || fate.workers === 'drain' || !isReceiving(context, version)) return fate;
  return {
    ...fate,
    workers: 'drain',
    waitingFor: `the workflows that are moved from build ${context.move?.from}`,
    until: undefined,
  };
}
