import { FINALIZER } from '../../../src/api/names.ts';
import { controllerOf, hasFinalizer, isTerminating } from '../../../src/kube/objects.ts';
import { reportedEntries } from '../../../src/model/builds.ts';
import { IDENTITY, TEMPORAL_NAME, TENANT } from '../manifests.ts';
import { isWrongAddress, leadsElsewhere } from '../misdirection.ts';
import { isSameQueue } from '../model/pollers.ts';
import { buildOf, type World } from '../world.ts';
import { pendingVerbs } from './moments.ts';
import { causeOf } from './reports.ts';
import { isOrphaning } from './stranding.ts';

const hasForeignManager = ({ inTemporal }: World) => !!inTemporal?.manager && inTemporal.manager !== IDENTITY;
const targetOf = ({ object }: World): string => object.status.targetVersion?.buildID;
const versionOf = ({ temporal }: World, buildID: string) =>
  temporal.version({ deploymentName: TEMPORAL_NAME, buildID });
const isCurrent = (world: World) => world.inTemporal?.routing.current === targetOf(world);
const isRamping = (world: World) => world.inTemporal?.routing.ramp?.buildID === targetOf(world);
const cannotServe = (tag: string) => ['unready', 'crashing', 'mute'].includes(tag);
const isServing = (world: World) =>
  isCurrent(world) && (!world.inTemporal?.routing.ramp || world.intent.rollout === 'manual');
const isManual = ({ intent, object }: World) => intent.rollout === 'manual' && !object.status.rollout.promotedTo;

/** Without `replicas`, zero is taken for an autoscaler's decision. */
function isLeftAtZero(world: World) {
  const atZero = (deployment: any) => buildOf(deployment) === targetOf(world) && deployment.spec.replicas === 0;
  return world.intent.replicas === null && world.deployments.some(atZero);
}

function hasNoRoomFor(world: World, buildID: string) {
  const { temporal, inTemporal } = world;
  return (
    !versionOf(world, buildID) &&
    inTemporal?.versions.length === temporal.config.maxVersions &&
    !temporal.evictable(inTemporal)
  );
}

/** A server before 1.31 cannot be asked for its cap, so the status can only name it as one of two causes. */
function isAtUnstatedCap(world: World, buildID: string) {
  const namesTheCap = world.object.status.message.includes('cap on versions');
  return world.setup.server.release !== '1.31' && hasNoRoomFor(world, buildID) && namesTheCap;
}

function dropsAQueue(world: World, buildID: string) {
  const [own, current] = [versionOf(world, buildID), versionOf(world, world.inTemporal?.routing.current ?? '')];
  return own && current?.queues.some((queue) => !own.queues.some((found) => isSameQueue(found, queue)));
}

const isFlawed = ({ workloads }: World, buildID: string) =>
  workloads.pods.some((pod) => pod.buildID === buildID && cannotServe(pod.tag));

/** The build that is to get traffic next. By promise 9, the target waits for one whose routing Temporal has lost. */
function nextInLine(world: World): string {
  const { recovery, rollout } = world.object.status;
  return recovery && rollout.promotedTo !== 'Full' ? recovery.buildID : targetOf(world);
}

function missesItsDeadline(world: World) {
  const buildID = nextInLine(world);
  const flawed = buildID === targetOf(world) ? cannotServe(world.intent.tag) : isFlawed(world, buildID);
  return flawed || isAtUnstatedCap(world, buildID);
}

function cannotGoBackTo(world: World, buildID: string) {
  if (![...world.deployments, ...world.revisions].map(buildOf).includes(buildID)) return true;
  return (
    isFlawed(world, buildID) ||
    world.intent.replicas === 0 ||
    hasNoRoomFor(world, buildID) ||
    dropsAQueue(world, buildID)
  );
}

/** Another address shows as the same server only by a record, with its known time or with the build's pods as pollers. */
function isLeftToAPerson(world: World, buildID: string) {
  const entry = reportedEntries(world.object.status).find((one) => one.buildID === buildID);
  const hasPods = world.workloads.pods.some((pod) => pod.buildID === buildID);
  const canBeRecognised = !!versionOf(world, buildID) && (hasPods || !!entry?.registeredAt);
  return !!entry?.pollsElsewhere && !canBeRecognised;
}

/** Each state in which an object may come to rest, with the facts that make it true. Any other is a stall. */
const RESTING_STATES: Record<string, (world: World) => unknown> = {
  'Running ActivePollers': isServing,
  'Running PollerStatusUnknown': (world) =>
    isServing(world) && !world.workloads.pods.some(({ buildID }) => buildID === targetOf(world)),
  'Running WaitingForPollers': (world) =>
    isServing(world) && (['mute', 'narrow'].includes(world.intent.tag) || isLeftAtZero(world)),
  'RollingOut WaitingForPollers': ({ intent, object }) =>
    intent.replicas === 0 && object.status.message.includes('raise replicas'),
  'Paused RolloutPaused': ({ intent, object, commandsSent }) =>
    intent.paused || (object.status.rollout.paused && commandsSent.includes('pause')),
  'Paused RolloutFrozen': ({ api }) => api.list('RolloutFreeze').length > 0,
  'Paused WaitingForPromotion': isManual,
  'Paused Ramping': (world) => isRamping(world) && (isManual(world) || world.intent.rollout === 'heldRamp'),
  'Paused ManagedElsewhere': hasForeignManager,
  'Degraded InvalidSpec': (world) => world.intent.invalid || isLeftToAPerson(world, targetOf(world)),
  'Degraded RolloutAborted': (world) => {
    const { aborted } = world.object.status.rollout;
    if (!aborted) return false;
    const { heldOn } = aborted;
    const undone = !heldOn || heldOn === world.inTemporal?.routing.current || cannotGoBackTo(world, heldOn);
    return hasForeignManager(world) || (undone && !isRamping(world));
  },
  'Degraded GateFailed': (world) =>
    world.temporal.workflows.all.some(
      ({ pinnedBy, buildID, status }) =>
        pinnedBy === 'controller' && buildID === targetOf(world) && status !== 'Running' && status !== 'Completed',
    ),
  'Degraded ProgressDeadlineExceeded': missesItsDeadline,
  'Degraded TaskQueuesMissing': (world) => dropsAQueue(world, targetOf(world)),
  'Degraded VersionLimitReached': (world) => hasNoRoomFor(world, nextInLine(world)),
  'Deleting WaitingForWorkflows': (world) => world.deployments.some((one) => isLeftToAPerson(world, buildOf(one))),
  'Deleting Blocked': (world) =>
    hasForeignManager(world) || world.inTemporal?.versions.every(({ undeletable }) => undeletable),
};

/** What is left to do, once faults have stopped and no workflow is open. `orphaned`: the last deletion was to leave all. */
export function unfinishedWork(world: World, orphaned: boolean): string[] {
  const { object } = world;
  if (!object) return leftovers(world, orphaned);
  const { status, metadata } = object;
  if (status.observedGeneration !== metadata.generation) return ['the status is of an earlier spec'];
  if (pendingVerbs(world).length > 0) return ['a command is unanswered'];
  if (status.notifications) return ['a notification is undelivered'];
  if (!RESTING_STATES[causeOf(status)]?.(world)) return [`it stands at ${causeOf(status)}: ${status.message}`];
  return isTerminating(object) || causeOf(status) === 'Degraded InvalidSpec'
    ? []
    : [...untruths(world), ...unretired(world)];
}

/** An object that has never run a worker or seen a version may go while Temporal does not answer. Its address may be a typo. */
function knowsOfNothing(world: World, { status }: any) {
  const { api, clock, deployments, revisions, lastCallFailedAt } = world;
  const isUnanswered =
    isWrongAddress(api.list('Connection', TENANT)[0]?.spec.hostPort) || clock.now() - lastCallFailedAt < 30_000;
  return isUnanswered && !status.versionCount && deployments.length + revisions.length === 0;
}

/** Returns a function that tells whether the last deletion was entitled to leave things behind. */
export function followDeletions(world: World) {
  let orphaned = false;
  let etcdWasRestored = false;
  const buildsThatRan = new Set<string>();
  // A Deployment that was taken away before its template was saved leaves no trace in the cluster.
  const hasHadWorkers = () => [...buildsThatRan].some((buildID) => !world.lostUnsaved.has(buildID));
  // A backup from before the finalizer lets the object go at once.
  const hadLostItsFinalizer = (object: any) =>
    etcdWasRestored && !isTerminating(object) && !hasFinalizer(object, FINALIZER);
  world.lossListeners.add((loss) => {
    // Until it has its finalizer, an object from Git can be deleted without the controller ever seeing it.
    orphaned ||= loss === 'git';
    etcdWasRestored ||= loss === 'etcd';
    // A restore brings back the records that a finished deletion had removed.
    orphaned ||= loss === 'temporal' && !world.object;
  });
  world.api.listeners.add(({ kind, before, after }) => {
    if ((after ?? before).metadata.namespace !== TENANT.namespace) return;
    if (kind === 'Deployment') buildsThatRan.add(buildOf(after ?? before));
    if (kind !== 'WorkerDeployment') return;
    if (!before) buildsThatRan.clear();
    if (!after) orphaned ||= hadLostItsFinalizer(before) || (!hasHadWorkers() && knowsOfNothing(world, before));
    // What an earlier object left becomes the next one's business when that gets its finalizer.
    if (after && !isTerminating(after) && hasFinalizer(after, FINALIZER)) orphaned = false;
    else if (after && isTerminating(after)) orphaned ||= isOrphaning(after, [...world.deployments, ...world.revisions]);
    // A deletion cleans up the server that the Connection leads to.
    if (isTerminating(after ?? before)) orphaned ||= leadsElsewhere(world);
  });
  return () => orphaned;
}

function leftovers({ deployments, revisions, inTemporal }: World, orphaned: boolean) {
  const children = [...deployments, ...revisions].filter(
    (child) => !orphaned || controllerOf(child) || child.metadata.finalizers?.length,
  );
  const ours = inTemporal?.versions.filter(({ record }) => !record.buildID.startsWith('laptop')) ?? [];
  return [
    ...children.map(({ kind, metadata }) => `${kind} ${metadata.name} is left behind`),
    ...(orphaned ? [] : ours.map(({ record }) => `the record of build ${record.buildID} is left behind`)),
  ];
}

function untruths({ object: { status }, inTemporal, deployments, workloads, intent }: World) {
  const own = deployments.filter((deployment) => buildOf(deployment) === status.targetVersion.buildID);
  const isOfTheSpec = own.some(({ spec }) => spec.template.spec.containers[0].image === `orders:${intent.tag}`);
  return [
    status.currentVersion?.buildID !== inTemporal?.routing.current && 'the status names the wrong current build',
    status.replicas !== workloads.pods.length && 'the status miscounts the pods',
    !status.rollout.aborted &&
      causeOf(status) !== 'Paused RolloutFrozen' &&
      !isOfTheSpec &&
      "no Deployment runs the spec's template",
  ].filter((untruth) => untruth !== false);
}

function unretired(world: World) {
  const { object, inTemporal, deployments } = world;
  const { current, ramp } = inTemporal?.routing ?? {};
  const {
    rollout: { aborted, watch },
    recovery,
  } = object.status;
  const needed = [current, ramp?.buildID, aborted ? aborted.heldOn : targetOf(world), recovery?.buildID];
  // A watch cannot end before its build has the traffic back.
  if (recovery && watch) needed.push(watch.previous);
  const keep = object.spec.sunset.minVersionsToKeep ?? Infinity;
  const prunable = (inTemporal?.versions ?? []).filter(
    ({ record: { buildID }, undeletable }) =>
      !needed.includes(buildID) && buildID !== targetOf(world) && !undeletable && !isLeftToAPerson(world, buildID),
  );
  return [
    ...deployments
      .filter((deployment) => !needed.includes(buildOf(deployment)) && !isLeftToAPerson(world, buildOf(deployment)))
      .map(({ metadata }) => `Deployment ${metadata.name} is not retired`),
    ...(prunable.length > keep && !hasForeignManager(world) ? [`${prunable.length} old records are not pruned`] : []),
  ];
}
