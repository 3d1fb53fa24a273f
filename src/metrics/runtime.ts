import { Counter, exponentialBuckets, Gauge, Histogram, type Registry } from 'prom-client';
import type { QueueObserver } from '../kube/queue.ts';

/** The series of controller-runtime and client-go that existing alerts and dashboards use. */
export function runtimeMetrics(registry: Registry): (controller: string, concurrency: number) => QueueObserver {
  const registers = [registry];
  const buckets = exponentialBuckets(0.005, 4, 8);
  const byController = { registers, labelNames: ['controller'] };
  const byQueue = { registers, labelNames: ['controller', 'name'] };
  const passes = new Counter({
    name: 'controller_runtime_reconcile_total',
    help: 'Passes, by result.',
    registers,
    labelNames: ['controller', 'result'],
  });
  const errors = new Counter({
    name: 'controller_runtime_reconcile_errors_total',
    help: 'Passes that failed.',
    ...byController,
  });
  const time = new Histogram({
    name: 'controller_runtime_reconcile_time_seconds',
    help: 'How long a pass takes.',
    buckets,
    ...byController,
  });
  const active = new Gauge({ name: 'controller_runtime_active_workers', help: 'Passes under way.', ...byController });
  const most = new Gauge({
    name: 'controller_runtime_max_concurrent_reconciles',
    help: 'Passes allowed at once in one lane.',
    ...byController,
  });
  const depth = new Gauge({ name: 'workqueue_depth', help: 'Keys that wait for a pass.', ...byQueue });
  const adds = new Counter({ name: 'workqueue_adds_total', help: 'Keys added.', ...byQueue });
  const retries = new Counter({
    name: 'workqueue_retries_total',
    help: 'Keys added again after a failure.',
    ...byQueue,
  });
  const waited = new Histogram({
    name: 'workqueue_queue_duration_seconds',
    help: 'How long a key waits.',
    buckets,
    ...byQueue,
  });
  const worked = new Histogram({
    name: 'workqueue_work_duration_seconds',
    help: 'How long a pass takes.',
    buckets,
    ...byQueue,
  });

  return (controller, concurrency) => {
    const queue = { controller, name: controller };
    most.set({ controller }, concurrency);
    // A series that starts at its first increase hides that increase from rate().
    for (const result of ['success', 'error', 'requeue', 'requeue_after']) passes.inc({ controller, result }, 0);
    for (const series of [errors, active]) series.inc({ controller }, 0);
    for (const series of [depth, adds, retries]) series.inc(queue, 0);
    return {
      added() {
        adds.inc(queue);
        depth.inc(queue);
      },
      started(waitedMs) {
        depth.dec(queue);
        active.inc({ controller });
        waited.observe(queue, waitedMs / 1000);
      },
      finished(tookMs, result) {
        active.dec({ controller });
        passes.inc({ controller, result });
        time.observe({ controller }, tookMs / 1000);
        worked.observe(queue, tookMs / 1000);
        if (result !== 'error') return;
        errors.inc({ controller });
        retries.inc(queue);
      },
    };
  };
}
