import type { KubeClient, Watch } from '../../../src/kube/client.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { type Change, isSelected } from '../model/api-server.ts';
import { between } from '../random.ts';
import type { World } from '../world.ts';
import type { ControllerProcess } from './controller-process.ts';
import { complete, DEADLINE_MS, linkTo } from './link.ts';

/** What the controller may ask of each kind. Anything else fails the history. */
const VERBS: Record<string, string[]> = {
  WorkerDeployment: ['get', 'list', 'patch'],
  Connection: ['get', 'list', 'patch'],
  ClusterConnection: ['get', 'list'],
  WorkerResourceTemplate: ['list'],
  RolloutCommand: ['get', 'list', 'patch', 'delete'],
  RolloutFreeze: ['list', 'create', 'delete'],
  Deployment: ['get', 'list', 'create', 'patch', 'delete'],
  ControllerRevision: ['list', 'create', 'patch', 'delete'],
  ReplicaSet: ['list'],
  Pod: ['list'],
  Namespace: ['get'],
  Secret: ['get', 'patch'],
  ConfigMap: ['get', 'patch'],
  Event: ['create'],
};
const NOT_INSTALLED = ['TemporalWorkerDeployment', 'TemporalConnection'];

export function kubePort(world: World, process: ControllerProcess): KubeClient {
  const { api, workloads } = world;
  const link = linkTo('kubernetes', world, process);
  const call = <T>(verb: string, kind: string, answer: () => T) => {
    const noteAnswer = world.setup.skew && process.clusterClock.beginCall();
    return link({ name: `${verb} ${kind}`, writes: verb !== 'get' && verb !== 'list' }, () => {
      noteAnswer?.(new Date(world.clusterClock.now()).toUTCString());
      if (NOT_INSTALLED.includes(kind)) throw new KubeError(404, 'the server could not find the requested resource');
      if (!VERBS[kind]?.includes(verb)) throw new Error('the model lacks this call');
      return answer();
    });
  };

  // The model validates nothing.
  const accept = () => link({ name: 'dry run' }, (): any => ({}));

  const port: Omit<KubeClient, 'apply' | 'discover'> = {
    get: ({ kind }, name) => call('get', kind, () => api.get(kind, name)),
    list: ({ kind }, listing = {}) =>
      call('list', kind, () => {
        const [field, name] = listing.fieldSelector?.split('=') ?? [];
        if (field && field !== 'metadata.name') throw new Error('the model lacks such field selectors');
        const all = kind === 'Pod' ? workloads.pods.map((pod) => pod.toObject()) : api.list(kind);
        const items = all
          .filter((object) => isSelected(object, listing) && (!name || object.metadata.name === name))
          .map((object) => (listing.metadataOnly ? { metadata: object.metadata } : (listing.slim?.(object) ?? object)));
        return { items, resourceVersion: String(api.resourceVersion) };
      }),
    create({ apiVersion, kind }, { namespace, dryRun }, object: any) {
      if (dryRun) return accept();
      if (kind === 'Event') process.eventsInPass.push(object);
      const manifest = { apiVersion, ...object, metadata: { ...object.metadata, namespace } };
      return call('create', kind, () => api.create(kind, manifest));
    },
    patch: ({ kind }, target, patch) =>
      target.dryRun
        ? accept()
        : call('patch', kind, () => {
            if (Array.isArray(patch)) throw new Error('the model lacks JSON patches');
            return api.patch(kind, target, patch);
          }),
    delete: ({ kind }, name, options) => call('delete', kind, () => api.delete(kind, name, options)),
    watch: ({ kind }, watch) => follow(world, process, kind, watch),
  };
  return complete(port as KubeClient, 'KubeClient', world);
}

/** Delivers changes in order, but late, and each kind at its own pace. It ends only by a fault. */
function follow(world: World, process: ControllerProcess, kind: string, watch: Watch<any>) {
  const { api } = world;
  const { clock } = process;
  return new Promise<void>((_, reject) => {
    if (clock.now() < world.faults.downUntil.kubernetes)
      return void clock.after(DEADLINE_MS, () => reject(new KubeError(0, 'no answer in time')));
    let lastDeliveryAt = 0;
    const forward = ({ kind: changed, before, after, resourceVersion }: Change) => {
      if (changed !== kind || !isSelected(after ?? before, watch)) return;
      const object = after ?? { ...before, metadata: { ...before.metadata, resourceVersion: String(resourceVersion) } };
      const type = after ? (before ? 'MODIFIED' : 'ADDED') : 'DELETED';
      const heldUntil = world.faults.watchHeldUntil[kind] ?? 0;
      if (heldUntil > clock.now()) world.count('stale watch events');
      lastDeliveryAt = Math.max(lastDeliveryAt, clock.now() + between(clock, 1, 30), heldUntil);
      clock.after(lastDeliveryAt - clock.now(), () => api.listeners.has(forward) && watch.onEvent({ type, object }));
    };
    api.listeners.add(forward);
    for (const change of api.changes.slice(Number(watch.resourceVersion))) forward(change);
    const end = (error?: Error) => {
      api.listeners.delete(forward);
      if (error) reject(error);
    };
    process.watches.push(end);
    watch.signal?.addEventListener('abort', () => end(new KubeError(0, 'cancelled')));
  });
}
