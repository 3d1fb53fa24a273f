import { isTerminating } from '../../../src/kube/objects.ts';
import { TENANT } from '../manifests.ts';
import { buildOf, type World } from '../world.ts';
import { mayLieAsleep, workflowsInOurCare } from './stranding.ts';

/** A List every 30 s, the minute of patience, and the deadlines of the calls on the way. */
const OUTAGE_SHOWS_WITHIN_MS = 180_000;

export const conditionOf = (status: any, type: string) => status.conditions?.find((found: any) => found.type === type);
export const causeOf = (status: any) => `${status.phase} ${conditionOf(status, 'Progressing')?.reason}`;

const abortedBuild = ({ rollout }: any) => rollout?.aborted && rollout.buildID;

const isBlocked = (status: any) =>
  ['Degraded', 'Unknown', 'Paused'].includes(status.phase) || causeOf(status) === 'Deleting Blocked';

/**
 * Promise 3, at each write of a status: phase and conditions agree, and a new obstacle comes with an Event. Neither the
 * wording nor a repeated Event is checked.
 */
export function checkReports(world: World) {
  world.api.listeners.add(({ kind, before, after }) => {
    if (!world.controllerIsActing || kind !== 'WorkerDeployment' || !after || before.status === after.status) return;
    const { status } = after;
    const holds = (type: string) => conditionOf(status, type)?.status === 'True';
    const complain = (problem: string) =>
      world.violate('promise 3', `${causeOf(status)} ${problem}: ${status.message}`);
    if (!status.phase || !status.message) complain('says nothing');
    if (isTerminating(after) !== (status.phase === 'Deleting')) complain('disagrees with deletionTimestamp');
    // A Connection that is missing may be next in the same apply.
    const needsPerson = causeOf(status) !== 'Degraded ConnectionNotFound';
    if (status.phase === 'Degraded' && (holds('Ready') || holds('Progressing') || holds('Stalled') !== needsPerson))
      complain('disagrees with the conditions');
    if (status.phase === 'Running' && (!holds('Ready') || holds('Stalled'))) complain('disagrees with the conditions');

    checkEvents(world, before, status, complain);
  });
}

function checkEvents(world: World, before: any, status: any, complain: (problem: string) => void) {
  const isNew =
    status.phase === 'Unknown' ? before.status.phase !== 'Unknown' : causeOf(before.status) !== causeOf(status);
  const told = world.process.eventsInPass.some(({ message }) => status.message.startsWith(message.slice(0, 200)));
  // An abort is told once, when it is stored, even if a graver fault hides it then.
  const isNewAbort = !!status.rollout?.aborted && abortedBuild(status) !== abortedBuild(before.status);
  if (isNewAbort && !world.process.eventsInPass.some(({ reason }) => reason === 'RolloutAborted'))
    complain('stores an abort with no Event');
  const isOldAbort = causeOf(status) === 'Degraded RolloutAborted' && !isNewAbort;
  if (isBlocked(status) && isNew && !told && !isOldAbort) complain('comes with no Event');
}

/** Promise 3, for an outage of Temporal that begins now, if it lasts and nothing else hinders the controller. */
export function expectOutageToShow(world: World) {
  const { clock, faults } = world;
  const [startedAt, until, uid] = [clock.now(), faults.downUntil.temporal, world.object?.metadata.uid];
  if (until - startedAt <= OUTAGE_SHOWS_WITHIN_MS) return;
  // A new address has its own minute of patience.
  const connectionEdits = () => world.api.list('Connection', TENANT)[0]?.metadata.generation;
  const editsAtStart = connectionEdits();
  clock.after(OUTAGE_SHOWS_WITHIN_MS, () => {
    const { object } = world;
    const lasted = world.faults.downUntil.temporal === until && connectionEdits() === editsAtStart;
    if (!lasted || world.disturbedUntil >= startedAt || !object || object.metadata.uid !== uid) return;
    world.count('long outages checked');
    if (!isTerminating(object) && conditionOf(object.status, 'ConnectionHealthy')?.status !== 'False')
      world.violate('promise 3', `Temporal has been away for 3 minutes, and the status says ${causeOf(object.status)}`);
  });
}

/** Promise 3, once faults have stopped: a workflow on one of our builds has a worker, or the status says that it lacks one. */
export function silentStalls(world: World) {
  const { object, temporal } = world;
  return workflowsInOurCare(world).flatMap((workflow) => {
    const { buildID, workflowID } = workflow;
    const { message, phase, targetVersion, currentVersion, deprecatedVersions = [] } = object.status;
    const entry = [targetVersion, currentVersion, ...deprecatedVersions].find((found) => found?.buildID === buildID);
    // The target's troubles are the phase's business, and any other build's are an outage.
    const isTroubled = phase === 'Degraded' || causeOf(object.status).endsWith('WaitingForPollers');
    const isTold = entry?.outage || (entry === targetVersion && isTroubled);
    const sleeps = world.deployments.some(
      (found) => buildOf(found) === buildID && mayLieAsleep(world, found, workflow),
    );
    // The loss of one group shows when a task waits for it.
    const isSpared = world.lostUnsaved.has(buildID) && !temporal.workflows.isWaiting(workflow);
    return temporal.pollers.workerFor(workflow) || isTold || sleeps || isSpared
      ? []
      : `${workflowID} has no worker of build ${buildID}, and the status says only: ${message}`;
  });
}
