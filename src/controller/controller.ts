import type { TemplateSettings } from '../api/allowed-resources.ts';
import { WorkQueue } from '../kube/queue.ts';
import type { Settings } from '../plan/snapshot.ts';
import { messageOf } from '../support/errors.ts';
import { Cluster } from './cluster.ts';
import { ConnectionReconciler } from './connections.ts';
import { watchForDrift } from './drift.ts';
import { Keyring } from './keyring.ts';
import type { Ports } from './ports.ts';
import { watchForRotation } from './rotation.ts';
import { CopyKinds } from './templates/kinds.ts';
import { TemplateReconciler } from './templates/reconciler.ts';
import { WorkerDeploymentReconciler } from './worker-deployments.ts';

const PASSES_PER_TEMPORAL_NAMESPACE = 48;

/** Runs the reconcilers until the signal aborts, then lets the passes under way finish. */
export async function runController(
  ports: Ports,
  settings: Settings & { templates: TemplateSettings },
  signal: AbortSignal,
  onSynced: () => void,
): Promise<void> {
  const { clock, log } = ports;
  const onError = (key: string, error: unknown) =>
    log.warn({ object: key, error: messageOf(error) }, 'pass failed; retrying');
  const cluster = new Cluster(ports, {
    workerDeployment: (key) => workerQueue.add(key),
    connection: (key) => connectionQueue.add(key),
    template: (key) => templateQueue.add(key),
  });
  const keyring = new Keyring(ports);
  const reconciler = new WorkerDeploymentReconciler(ports, settings, cluster, keyring, (key) =>
    connectionQueue.add(key),
  );
  const connections = new ConnectionReconciler(ports, cluster, keyring, reconciler.memories);
  const workerQueue: WorkQueue = new WorkQueue({
    clock,
    onError,
    run: (key) => reconciler.reconcile(key),
    concurrency: PASSES_PER_TEMPORAL_NAMESPACE,
    // A server that hangs then ties up only its own objects.
    laneOf(key) {
      const object = cluster.workerDeployments.get(key);
      return JSON.stringify((object && cluster.connectionOf(object)?.endpoint) ?? null);
    },
  });
  const connectionQueue: WorkQueue = new WorkQueue({
    clock,
    onError,
    run: (key) => connections.reconcile(key),
    concurrency: 8,
  });
  const copyKinds = new CopyKinds(ports, (key) => templateQueue.add(key));
  const templates = new TemplateReconciler(ports, settings.templates, cluster, copyKinds);
  const templateQueue: WorkQueue = new WorkQueue({
    clock,
    onError,
    run: (key) => templates.reconcile(key),
    concurrency: 8,
    // A kind whose webhook hangs then ties up only its own templates.
    laneOf: (key) => cluster.templates.get(key)?.spec?.template?.kind ?? '',
  });

  const loops = Promise.all([
    ...cluster.caches.map((cache) => cache.run(signal)),
    watchForRotation(ports, { cluster, keyring }, reconciler.memories, (key) => workerQueue.add(key), signal),
    watchForDrift(ports, reconciler.memories, (key) => workerQueue.add(key), signal),
  ]);
  // A pass on a cache that is still filling would take what is missing for deleted.
  await Promise.race([loops, Promise.all(cluster.caches.map((cache) => cache.synced))]);
  if (!signal.aborted) {
    workerQueue.start();
    connectionQueue.start();
    templateQueue.start();
    onSynced();
  }
  await loops;
  await Promise.all([workerQueue.stop(), connectionQueue.stop(), templateQueue.stop()]);
  copyKinds.stop();
}
