import type { CommandRecord, History, PastRollout, RejectedBuild } from '../../api/history.ts';
import { imagesOf } from '../../model/builds.ts';
import { requesterOf } from '../../model/commands.ts';
import { conditionOf } from '../../model/conditions.ts';
import { rejectionOf } from '../../model/history.ts';
import { printable } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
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

/** The history as this pass leaves it. `command` is the one that it has answered. */
export function planHistory(context: Context, command: CommandRecord | undefined): History | undefined {
  const { target, history: before } = context;
  if (!target) return before;
  const earlier = [...(before?.rollouts ?? [])];
  const last = earlier.pop();
  const goesOn = !!last && isSameRollout(context, last, target);
  if (last && !goesOn) earlier.push(givenUp(context, last));

  const present = goesOn ? last : begun(context, target);
  const judged = withOutcome(context, present, target);
  let history: History = { rollouts: [...earlier, judged], rejected: before?.rejected };
  const wasPromoted = present.outcome === 'InProgress' && judged.outcome === 'Promoted';
  if (wasPromoted && isGoingBack(context, target)) history = withRevert(context, history, judged);
  for (const changed of history.rollouts.filter((rollout) => !before?.rollouts.includes(rollout)))
    history = withVerdictOf(history, changed);

  const commands = [...freezeCommands(context, judged), ...(command ? [command] : [])];
  const rollouts = history.rollouts.with(-1, commands.reduce(withCommand, judged));
  const isUnchanged = goesOn && rollouts.at(-1) === last;
  return isUnchanged ? before : bounded({ ...history, rollouts }, (buildID) => !!context.versionNamed(buildID));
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
function givenUp({ reported, now }: Context, rollout: PastRollout): PastRollout {
  if (rollout.outcome !== 'InProgress') return rollout;
  const stalled = conditionOf(reported, 'Stalled');
  const stall = stalled?.status === 'True' ? stalled : undefined;
  return {
    ...rollout,
    outcome: FAILED_CHECKS.includes(stall?.reason ?? '') ? 'Failed' : 'Superseded',
    endedAt: toTimestamp(now),
    evidence: stall && printable(stall.message, LONGEST_EVIDENCE),
  };
}

function begun(context: Context, target: Version): PastRollout {
  const { current, history, now } = context;
  // Only a rollout that an earlier release began is older than its entry.
  const startedAt = history ? now : context.rolloutStartedAt;
  const rollout = { buildID: target.buildID, images: imagesInSpec(context) ?? [], startedAt: toTimestamp(startedAt) };
  if (current !== target) return { ...rollout, previousBuildID: current?.buildID, outcome: 'InProgress' };
  const since = target.lastCurrentAt ?? 0;
  return since > startedAt
    ? { ...rollout, outcome: 'Promoted', endedAt: toTimestamp(since) }
    : { ...rollout, outcome: 'AlreadyCurrent', endedAt: rollout.startedAt };
}

function withOutcome(
  { rollout: { aborted }, deletion, now }: Context,
  rollout: PastRollout,
  target: Version,
): PastRollout {
  const isOpen = rollout.outcome === 'InProgress';
  if (deletion) return isOpen ? { ...rollout, outcome: 'Deleted', endedAt: toTimestamp(now) } : rollout;
  // An undo after an abort must not replace the evidence.
  if (aborted && !REJECTING.includes(rollout.outcome)) {
    const outcome = aborted.heldOn || aborted.toUnversioned ? 'Undone' : 'Aborted';
    return { ...rollout, outcome, endedAt: aborted.time, evidence: printable(aborted.message, LONGEST_EVIDENCE) };
  }
  return isOpen && target.status === 'Current'
    ? { ...rollout, outcome: 'Promoted', endedAt: toTimestamp(now) }
    : rollout;
}

/** Whether the target had served before this rollout, and had not been found bad. */
function isGoingBack({ history, reported }: Context, { buildID }: Version): boolean {
  const wasInHistory = history?.rollouts.some((one) => one.buildID === buildID && APPROVING.includes(one.outcome));
  const last = reported.targetVersion;
  const wasInStatus = last?.buildID === buildID && last.status !== 'Current' && !!last.lastCurrentTime;
  return (!!wasInHistory || wasInStatus) && !rejectionOf(history, buildID);
}

/** Going back to an older build in the spec is a verdict on the one that it replaces. */
function withRevert({ now }: Context, history: History, { buildID, previousBuildID }: PastRollout): History {
  const index = history.rollouts.findLastIndex((one) => one.buildID === previousBuildID);
  const left = history.rollouts[index];
  if (!left || !APPROVING.includes(left.outcome)) return history;
  const evidence = `the spec went back to build ${buildID}`;
  const reverted = { ...left, outcome: 'Reverted', endedAt: toTimestamp(now), evidence };
  return { ...history, rollouts: history.rollouts.with(index, reverted) };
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
