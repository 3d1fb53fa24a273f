import { COMMAND_ANNOTATION, type Command, readCommand } from '../../api/command.ts';
import { conditionOf } from '../../model/conditions.ts';
import { sha256Hex } from '../../support/hash.ts';
import { listed, printable } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { foreignManager } from '../core/routing.ts';
import { hasTemplates, type Version } from '../core/versions.ts';
import { activeStep } from '../rollout/steps.ts';
import type { Reply } from './reply.ts';
import { replyToRestart } from './restart.ts';
import { replyToCancelMove, replyToMove, replyToWorkflows } from './workflows.ts';

/** Runs the operator's command, if there is one that has not been answered. */
export function planCommand(context: Context): void {
  const annotation = context.snapshot.object.metadata.annotations?.[COMMAND_ANNOTATION];
  if (annotation === undefined) return;
  const reading = readCommand(annotation);
  const { command } = reading;
  const nonce = command ? command.nonce : (reading.nonce ?? sha256Hex(annotation).slice(0, 16));
  if (nonce === context.reported.lastCommand?.nonce) return;

  const answer = command ? answerTo(context, command) : { refused: reading.problem };
  if (!answer) return;
  const accepted = !('refused' in answer);
  const message = printable(accepted ? answer.message : answer.refused, 1000);
  if (accepted && answer.state) context.commit(answer.state);
  const { pinned, workflows } = accepted ? answer : {};
  context.lastCommand = {
    nonce,
    verb: command?.verb,
    accepted,
    message,
    time: toTimestamp(context.now),
    pinned,
    workflows,
  };
  const [type, reason] = accepted ? (['Normal', 'CommandAccepted'] as const) : (['Warning', 'CommandRefused'] as const);
  context.notices.push({ type, reason, message: `${command?.verb ?? 'command'}: ${message}`, occurrence: nonce });
}

/** Undefined while the command is still being carried out. */
function answerTo(context: Context, command: Command): Reply | undefined {
  const { target, deletion, snapshot } = context;

  if (command.uid && command.uid !== snapshot.object.metadata.uid)
    return { refused: 'it was meant for an earlier object of this name' };
  if (command.verb === 'claim') return claim(context);
  if (command.verb === 'workflows') return replyToWorkflows(context, command);
  if (command.verb === 'move') return replyToMove(context, command);
  if (command.verb === 'cancelMove') return replyToCancelMove(context);
  // A deletion that waits for workflows needs their workers to work.
  if (command.verb === 'restart' && !context.isLettingGo) return replyToRestart(context, command);
  if (deletion || command.verb === 'restart') return { refused: 'the WorkerDeployment is being deleted' };
  if (!target || command.buildID !== target.buildID)
    return {
      refused: `it was meant for build ${command.buildID}, but the target is now ${target?.buildID ?? 'unknown'}`,
    };

  if (command.verb === 'undo') return undo(context, target, command.toBuildID);
  if (command.verb === 'retry') return retry(context, target);
  if (context.rollout.aborted)
    return { refused: `the rollout of build ${target.buildID} is aborted; use retry to start it again` };
  if (target.status === 'Current') {
    return {
      refused: `build ${target.buildID} is current, so no rollout is under way${command.verb === 'abort' ? '; use undo to go back' : ''}`,
    };
  }
  switch (command.verb) {
    case 'pause':
      return {
        message: `the rollout of build ${target.buildID} is paused`,
        state: { ...context.rollout, paused: true },
      };
    case 'resume':
      return pausedInSpec(context) ?? resume(context, target);
    case 'promote':
      return pausedInSpec(context) ?? promote(context, target, command);
    case 'abort': {
      const aborted = { time: toTimestamp(context.now), by: 'Command', message: 'an operator aborted it' };
      return {
        message: `the rollout of build ${target.buildID} is aborted${caveat(context)}`,
        state: { ...context.rollout, aborted },
      };
    }
  }
}

function pausedInSpec({ desired }: Context): Reply | undefined {
  return desired?.paused
    ? { refused: 'spec.rollout.paused holds the rollout, and a command never overrides the spec; remove that field' }
    : undefined;
}

/** What keeps an accepted command from moving traffic right now. */
function caveat(context: Context): string {
  const manager = foreignManager(context);
  if (manager) return `, but the routing will not change while ${manager} manages it`;
  return context.temporal ? '' : ', but the routing will not change until Temporal answers';
}

function resume({ rollout }: Context, { buildID }: Version): Reply {
  if (!rollout.paused)
    return { refused: `the rollout of build ${buildID} was not paused by command; to end a step, use promote` };
  return { message: `the rollout of build ${buildID} goes on`, state: { ...rollout, paused: undefined } };
}

function promote(context: Context, target: Version, { full, atPercentage }: Command & { verb: 'promote' }): Reply {
  const { desired, temporal, reported, specProblem } = context;
  if (!desired || specProblem) return { refused: `the spec is invalid: ${specProblem}` };
  const build = `build ${target.buildID}`;
  const state = { ...context.rollout, paused: undefined };
  if (full)
    return {
      message: `${build} becomes current as soon as it can serve, skipping steps, gates and analysis${caveat(context)}`,
      state: { ...state, promotedTo: 'Full' },
    };
  if (desired.strategy !== 'Progressive') {
    return {
      message: `${build} becomes current as soon as it can serve${desired.gate ? ' and has passed its gate' : ''}${caveat(context)}`,
      state: { ...state, promotedTo: 'Current' },
    };
  }
  const percentage = temporal ? temporal.routing.ramp?.percentage : reported.targetVersion?.rampPercentage;
  const step =
    target.status === 'Ramping' && percentage !== undefined ? activeStep(desired.steps, percentage)?.step : undefined;
  if (!step) return { refused: `${build} is not at a step yet; wait for the first, or use promote --full` };
  if (atPercentage !== undefined && atPercentage !== percentage) {
    return { refused: `it was meant for the step at ${atPercentage}%, but ${build} is now at ${percentage}%` };
  }
  return {
    message: `the step of ${build} at ${step.percentage}% is ended${caveat(context)}`,
    state: { ...state, promotedStep: step.percentage },
  };
}

function retry({ rollout, reported, now }: Context, { buildID }: Version): Reply {
  const stalledBy = conditionOf(reported, 'Stalled')?.reason;
  const gateFailed = reported.targetVersion?.testWorkflows?.some(
    ({ status }) => status !== 'Running' && status !== 'Completed',
  );
  if (!rollout.aborted && !gateFailed && stalledBy !== 'ProgressDeadlineExceeded') {
    return {
      refused: `build ${buildID} is not aborted and has failed no gate or deadline, so there is nothing to retry`,
    };
  }
  return {
    message: `the rollout of build ${buildID} starts again`,
    state: { buildID, startedAt: toTimestamp(now), retries: (rollout.retries ?? 0) + 1 },
  };
}

function undo(context: Context, target: Version, toBuildID: string | undefined): Reply {
  const { versions, rollout, specProblem, now } = context;
  if (specProblem) return { refused: `the spec is invalid: ${specProblem}` };
  const heldOn = rollout.aborted?.heldOn;
  if (heldOn && !toBuildID)
    return { refused: `the routing is already held on build ${heldOn}; name another with --to-build, or use retry` };
  const servedAt = ({ status, lastCurrentAt }: Version) => (status === 'Current' ? now : lastCurrentAt);
  // A build whose record was pruned may well have been current. One that has a record and never was has passed no trial.
  const candidates = versions.filter(
    (version) => version !== target && hasTemplates(version) && (!version.record || servedAt(version) !== undefined),
  );
  const [previous] = candidates
    .filter((version) => servedAt(version) !== undefined)
    .sort((a, b) => (servedAt(b) ?? 0) - (servedAt(a) ?? 0));
  const earlier = toBuildID ? candidates.find(({ buildID }) => buildID === toBuildID) : previous;
  if (!earlier) {
    const choices =
      candidates.length > 0
        ? `use --to-build with one of ${listed(
            candidates.map(({ buildID }) => buildID),
            10,
          )}`
        : 'revert the spec instead';
    return {
      refused: `${toBuildID ? `build ${toBuildID} is no earlier build that can be brought back` : 'no earlier current build is known'}; ${choices}`,
    };
  }
  const time = toTimestamp(now);
  const aborted = { time, by: 'Undo', message: 'an operator undid it', heldOn: earlier.buildID };
  const message = `the routing goes to build ${earlier.buildID}, and stays there until the spec's build changes or retry${caveat(context)}`;
  return { message, state: { ...rollout, startedAt: time, waitingSince: undefined, aborted } };
}

/** The one way in which another manager is displaced. */
function claim(context: Context): Reply | undefined {
  const { temporal, snapshot } = context;
  if (!temporal) return { refused: 'Temporal cannot be read, so it is not known who manages the routing' };
  const manager = foreignManager(context);
  if (!manager)
    return { message: `nobody else manages the routing; the controller acts as ${snapshot.settings.identity}` };
  context.act({ kind: 'claim', why: `take the manager identity over from ${manager}`, event: 'ManagerClaimed' });
  return undefined;
}
