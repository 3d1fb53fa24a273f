import type { AutoscalingEntry } from '../../api/autoscaling.ts';
import { ANNOTATION } from '../../api/names.ts';
import { conditionOf } from '../../model/conditions.ts';
import { type Deployment, groupOf, wantedPods } from '../../model/deployments.ts';
import { starvedQueueOf } from '../../model/format-1.ts';
import { counted } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { TaskQueue } from '../../temporal/model.ts';
import type { Context } from '../core/context.ts';
import { isInLongDrain, periodOfPastFacts } from '../core/long-drain.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import { lookForPoller } from '../core/pollers.ts';
import { lastingQueues } from '../core/private-queues.ts';
import type { Progress } from '../core/verdict.ts';
import { hasTemplates, type Version } from '../core/versions.ts';
import type { Fate } from '../retirement/sunset.ts';
import { podsReadySince } from '../rollout/readiness.ts';
import { hasOlderConnection } from '../workers/live-template.ts';

/** A build that has work, but no worker to do it. */
export interface Outage {
  version: Version;
  message: string;
  /** The queue that it does not poll, when it polls others. */
  starvedQueue?: string;
}

interface Cause {
  reason: string;
  text: string;
  since?: number;
  starvedQueue?: string;
}

/** Long enough for a pod to be replaced or rescheduled. */
const GRACE_MS = 60_000;

/** The rollout looks after the build that it is about. This looks after the others, which could otherwise die unnoticed. */
export function findOutages(
  context: Context,
  { fates, progress }: { fates: Map<Version, Fate>; progress?: Progress },
  blind: AutoscalingEntry[],
): Outage[] {
  const { snapshot, deletion, target, rollout } = context;
  if (context.isLettingGo) return [];
  // While a person keeps a ramp beside a current target, the verdict is about that ramp alone.
  const besideRamp = target?.status === 'Current' && progress?.verdict.reason === 'ManagedElsewhere';
  const watched = deletion || rollout.aborted || besideRamp ? undefined : target;
  return [...fates].flatMap(([version, { pinned }]) => {
    const hasWork = version !== watched && (pinned || keepsTraffic(context, version));
    const graceMs = Math.min(GRACE_MS, snapshot.settings.settledIntervalMs);
    const cause = hasWork && (cannotWake(version, blind) ?? causeOf(context, version, Boolean(pinned), graceMs));
    if (!cause) return [];
    const work = pinned ? `has ${counted(pinned, 'pinned workflow')}` : `is ${version.status.toLowerCase()}`;
    const message = `build ${version.buildID} ${work}, but ${cause.text}`;
    context.warn(cause.reason, message, !version.reported?.outage && `${version.buildID} ${cause.since}`);
    return { version, message, starvedQueue: cause.starvedQueue };
  });
}

function keepsTraffic({ deletion, routeChange }: Context, { status }: Version): boolean {
  if (deletion) return false;
  // Clearing a ramp must not wait for any read about the build that loses it.
  const clearsRamp = routeChange?.buildID === '';
  return status === 'Current' || (status === 'Ramping' && !clearsRamp);
}

function cannotWake({ buildID }: Version, blind: AutoscalingEntry[]): Cause | undefined {
  const entry = blind.find((held) => held.buildID === buildID && held.replicas === 0);
  return (
    entry && {
      reason: 'WorkersUnavailable',
      since: fromTimestamp(entry.time),
      text: 'it is asleep and would not notice a task. To wake it, raise autoscaling.draining.minReplicas',
    }
  );
}

function causeOf(context: Context, version: Version, hasPinned: boolean, graceMs: number): Cause | undefined {
  const { deployments, buildID } = version;
  if (!hasTemplates(version)) {
    if (isPolled(context, version, graceMs) !== false) return undefined;
    return {
      reason: 'WorkersMissing',
      text: 'no Deployment, no saved pod template and no worker elsewhere. Run its workers again, or pin its workflows to another build with `shiftboss move`',
    };
  }
  const running = deployments.filter((deployment) => wantedPods(deployment) > 0);
  if (running.length === 0) return heldAtZero(context, version);

  const [down] = running.filter(({ status }) => !status?.availableReplicas);
  const wakes = running.map(({ metadata }) => fromTimestamp(metadata.annotations?.[ANNOTATION.wokenAt]) ?? 0);
  const since = Math.max(down ? downSince(context, down) : podsReadySince(context, version), ...wakes);
  // A pod in a crash loop is available for a moment at each turn. Only a poll ends an outage.
  if (!version.reported?.outage && !context.reached(since + graceMs)) return undefined;
  if (down) {
    const trouble = podTrouble(context, version, Infinity);
    return {
      reason: 'WorkersUnavailable',
      since,
      text: `Deployment ${down.metadata.name} has no available pod${trouble ? `: ${trouble}` : ''}. ${remedy(context, version, 'Mend it with spec.versionOverrides')}`,
    };
  }
  // At its version limit Temporal evicts a record without counting its workflows, and then turns its workers away.
  if (version.status === 'NotRegistered') {
    return {
      reason: 'WorkersUnavailable',
      since,
      text: `its pods have not registered with Temporal. Make room if it is at its version limit, or check the logs of the pods labelled temporal.io/build-id=${buildID}`,
    };
  }
  const isSilent = isPolled(context, version, graceMs) === false;
  const starvedQueue = isSilent ? undefined : findStarvedQueue(context, version, hasPinned, graceMs);
  if (!isSilent && !starvedQueue) return undefined;
  return {
    reason: 'WorkersUnavailable',
    since,
    starvedQueue,
    text: `none of its pods polls ${starvedQueue ?? 'Temporal'}. ${remedy(context, version, `Check the logs of the pods labelled temporal.io/build-id=${buildID}`)}`,
  };
}

/** The loss of one group or worker hides behind the pollers of the others, until a task waits for it. */
function findStarvedQueue(context: Context, version: Version, hasPinned: boolean, graceMs: number): string | undefined {
  const { facts, temporal } = context;
  const { buildID, reported } = version;
  const lastFound = starvedQueueOf(reported);
  if (!temporal) return lastFound;
  const load = facts.ask('load', { buildID }, { everyMs: periodOfLooks(context, version, graceMs) });
  if (!load.known) return lastFound;
  // A record made anew after an eviction lists only the queues polled since, so no backlog shows on the others.
  if (hasPinned && load.value?.every(({ type }) => type !== 'workflow')) return 'a workflow queue';
  const all = load.value ?? [];
  // An older server's figures are not this build's, so any of its queues may have a task waiting.
  const suspects = temporal.serverBefore130
    ? lastingQueues(all, version)
    : all.filter(({ backlog, backlogAgeMs }) => backlog > 0 && backlogAgeMs >= GRACE_MS);
  for (const { name, type } of suspects) {
    const isServed = pollsQueue(context, version, { name, type }, graceMs);
    if (isServed === undefined) return lastFound;
    if (!isServed) return `queue ${name} (${type}), where tasks ${temporal.serverBefore130 ? 'may be' : 'are'} waiting`;
  }
  return undefined;
}

/** Anything else that is at zero is woken, by us or by an autoscaler. */
function heldAtZero({ desired }: Context, { deployments, status }: Version): Cause | undefined {
  const isHeld = (deployment: Deployment) => {
    const group = desired?.groups.find(({ name }) => name === groupOf(deployment));
    return group?.replicas === 0 && !group.drainingReplicas;
  };
  if (status === 'Current' || deployments.length === 0 || !deployments.every(isHeld)) return undefined;
  return { reason: 'WorkersUnavailable', text: 'replicas is 0. Raise it, or set spec.drainingDeployment.replicas' };
}

function remedy(context: Context, { buildID, deployments }: Version, otherwise: string): string {
  const { name, namespace } = context.snapshot.object.metadata;
  return deployments.some((deployment) => hasOlderConnection(context, deployment))
    ? `The Connection has changed since they started: run \`shiftboss restart ${name} -n ${namespace} --build ${buildID} --refresh-connection\``
    : otherwise;
}

function downSince(context: Context, { status, metadata }: Deployment): number {
  const since = conditionOf(status, 'Available')?.lastTransitionTime ?? metadata.creationTimestamp;
  return context.fromClusterTime(fromTimestamp(since)) ?? 0;
}

/** Undefined when that cannot be told. */
function isPolled(context: Context, version: Version, graceMs: number): boolean | undefined {
  const { facts, temporal } = context;
  const { buildID, reported } = version;
  // Without Temporal, what was last found stands.
  const lastFound = reported?.outage && !starvedQueueOf(reported) ? false : undefined;
  if (!temporal) return lastFound;
  const queues = facts.ask('version', { buildID }, { everyMs: periodOfPastFacts(context, version) }).value?.taskQueues;
  for (const queue of queues ?? []) {
    const isServed = pollsQueue(context, version, queue, graceMs);
    if (isServed !== false) return isServed ?? lastFound;
  }
  return queues ? false : lastFound;
}

function periodOfLooks(context: Context, version: Version, graceMs: number): number {
  return isInLongDrain(context, version) ? context.snapshot.settings.settledIntervalMs : graceMs;
}

/** Undefined when that cannot be told. An old list of pollers may show that a build polls, but not that it does not. */
function pollsQueue(context: Context, version: Version, queue: TaskQueue, graceMs: number): boolean | undefined {
  const look = (everyMs: number) => lookForPoller(context, queue, version.buildID, { everyMs });
  return look(periodOfLooks(context, version, graceMs)) || look(graceMs);
}
