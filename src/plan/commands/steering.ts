import type { Command } from '../../api/command.ts';
import type { Step } from '../../api/desired.ts';
import { describeDeed } from '../../model/requesters.ts';
import { conditionOf } from '../../model/conditions.ts';
import { describeRejection, rejectionOf } from '../../model/history.ts';
import { counted, listed } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { foreignManager } from '../core/routing.ts';
import { hasTemplates, type Version } from '../core/versions.ts';
import { isUnderWay } from '../replays/pods.ts';
import { activeStep } from '../rollout/steps.ts';
import { checksInTheWay, checkUndo } from './replay.ts';
import type { Order, Reply } from './reply.ts';

// The commands that steer the rollout of the target.

/** What keeps an accepted command from moving traffic right now. */
function caveat(context: Context): string {
  const manager = foreignManager(context);
  if (manager) return `, but the routing will not change while ${manager} manages it`;
  return context.temporal ? '' : ', but the routing will not change until Temporal answers';
}

export function pause({ rolloutState }: Context, { buildID }: { buildID: string }): Reply {
  rolloutState.pause();
  return { message: `the rollout of build ${buildID} is paused` };
}

export function resume({ rollout, rolloutState, freeze }: Context, { buildID }: { buildID: string }): Reply {
  if (!rollout.paused)
    return { refused: `the rollout of build ${buildID} was not paused by command; to end a step, use promote` };
  rolloutState.resume();
  return { message: `the rollout of build ${buildID} goes on${freeze ? ' once the namespace is thawed' : ''}` };
}

export function abortByCommand(context: Context, command: Order): Reply {
  context.rolloutState.abort('Command', describeDeed(command, 'aborted it'));
  return { message: `the rollout of build ${command.buildID} is aborted${caveat(context)}` };
}

export function promote(context: Context, { buildID, full, atPercentage }: Command & { verb: 'promote' }): Reply {
  const { desired, rolloutState } = context;
  if (context.target?.status === 'Current') {
    // The last step may have ended by itself, and ending the watch would switch the automatic rollback off.
    if (atPercentage && atPercentage < 100)
      return { refused: `it was meant for the step at ${atPercentage}%, but build ${buildID} is now current` };
    rolloutState.endWatch();
    return { message: `build ${buildID} stays current, and the analysis stops watching it` };
  }
  const soon = `build ${buildID} becomes current as soon as it can serve`;
  if (full) {
    rolloutState.promote({ promotedTo: 'Full' });
    return { message: `${soon}, skipping steps, gates and analysis${caveat(context)}` };
  }
  if (desired?.strategy === 'Progressive') return endStep(context, desired.steps, buildID, atPercentage);
  rolloutState.promote({ promotedTo: 'Current' });
  return { message: `${soon}${desired?.gate ? ' and has passed its gate' : ''}${caveat(context)}` };
}

function endStep(context: Context, steps: Step[], buildID: string, atPercentage: number | undefined): Reply {
  const { target, temporal, reported } = context;
  const build = `build ${buildID}`;
  const percentage = temporal ? temporal.routing.ramp?.percentage : reported.targetVersion?.rampPercentage;
  const isRamping = target?.status === 'Ramping' && percentage !== undefined;
  const step = isRamping ? activeStep(steps, percentage)?.step : undefined;
  if (!step) return { refused: `${build} is not at a step yet; wait for the first, or use promote --full` };
  if (atPercentage !== undefined && atPercentage !== percentage)
    return { refused: `it was meant for the step at ${atPercentage}%, but ${build} is now at ${percentage}%` };
  context.rolloutState.promote({ promotedStep: step.percentage });
  return { message: `the step of ${build} at ${step.percentage}% is ended${caveat(context)}` };
}

export function retry(context: Context, { buildID }: { buildID: string }): Reply {
  const { rollout, rolloutState, reported } = context;
  const ended = checksInTheWay(context).filter((check) => !isUnderWay(check));
  for (const check of ended) context.replays.forget(check);

  const stalledBy = conditionOf(reported, 'Stalled')?.reason;
  const gateFailed = reported.targetVersion?.testWorkflows?.some(
    ({ status }) => status !== 'Running' && status !== 'Completed',
  );
  if (!rollout.aborted && !gateFailed && stalledBy !== 'ProgressDeadlineExceeded') {
    if (ended.length > 0) return { message: 'the replay check runs again' };
    return {
      refused: `build ${buildID} is not aborted and has failed no gate, replay check or deadline, so there is nothing to retry`,
    };
  }
  rolloutState.retry();
  return { message: `the rollout of build ${buildID} starts again` };
}

export function undo(context: Context, command: Order & { verb: 'undo' }): Reply | undefined {
  const { toBuildID, toUnversioned } = command;
  const { rollout } = context;
  const { heldOn, toUnversioned: isHeldOnUnversioned } = rollout.aborted ?? {};
  if (toBuildID && toUnversioned) return { refused: 'set only one of --to-build and --to-unversioned' };
  if ((heldOn || isHeldOnUnversioned) && !toBuildID && !toUnversioned) {
    const holder = heldOn ? `build ${heldOn}` : 'unversioned workers';
    return { refused: `the routing is already held on ${holder}; name another with --to-build, or use retry` };
  }
  const goesToUnversioned = toUnversioned || (!toBuildID && rollout.replacesUnversioned);
  const earlier = goesToUnversioned ? undefined : chooseEarlierBuild(context, toBuildID);
  if (earlier && 'refused' in earlier) return earlier;

  if (!command.check) return goBack(context, command, earlier, autoUpgradeCaveat(context, context.target));

  if (!earlier) return { refused: 'unversioned workers have no pod template to replay on; leave --check out' };
  const check = checkUndo(context, command, earlier);
  if (!check) return undefined;
  if (check.state === 'Passed') return goBack(context, command, earlier, `. In the replay check, ${check.message}`);
  return {
    refused: `the replay check of build ${earlier.buildID} has not passed: ${check.message}. To go back regardless, leave --check out`,
  };
}

function goBack(context: Context, command: Order, earlier: Version | undefined, ofWorkflows: string): Reply {
  context.rolloutState.undo(earlier?.buildID, 'Undo', describeDeed(command, 'undid it'));
  const goal = earlier ? `build ${earlier.buildID}` : 'unversioned workers';
  const message = `the routing goes to ${goal}, and stays there until the spec's build changes or retry${caveat(context)}`;
  const rejection = rejectionOf(context.history, earlier?.buildID);
  const movesNothing = !!earlier && earlier === context.current && context.target?.status !== 'Ramping';
  const idle = movesNothing ? '. That build has all of the traffic already; to leave it, use --to-build' : '';
  return {
    message: `${message}${idle}${rejection ? `. Note that ${describeRejection(rejection)}` : ''}${ofWorkflows}`,
  };
}

function chooseEarlierBuild(
  { versions, target, history, now }: Context,
  toBuildID: string | undefined,
): Version | { refused: string } {
  const servedAt = ({ status, lastCurrentAt }: Version) => (status === 'Current' ? now : lastCurrentAt);
  // A build whose record was pruned may well have been current. One that has a record and never was has passed no trial.
  const candidates = versions.filter(
    (version) => version !== target && hasTemplates(version) && (!version.record || servedAt(version) !== undefined),
  );
  // A build that was judged bad can be asked for by name, and is never offered.
  const sound = candidates.filter(({ buildID }) => !rejectionOf(history, buildID));
  const [previous] = sound
    .filter((version) => servedAt(version) !== undefined)
    .sort((a, b) => (servedAt(b) ?? 0) - (servedAt(a) ?? 0));
  const earlier = toBuildID ? candidates.find(({ buildID }) => buildID === toBuildID) : previous;
  if (earlier) return earlier;
  const buildIDs = sound.map(({ buildID }) => buildID);
  const choices =
    buildIDs.length > 0 ? `use --to-build with one of ${listed(buildIDs, 10)}` : 'revert the spec instead';
  const problem = toBuildID
    ? `build ${toBuildID} is no earlier build that can be brought back`
    : `no earlier current build is known${sound.length < candidates.length ? ' that was not judged bad' : ''}`;
  return { refused: `${problem}; ${choices}` };
}

/** Going back waits for no count, so this is the last one. An Event gives a fresh one when the routing has changed. */
function autoUpgradeCaveat({ reported }: Context, left: Version | undefined): string {
  const count = left && reported.workflows?.find(({ buildID }) => buildID === left.buildID)?.autoUpgrade;
  if (!count) return '';
  return `. At the last count ${counted(count, 'open auto-upgrade workflow')} had run on build ${left.buildID}. They go back too, and any that cannot be replayed there will be reported`;
}

/** The one way in which another manager is displaced. */
export function claim(context: Context): Reply | undefined {
  const { temporal, snapshot } = context;
  if (!temporal) return { refused: 'Temporal cannot be read, so it is not known who manages the routing' };
  const manager = foreignManager(context);
  if (!manager)
    return { message: `nobody else manages the routing; the controller acts as ${snapshot.settings.identity}` };
  context.act({ kind: 'claim', why: `take the manager identity over from ${manager}`, event: 'ManagerClaimed' });
  return undefined;
}
