import type { Command } from '../../api/command.ts';
import { counted } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import { queuesNotIn } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { isSystemQueue } from '../core/private-queues.ts';
import { endMove, isMoving, movesToRemember, obstacleToMove } from '../retirement/workflow-move.ts';
import { namesOf } from '../rollout/dropped-queues.ts';
import { type Reply, unknownBuild } from './reply.ts';

// The commands about a build's pinned workflows. Each answer is undefined until its facts are known.

export function replyToWorkflows(
  context: Context,
  { buildID, limit, nonce }: Command & { verb: 'workflows' },
): Reply | undefined {
  const holders = context.facts.ask('holders', { buildID, most: limit, nonce }, { essential: true }).value;
  if (!holders) return undefined;
  // Workflows can outlast every trace of their build, and are then the ones that most need finding.
  if (holders.total === 0 && !context.versionNamed(buildID)) return unknownBuild(buildID);
  return {
    message: `build ${buildID} has ${counted(holders.total, 'pinned workflow')}`,
    pinned: holders.total,
    workflows: holders.oldest.map((workflow) => ({ ...workflow, startedAt: toTimestamp(workflow.startedAt) })),
  };
}

export function replyToMove(context: Context, command: Command & { verb: 'move' }): Reply | undefined {
  const { buildID: from, toBuildID: to, dryRun, nonce } = command;
  const { move, facts, now } = context;
  if (isMoving(move))
    return {
      refused: `a move from build ${move.from} to build ${move.to} is under way; wait for it, or use move --cancel`,
    };
  if (!context.versionNamed(to)) return unknownBuild(to);
  const obstacle = from === to ? 'the two builds are the same' : obstacleToMove(context, { from, to });
  if (obstacle) return { refused: obstacle };

  const holders = facts.ask('holders', { buildID: from, most: 0, nonce }, { essential: true }).value;
  const [theirs, ours] = [from, to].map((buildID) => facts.ask('version', { buildID }, { essential: true }));
  if (!holders || !theirs?.known || !ours?.known) return undefined;
  const pinned = holders.total;
  if (pinned === 0 && !context.versionNamed(from)) return unknownBuild(from);
  if (pinned === 0) return { message: `no workflow is pinned to build ${from}`, pinned };

  const lacking = queuesNotIn(theirs.value?.taskQueues ?? [], ours.value?.taskQueues ?? []);
  const names = namesOf(lacking.filter((queue) => !isSystemQueue(queue)));
  const caveat =
    names && `. Build ${to} does not poll ${names}, so workflows on those stay, and activities on them find no worker`;
  const what = `${counted(pinned, 'workflow')} from build ${from} to build ${to}${caveat}`;
  if (dryRun) return { message: `would move ${what}`, pinned };
  context.move = {
    nonce,
    from,
    to,
    state: 'Moving',
    total: pinned,
    remaining: pinned,
    startedAt: toTimestamp(now),
    earlier: movesToRemember(context),
  };
  context.storeBeforeActing();
  return { message: `moving ${what}`, pinned };
}

export function replyToCancelMove(context: Context): Reply {
  const { move } = context;
  if (!isMoving(move)) return { refused: 'no move is under way' };
  endMove(context, move, 'Stopped', 'an operator cancelled it');
  return { message: `the move is stopped. What has reached build ${move.to} stays there` };
}
