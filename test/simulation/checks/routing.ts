import { LABEL } from '../../../src/api/names.ts';
import { isTerminating } from '../../../src/kube/objects.ts';
import { groupOf } from '../../../src/model/deployments.ts';
import { IDENTITY } from '../manifests.ts';
import { isMisdirected } from '../misdirection.ts';
import { isSameQueue } from '../model/pollers.ts';
import type { Deployment } from '../model/temporal-server.ts';
import { buildOf, type World } from '../world.ts';
import { groupsOf, type Moment, type Moments, pendingVerbs, wantsNoPods } from './moments.ts';

/** The longest that the controller relies on one look at a queue's workflows, and the visibility store's lag. */
const WORK_SHOWS_WITHIN_MS = 64_000 + 8_000;

/** By the UID of a Deployment. */
type PodCounts = Map<string, number>;

const saysAvailable = (status: any) =>
  status?.conditions?.some(({ type, status: holds }: any) => type === 'Available' && holds === 'True');

/** Promises 2 and 6: traffic goes only to a build that can serve it, and never against a person's word. */
export function checkRouting(world: World, moments: Moments) {
  const podsWhenAvailable: PodCounts = new Map();
  world.api.listeners.add(({ kind, after }) => {
    if (kind === 'Deployment' && saysAvailable(after?.status))
      podsWhenAvailable.set(after.metadata.uid, after.status.availableReplicas || Infinity);
  });
  world.temporal.listeners.add((change) => {
    if (!world.controllerIsActing) return;
    const { manager } = change.deployment;
    // The server refuses any other change of routing, so taking the identity is the only way past a person.
    const displaces = change.kind === 'manager' && manager && manager !== IDENTITY;
    if (displaces && !moments.some((moment) => pendingVerbs(moment).includes('claim')))
      world.violate('promise 6', `the routing is taken from ${manager} with no claim command`);
    if (change.kind !== 'route' || !change.buildID) return;

    const { buildID } = change;
    const isAvailable = moments.some((moment) => hasEveryGroupAvailable(buildID, moment, podsWhenAvailable));
    const lack = isAvailable ? lackOf(buildID, change.deployment, moments, world) : 'not every group is available';
    if (lack) world.violate('promise 2', `build ${buildID} gets traffic, but ${lack}`);
  });

  world.api.listeners.add(({ kind, before, after }) => {
    if (!world.controllerIsActing || kind !== 'Deployment' || !before?.spec.replicas || isMisdirected(before)) return;
    if (after && after.spec.replicas > 0 && isTerminating(after) === isTerminating(before)) return;
    const buildID = buildOf(before);
    const mayStop = ({ object, routing }: Moment) =>
      (routing.current !== buildID && routing.ramp?.buildID !== buildID) ||
      wantsNoPods(object) ||
      (object && groupsOf(object).every(([name]) => name !== groupOf(before))) ||
      (object && isTerminating(object) && object.spec.deletionPolicy === 'Immediate');
    if (!moments.some(mayStop)) world.violate('promise 2', `the pods of build ${buildID} stop while it gets traffic`);
  });
}

function lackOf(buildID: string, { versions, routing }: Deployment, moments: Moments, world: World) {
  const queuesOf = (wanted?: string) => versions.find(({ record }) => record.buildID === wanted)?.queues ?? [];
  if (queuesOf(buildID).length === 0) return 'it has registered no task queue';
  const dropped = queuesOf(routing.current).find((queue) => !queuesOf(buildID).some((own) => isSameQueue(own, queue)));
  if (!dropped || moments.some(({ object }) => object?.spec.rollout.allowRemovedTaskQueues)) return undefined;
  const wasCurrent = versions.some(({ record }) => record.buildID === buildID && record.lastCurrentAt !== undefined);
  const goesBack =
    moments.some(({ object }) =>
      [object?.status.rollout?.aborted?.heldOn, object?.status.recovery?.buildID].includes(buildID),
    ) || wasCurrent;
  const hasWork = world.temporal.workflows.all.some(
    ({ pinnedBy, startedAt }) => pinnedBy !== 'controller' && world.clock.now() - startedAt > WORK_SHOWS_WITHIN_MS,
  );
  const isTakenOver = world.temporal.pollers.unversionedListedUntil() >= moments.passStartedAt - 16_000;
  return hasWork && !goesBack && !isTakenOver
    ? `it has not registered the busy ${dropped.type} queue of the current build`
    : undefined;
}

/** A Deployment that has only been made larger since it was available can still serve. */
function hasEveryGroupAvailable(buildID: string, { object, deployments }: Moment, podsWhenAvailable: PodCounts) {
  const isAvailable = (group: string) =>
    deployments.some(
      ({ metadata, status }) =>
        metadata.labels[LABEL.buildID] === buildID &&
        (metadata.labels[LABEL.group] ?? 'default') === group &&
        !metadata.deletionTimestamp &&
        status?.observedGeneration === metadata.generation &&
        status.availableReplicas > 0 &&
        (saysAvailable(status) || status.availableReplicas >= (podsWhenAvailable.get(metadata.uid) ?? Infinity)),
    );
  return object && groupsOf(object).every(([group, { replicas }]) => replicas === 0 || isAvailable(group));
}

/** Clearing a ramp never waits, whatever the state of any pods. */
export function unwantedRamp({ object, inTemporal, intent }: World) {
  const buildID = inTemporal?.routing.ramp?.buildID;
  if (!buildID || !object || (inTemporal.manager && inTemporal.manager !== IDENTITY)) return [];
  const { targetVersion, rollout, recovery } = object.status;
  const isAborted = !!rollout?.aborted && rollout.buildID === buildID;
  const isForeign = intent.rollout !== 'manual' && !intent.invalid && buildID !== targetVersion?.buildID;
  const isComingBack = [rollout?.aborted?.heldOn, recovery?.buildID].includes(buildID);
  const unwanted = !isTerminating(object) && (isAborted || (isForeign && !isComingBack));
  return unwanted ? [`the ramp to build ${buildID} is not cleared`] : [];
}
