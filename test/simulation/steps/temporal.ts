import fc from 'fast-check';
import { TEMPORAL_NAME } from '../manifests.ts';
import { ACTIVITY_QUEUE, WORKFLOW_QUEUE } from '../model/pod.ts';
import { nth } from '../random.ts';
import { buildOf, type World } from '../world.ts';
import { nothing, position, step } from './step.ts';

const PERSON = { identity: 'operator', deploymentName: TEMPORAL_NAME };

/** Null lasts until the faults have stopped. */
const duration = fc.constantFrom(null, 3_000, 20_000, 90_000);
const versionNamed = (buildID: string) => ({ deploymentName: TEMPORAL_NAME, buildID });
const versionAt = ({ inTemporal }: World, index: number) => nth(inTemporal?.versions ?? [], index);

/** A workflow becomes pinned by its first task, so only on a build that has a worker. */
export function startRoutedWorkflows({ temporal, inTemporal }: World, durationMs: number) {
  const { current, ramp } = inTemporal?.routing ?? {};
  for (const buildID of [current, ramp?.buildID])
    if (buildID && temporal.pollers.workerFor(versionNamed(buildID)))
      temporal.workflows.start(versionNamed(buildID), 'routing', durationMs);
}

/** One that follows the routing: auto-upgrade on a build, and unversioned elsewhere. Undefined when no worker would start it. */
export function startUnpinnedWorkflow({ temporal, inTemporal }: World, durationMs: number) {
  const version = versionNamed(inTemporal?.routing.current ?? '');
  if (!temporal.pollers.workerFor(version)) return undefined;
  return temporal.workflows.start(version, undefined, durationMs, { type: 'followOrder', workingOn: undefined });
}

/** Returns the way to stop it. */
export function startUnversionedWorker({ temporal }: World, queues = [WORKFLOW_QUEUE, ACTIVITY_QUEUE]) {
  return temporal.pollers.start({ ...versionNamed(''), identity: 'unversioned' }, queues);
}

export function wakeUnpinnedWorkflows({ temporal: { workflows } }: World) {
  for (const workflow of workflows.unpinned) if (!workflow.stuck) workflows.runTask(workflow);
}

export function handBack({ temporal, inTemporal }: World) {
  if (inTemporal?.manager === PERSON.identity) temporal.setManager(PERSON, '');
}

/** What applications and people do in Temporal, and what goes wrong inside it. */
export const TEMPORAL_STEPS = {
  startWorkflows: step(5, duration, (world, ms) => startRoutedWorkflows(world, ms ?? Infinity)),
  startUnpinned: step(5, duration, (world, ms) => {
    for (let count = 0; count < 4; count++) startUnpinnedWorkflow(world, ms ?? Infinity);
  }),
  wakeUnpinned: step(4, nothing, wakeUnpinnedWorkflows),
  runUnversionedWorker: step(1, duration, (world, ms) => {
    const stop = startUnversionedWorker(world);
    if (ms) world.clock.after(ms, stop);
  }),
  pinWorkflow: step(10, fc.tuple(position, duration), (world, [index, ms]) => {
    const version = versionAt(world, index);
    if (!version?.queues.some(({ type }) => type === 'workflow')) return;
    world.temporal.workflows.start(versionNamed(version.record.buildID), 'override', ms ?? Infinity);
    world.temporal.noteOverride(versionNamed(version.record.buildID));
  }),

  takeRouting: step(
    3,
    nothing,
    ({ temporal, inTemporal }) => inTemporal && temporal.setManager(PERSON, PERSON.identity),
  ),
  handBack: step(2, nothing, handBack),
  routeByHand: step(3, fc.tuple(position, fc.constantFrom(null, 30), fc.boolean()), (world, [index, share, keep]) => {
    const { temporal, inTemporal, deployments } = world;
    const buildID = nth(deployments.map(buildOf), index);
    if (!buildID || !temporal.version(versionNamed(buildID)) || inTemporal?.routing.current === buildID) return;
    temporal.setManager(PERSON, PERSON.identity);
    temporal.route(PERSON, buildID, share ?? undefined);
    if (!keep) handBack(world);
    world.count('routing by a person');
  }),

  runStrayWorker: step(2, fc.nat(2), ({ temporal, clock }, number) => {
    const worker = { ...versionNamed(`laptop-${number}`), identity: 'laptop' };
    clock.after(5_000, temporal.pollers.start(worker, [WORKFLOW_QUEUE]));
  }),
  makeUndeletable: step(1, position, (world, index) => {
    Object.assign(versionAt(world, index) ?? {}, { undeletable: true });
  }),
  stickSummary: step(1, position, (world, index) => {
    const version = versionAt(world, index);
    if (version && version.record.status !== 'Drained') version.summarySticks = true;
  }),
};
