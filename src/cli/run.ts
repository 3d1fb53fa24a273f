import { randomUUID } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { runController } from '../controller/controller.ts';
import { Crowd } from '../controller/crowd.ts';
import { HttpKubeClient } from '../kube/client.ts';
import { ClusterClock } from '../kube/cluster-clock.ts';
import { loadClusterAccess } from '../kube/config.ts';
import { Election } from '../kube/lease.ts';
import { Transport } from '../kube/transport.ts';
import { createMetrics } from '../metrics/metrics.ts';
import { ScrapeGuard } from '../metrics/scrape-guard.ts';
import { post } from '../notify/post.ts';
import { prometheusAt } from '../prometheus/client.ts';
import { systemClock as clock, sleep } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import { readIfPresent } from '../support/files.ts';
import { sha256Hex } from '../support/hash.ts';
import { createLog, type Log } from '../support/log.ts';
import { TemporalPool } from '../temporal/pool.ts';
import { serveHealth, serveMetrics } from './endpoints.ts';
import type { RunOptions } from './run-options.ts';
import { homeNamespace, prometheusAccessFrom, settingsFrom } from './run-settings.ts';
import { templateSettings } from './template-options.ts';

/** For passes to finish, and then for the Lease to be released. A pass that is cut short is simply made again. */
/** Together these stay within a pod's 10 s of grace, and within the Lease, which is no longer renewed meanwhile. */
const FINISH_PASSES_MS = 5_000;
const RELEASE_LEASE_MS = 1_000;
/** That of Temporal's Go controller, so that the two never act together. */
const LEASE = '98e39f52.temporal.io';

/** `shiftboss run`. Resolves to the exit code, with which the process must then end at once. */
export async function run(options: RunOptions): Promise<number> {
  const log = createLog(options.logLevel);
  // Node would print these as plain text, in the middle of the JSON log.
  process.removeAllListeners('warning').on('warning', ({ message }) => log.warn({}, message));
  try {
    await serve(options, log);
    log.info({}, 'controller stopped');
    return 0;
  } catch (error) {
    log.error({}, messageOf(error));
    return 1;
  }
}

async function serve(options: RunOptions, log: Log): Promise<void> {
  const { watchNamespaces, watchLabelSelector: labelSelector, healthProbeBindAddress, metricsBindAddress } = options;
  const access = loadClusterAccess(options.kubeconfig);
  const clusterClock = new ClusterClock(clock);
  const connect = () => new HttpKubeClient(new Transport(access, undefined, clusterClock));
  const kube = connect();
  const stopping = new AbortController();
  // Every watch and every loop listens to it.
  setMaxListeners(0, stopping.signal);
  const stopped = once(stopping.signal, 'abort').then(() => undefined);
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());

  let synced = false;
  const telemetry = createMetrics();
  const guard = options.metricsSecure ? new ScrapeGuard({ kube, clock }) : undefined;
  const health = healthProbeBindAddress && (await serveHealth(healthProbeBindAddress, log, () => synced));
  const metrics = metricsBindAddress && (await serveMetrics(metricsBindAddress, log, telemetry.registry, guard));
  const settings = await Promise.race([settingsFrom(options, kube, log), stopped]);
  if (!settings) return;

  const lease = {
    namespace: homeNamespace(),
    name: labelSelector ? `${LEASE}-${sha256Hex(labelSelector).slice(0, 8)}` : LEASE,
  };
  // With sockets of its own, so that a renewal never waits behind a fleet's passes.
  const election = options.leaderElect
    ? new Election({ kube: connect(), clock, log }, lease, `${hostname()}_${randomUUID()}`)
    : undefined;
  let onLeaseLost: (error: unknown) => void;
  const leaseLost = new Promise<never>((_, reject) => {
    onLeaseLost = reject;
  });
  // A standby keeps its caches filled, so that it can take over at once.
  const whenSynced = async () => {
    synced = true;
    const { version, identity } = settings;
    log.info(
      { version, identity, health: health && health.address(), metrics: metrics && metrics.address() },
      'controller started',
    );
    if (!election) return;
    telemetry.leading(lease.name, false);
    if (!(await election.acquire(stopping.signal))) return;
    telemetry.leading(lease.name, true);
    log.info({ lease: lease.name }, 'leading');
    election.hold(stopping.signal).catch(onLeaseLost);
  };

  const crowd = new Crowd(clock);
  const temporal = new TemporalPool(settings.identity, clock, telemetry.temporalCall, () => crowd.patienceMs());
  const namespaces = watchNamespaces?.length ? watchNamespaces : undefined;
  const ports = {
    kube,
    temporal,
    prometheus: prometheusAt(prometheusAccessFrom(options)),
    post,
    files: { read: readIfPresent, tokenPath: options.serviceAccountTokenPath },
    telemetry,
    crowd,
    clock: clusterClock,
    log,
    namespaces,
  };
  const controller = runController(
    ports,
    {
      ...settings,
      labelSelector,
      homeNamespace: homeNamespace(),
      clusterName: options.clusterName,
      templates: templateSettings(options),
    },
    stopping.signal,
    whenSynced,
  );
  const finished = await Promise.race([
    controller.then(() => true),
    leaseLost,
    stopped.then(() => sleep(clock, FINISH_PASSES_MS)),
  ]);
  temporal.close();
  // A pass that is still under way may yet write, so the next leader must then wait for the Lease to run out.
  if (finished) await Promise.race([election?.release(), sleep(clock, RELEASE_LEASE_MS)]);
  else log.info({}, 'stopping with a pass under way');
}
