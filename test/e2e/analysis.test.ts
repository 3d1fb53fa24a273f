import { beforeAll, describe, expect, test, vi } from 'vitest';
import { CASES } from '../support/bad-build-cases.ts';
import { underTraffic, workerWith } from '../support/bad-builds.ts';
import { serveMetrics, startPrometheus } from '../support/prometheus.ts';
import { changes, conditionOf, NO_DELAYS, progressive, realWorker, standIn } from '../support/specs.ts';
import { TemporalProxy } from '../support/temporal-proxy.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
// Workflow traffic is the heaviest load that tests put on the server.
vi.setConfig({ maxConcurrency: 3 });

const latency = (build: string, value: string) => `latency{deployment="metrics_orders",build="${build}"} ${value}`;

beforeAll(async () => {
  const target = await serveMetrics(world, () => [
    latency('slow', '0.9'),
    latency('fast', '0.1'),
    latency('nan', 'NaN'),
  ]);
  const address = await startPrometheus(world, target);
  await world.killController();
  await world.startController([`--prometheus-address=${address}`]);
});

const worker = (tenant: Tenant, tag: string, failing = 0) =>
  realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue, FAIL_ORDERS_PERCENT: String(failing) });
const analysed = (analysis: object, first = '2s') => ({
  rollout: { ...progressive([50, first], [80, '1s']), analysis: { interval: '3s', failureLimit: 1, ...analysis } },
});
const rampsOf = (tenant: Tenant) =>
  changes(tenant.statuses().flatMap((status) => status.targetVersion.rampPercentage ?? []));
const lastCheck = (status: any) => status.rollout.analysis?.measurements.at(-1).checks[0];

async function expectRolledBack(tenant: Tenant, v1: string, evidence: RegExp) {
  const status = await tenant.until(
    'the ramp to be cleared',
    (status) => status.rollout.aborted && !status.targetVersion.rampPercentage,
  );
  expect(status).toMatchObject({
    phase: 'Degraded',
    message: expect.stringMatching(evidence),
    rollout: { aborted: { by: 'Analysis' } },
  });
  expect(conditionOf(status, 'Stalled')).toMatchObject({ status: 'True', reason: 'RolloutAborted' });
  expect(await tenant.routing()).toMatchObject({ current: v1, ramping: undefined });
  expect(rampsOf(tenant)).toEqual([50]);
  expect(await tenant.warnings()).toEqual(['RolloutAborted']);
  return status;
}

describe.concurrent('analysis of workflows', () => {
  test('rolls back a build that fails half of them, and keeps the evidence', async () => {
    const tenant = await world.tenant('half');
    const v1 = await tenant.ship(standIn('v1'), analysed({ workflows: {} }));
    await tenant.edit(worker(tenant, 'v2', 50));
    await tenant.untilRamp(50);
    const status = await underTraffic(tenant, () =>
      expectRolledBack(
        tenant,
        v1,
        /2 measurements failed.*workflows: \d+ of \d+ placeOrder workflows failed.*fails in activity fulfilOrder with OrderFailed/,
      ),
    );
    expect(lastCheck(status)).toMatchObject({ result: 'Failed', baseline: { failed: 0 } });
    expect(lastCheck(status).value).toBeGreaterThan(5);
  });

  test('rolls back a build whose first task always throws, and its workflows then finish on the old one', async () => {
    const tenant = await world.tenant('throwing');
    const v1 = await tenant.ship(standIn('v1'), analysed({ workflows: {} }));
    await tenant.edit(await workerWith(tenant, 'typescript', 'v2', 'throws'));
    await tenant.untilRamp(50);
    const early = await Promise.all(Array.from({ length: 10 }, () => tenant.start('placeOrder')));
    await underTraffic(tenant, () =>
      expectRolledBack(tenant, v1, /workflows failed or got stuck \(100%.*task of placeOrder keeps failing, as in/),
    );
    expect(await Promise.all(early.map((handle) => handle.result()))).toEqual(Array(10).fill(v1));
  });

  // `npm run test:slow` runs every case with both SDKs.
  test('rolls back a TypeScript build that cannot replay open workflows', async () => {
    await CASES['cannot replay open workflows'](await world.tenant('replay'), 'typescript');
  });

  test('rolls back a Python build whose activity retries for ever', async () => {
    await CASES['retries an activity for ever'](await world.tenant('retrying'), 'python');
  });

  test('waits for a sample, says so, and promotes a healthy build once it has one', async () => {
    const tenant = await world.tenant('healthy');
    await tenant.ship(standIn('v1'), analysed({ workflows: {} }));
    const v2 = await tenant.edit(standIn('v2'));
    await tenant.untilPhase('RollingOut', /at 50%.*waiting for the analysis.*only 0 of the 20 workflows needed/);
    const status = await underTraffic(tenant, () => tenant.untilPhase('Running'));
    expect([status.currentVersion.buildID, rampsOf(tenant)]).toEqual([v2, [50, 80]]);
    expect(lastCheck(status).target.started).toBeGreaterThanOrEqual(20);
  });

  test('aborts nothing when both builds fail alike, and says why', async () => {
    const tenant = await world.tenant('outage');
    await tenant.ship(worker(tenant, 'v1', 100), analysed({ workflows: {}, maxWait: '1s' }));
    await tenant.edit(worker(tenant, 'v2', 100));
    await tenant.untilRamp(50);
    const status = await underTraffic(tenant, () => tenant.untilPhase('Paused', /both builds are failing/));
    expect(status.rollout.analysis.failures).toBe(0);
    expect([conditionOf(status, 'Progressing').reason, rampsOf(tenant)]).toEqual(['AnalysisInconclusive', [50]]);
  });

  test.for([
    ['Promote', 'Running', /is current/],
    ['Abort', 'Degraded', /no verdict in 2s.*only 0 of the 20/],
  ] as const)('leaves a build with no traffic to onInconclusive: %s', async ([onInconclusive, phase, message]) => {
    const tenant = await world.tenant(`idle-${onInconclusive.toLowerCase()}`);
    await tenant.ship(standIn('v1'), analysed({ workflows: {}, maxWait: '2s', onInconclusive }));
    await tenant.edit(standIn('v2'));
    expect(lastCheck(await tenant.untilPhase(phase, message)).result).toBe('Inconclusive');
  });

  test('does not advance on failed reads', async () => {
    const proxy = await TemporalProxy.start(world);
    const tenant = await world.tenant('unread', { hostPort: proxy.address });
    await tenant.ship(standIn('v1'), analysed({ workflows: { minSample: 1 } }));
    proxy.interfere = (method) =>
      method === 'ListWorkflowExecutions' ? { code: 14, message: 'visibility is down' } : undefined;
    await tenant.edit(standIn('v2'));
    await underTraffic(tenant, async () => {
      await tenant.untilPhase('RollingOut', /waiting for the analysis.*cannot be counted: visibility is down/);
      expect(rampsOf(tenant)).toEqual([50]);
      proxy.interfere = () => undefined;
      await tenant.untilPhase('Running');
    });
  });
});

describe.concurrent('analysis by Prometheus', () => {
  test('rolls back a build that breaches a limit, never passes on a doubtful reply, and promotes a good build', async () => {
    const tenant = await world.tenant('metrics');
    const query = 'latency{deployment="{{temporal_worker_deployment_name}}",build="{{temporal_worker_build_id}}"}';
    const next = (unsafeCustomBuildID: string, expression = query) =>
      tenant.edit(standIn('v2'), {
        ...analysed({ interval: '1s', prometheus: [{ name: 'p99', query: expression, max: 0.5 }] }),
        workerOptions: { unsafeCustomBuildID },
      });
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    await next('slow');
    await expectRolledBack(tenant, v1, /p99: 0.9 is above the maximum of 0.5/);

    await next('nan');
    await tenant.untilPhase('RollingOut', /waiting for the analysis.*p99: the query returned NaN/);
    await next('nan', 'absent_series');
    await tenant.untilPhase('RollingOut', /p99: the query returned no series/);
    await next('nan', 'latency{');
    await tenant.untilPhase('RollingOut', /p99: Prometheus refuses the query: .*parse error/);
    await next('nan', 'latency[1m]');
    await tenant.untilPhase('RollingOut', /p99: the query must return a scalar or an instant vector/);
    expect(rampsOf(tenant)).toEqual([50]);

    await next('fast');
    expect(lastCheck(await tenant.untilPhase('Running'))).toMatchObject({ result: 'Passed', value: 0.1 });
  });
});
