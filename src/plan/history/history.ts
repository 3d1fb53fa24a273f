import type { CommandRecord, History, PastRollout, RejectedBuild } from '../../api/history.ts';
import { imagesOf } from '../../model/builds.ts';
import { requesterOf } from '../../model/commands.ts';
import { conditionOf } from '../../model/conditions.ts';
import { isInPlace, rejectionOf } from '../../model/history.ts';
import { printable } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { hasSeenTemporal } from '../core/loss.ts';
import type { Version } from '../core/versions.ts';
import { bounded } from './bounds.ts';

// The history follows from the stored one and the state of the rollout. Its last entry is always the target's.

const REJECTING = ['Aborted', 'Undone', 'Reverted', 'Failed'];
const APPROVING = ['Promoted', 'AlreadyCurrent'];
/** The stalls that are a verdict on the code. A missed deadline may be the cluster's fault. */
const FAILED_CHECKS = ['GateFailed', 'ReplayFailed'];
const LONGEST_EVIDENCE = 1000;
const LONGEST_ANSWER = 300;
const LONGEST_IMAGE = 300;
const MOST_IMAGES = 8;

/**
 * The history as this pass leaves it. `command` is the one that it has answered. `isAtRest` says that the target is
 * current, and that its pods are as the spec wants them.
 */
export function planHistory(
  context: Context,
  command: CommandRecord | undefined,
  isAtRest: boolean,
): History | undefined {
  const { target, history: before, temporal } = context;
  // Until Temporal has been read, a build that has been current for months looks like a new one.
  if (!target || (!temporal && !hasSeenTemporal(context) && !command)) return before;
  const earlier = [...(before?.rollouts ?? [])];
  const last = earlier.pop();
  const goesOn = !!last && isSameRollout(context, last, target);
  if (last && !goesOn) earlier.push(givenUp(context, last, target));

  const present = goesOn ? last : begun(context, target, last);
  const judged = withOutcome(context, present, isInPlace(present) ? isAtRest : target.status === 'Current');
  const wasPromoted = present.outcome === 'InProgress' && judged.outcome === 'Promoted';
  const commands = [...freezeCommands(context, judged), ...(command ? [command] : [])];
  const rollouts = [
    ...withDisplaced(context, earlier, wasPromoted ? judged : undefined),
    commands.reduce(withCommand, judged),
  ];
  const changed = rollouts.filter((rollout) => !before?.rollouts.includes(rollout));
  if (changed.length === 0) return before;
  const withNewOutcome = changed.filter((rollout) => rollout !== rollouts.at(-1) || judged !== last);
  const history = withNewOutcome.reduce(withVerdictOf, { rollouts, rejected: before?.rejected });
  return bounded(history, (buildID) => !!context.versionNamed(buildID));
}

function imagesInSpec({ desired }: Context): string[] | undefined {
  const images = desired && imagesOf(desired.groups.map(({ template }) => template));
  return images?.slice(0, MOST_IMAGES).map((image) => printable(image, LONGEST_IMAGE));
}

function isSameRollout(context: Context, last: PastRollout, target: Version): boolean {
  const { rollout, reported, deletion } = context;
  if (deletion) return true;
  if (last.buildID !== target.buildID) return false;
  if (rollout.aborted) return true;
  const isRetry = (rollout.retries ?? 0) > (reported.rollout?.retries ?? 0) || REJECTING.includes(last.outcome);
  // A custom build ID can get new code in place.
  const hasNewCode = String(imagesInSpec(context) ?? last.images) !== String(last.images);
  return !isRetry && !hasNewCode;
}

/** A rollout that another has taken the place of. The last status says where it had got to. */
function givenUp({ reported, now }: Context, rollout: PastRollout, target: Version): PastRollout {
  if (rollout.outcome !== 'InProgress') return rollout;
  const stalled = conditionOf(reported, 'Stalled');
  const stall = stalled?.status === 'True' ? stalled : undefined;
  const ended = {
    ...rollout,
    endedAt: toTimestamp(now),
    evidence: stall && printable(stall.message, LONGEST_EVIDENCE),
  };
  if (FAILED_CHECKS.includes(stall?.reason ?? '')) return { ...ended, outcome: 'Failed' };
  if (reported.targetVersion?.status === 'Ramping' && target.buildID === rollout.previousBuildID)
    return { ...ended, outcome: 'Reverted', evidence: ended.evidence ?? wentBackTo(target.buildID) };
  return { ...ended, outcome: 'Superseded' };
}

function begun(context: Context, target: Version, last: PastRollout | undefined): PastRollout {
  const { current, history, now, rolloutStartedAt } = context;
  // A rollout is older than its entry if an earlier release began it, or if it comes from a backup.
  const rampingSince =
    target.status === 'Ramping' && !hasSeenTemporal(context) ? context.temporal?.routing.ramp?.changedAt : undefined;
  const startedAt = rampingSince ?? (history ? now : rolloutStartedAt);
  const images = imagesInSpec(context) ?? [];
  const rollout = { buildID: target.buildID, images, startedAt: toTimestamp(startedAt) };
  const getsNewCode = last?.buildID === target.buildID && String(last.images) !== String(images);
  if (current !== target || getsNewCode)
    return { ...rollout, previousBuildID: current?.buildID, outcome: 'InProgress' };
  const since = target.lastCurrentAt ?? 0;
  return since > startedAt
    ? { ...rollout, outcome: 'Promoted', endedAt: toTimestamp(since) }
    : { ...rollout, outcome: 'AlreadyCurrent', endedAt: rollout.startedAt };
}

function withOutcome(
  { rollout: { aborted }, deletion, now }: Context,
  rollout: PastRollout,
  isDone: boolean,
): PastRollout {
  const isOpen = rollout.outcome === 'InProgress';
  if (deletion) return isOpen ? { ...rollout, outcome: 'Deleted', endedAt: toTimestamp(now) } : rollout;
  // An undo after an abort must not replace the evidence.
  if (aborted && !REJECTING.includes(rollout.outcome)) {
    const outcome = aborted.heldOn || aborted.toUnversioned ? 'Undone' : 'Aborted';
    return { ...rollout, outcome, endedAt: aborted.time, evidence: printable(aborted.message, LONGEST_EVIDENCE) };
  }
  return isOpen && isDone ? { ...rollout, outcome: 'Promoted', endedAt: toTimestamp(now) } : rollout;
}

const wentBackTo = (buildID: string) => `the spec went back to build ${buildID}`;

/** Going back from a build is a verdict on it, also when it is not the target. `promoted` has just become current. */
function withDisplaced(context: Context, earlier: PastRollout[], promoted: PastRollout | undefined): PastRollout[] {
  const { rollout, current, target, now } = context;
  const judge = (buildID: string | undefined, outcome: string, evidence: string) => {
    const index = earlier.findLastIndex((one) => one.buildID === buildID);
    const left = earlier[index];
    if (!left || !APPROVING.includes(left.outcome)) return earlier;
    return earlier.with(index, { ...left, outcome, endedAt: toTimestamp(now), evidence });
  };
  if (promoted && isRevert(context, earlier, promoted))
    return judge(promoted.previousBuildID, 'Reverted', wentBackTo(promoted.buildID));
  const { heldOn, toUnversioned } = rollout.aborted ?? {};
  if (!(heldOn || toUnversioned) || !current || current === target || current.buildID === heldOn) return earlier;
  return judge(
    current.buildID,
    'Undone',
    `an undo went back from it to ${heldOn ? `build ${heldOn}` : 'unversioned workers'}`,
  );
}

/** Whether the build had served before the one that it replaces ever did, and had not been found bad. */
function isRevert({ history, reported }: Context, earlier: PastRollout[], promoted: PastRollout): boolean {
  if (isInPlace(promoted) || rejectionOf(history, promoted.buildID)) return false;
  const firstServed = (buildID: string | undefined) =>
    earlier.findIndex((one) => one.buildID === buildID && APPROVING.includes(one.outcome));
  const own = firstServed(promoted.buildID);
  if (own >= 0) return own < firstServed(promoted.previousBuildID);
  // It is older than the history.
  const last = reported.targetVersion;
  return last?.buildID === promoted.buildID && last.status !== 'Current' && !!last.lastCurrentTime;
}

/** The mark on a build outlasts the entry of its rollout. */
function withVerdictOf(history: History, { buildID, outcome, endedAt = '' }: PastRollout): History {
  const others = history.rejected?.filter((rejected) => rejected.buildID !== buildID) ?? [];
  const own: RejectedBuild = { buildID, outcome, time: endedAt };
  if (REJECTING.includes(outcome)) return { ...history, rejected: [...others, own] };
  return APPROVING.includes(outcome) ? { ...history, rejected: others } : history;
}

/** A freeze is sent to the namespace, and belongs in the history of each rollout that it holds. */
function freezeCommands({ freeze, reported, snapshot, now }: Context, rollout: PastRollout): CommandRecord[] {
  if (rollout.outcome !== 'InProgress') return [];
  if (freeze) {
    const { since, ...requester } = freeze;
    const message = 'the rollout is held';
    return [{ nonce: `freeze@${since}`, verb: 'freeze', time: since, ...requester, accepted: true, message }];
  }
  if (!reported.freeze) return [];
  const requester = snapshot.lastThaw && requesterOf(snapshot.lastThaw);
  const nonce = `thaw@${reported.freeze.since}`;
  return [{ nonce, verb: 'thaw', time: toTimestamp(now), ...requester, accepted: true, message: 'the freeze is over' }];
}

function withCommand(rollout: PastRollout, command: CommandRecord): PastRollout {
  const { commands = [] } = rollout;
  // A backup can bring back both a command and its record.
  if (commands.some(({ nonce }) => nonce === command.nonce)) return rollout;
  return { ...rollout, commands: [...commands, { ...command, message: printable(command.message, LONGEST_ANSWER) }] };
}
