import type { Command } from '../../api/command.ts';
import type { MoveStatus, WorkflowFilter } from '../../api/old-build-status.ts';
import { describeDeed } from '../../model/requesters.ts';
import { describeFailure } from '../../model/culprit.ts';
import { nameOfMove } from '../../model/moves.ts';
import { counted, listed } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import { queuesNotIn, type VersionDetail } from '../../temporal/model.ts';
import { IN_SERVICE } from '../../temporal/workflows/model.ts';
import type { Context } from '../core/context.ts';
import { culpritIn } from '../core/culprit.ts';
import { isSystemQueue } from '../core/private-queues.ts';
import { checkMove, describeCheckedMove, selectionOf } from '../retirement/checked-move.ts';
import { endMove, isMoving, movesToRemember, obstacleToMove } from '../retirement/workflow-move.ts';
import { namesOf } from '../rollout/dropped-queues.ts';
import { type Order, type Reply, unknownBuild } from './reply.ts';

// The commands about a build's pinned workflows. Each answer is undefined until its facts are known.

export function replyToWorkflows(context: Context, command: Command & { verb: 'workflows' }): Reply | undefined {
  const { buildID, limit, nonce, only } = command;
  // An auto-upgrade workflow holds no build, but can be stuck like any other.
  const selection = { ...selectionOf(context, buildID, only), ...(only?.stuck && { behavior: undefined }) };
  const about = { selection, stuck: only?.stuck, most: limit, nonce };
  const holders = context.facts.ask('holders', about, { essential: true }).value;
  if (!holders) return undefined;
  const { total, uninspected, oldest } = holders;
  // Workflows can outlast every trace of their build, and are then the ones that most need finding.
  if (total === 0 && !context.versionNamed(buildID)) return unknownBuild(buildID);
  const found = counted(total, only?.stuck ? 'stuck workflow' : 'pinned workflow');
  const rest = uninspected
    ? `, and ${uninspected} more open ones that were not looked at; narrow it by type or ID`
    : '';
  return {
    message: `build ${buildID} has ${found}${describeFilter(only)}${rest}`,
    pinned: total,
    workflows: oldest.map(({ workflowID, runID, type, taskQueue, startedAt, inspection }) => ({
      workflowID,
      runID,
      type,
      taskQueue,
      startedAt: toTimestamp(startedAt),
      problem: inspection && describeFailure(culpritIn(inspection, IN_SERVICE)),
    })),
  };
}

function describeFilter({ type, workflowIDs }: WorkflowFilter = {}): string {
  return `${type === undefined ? '' : ` of type ${type}`}${workflowIDs ? ` with ID ${listed(workflowIDs, 3)}` : ''}`;
}

export function replyToMove(context: Context, command: Command & { verb: 'move' }): Reply | undefined {
  const { buildID: from, toBuildID: to } = command;
  if (!context.versionNamed(to)) return unknownBuild(to);
  const obstacle = from === to ? 'the two builds are the same' : obstacleToMove(context, { from, to });
  if (obstacle) return { refused: obstacle };
  const { dryRun, check, nonce, only } = command;
  const replayed = dryRun && check ? checkMove(context, { nonce, from, to, only }) : false;
  if (replayed === undefined) return undefined;

  const candidates = findCandidates(context, command);
  const [theirs, ours] = [from, to].map((buildID) => context.facts.ask('version', { buildID }, { essential: true }));
  if (!candidates || !theirs?.known || !ours?.known) return undefined;
  if (!('what' in candidates)) return candidates;

  const caveat = caveatOfQueues(to, theirs.value, ours.value);
  const { pinned } = candidates;
  const what = `${candidates.what} from build ${from} to build ${to}${caveat}`;
  if (replayed) return { message: `of ${what}, ${describeCheckedMove(replayed)}`, pinned };
  if (dryRun) return { message: `would move ${what}`, pinned };
  begin(context, command, { to, total: pinned, check });
  return { message: `moving ${what}${check ? ', each once it has replayed there' : ''}`, pinned };
}

function caveatOfQueues(to: string, theirs: VersionDetail | undefined, ours: VersionDetail | undefined): string {
  const lacking = queuesNotIn(theirs?.taskQueues ?? [], ours?.taskQueues ?? []);
  const names = namesOf(lacking.filter((queue) => !isSystemQueue(queue)));
  return (
    names && `. Build ${to} does not poll ${names}, so workflows on those stay, and activities on them find no worker`
  );
}

export function replyToUnpin(context: Context, command: Command & { verb: 'unpin' }): Reply | undefined {
  const { buildID, dryRun } = command;
  const candidates = findCandidates(context, command);
  if (!candidates || !('what' in candidates)) return candidates;
  const { pinned } = candidates;
  const what = `any versioning override from ${candidates.what} of build ${buildID}`;
  if (dryRun) return { message: `would remove ${what}`, pinned };
  begin(context, command, { to: buildID, total: pinned, unpin: true });
  return { message: `removing ${what}`, pinned };
}

type Sweeping = Command & { verb: 'move' | 'unpin' };

/** The workflows that a command would go through, or its reply if there are none. */
function findCandidates(context: Context, command: Sweeping): { pinned: number; what: string } | Reply | undefined {
  const { buildID, nonce, only } = command;
  const about = { selection: selectionOf(context, buildID, only), most: 0, nonce };
  const pinned = context.facts.ask('holders', about, { essential: true }).value?.total;
  if (pinned === undefined) return undefined;
  if (pinned === 0 && !context.versionNamed(buildID)) return unknownBuild(buildID);
  if (pinned === 0) return { message: `no workflow${describeFilter(only)} is pinned to build ${buildID}`, pinned };
  return {
    pinned,
    what: `${only?.stuck ? 'the stuck ones among ' : ''}${counted(pinned, 'workflow')}${describeFilter(only)}`,
  };
}

function begin(
  context: Context,
  { nonce, buildID, only }: Sweeping,
  move: Pick<MoveStatus, 'to' | 'total' | 'unpin' | 'check'>,
): void {
  context.move = {
    ...move,
    nonce,
    from: buildID,
    only,
    state: 'Moving',
    remaining: move.total,
    startedAt: toTimestamp(context.now),
    earlier: movesToRemember(context),
  };
  context.storeBeforeActing();
}

export function replyToCancelMove(context: Context, command: Order): Reply {
  const { move } = context;
  if (!isMoving(move)) return { refused: 'no move is under way' };
  endMove(context, move, 'Stopped', describeDeed(command, 'cancelled it'));
  if (move.unpin) return { message: `${nameOfMove(move)} is stopped` };
  return { message: `the move is stopped. What has reached build ${move.to} stays there` };
}
