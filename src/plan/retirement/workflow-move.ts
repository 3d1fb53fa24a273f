import { gateIDPrefix } from '../../api/names.ts';
import type { MoveStatus } from '../../api/old-build-status.ts';
import { hasAvailablePods } from '../../model/deployments.ts';
import { describeChanges, nameOfMove } from '../../model/moves.ts';
import { counted, listed, printable } from '../../support/text.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import { isPolling } from '../core/pollers.ts';
import type { Sweep } from '../core/snapshot.ts';
import { getsTraffic, hasTemplates, isRegistered, type Version } from '../core/versions.ts';
import { queuesOf } from '../replays/check.ts';
import { countOf } from '../replays/findings.ts';
import { checkMove, selectionOf, whyTheyStay } from './checked-move.ts';

// A move keeps no list. It re-pins whatever is still pinned to the first build, so it goes on after any crash.

/** Each batch costs one list and one count, of the four visibility calls a second that a namespace gets. */
const BATCH_EVERY_MS = 2_000;
const RETRY_SWEEP_MS = 16_000;
/** How long the count may stand still before that is a Warning. */
const PATIENCE_MS = 60_000;
const NO_PROGRESS =
  'Temporal still lists the same number of workflows. It may be rate-limiting, or its visibility store may lag';
/** Counts lag behind the last batch, and a count of zero would retire the build that got it. */
const COUNT_LAG_MS = 30_000;

export const isMoving = (move: MoveStatus | undefined): move is MoveStatus => move?.state === 'Moving';

/** What makes a move wrong, at its start or at any time after. */
export function obstacleToMove(
  context: Context,
  { from, to, unpin }: Pick<MoveStatus, 'from' | 'to' | 'unpin'>,
): string | undefined {
  const { isLettingGo, rollout, target, wanted } = context;
  const [source, destination] = [context.versionNamed(from), context.versionNamed(to)];
  if (isLettingGo) return 'the WorkerDeployment is being deleted without waiting for its workflows';
  if (unpin) return undefined;
  if (source && (getsTraffic(source) || source === wanted))
    return `build ${from} gets new workflows, or is about to; roll out another build first`;
  if (rollout.aborted && destination === target) return `the rollout of build ${to} is aborted`;
  if (!destination || !isRegistered(destination)) return `Temporal does not list build ${to}`;
  if (!hasTemplates(destination)) return `build ${to} has no Deployment and no saved pod template`;
  return undefined;
}

export function endMove(context: Context, move: MoveStatus, state: 'Completed' | 'Stopped', why?: string): void {
  context.move = { ...move, state, message: why, endedAt: toTimestamp(context.now) };
  const outcome = why ? `stopped with ${counted(move.remaining, 'workflow')} left: ${why}` : 'is complete';
  const message = `${nameOfMove(move)} ${outcome}${describeChanges(move)}`;
  context.notices.push({ type: why ? 'Warning' : 'Normal', reason: `Move${state}`, message, occurrence: move.nonce });
}

export function planWorkflowMove(context: Context): void {
  const { move, temporal, isLettingGo, snapshot } = context;
  if (!isMoving(move) || !(temporal || isLettingGo)) return;
  const obstacle = obstacleToMove(context, move);
  if (obstacle) return endMove(context, move, 'Stopped', obstacle);
  if (move.check) return planCheckedMove(context, move);

  const sweep = snapshot.sweep?.nonce === move.nonce ? snapshot.sweep : undefined;
  const { remaining = move.remaining, uncounted } = countRemaining(context, move, sweep);
  if (remaining === 0) return endMove(context, { ...move, remaining, ...changesIn(move, sweep) }, 'Completed');
  const progressedAt =
    remaining < move.remaining && !sweepsInVain(move, sweep) ? toTimestamp(context.now) : move.progressedAt;
  const stalled = context.reached((fromTimestamp(progressedAt ?? move.startedAt) ?? 0) + PATIENCE_MS);
  const holdUp = planBatch(context, move, sweep) ?? uncounted ?? (stalled ? NO_PROGRESS : undefined);
  context.move = { ...move, remaining, progressedAt, message: holdUp && printable(holdUp, 500) };
  if (stalled) {
    const what = move.unpin ? nameOfMove(move) : `the move from build ${move.from}`;
    const message = `${what} is held up: ${holdUp}. Mend that, or use \`shiftboss move --cancel\``;
    context.warn('MoveStalled', message, `${move.nonce} ${progressedAt}`);
  }
}

function planCheckedMove(context: Context, move: MoveStatus): void {
  const [source, destination] = [context.versionNamed(move.from), context.versionNamed(move.to)];
  let holdUp: string | undefined;
  const check = checkMove(context, move, () => {
    const polled = destination && findPolledQueues(context, move, destination);
    holdUp = polled?.holdUp;
    return polled?.taskQueues;
  });
  if (!check) {
    const doing = context.replays.all.find(({ purpose }) => purpose === 'Move')?.message;
    context.move = { ...move, message: printable(holdUp ?? `replaying: ${doing}`, 500) };
    return;
  }
  const theirs = source ? queuesOf(context, source) : [];
  if (!theirs) return;
  const unserved = theirs.filter((queue) => !check.queues?.includes(queue));
  const changed = countOf(check, 'Compatible');
  const ended = { ...move, changed, remaining: Math.max(move.total - changed, 0) };
  const lack =
    unserved.length > 0 && check.queues ? `build ${move.to} has no worker on ${listed(unserved)}` : undefined;
  const why = ended.remaining > 0 ? [whyTheyStay(check), lack].filter(Boolean).join('; ') : '';
  endMove(context, ended, why ? 'Stopped' : 'Completed', why ? printable(why, 900) : undefined);
}

/** Such a move leaves workflows behind on purpose. It ends with a whole sweep, and not with a count of zero. */
const inspectsEach = ({ only, unpin }: MoveStatus) => !!only?.stuck || !!unpin;
const sweepsInVain = (move: MoveStatus, sweep: Sweep | undefined) => inspectsEach(move) && !!sweep?.lastFailure;
const changesIn = (move: MoveStatus, sweep: Sweep | undefined) =>
  inspectsEach(move) && { changed: sweep?.changed ?? 0, notYetRun: sweep?.notYetRun || undefined };

function countRemaining(
  context: Context,
  move: MoveStatus,
  sweep: Sweep | undefined,
): { remaining?: number; uncounted?: string } {
  if (inspectsEach(move)) return { remaining: sweep?.isDone ? 0 : Math.max(move.total - (sweep?.examined ?? 0), 1) };
  const { facts } = context;
  const recently = { everyMs: BATCH_EVERY_MS };
  const { value, fault } = move.only
    ? facts.ask('count', selectionOf(context, move.from, move.only), recently)
    : facts.ask('pinned', { buildID: move.from }, recently);
  return {
    remaining: typeof value === 'object' ? value.open : value,
    uncounted: fault && fault.kind !== 'busy' ? `its workflows cannot be counted: ${fault.message}` : undefined,
  };
}

/** Moves the next batch when it is due. Returns what holds the move up. */
function planBatch(context: Context, move: MoveStatus, sweep: Sweep | undefined): string | undefined {
  const { nonce, from, only } = move;
  const destination = move.unpin ? undefined : context.versionNamed(move.to);
  const { taskQueues, holdUp } = destination ? findPolledQueues(context, move, destination) : {};
  if (destination && !taskQueues) return holdUp;

  const pauseMs = sweep?.lastFailure && !sweep.token ? RETRY_SWEEP_MS : BATCH_EVERY_MS;
  if (context.reached((sweep?.at ?? -Infinity) + pauseMs)) {
    // A gate's run is pinned on purpose.
    const exceptIDPrefix = move.unpin ? gateIDPrefix(context.temporalName) : undefined;
    context.act({
      kind: 'moveWorkflows',
      nonce,
      buildID: from,
      selection: { ...selectionOf(context, from, only), exceptIDPrefix },
      onlyStuck: only?.stuck,
      to: taskQueues && { buildID: move.to, taskQueues },
      why: move.unpin ? `unpin workflows of build ${from}` : `move workflows from build ${from} to build ${move.to}`,
    });
  }
  return sweep?.failure ?? sweep?.lastFailure;
}

/** The workflow queues on which the destination has workers now, or else why none is known. */
function findPolledQueues(
  context: Context,
  move: MoveStatus,
  destination: Version,
): { taskQueues?: string[]; holdUp?: string } {
  const { facts } = context;
  const { buildID, deployments } = destination;
  if (!deployments.some(hasAvailablePods)) {
    const trouble = podTrouble(context, destination, context.now - (fromTimestamp(move.startedAt) ?? 0));
    return { holdUp: `build ${buildID} has no available pod${trouble ? `: ${trouble}` : ''}` };
  }
  const recently = { everyMs: 4 * BATCH_EVERY_MS };
  const detail = facts.ask('version', { buildID }, recently);
  const queues = detail.value?.taskQueues.filter(({ type }) => type === 'workflow') ?? [];
  const lookups = queues.map((queue) => ({ name: queue.name, ...facts.ask('pollers', queue, recently) }));
  const unanswered = [detail, ...lookups].find(({ known }) => !known);
  if (unanswered?.fault && unanswered.fault.kind !== 'busy')
    return { holdUp: `the pollers of build ${buildID} cannot be read: ${unanswered.fault.message}` };
  if (unanswered) return { holdUp: move.message };
  const taskQueues = lookups.flatMap(({ name, value = [] }) => (isPolling(context, value, buildID) ? name : []));
  if (taskQueues.length === 0) return { holdUp: `no worker of build ${buildID} is seen to poll for workflow tasks` };
  return { taskQueues };
}

type MoveTrace = NonNullable<MoveStatus['earlier']>[number];

/** The last move, and those before it that are still remembered. */
function knownMoves({ move }: Context): MoveTrace[] {
  if (!move) return [];
  const { from, to, endedAt, earlier = [], unpin } = move;
  // Unpinned workflows leave the build as moved ones do, and arrive only where the routing sends them.
  return [...earlier, { from, to: unpin ? '' : to, endedAt }];
}

/** The moves that a new one must not make us forget, because they still keep a build's pods. */
export function movesToRemember(context: Context): MoveTrace[] | undefined {
  const keptForMs = Math.max(context.desired?.scaledownDelayMs ?? Infinity, COUNT_LAG_MS);
  const recent = knownMoves(context).filter(({ endedAt }) => context.now - (fromTimestamp(endedAt) ?? 0) < keptForMs);
  return recent.length > 0 ? recent : undefined;
}

/** Whether workflows are arriving at a build, or may not show in its count yet. */
export function isReceiving(context: Context, { buildID }: Version): boolean {
  const move = knownMoves(context).findLast(({ to }) => to === buildID);
  if (!move || context.isLettingGo) return false;
  const endedAt = fromTimestamp(move.endedAt);
  return endedAt === undefined || !context.reached(endedAt + COUNT_LAG_MS);
}

/**
 * Until when activities may still run on a build whose workflows were moved away. They go on where they started, and
 * no count of the build's shows them.
 */
export function leftBehindUntil(context: Context, { buildID }: Version): number | undefined {
  const { desired, deletion, now } = context;
  const move = knownMoves(context).findLast(({ from }) => from === buildID);
  if (!move || deletion) return undefined;
  return (fromTimestamp(move.endedAt) ?? now + BATCH_EVERY_MS) + (desired?.scaledownDelayMs ?? 0);
}
