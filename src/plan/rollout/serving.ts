import type { Desired, Group } from '../../api/desired.ts';
import { conditionOf } from '../../model/conditions.ts';
import {
  groupOf,
  hasAvailablePods,
  hasOutdatedPods,
  hasStalled,
  isObserved,
  sumOf,
  wantedPods,
} from '../../model/deployments.ts';
import { pollerTroubleOf } from '../../model/format-1.ts';
import { counted, listed } from '../../support/text.ts';
import { nameOfQueue, type TaskQueue, type VersionDetail } from '../../temporal/model.ts';
import { scalerOf } from '../core/attachments.ts';
import type { Context } from '../core/context.ts';
import type { AskOptions } from '../core/facts.ts';
import { REPLICAS } from '../core/field-writes.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import { hasJustPolledAll, lookForPoller } from '../core/pollers.ts';
import { lastingQueues } from '../core/private-queues.ts';
import { degraded, type PollerState, type Progress, rollingOut, type Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import type { WorkerChanges } from '../workers/changes.ts';
import { disputeOver } from '../workers/disputes.ts';
import { underDeadline } from './deadline.ts';
import { groupsLacking, inGroups, podsReadySince } from './readiness.ts';

/** More would break the promise of one call a minute. A build with more queues has them checked in turn. */
const QUEUES_PER_CHECK = 3;
const RECHECK_POLLERS_MS = 16_000;
const FIRST_POLL_GRACE_MS = 60_000;
const METADATA = { controller: 'temporal.io/controller', version: 'temporal.io/controller-version' };

/** Looks after a target that is current: its pods and its pollers. */
export function planServing(context: Context, target: Version, desired: Desired, workers: WorkerChanges): Progress {
  const { buildID, deployments } = target;
  const everyMs = context.snapshot.settings.settledIntervalMs;
  const detail = context.temporal && context.facts.ask('version', { buildID }, { everyMs }).value;
  if (detail) planMetadata(context, detail);

  const pollers = checkPollers(context, target, detail && lastingQueues(detail.taskQueues, target));
  const liveCount = (name: string) =>
    deployments.filter((deployment) => groupOf(deployment) === name).map(wantedPods)[0];
  const isSizedByOthers = (name: string) =>
    scalerOf(context.snapshot, buildID, name) ||
    deployments.some((live) => groupOf(live) === name && wantedPods(live) > 0 && disputeOver(context, live, REPLICAS));
  const countFor = ({ name, replicas }: Group) =>
    (replicas && isSizedByOthers(name) ? liveCount(name) : undefined) ?? replicas ?? liveCount(name) ?? 1;
  const wanted = desired.groups.reduce((sum, group) => sum + countFor(group), 0);
  const inSpec = deployments.filter((deployment) => desired.groups.some(({ name }) => name === groupOf(deployment)));
  const [ready, present] = [sumOf(inSpec, 'readyReplicas'), sumOf(inSpec, 'replicas')];
  const serving = (phase: 'Running' | 'ScalingUp' | 'ScalingDown', pods = ''): Verdict => ({
    phase,
    reason: pollers.state,
    message: `build ${buildID} is current${pods}${pollers.trouble ? `, but ${pollers.trouble}` : ''}`,
  });

  let verdict = serving('Running');
  if (isRollingPods(context, target, wanted, workers)) {
    // The reason is then the roll's, so lost pollers need a Warning of their own.
    if (pollers.trouble) context.warn(pollers.state, verdict.message, `${buildID} ${podsReadySince(context, target)}`);
    verdict = rollingPods(context, target, workers);
  } else if (ready < wanted) verdict = serving('ScalingUp', `, with ${ready} of ${counted(wanted, 'pod')} ready`);
  else if (present > wanted) verdict = serving('ScalingDown', `, going from ${counted(present, 'pod')} to ${wanted}`);

  const down = groupsLacking(
    target,
    desired,
    (deployment) => hasAvailablePods(deployment) || wantedPods(deployment) === 0,
  );
  const found = { queues: detail?.taskQueues, pollerTrouble: pollers.trouble };
  if (down.length === 0) return { verdict, ...found };
  const unavailable = {
    ...verdict,
    message: `${verdict.message}${inGroups(down) && `; too few are available${inGroups(down)}`}`,
  };
  return { ...underDeadline(context, target, desired, { verdict: unavailable }), ...found };
}

function isRollingPods(
  { reported }: Context,
  { deployments }: Version,
  wanted: number,
  { replacingPods }: WorkerChanges,
): boolean {
  if (deployments.some((deployment) => hasOutdatedPods(deployment) || replacingPods.includes(deployment))) return true;
  // Before the first new pod and after the last old one, a roll looks like scaling. Only our last report tells them apart.
  const wasRolling = conditionOf(reported, 'Reconciling')?.reason === 'RollingPods';
  return wasRolling && (!deployments.every(isObserved) || sumOf(deployments, 'availableReplicas') < wanted);
}

/** Here Kubernetes' own deadline serves, since old pods can keep the build available while the new ones never start. */
function rollingPods(context: Context, target: Version, { replacingPods }: WorkerChanges): Verdict {
  const message = `the pods of current build ${target.buildID} are being replaced`;
  const stuck = target.deployments.some(hasStalled);
  const fixOnItsWay = replacingPods.length > 0;
  const paused = target.deployments.find((deployment) => deployment.spec?.paused);
  if (paused) return rollingOut('RollingPods', `${message}, but Deployment ${paused.metadata.name} is paused`);
  if (!stuck || fixOnItsWay) return rollingOut('RollingPods', message);
  const cause = podTrouble(context, target, Infinity) ?? 'the new pods do not become available';
  return degraded(
    'ProgressDeadlineExceeded',
    `${message}, and that has stalled: ${cause}. Fix the cause, or revert the change`,
  );
}

function checkPollers(
  context: Context,
  target: Version,
  queues: TaskQueue[] | undefined,
): { state: PollerState; trouble?: string } {
  const { settledIntervalMs } = context.snapshot.settings;
  const last = conditionOf(context.reported, 'Progressing');
  const lastState =
    last?.reason === 'ActivePollers' || last?.reason === 'WaitingForPollers' ? last.reason : 'PollerStatusUnknown';
  const unchanged = {
    state: lastState,
    trouble: lastState === 'WaitingForPollers' ? pollerTroubleOf(context.reported) : undefined,
  } as const;
  if (!target.deployments.some(hasAvailablePods)) return { state: 'PollerStatusUnknown' };
  if (!queues) return unchanged;
  if (queues.length === 0) {
    // A person can make a build current that has never polled. Its first poll should show soon.
    context.facts.ask('version', { buildID: target.buildID }, { everyMs: RECHECK_POLLERS_MS });
    return { state: 'WaitingForPollers', trouble: "no worker of it has ever polled. Check the pods' logs" };
  }

  if (hasJustPolledAll(context, target)) return { state: 'ActivePollers' };

  // While something is amiss every queue is checked, and often, so that recovery shows soon.
  const settled = lastState === 'ActivePollers';
  // A count of its open workflows takes the place of one queue.
  const size = QUEUES_PER_CHECK - Number(!!context.reported.workflows || !!context.snapshot.signs?.open);
  const turn = context.facts.periodNumber(settledIntervalMs) * size;
  const sample = queues.filter(
    (_, index) => !settled || (((index - turn) % queues.length) + queues.length) % queues.length < size,
  );
  const everyMs = settled ? settledIntervalMs : Math.min(RECHECK_POLLERS_MS, settledIntervalMs);
  const lookAt = (queue: TaskQueue, options: AskOptions) => lookForPoller(context, queue, target.buildID, options);
  const answers = sample.map((queue) => {
    const recently = lookAt(queue, { everyMs });
    // The list may have been read for another build, just before this one's first poll.
    return { queue, polled: recently === false && lastState !== 'WaitingForPollers' ? lookAt(queue, {}) : recently };
  });
  const silent = answers.filter(({ polled }) => polled === false);
  if (silent.length === 0) return answers.every(({ polled }) => polled) ? { state: 'ActivePollers' } : unchanged;
  if (!context.reached(podsReadySince(context, target) + Math.min(FIRST_POLL_GRACE_MS, settledIntervalMs)))
    return { state: 'PollerStatusUnknown' };
  const names = listed(silent.map(({ queue }) => nameOfQueue(queue)));
  return { state: 'WaitingForPollers', trouble: `no worker of it polls ${names}. Check the pods' logs` };
}

/** Marks a version that we promoted, for people who look at it in Temporal. */
function planMetadata(context: Context, { record, metadata }: VersionDetail): void {
  const { identity, version } = context.snapshot.settings;
  const { metadataFailedAt = -Infinity, settings } = context.snapshot;
  const notNow = context.routeChange || context.now - metadataFailedAt < settings.settledIntervalMs;
  if (notNow || context.temporal?.lastModifier !== identity || metadata[METADATA.controller] === identity) return;
  const entries = { [METADATA.controller]: identity, [METADATA.version]: version };
  context.act({
    kind: 'setMetadata',
    buildID: record.buildID,
    entries,
    why: `note the controller on version ${record.buildID}`,
  });
}
