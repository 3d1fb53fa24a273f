import { ANNOTATION, FINALIZER } from '../../../src/api/names.ts';
import { controllerOf, hasFinalizer, isTerminating } from '../../../src/kube/objects.ts';
import { isAsleep } from '../../../src/model/deployments.ts';
import { TENANT } from '../manifests.ts';
import { isMisdirected, leadsElsewhere } from '../misdirection.ts';
import type { Workflow } from '../model/workflows.ts';
import { buildOf, type World } from '../world.ts';
import { isAutoscaled, type Moments, wantsNoPods } from './moments.ts';

const isDeletedWith = (policy: string, object: any) =>
  object && isTerminating(object) && object.spec.deletionPolicy === policy;

const isHeld = (object: any) => object && hasFinalizer(object, FINALIZER);

export const isOrphaning = (object: any, children: any[]) =>
  isDeletedWith('Orphan', object) || hasFinalizer(object, 'orphan') || children.some((child) => !controllerOf(child));

/**
 * Promise 1: the controller takes nothing away from a build that has open pinned workflows. An autoscaled build may
 * sleep, but only from Temporal 1.30 on, where its backlog can wake it.
 */
export function checkStranding(world: World, moments: Moments) {
  const { api, temporal } = world;
  // No count can show a workflow that somebody pins by override too late for the pass.
  const cameTooLate = ({ pinnedBy, startedAt, left }: Workflow) =>
    pinnedBy === 'override' && left.length === 0 && startedAt + temporal.workflows.lagMs >= moments.passStartedAt;
  // Nor one that follows a routing which a person has changed since the pass began.
  const followsLateRouting = ({ pinnedBy, buildID, startedAt }: Workflow) => {
    return pinnedBy === 'routing' && startedAt >= (moments.routedByHandAt(buildID) ?? Infinity);
  };
  const forbid = (what: string, buildID: string | undefined) => {
    if (moments.some(({ object }) => isDeletedWith('Immediate', object))) return;
    const open = temporal.workflows.open.filter((workflow) => !buildID || workflow.buildID === buildID);
    const stranded = open.find((workflow) => !cameTooLate(workflow) && !followsLateRouting(workflow));
    if (stranded)
      world.violate('promise 1', `${what}, while ${stranded.workflowID} is pinned to build ${stranded.buildID}`);
    else if (open.length > 0) world.count('races excused');
  };

  temporal.listeners.add((change) => {
    if (change.kind === 'delete' && world.controllerIsActing) forbid('the record is deleted', change.buildID);
  });
  const checkDeployment = (before: any, after: any) => {
    const { name } = before.metadata;
    const deleted = !after || (isTerminating(after) && !isTerminating(before));
    // Its pods went on a true count. After a move to another server, nothing could ever count for it again.
    const wasRetired = before.spec.replicas === 0 && before.metadata.annotations?.[ANNOTATION.scaledDown] === 'true';
    if (deleted && wasRetired && leadsElsewhere(world)) return;
    if (deleted) forbid(`Deployment ${name} is deleted`, buildOf(before));
    else if (before.spec.replicas > 0 && after.spec.replicas === 0) {
      const canWake = world.setup.server.release !== '1.29' && moments.some(({ object }) => isAutoscaled(object));
      if (isAsleep(after) && canWake) world.count('builds put to sleep');
      else if (!moments.some(({ object }) => wantsNoPods(object)))
        forbid(`Deployment ${name} is scaled to zero`, buildOf(before));
    }
  };
  api.listeners.add(({ kind, before, after }) => {
    if (kind !== 'Deployment' || after || isTerminating(before) || world.controllerIsActing || !world.object) return;
    if (!world.revisions.map(buildOf).includes(buildOf(before))) world.lostUnsaved.add(buildOf(before));
  });
  api.listeners.add(({ kind, before, after }) => {
    if (!world.controllerIsActing || before?.metadata.namespace !== TENANT.namespace) return;
    if (kind === 'Deployment' && !isMisdirected(before)) checkDeployment(before, after);
    if (kind === 'WorkerDeployment' && isHeld(before) && !isHeld(after)) {
      const children = [...world.deployments, ...world.revisions].filter(controllerOf);
      for (const child of children.filter((found) => !isTerminating(found)))
        forbid(`${child.kind} ${child.metadata.name} is left to the garbage collector`, buildOf(child));
    }
  });
}

/** The open workflows of builds whose workers the controller can bring back, and has not been told to let go. */
export function workflowsInOurCare({ temporal, object, deployments, revisions }: World) {
  if (!object || wantsNoPods(object) || isDeletedWith('Immediate', object)) return [];
  if (isTerminating(object) && isOrphaning(object, [...deployments, ...revisions])) return [];
  return temporal.workflows.open.filter(({ buildID }) => revisions.some((revision) => buildOf(revision) === buildID));
}

/** While autoscaling watches over it, and the workflow has no task for it. */
export function mayLieAsleep({ object, intent, temporal, setup }: World, deployment: any, workflow: Workflow) {
  const watched =
    setup.server.release !== '1.29' && isAutoscaled(object) && !intent.invalid && temporal.version(workflow);
  return isAsleep(deployment) && watched && !temporal.workflows.isWaiting(workflow);
}

/** Once faults have stopped, every open workflow has workers again, whoever took them away. */
export function unservedWorkflows(world: World) {
  return workflowsInOurCare(world).flatMap((workflow) => {
    const { workflowID, buildID } = workflow;
    const running = world.deployments.filter(
      (found) => buildOf(found) === buildID && (found.spec.replicas > 0 || mayLieAsleep(world, found, workflow)),
    );
    return running.length < (world.setup.grouped && !world.lostUnsaved.has(buildID) ? 2 : 1)
      ? `${workflowID} is pinned to build ${buildID}, which has no workers`
      : [];
  });
}
