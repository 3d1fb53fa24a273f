import type { TemplateSettings } from '../api/allowed-resources.ts';
import { type QueueOptions, WorkQueue } from '../kube/queue.ts';
import type { Settings } from '../plan/core/snapshot.ts';
import { messageOf } from '../support/errors.ts';
import { Cluster, type ClusterListener } from './cluster.ts';
import { CommandReconciler } from './commands/reconciler.ts';
import { Keyring } from './connection/keyring.ts';
import { ConnectionReconciler } from './connection/reconciler.ts';
import { watchForRotation } from './connection/rotation.ts';
import { watchDeprecatedKinds } from './deprecated/caches.ts';
import { reconcileOldConnection, reconcileOldWorker } from './deprecated/old-objects.ts';
import { Succession } from './deprecated/succession.ts';
import { destinationOf, Notifier, type NotifierSettings } from './notifications/notifier.ts';
import { runNotifyTest } from './notifications/test-command.ts';
import type { Ports } from './ports.ts';
import { CopyKinds } from './templates/kinds.ts';
import { TemplateReconciler } from './templates/reconciler.ts';
import { watchForDrift } from './worker-deployment/drift.ts';
import { WorkerDeploymentReconciler } from './worker-deployment/reconciler.ts';

/** With more at once, a fleet's rollouts only queue inside the server, and cost more calls and memory meanwhile. */
const PASSES_PER_TEMPORAL_NAMESPACE = 24;
const OTHER_PASSES = 8;

/** Runs the reconcilers until the signal aborts, then lets the passes under way finish. None starts before `whenSynced` resolves. */
export async function runController(
  ports: Ports,
  settings: Settings & NotifierSettings & { templates: TemplateSettings; labelSelector?: string },
  signal: AbortSignal,
  whenSynced: () => Promise<void>,
): Promise<void> {
  const { clock, log, telemetry } = ports;
  const queues: WorkQueue[] = [];
  const queueFor = (
    name: string,
    {
      concurrency = OTHER_PASSES,
      ...options
    }: Pick<QueueOptions, 'run' | 'laneOf' | 'priorityOf'> & { concurrency?: number },
  ) => {
    const onError = (key: string, error: unknown) =>
      log.warn({ controller: name, object: key, error: messageOf(error) }, 'pass failed; retrying');
    const queue = new WorkQueue({
      ...options,
      concurrency,
      clock,
      onError,
      observer: telemetry.queue(name, concurrency),
    });
    queues.push(queue);
    return (key: string) => queue.add(key);
  };
  const wake: ClusterListener = {
    workerDeployment: queueFor('workerdeployment', {
      run: (key) => (succession.isDue(key) ? succession.run(key) : workers.reconcile(key)),
      concurrency: PASSES_PER_TEMPORAL_NAMESPACE,
      priorityOf: (key) => workers.priorityOf(key),
      // A server that hangs then ties up only its own objects.
      laneOf(key) {
        const object = cluster.workerDeployments.get(key);
        return JSON.stringify((object && cluster.connectionOf(object)?.endpoint) ?? null);
      },
    }),
    connection: queueFor('connection', { run: (key) => connections.reconcile(key) }),
    template: queueFor('workerresourcetemplate', {
      run: async (key) => succession.postponesTemplate(key) ?? templates.reconcile(key),
      // A kind whose webhook hangs then ties up only its own templates.
      laneOf: (key) => cluster.templates.get(key)?.spec?.template?.kind ?? '',
    }),
    commands: queueFor('rolloutcommand', { run: (namespace) => commands.reconcile(namespace) }),
    outbox: queueFor('notification-route', { run: (key) => notifier.route(key) }),
  };
  // One at a time for each destination, which then holds up only itself.
  const lane = queueFor('notification', { run: (key) => notifier.deliver(key), concurrency: 1, laneOf: destinationOf });
  const notifyTest = queueFor('notification-test', { run: (key) => runNotifyTest({ ports, cluster }, notifier, key) });
  const deprecated = watchDeprecatedKinds(ports, wake, {
    workerDeployment: queueFor('deprecated-twd', { run: (key) => reconcileOldWorker(ports, key) }),
    connection: queueFor('deprecated-tc', { run: (key) => reconcileOldConnection(ports, key) }),
  });
  const cluster: Cluster = new Cluster(ports, deprecated.listener, settings.labelSelector);
  const succession = new Succession(ports, cluster);
  const keyring = new Keyring(ports);
  const copyKinds = new CopyKinds(ports, wake.template);
  const notifier: Notifier = new Notifier(ports, settings, cluster, { ...wake, lane });
  const commands: CommandReconciler = new CommandReconciler(ports, cluster, notifyTest);
  const workers = new WorkerDeploymentReconciler(ports, settings, { cluster, keyring, notifier }, wake.connection);
  const connections = new ConnectionReconciler(ports, cluster, keyring, workers.memories);
  const templates = new TemplateReconciler(ports, settings.templates, cluster, copyKinds);

  const loops = Promise.all([
    ...[...cluster.caches, ...cluster.steering.caches, ...deprecated.caches].map((cache) => cache.run(signal)),
    watchForRotation(ports, { cluster, keyring }, workers.memories, wake.workerDeployment, signal),
    watchForDrift(ports, workers.memories, wake.workerDeployment, signal),
  ]);
  // A pass on a cache that is still filling would take what is missing for deleted.
  const filling = [...cluster.caches, ...cluster.steering.caches].map((cache) => cache.settled);
  await Promise.race([loops, Promise.all(filling).then(whenSynced)]);
  if (!signal.aborted) {
    telemetry.expose(() => cluster.workerDeployments.all());
    for (const queue of queues) queue.start();
  }
  const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
  if (!signal.aborted) await Promise.race([aborted, loops]);
  await Promise.all([...queues.map((queue) => queue.stop()), loops]);
  copyKinds.stop();
}
