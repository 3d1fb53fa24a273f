import type { Autoscaling } from '../../../api/desired.ts';
import { formatDuration } from '../../../api/duration.ts';
import { ANNOTATION, LABEL } from '../../../api/names.ts';
import { groupOf, wantedPods } from '../../../model/deployments.ts';
import { listed } from '../../../support/text.ts';
import type { QueueLoad } from '../../../temporal/model.ts';
import { isShutOut } from '../../core/access.ts';
import type { Context } from '../../core/context.ts';
import { isRegistered, sunsetStart, type Version } from '../../core/versions.ts';
import { needsWorkers } from '../../retirement/sunset.ts';
import { isReceiving } from '../../retirement/workflow-move.ts';
import { awaitedShare } from '../headroom.ts';
import type { Live, Workload } from '../workload.ts';
import type { Decision } from './decision.ts';
import { autoscalingOf, NO_BACKLOG_BY_BUILD } from './policy.ts';
import { runningWork } from './running-work.ts';
import { type Bounds, resized, type Sample, size } from './size.ts';

/** The server caches its figures for 5 s, and a task can first wait 5 s more on the sticky queue of a worker that has gone. */
const POLL_MS = 4_000;
/** A task that has waited this long may be on a queue that `taskQueues` gives to the wrong group. */
const OVERDUE_MS = 60_000;

/** Undefined when `autoscaling` has no say in this Deployment's count. */
export function autoscale(context: Context, live: Live): Decision | undefined {
  const policy = autoscalingOf(context, live.group);
  return policy && hasWorkToScale(context, live) ? decide(context, live, policy) : undefined;
}

/** How many pods a Deployment starts with. A first one must run, to register the build. */
export function startingPods(context: Context, workload: Workload): number | undefined {
  const policy = autoscalingOf(context, workload.group);
  return policy && Math.max(fewestPods(context, workload, policy), 1);
}

/** Through `scaledownDelay`, a drained build answers queries. After that its sunset has the count. */
function hasWorkToScale({ desired, now, deletion }: Context, { version, fate, deployment }: Live): boolean {
  if (fate.workers !== 'leave') return needsWorkers(fate);
  if (version.status !== 'Drained' || deletion || deployment.metadata.annotations?.[ANNOTATION.scaledDown])
    return false;
  return fate.supersededAt === undefined && now < sunsetStart(version) + (desired?.scaledownDelayMs ?? 0);
}

function fewestPods(context: Context, { version, fate, deployment }: Workload, policy: Autoscaling): number {
  if (fate.workers === 'serve')
    return Math.max(policy.minReplicas, deployment ? awaitedShare(context, version, deployment) : 0);
  // At its cap, Temporal evicts any record that has no poller and is not Draining, whatever is pinned to it.
  const maySleep = (version.status === 'Draining' || fate.workers === 'leave') && !isReceiving(context, version);
  // Without its connection, nothing would wake it for a task.
  return Math.max(policy.draining?.minReplicas ?? policy.minReplicas, maySleep && !isShutOut(context.snapshot) ? 0 : 1);
}

function decide(context: Context, live: Live, policy: Autoscaling): Decision {
  const { version, deployment, fate } = live;
  const present = wantedPods(deployment);
  const bounds: Bounds = {
    fewest: Math.min(fewestPods(context, live, policy), policy.maxReplicas),
    most: policy.maxReplicas,
    backlogPerPod: policy.targetBacklogPerReplica,
    windowMs: policy.windowMs,
  };
  const load = readLoad(context, version, policy);
  if ('counted' in load) return decideByLoad(context, live, bounds, load);

  const kept = fate.workers === 'serve' ? Math.min(present, bounds.most) : present;
  const pods = load.needsPod && present === 0 ? Math.max(bounds.fewest, 1) : Math.max(kept, bounds.fewest);
  const trend = context.snapshot.trends?.get(deployment.metadata.uid);
  return { version, deployment, state: load.state, pods, why: load.why, trend };
}

/** A build's queues with their figures: those that `taskQueues` counts for this group, and the rest. */
interface Load {
  counted: QueueLoad[];
  others: QueueLoad[];
}

/** Why a Deployment cannot be sized by its load. `needsPod`: that will last, so nothing would wake it from zero. */
type NoLoad = Pick<Decision, 'state' | 'why'> & { needsPod?: boolean };

function readLoad({ temporal, facts }: Context, version: Version, policy: Autoscaling): Load | NoLoad {
  const holding = (why: string): NoLoad => ({ state: 'Holding', why });
  if (!temporal) return holding('Temporal cannot be read');
  if (temporal.serverBefore130) return { ...holding(NO_BACKLOG_BY_BUILD), needsPod: true };
  if (version.elsewhere) return { ...holding(`its pods poll ${version.elsewhere}`), needsPod: true };
  if (!isRegistered(version)) return { state: 'Steady', why: 'it has no task queues yet' };

  const { known, value: all, fault } = facts.ask('load', { buildID: version.buildID }, { everyMs: POLL_MS });
  if (fault) return holding(`its backlog cannot be read: ${fault.message}`);
  if (!known) return { why: 'to keep within its bounds' };
  if (!all?.length) return holding('Temporal lists no task queue for it');
  const counted = all.filter(({ name }) => policy.taskQueues?.includes(name) ?? true);
  if (counted.length > 0) return { counted, others: all.filter((queue) => !counted.includes(queue)) };
  const polled = listed([...new Set(all.map(({ name }) => name))].sort());
  return { ...holding(`it polls none of autoscaling.taskQueues, but ${polled}`), needsPod: true };
}

function decideByLoad(context: Context, live: Live, bounds: Bounds, { counted, others }: Load): Decision {
  const { version, deployment, fate } = live;
  const { fewest, most, windowMs } = bounds;
  const present = wantedPods(deployment);
  const sample = sampleOf(context, live, counted);
  const stray = strayBacklog(context, live, others);
  const earlier = context.snapshot.trends?.get(deployment.metadata.uid);
  const awake = { ...bounds, fewest: Math.max(fewest, stray ? 1 : 0) };
  const { pods: proposed, need, trend } = size(awake, sample, earlier, knownRatePerPod(context, live));
  const guarded = proposed < present && fate.workers !== 'serve';
  const busy = guarded && runningWork(context, live, { queues: counted, quietSince: trend.quietSince, windowMs });
  const pods = busy ? present : proposed;

  const decided = (state: Decision['state'], why: string): Decision => ({
    version,
    deployment,
    state,
    pods,
    why,
    sample,
    guarded,
    trend: resized(trend, sample, pods),
  });
  if (busy) return decided('Busy', `fewer pods would do, but ${busy}`);
  if (pods === 0) return decided('Asleep', 'no task is waiting or running');
  if (need > most) return decided('AtMaximum', 'its backlog calls for more than maxReplicas');
  if (need < present)
    return decided(
      need < pods ? 'Shrinking' : 'Steady',
      `it shrinks once fewer pods have been enough for ${formatDuration(windowMs)}`,
    );
  const isIdle = sample.backlog === 0;
  if (stray && need === 1 && isIdle) return decided('Steady', `tasks are waiting on ${stray.name}`);
  return decided('Steady', need === fewest && isIdle ? 'it is at its minimum' : 'it has the pods that its load needs');
}

function sampleOf({ now }: Context, { deployment }: Live, queues: QueueLoad[]): Sample {
  const total = (figure: 'backlog' | 'addRate' | 'dispatchRate') =>
    queues.reduce((sum, queue) => sum + queue[figure], 0);
  return {
    at: now,
    pods: wantedPods(deployment),
    ready: deployment.status?.readyReplicas ?? 0,
    backlog: total('backlog'),
    addRate: total('addRate'),
    dispatchRate: total('dispatchRate'),
  };
}

/** Nobody tells us which group polls which queue. A mistake in `taskQueues` must not leave a task with every pod asleep. */
function strayBacklog(context: Context, { version }: Live, others: QueueLoad[]): QueueLoad | undefined {
  const groups =
    context.desired?.groups.filter(({ name }) => version.deployments.some((live) => groupOf(live) === name)) ?? [];
  const isClaimed = ({ name }: QueueLoad) =>
    groups.some(({ autoscaling }) => autoscaling?.taskQueues?.includes(name) ?? true);
  return others.find((queue) => queue.backlog > 0 && (!isClaimed(queue) || queue.backlogAgeMs > OVERDUE_MS));
}

/** The build's own figure, else the current build's. */
function knownRatePerPod({ reported }: Context, { version, deployment }: Live): number | undefined {
  const group = deployment.metadata.labels?.[LABEL.group];
  const entries =
    reported.autoscaling?.filter(({ workerGroup, ratePerPod }) => workerGroup === group && ratePerPod) ?? [];
  const own =
    entries.find(({ buildID }) => buildID === version.buildID) ??
    entries.find(({ buildID }) => buildID === reported.currentVersion?.buildID);
  return own?.ratePerPod;
}
