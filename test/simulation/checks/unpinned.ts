import { isTerminating } from '../../../src/kube/objects.ts';
import { isMisdirected } from '../misdirection.ts';
import { buildOf, type World } from '../world.ts';
import { type Moments, wantsNoPods } from './moments.ts';

/** The controller may go by a list of pollers this old. */
const POLLERS_READ_WITHIN_MS = 16_000;

/** Promise 1, for auto-upgrade workflows: the controller never leaves them with neither a build nor an unversioned worker. */
export function checkUnpinned(world: World, moments: Moments) {
  const { temporal, api } = world;
  const mayLetGo = () => moments.some(({ object }) => object?.spec.deletionPolicy === 'Immediate');
  const forbid = (what: string) => {
    const since = moments.passStartedAt - POLLERS_READ_WITHIN_MS;
    if (mayLetGo() || temporal.pollers.unversionedListedUntil() >= since) return;
    // A count shows a workflow only some time after it has got its version.
    const stranded = temporal.workflows.unpinned.find(
      ({ buildID, startedAt, left }) =>
        buildID &&
        (left.findLast((one) => !one.buildID)?.at ?? startedAt) + temporal.workflows.lagMs < moments.passStartedAt,
    );
    if (stranded) world.violate('promise 1', `${what}, while auto-upgrade workflow ${stranded.workflowID} is open`);
  };

  let lastCurrent: string | undefined;
  temporal.listeners.add((change) => {
    if (change.kind !== 'route' || change.percentage !== undefined) return;
    if (world.controllerIsActing && !change.buildID) forbid('the current build is taken away');
    lastCurrent = change.buildID || lastCurrent;
  });
  api.listeners.add(({ kind, before, after }) => {
    if (!world.controllerIsActing) return;
    if (kind === 'WorkerDeployment' && after?.status.workflows?.some(({ stuck }: any) => stuck))
      world.count('stuck workflows reported');
    const stops = kind === 'Deployment' && before?.spec.replicas > 0 && !after?.spec.replicas;
    const isDrainedAway = stops && world.object && isTerminating(world.object) && !wantsNoPods(world.object);
    if (
      isDrainedAway &&
      buildOf(before) === lastCurrent &&
      !isMisdirected(before) &&
      moments.routedByHandAt(buildOf(before)) === undefined &&
      temporal.version({ deploymentName: world.inTemporal?.name ?? '', buildID: lastCurrent })
    )
      forbid(`the last current build is stopped`);
  });
}

/** Promise 3, once faults have stopped: a workflow that Temporal has marked as stuck shows in the status. */
export function unreportedWorkflows({ temporal, object, setup, inTemporal }: World) {
  const isLettingGo = object && isTerminating(object) && (object.spec.deletionPolicy ?? 'Drain') !== 'Drain';
  if (!object || isLettingGo || !inTemporal || setup.server.release === '1.29') return [];
  return temporal.workflows.unpinned.flatMap(({ workflowID, buildID, stuck }) => {
    const entry = object.status.workflows?.find((one: any) => (one.buildID ?? '') === buildID);
    return stuck && !entry?.stuck ? `${workflowID} is stuck, and the status does not say so` : [];
  });
}
