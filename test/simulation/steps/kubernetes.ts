import fc from 'fast-check';
import { COMMAND_ANNOTATION } from '../../../src/api/command.ts';
import { LABEL } from '../../../src/api/names.ts';
import { replacing } from '../../../src/kube/merge-patch.ts';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Intent, ROLLOUTS, specOf, TENANT, workerDeployment } from '../manifests.ts';
import { FLAWS } from '../model/pod.ts';
import { nth } from '../random.ts';
import { buildOf, type World } from '../world.ts';
import { nothing, position, rarely, step } from './step.ts';
import { startUnpinnedWorkflow } from './temporal.ts';

const tag = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom('v2', 'v3', 'v4', 'v5', 'v1') },
  { weight: 1, arbitrary: fc.constantFrom(...Object.keys(FLAWS)) },
);
/** `move`, `unpin` and the freezes have steps of their own. No history sends `workflows` or `move --cancel`. */
const VERBS = [
  'promote',
  'promote --full',
  'abort',
  'undo',
  'undo --to-unversioned',
  'retry',
  'pause',
  'resume',
  'restart',
  'restart --all-versions',
  'claim',
];

/** Applies the edit, which creates the object again if it is gone. */
export function edit(world: World, change: Partial<Intent>) {
  const { api, object } = world;
  world.intent = { ...world.intent, ...change };
  world.createConfig();
  if (object) api.patch('WorkerDeployment', TENANT, { spec: replacing(object.spec, specOf(world.intent)) });
  else api.create('WorkerDeployment', workerDeployment(TENANT, world.intent));
}

function ship(world: World, { tag, customBuildID }: Pick<Intent, 'tag' | 'customBuildID'>) {
  world.earlierIntent = world.intent;
  edit(world, { tag, customBuildID, invalid: false, release: (world.intent.release ?? 0) + 1 });
}

/** As the plugin makes one. */
export function createCommand({ api, clusterClock, commandsSent }: World, spec: any) {
  const metadata = { namespace: TENANT.namespace, name: `command-${commandsSent.push(spec.verb)}` };
  const expiresAt = toTimestamp(clusterClock.now() + 60_000);
  return api.create('RolloutCommand', { metadata, spec: { requestedBy: 'on-call', expiresAt, ...spec } });
}

function send(world: World, fields: any) {
  const { api, object, commandsSent } = world;
  if (!object || !fields.buildID) return;
  if (world.setup.commandObjects)
    return void createCommand(world, { ...fields, workerDeployment: TENANT.name, uid: object.metadata.uid });
  const command = JSON.stringify({
    ...fields,
    nonce: `command-${commandsSent.push(fields.verb)}`,
    uid: object.metadata.uid,
  });
  api.patch('WorkerDeployment', TENANT, { metadata: { annotations: { [COMMAND_ANNOTATION]: command } } });
}

/** What people do through Kubernetes. */
export const KUBERNETES_STEPS = {
  ship: step(18, fc.tuple(tag, rarely(3)), (world, [tag, inPlace]) => {
    const { customBuildID } = world.intent;
    ship(world, { tag, customBuildID: inPlace ? customBuildID : customBuildID && tag });
  }),
  revert: step(8, nothing, (world) => ship(world, world.earlierIntent)),
  scale: step(3, fc.constantFrom(1, 2, 3, null, 0, 'backlog' as const), (world, replicas) => edit(world, { replicas })),
  changeRollout: step(3, fc.constantFrom(...Object.keys(ROLLOUTS)), (world, rollout: any) => edit(world, { rollout })),
  togglePaused: step(1, nothing, (world) => edit(world, { paused: !world.intent.paused })),
  override: step(2, fc.constantFrom('fix-1', 'fix-2', LABEL.buildID, undefined), (world, hotfix) =>
    edit(world, { hotfix }),
  ),
  pruneConfig: step(2, position, ({ api }, index) => {
    const configMap = nth(api.list('ConfigMap'), index);
    if (configMap) api.delete('ConfigMap', configMap.metadata);
  }),
  breakSpec: step(1, nothing, (world) => edit(world, { invalid: true })),
  setDeletionPolicy: step(2, fc.constantFrom('Drain', 'Immediate', 'Orphan'), (world, deletionPolicy) =>
    edit(world, { deletionPolicy }),
  ),
  delete: step(4, fc.constantFrom('Background', 'Background', 'Foreground', 'Orphan'), ({ api }, propagationPolicy) =>
    api.delete('WorkerDeployment', TENANT, { propagationPolicy }),
  ),

  command: step(16, fc.constantFrom(...VERBS), (world, line) => {
    const [verb, flag] = line.split(' ');
    const buildID = world.object?.status[line === 'restart' ? 'currentVersion' : 'targetVersion']?.buildID;
    const restart = verb === 'restart' && { at: toTimestamp(world.clock.now()), scope: flag && 'all' };
    send(world, {
      verb,
      buildID,
      full: flag === '--full' || undefined,
      toUnversioned: flag === '--to-unversioned' || undefined,
      ...restart,
    });
  }),
  freeze: step(2, fc.constantFrom('freeze', 'freeze', 'thaw'), (world, verb) => void createCommand(world, { verb })),
  breakReceiver: step(2, fc.constantFrom(5_000, 90_000), ({ receiver, clock }, ms) => {
    receiver.downUntil = clock.now() + ms;
  }),
  move: step(8, fc.tuple(position, position), (world, [from, to]) => {
    const old = world.temporal.workflows.open.filter(({ buildID }) => buildID !== world.inTemporal?.routing.current);
    const buildID = nth(old, from)?.buildID;
    const toBuildID = nth(
      world.revisions.map(buildOf).filter((other) => other !== buildID),
      to,
    );
    if (toBuildID) send(world, { verb: 'move', buildID, toBuildID });
  }),

  breakReplay: step(1, nothing, (world) => {
    for (let count = 0; count < 4; count++) startUnpinnedWorkflow(world, Infinity);
    ship(world, { tag: 'forgetful', customBuildID: world.intent.customBuildID && 'forgetful' });
  }),
  unpin: step(2, position, (world, index) => {
    const moved = world.temporal.workflows.open.filter(({ ranOn }) => ranOn);
    send(world, { verb: 'unpin', buildID: nth(moved, index)?.buildID });
  }),

  deleteDeployment: step(2, position, ({ api, deployments }, index) => {
    const deployment = nth(deployments, index);
    if (deployment) api.delete('Deployment', deployment.metadata);
  }),
  scaleDeploymentToZero: step(1, position, ({ api, deployments }, index) => {
    const deployment = nth(deployments, index);
    if (deployment) api.patch('Deployment', deployment.metadata, { spec: { replicas: 0 } });
  }),
  evictPods: step(3, position, ({ deployments, workloads }, index) => {
    const buildID = nth(deployments.map(buildOf), index);
    for (const pod of workloads.pods) if (pod.buildID === buildID) pod.stop();
  }),
};
