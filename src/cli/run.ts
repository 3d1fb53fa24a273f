import { once } from 'node:events';
import manifest from '../../package.json' with { type: 'json' };
import { runController } from '../controller/controller.ts';
import { HttpKubeClient, type KubeClient } from '../kube/client.ts';
import { loadClusterAccess } from '../kube/config.ts';
import { KubeError } from '../kube/errors.ts';
import { namespaces } from '../kube/resources.ts';
import { Transport } from '../kube/transport.ts';
import type { Settings } from '../plan/snapshot.ts';
import { prometheusAt } from '../prometheus/client.ts';
import { systemClock as clock, sleep } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import { createLog, type Log } from '../support/log.ts';
import { TemporalPool } from '../temporal/pool.ts';
import { serveHealth } from './health.ts';
import { parseCount, type RunOptions } from './run-options.ts';
import { templateSettings } from './template-options.ts';

/** Within a pod's usual grace period. A pass that is cut short is simply made again. */
const SHUTDOWN_MS = 5_000;
const INELIGIBLE_LIMIT = 'CONTROLLER_MAX_DEPLOYMENT_VERSIONS_INELIGIBLE_FOR_DELETION';

/** `shiftboss run`. Resolves once a signal has stopped it. */
export async function run(options: RunOptions): Promise<void> {
  const log = createLog(options.logLevel);
  const maxIneligibleVersions = ineligibleLimit();
  const kube = new HttpKubeClient(new Transport(loadClusterAccess(options.kubeconfig)));
  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());

  let synced = false;
  const health = options.healthProbeBindAddress && (await serveHealth(options.healthProbeBindAddress, () => synced));
  const name = process.env.CONTROLLER_IDENTITY || 'shiftboss';
  const homeUID = await Promise.race([homeNamespaceUID(kube, log), stopped.then(() => undefined)]);
  if (homeUID === undefined) return;

  const settings: Settings = {
    identity: `${name}/${homeUID}`,
    predecessors: [name],
    version: manifest.version,
    defaultMinVersionsToKeep: options.defaultMinVersionsToKeep,
    maxIneligibleVersions,
    settledIntervalMs: options.settledCheckInterval,
  };
  const temporal = new TemporalPool(settings.identity, clock);
  const controller = runController(
    { kube, temporal, metrics: prometheusAt(options.prometheusAddress), clock, log },
    { ...settings, templates: templateSettings(options) },
    stopping.signal,
    () => {
      synced = true;
      log.info(
        { version: settings.version, identity: settings.identity, health: health && health.address() },
        'controller started',
      );
    },
  );
  await Promise.race([controller, stopped.then(() => sleep(clock, SHUTDOWN_MS))]);
  temporal.close();
  log.info({}, 'controller stopped');
}

/** Part of the identity, so that controllers of the same name in two clusters do not take each other for themselves. */
async function homeNamespaceUID(kube: KubeClient, log: Log): Promise<string> {
  const name = process.env.POD_NAMESPACE || 'default';
  for (;;) {
    try {
      const namespace = await kube.get(namespaces, { name });
      if (!namespace) throw new Error('it does not exist');
      return namespace.metadata.uid;
    } catch (error) {
      if (!(error instanceof KubeError && error.transient))
        throw new Error(`cannot read namespace ${name}, which POD_NAMESPACE names: ${messageOf(error)}`);
      log.warn({ error: error.message }, 'cannot reach the API server; retrying');
      await sleep(clock, 2_000);
    }
  }
}

function ineligibleLimit(): number | undefined {
  const text = process.env[INELIGIBLE_LIMIT];
  try {
    return text ? parseCount(text) : undefined;
  } catch (error) {
    throw new Error(`${INELIGIBLE_LIMIT} is invalid. ${messageOf(error)}`);
  }
}
