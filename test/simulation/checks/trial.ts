import { parseDuration } from '../../../src/api/duration.ts';
import { isTerminating } from '../../../src/kube/objects.ts';
import type { Deployment } from '../model/temporal-server.ts';
import type { World } from '../world.ts';
import type { Moments } from './moments.ts';

interface RouteChange {
  deployment: Deployment;
  buildID: string;
  percentage?: number;
}

/** Promise 5: whatever is lost in a crash, a build still gets traffic only as its rollout allows. */
export function checkTrials(world: World, moments: Moments) {
  // Temporal's own record of these does not outlast a loss of its data.
  const onceCurrent = new Set<string | undefined>();
  world.temporal.listeners.add((change) => {
    if (change.kind !== 'route' || !change.buildID) return;
    // A deletion brings the last current build back for auto-upgrade workflows.
    const isComeback = onceCurrent.has(change.buildID) && moments.some(({ object }) => object && isTerminating(object));
    if (change.percentage === undefined) onceCurrent.add(change.buildID);
    if (!world.controllerIsActing || isComeback) return;
    if (moments.some(({ object }) => object && !objectionTo(change, object, world))) return;
    const objection = world.object ? objectionTo(change, world.object, world) : 'the object is gone';
    world.violate('promise 5', `build ${change.buildID} gets ${change.percentage ?? 100}%, although ${objection}`);
  });
}

/** A build that was current while the Connection led elsewhere looks like one whose routing Temporal has lost. */
function wasCurrent({ deployment, buildID }: RouteChange, { temporal, otherTemporal }: World) {
  const name = { deploymentName: deployment.name, buildID };
  return [temporal, otherTemporal].some((server) => server.version(name)?.record.lastCurrentAt !== undefined);
}

function objectionTo(change: RouteChange, { spec, status }: any, world: World) {
  const { buildID } = change;
  const state = status.rollout?.buildID === buildID ? status.rollout : {};
  if (status.rollout?.aborted?.heldOn === buildID) return undefined;
  if (state.aborted) return 'its rollout is aborted';
  if (status.recovery?.buildID === buildID) return undefined;
  if (state.paused || spec.rollout.paused) return 'its rollout is paused';
  if (spec.rollout.strategy === 'Manual' && !state.promotedTo) return 'nobody has promoted it';

  const mayGoBack = wasCurrent(change, world) && spec.rollout.rollbackWindow !== '0s';
  if (state.promotedTo === 'Full' || mayGoBack) return undefined;
  const passedGate = world.temporal.workflows.all.some(
    (run) => run.pinnedBy === 'controller' && run.buildID === buildID && run.status === 'Completed',
  );
  if (spec.rollout.gate && !passedGate) return 'it has passed no gate';
  return objectionOfSteps(change, spec, state, world);
}

function objectionOfSteps({ deployment, buildID, percentage = 100 }: RouteChange, spec: any, state: any, world: World) {
  const { current, ramp } = deployment.routing;
  const share = ramp?.buildID === buildID ? ramp.percentage : 0;
  const takesOver = world.temporal.pollers.unversionedSince() < (world.process.passes[0] ?? 0);
  const steps: any[] = current || share || takesOver ? (spec.rollout.steps ?? []) : [];
  if (steps.some(({ rampPercentage }) => share < rampPercentage && rampPercentage < percentage))
    return 'that skips a step';
  const step = steps.find(({ rampPercentage }) => rampPercentage === share);
  if (!step || state.promotedStep === share) return undefined;
  const heldMs = world.clock.now() - ramp!.changedAt!;
  return heldMs < (parseDuration(step.pauseDuration ?? '') ?? Infinity) ? 'that cuts a step short' : undefined;
}
