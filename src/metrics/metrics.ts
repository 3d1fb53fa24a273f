import { Counter, collectDefaultMetrics, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { Telemetry } from '../controller/ports.ts';
import { objectMetrics } from './objects.ts';
import { runtimeMetrics } from './runtime.ts';

/** By the reason of the Event that ends a rollout. */
const OUTCOMES: Record<string, string> = { Promoted: 'promoted', RolledBack: 'rolled_back', RolloutAborted: 'aborted' };

export interface Metrics extends Telemetry {
  registry: Registry;
  temporalCall: (method: string, result: string) => void;
  leading(lease: string, leads: boolean): void;
}

export function createMetrics(): Metrics {
  const registry = new Registry();
  const registers = [registry];
  // At its default precision, the event loop monitor alone costs over 1% of a core.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 1000 });
  let objects: () => WorkerDeployment[] = () => [];
  objectMetrics(registry, () => objects());

  const pruned = new Counter({
    name: 'shiftboss_version_records_pruned_total',
    help: 'Version records deleted.',
    registers,
    labelNames: ['namespace', 'name'],
  });
  const rollouts = new Counter({
    name: 'shiftboss_rollouts_total',
    help: 'Rollouts that ended, by outcome.',
    registers,
    labelNames: ['namespace', 'name', 'outcome'],
  });
  const durations = new Histogram({
    name: 'shiftboss_rollout_duration_seconds',
    help: 'From becoming the target to the outcome.',
    registers,
    labelNames: ['outcome'],
    buckets: exponentialBuckets(15, 3, 9),
  });
  const calls = new Counter({
    name: 'shiftboss_temporal_calls_total',
    help: 'Calls to Temporal.',
    registers,
    labelNames: ['method', 'result'],
  });
  const notifications = new Counter({
    name: 'shiftboss_notification_attempts_total',
    help: 'Attempts to deliver a notification.',
    registers,
    labelNames: ['destination', 'result'],
  });
  const leader = new Gauge({
    name: 'leader_election_master_status',
    help: '1 while this process holds the Lease.',
    registers,
    labelNames: ['name'],
  });

  return {
    registry,
    queue: runtimeMetrics(registry),
    temporalCall: (method, result) => calls.inc({ method, result }),
    notification: (destination, delivered) =>
      notifications.inc({ destination, result: delivered ? 'delivered' : 'failed' }),
    leading: (name, leads) => leader.set({ name }, Number(leads)),
    expose(source) {
      objects = source;
    },
    // A counter that starts at its first increase hides that increase from rate().
    track({ namespace, name }) {
      pruned.inc({ namespace, name }, 0);
      for (const outcome of Object.values(OUTCOMES)) rollouts.inc({ namespace, name, outcome }, 0);
    },
    event({ namespace, name }, reason, rolloutMs) {
      const outcome = OUTCOMES[reason];
      if (reason === 'VersionDeleted') pruned.inc({ namespace, name });
      if (!outcome) return;
      rollouts.inc({ namespace, name, outcome });
      durations.observe({ outcome }, rolloutMs / 1000);
    },
    forget({ namespace, name }) {
      pruned.remove({ namespace, name });
      for (const outcome of Object.values(OUTCOMES)) rollouts.remove({ namespace, name, outcome });
    },
  };
}
