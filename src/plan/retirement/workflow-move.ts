import type { MoveStatus } from '../../api/old-build-status.ts';
import { hasAvailablePods } from '../../model/deployments.ts';
import { counted, printable } from '../../support/text.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import { isPolling } from '../core/pollers.ts';
import { getsTraffic, hasTemplates, isRegistered, type Version } from '../core/versions.ts';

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
export function obstacleToMove(context: Context, { from, to }: Pick<MoveStatus, 'from' | 'to'>): string | undefined {
  const { deletion, rollout, target, wanted } = context;
  const [source, destination] = [context.versionNamed(from), context.versionNamed(to)];
  if (deletion) return 'the WorkerDeployment is being deleted';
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
  const message = `the move from build ${move.from} to build ${move.to} ${outcome}`;
  context.notices.push({ type: why ? 'Warning' : 'Normal', reason: `Move${state}`, message, occurrence: move.nonce });
}

export function planWorkflowMove(context: Context): void {
  const { move, temporal, facts, deletion } = context;
  if (!isMoving(move) || !(temporal || deletion)) return;
  const obstacle = obstacleToMove(context, move);
  const destination = context.versionNamed(move.to);
  if (obstacle || !destination) return endMove(context, move, 'Stopped', obstacle);

  const { value: remaining = move.remaining, fault } = facts.ask(
    'pinned',
    { buildID: move.from },
    { everyMs: BATCH_EVERY_MS },
  );
  if (remaining === 0) return endMove(context, { ...move, remaining }, 'Completed');
  const uncounted = fault && fault.kind !== 'busy' ? `its workflows cannot be counted: ${fault.message}` : undefined;
  const progressedAt = remaining < move.remaining ? toTimestamp(context.now) : move.progressedAt;
  const stalled = context.reached((fromTimestamp(progressedAt ?? move.startedAt) ?? 0) + PATIENCE_MS);
  const holdUp = planBatch(context, move, destination) ?? uncounted ?? (stalled ? NO_PROGRESS : undefined);
  context.move = { ...move, remaining, progressedAt, message: holdUp && printable(holdUp, 500) };
  if (stalled) {
    const message = `the move from build ${move.from} is held up: ${holdUp}. Mend that, or use \`shiftboss move --cancel\``;
    context.warn('MoveStalled', message, `${move.nonce} ${progressedAt}`);
  }
}

/** Moves the next batch when it is due. Returns what holds the move up. */
function planBatch(context: Context, move: MoveStatus, destination: Version): string | undefined {
  const { buildID } = destination;
  const { taskQueues, holdUp } = findPolledQueues(context, move, destination);
  if (!taskQueues) return holdUp;

  const { snapshot } = context;
  const sweep = snapshot.sweep?.nonce === move.nonce ? snapshot.sweep : undefined;
  const pauseMs = sweep?.lastFailure && !sweep.token ? RETRY_SWEEP_MS : BATCH_EVERY_MS;
  if (context.reached((sweep?.at ?? -Infinity) + pauseMs)) {
    const why = `move workflows from build ${move.from} to build ${buildID}`;
    context.act({ kind: 'moveWorkflows', nonce: move.nonce, buildID: move.from, toBuildID: buildID, taskQueues, why });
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
  return move ? [...(move.earlier ?? []), { from: move.from, to: move.to, endedAt: move.endedAt }] : [];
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
