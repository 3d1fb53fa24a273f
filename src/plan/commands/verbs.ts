import type { Command } from '../../api/command.ts';
import { describeDeed } from '../../model/requesters.ts';
import { nameOfMove } from '../../model/moves.ts';
import type { Context } from '../core/context.ts';
import { freezeOnTarget } from '../core/freeze.ts';
import { isMoving } from '../retirement/workflow-move.ts';
import { skipReplay } from './replay.ts';
import { type Order, type Reply, whyUnreadable } from './reply.ts';
import { replyToRestart } from './restart.ts';
import { abortByCommand, claim, pause, promote, resume, retry, undo } from './steering.ts';
import { replyToCancelMove, replyToMove, replyToUnpin, replyToWorkflows } from './workflows.ts';

/** A precondition of a verb. It returns why the command is refused, or nothing when it may go on. */
type Need<C> = (context: Context, command: C) => string | undefined;

interface Verb<C> {
  /** Checked in this order. */
  needs: Need<C>[];
  /** Returns nothing while the command is still being carried out. */
  run: (context: Context, command: C) => Reply | undefined;
}

const BEING_DELETED = 'the WorkerDeployment is being deleted';

/** A command that names no object, and is there before the first status, has come from a backup with the ledger. */
const sameObject: Need<Command> = (
  { snapshot, ledger, reported },
  { uid = reported.phase ? undefined : ledger?.uid },
) => (uid && uid !== snapshot.object.metadata.uid ? 'it was meant for an earlier object of this name' : undefined);

const notDeleting: Need<Command> = ({ deletion }) => deletion && BEING_DELETED;

/** A deletion that waits for workflows needs their workers to work, so they may still be restarted. */
const keepsItsWorkers: Need<Command> = ({ isLettingGo }) => (isLettingGo ? BEING_DELETED : undefined);

const sameTarget: Need<{ buildID: string }> = ({ target }, { buildID }) =>
  buildID === target?.buildID
    ? undefined
    : `it was meant for build ${buildID}, but the target is now ${target?.buildID ?? 'unknown'}`;

const notAborted: Need<{ buildID: string }> = ({ rollout }, { buildID }) =>
  rollout.aborted && `the rollout of build ${buildID} is aborted; use retry to start it again`;

const notCurrent: Need<{ verb: string; buildID: string }> = ({ target }, { verb, buildID }) => {
  if (target?.status !== 'Current') return undefined;
  return `build ${buildID} is current, so no rollout is under way${verb === 'abort' ? '; use undo to go back' : ''}`;
};

const notPausedInSpec: Need<Command> = ({ desired }) =>
  desired?.paused
    ? 'spec.rollout.paused holds the rollout, and a command never overrides the spec; remove that field'
    : undefined;

const notFrozen: Need<Command> = (context) => {
  const freeze = context.target?.status === 'Current' ? undefined : freezeOnTarget(context);
  return freeze && `${describeDeed(freeze, 'froze the namespace')}; use thaw first`;
};

const validSpec: Need<Command> = ({ specProblem }) => specProblem && `the spec is invalid: ${specProblem}`;

const temporalAnswers: Need<Command> = (context) => (context.temporal ? undefined : whyUnreadable(context));

const noMoveUnderWay: Need<Command> = ({ move }) => {
  if (!isMoving(move)) return undefined;
  const what = move.unpin ? nameOfMove(move) : `a move from build ${move.from} to build ${move.to}`;
  return `${what} is under way; wait for it, or use move --cancel`;
};

const notCurrentUnlessWatched: typeof notCurrent = (context, command) =>
  context.rollout.watch ? undefined : notCurrent(context, command);

const UNDER_WAY = [notDeleting, sameTarget, notAborted, notCurrent];

const VERBS: { [V in Command['verb']]: Verb<Order & { verb: V }> } = {
  pause: { needs: UNDER_WAY, run: pause },
  resume: { needs: [...UNDER_WAY, notPausedInSpec], run: resume },
  promote: {
    needs: [notDeleting, sameTarget, notAborted, notCurrentUnlessWatched, notPausedInSpec, notFrozen, validSpec],
    run: promote,
  },
  abort: { needs: UNDER_WAY, run: abortByCommand },
  retry: { needs: [notDeleting, sameTarget], run: retry },
  undo: { needs: [notDeleting, sameTarget, validSpec], run: undo },
  skipReplay: { needs: [sameTarget], run: skipReplay },
  claim: { needs: [], run: claim },
  restart: { needs: [keepsItsWorkers], run: replyToRestart },
  workflows: { needs: [temporalAnswers], run: replyToWorkflows },
  move: { needs: [temporalAnswers, noMoveUnderWay], run: replyToMove },
  unpin: { needs: [keepsItsWorkers, temporalAnswers, noMoveUnderWay], run: replyToUnpin },
  cancelMove: { needs: [], run: replyToCancelMove },
};

// The table's type ties each entry to its verb, which an index with a union does not see.
const verbOf = (command: Order) => VERBS[command.verb] as Verb<Order>;

/** Why a command cannot even begin. */
export function unmetNeed(context: Context, command: Order): string | undefined {
  for (const need of [sameObject, ...verbOf(command).needs]) {
    const refused = need(context, command);
    if (refused) return refused;
  }
  return undefined;
}

/** Returns nothing while the command is still being carried out. */
export function runCommand(context: Context, command: Order): Reply | undefined {
  const refused = unmetNeed(context, command);
  return refused ? { refused } : verbOf(command).run(context, command);
}
