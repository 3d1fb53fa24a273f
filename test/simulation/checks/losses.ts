import { isTerminating } from '../../../src/kube/objects.ts';
import { buildOf, type Loss, type World } from '../world.ts';
import { type Moments, pendingVerbs, wantsNoPods } from './moments.ts';

/** What has stood this long, with nothing in the controller's way, must have been copied. */
const COPIED_WITHIN_MS = 10_000;

/** A build, and since when something has been true of it. */
interface Standing {
  buildID: string;
  since: number;
}

/** Promise 9: after a loss in either system, a build that was held gets no traffic, and the current one keeps its pods. */
export function checkLosses(world: World, moments: Moments) {
  let lastLossAt = -Infinity;
  const hasStood = (standing: Standing | undefined) => {
    const { disturbedUntil, faults, clock, lastCallFailedAt } = world;
    const calmSince = Math.max(disturbedUntil, faults.downUntil.temporal, lastCallFailedAt, lastLossAt + 60_000);
    return !!standing && clock.now() - Math.max(standing.since, calmSince) >= COPIED_WITHIN_MS;
  };
  checkHolds(world, hasStood);
  checkLastCurrent(world, moments, hasStood);
  world.lossListeners.add(() => {
    lastLossAt = world.clock.now();
  });
}

function checkHolds(world: World, hasStood: (standing: Standing | undefined) => boolean) {
  let held: Standing | undefined;
  let owed: { buildID: string; commands: number; release?: number } | undefined;
  const isOwed = () => owed?.commands === world.commandsSent.length && owed.release === world.intent.release;
  world.api.listeners.add(({ kind, after }) => {
    if (kind !== 'WorkerDeployment') return;
    const { buildID, aborted, paused } = world.object?.status.rollout ?? {};
    if (after && isTerminating(after)) owed = undefined;
    // A pause holds a rollout. It does not keep the last current build from getting its traffic back.
    const isPaused = paused && world.object.status.recovery?.buildID !== buildID;
    if (!aborted && !isPaused) held = undefined;
    else if (held?.buildID !== buildID) held = { buildID, since: world.clock.now() };
  });
  world.lossListeners.add((loss) => {
    const { object, inTemporal, commandsSent, intent } = world;
    const isInTemporal = !!inTemporal?.routing.current;
    const isQuiet =
      object?.status.observedGeneration === object?.metadata.generation && pendingVerbs(world).length === 0;
    const isKept = hasStood(held) && isQuiet && (isInTemporal || !NEEDS_TEMPORAL.includes(loss));
    owed = isKept ? { buildID: held!.buildID, commands: commandsSent.length, release: intent.release } : undefined;
    if (owed) world.count('holds at a loss');
  });
  world.temporal.listeners.add((change) => {
    if (change.kind !== 'route' || !isOwed() || change.buildID !== owed?.buildID) return;
    if (world.controllerIsActing)
      world.violate('promise 9', `build ${owed.buildID} was held, and gets traffic after a loss`);
    else owed = undefined;
  });
}

const NEEDS_TEMPORAL: Loss[] = ['git', 'etcd'];

function checkLastCurrent(world: World, moments: Moments, hasStood: (standing: Standing | undefined) => boolean) {
  let current: Standing | undefined;
  let owed: string | undefined;
  const isOverruled = () =>
    moments.some(({ object }) => {
      const { buildID, aborted, promotedTo } = object?.status.rollout ?? {};
      const goesElsewhere = aborted
        ? aborted.heldOn || aborted.toUnversioned || buildID === owed
        : promotedTo === 'Full';
      return !object || isTerminating(object) || wantsNoPods(object) || goesElsewhere;
    });
  world.lossListeners.add((loss) => {
    const isOurs = world.revisions.map(buildOf).includes(current?.buildID ?? '');
    owed = loss === 'temporal' && hasStood(current) && isOurs && world.object ? current?.buildID : undefined;
    if (loss === 'temporal') current = undefined;
    if (owed) world.count('current builds at a loss');
  });
  const forbid = (what: string) => {
    const isLost = owed && world.inTemporal?.routing.current !== owed;
    if (isLost && isOverruled()) owed = undefined;
    else if (isLost) world.violate('promise 9', `Temporal has lost that build ${owed} was current, and ${what}`);
  };
  world.temporal.listeners.add((change) => {
    if (change.kind !== 'route') return;
    if (world.controllerIsActing && change.buildID && change.buildID !== owed)
      forbid(`build ${change.buildID} gets traffic`);
    if (change.percentage !== undefined) return;
    owed = undefined;
    current = change.buildID ? { buildID: change.buildID, since: world.clock.now() } : undefined;
  });
  world.api.listeners.add(() => {
    const { aborted, buildID } = world.object?.status.rollout ?? {};
    if (aborted && buildID === owed) owed = undefined;
  });
  world.api.listeners.add(({ kind, before, after }) => {
    if (kind === 'WorkerDeployment' && (!world.object || isTerminating(world.object))) [owed, current] = [];
    // An empty server at a new address is a new server.
    if (kind === 'Connection' && before?.spec.hostPort !== after?.spec.hostPort) [owed, current] = [];
    const stops = kind === 'Deployment' && before?.spec.replicas > 0 && (!after?.spec.replicas || isTerminating(after));
    if (world.controllerIsActing && stops && buildOf(before) === owed) forbid('its pods are stopped');
  });
}
