import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import { crashing, progressive, realWorker, standIn } from '../support/specs.ts';
import { Tenant } from '../support/tenant.ts';
import type { World } from '../support/world.ts';

const CONNECTION = { uiURL: 'https://temporal.example.com' };
const ORDER_EVERY_MS = 250;

/** A fleet on real servers, with a worker in each state that the dashboard draws. */
export async function stageGallery(world: World) {
  for (const namespace of ['shop', 'payments', 'reports']) await world.tenant(namespace, CONNECTION);
  const worker = (namespace: string, name: string) => new Tenant(world, namespace, name);
  await Promise.all([
    ...['emails', 'inventory', 'shipping'].map((name) => worker('shop', name).ship(standIn('v7'))),
    paused(worker('payments', 'billing')),
    deleting(worker('payments', 'ledger')),
    failing(worker('payments', 'fraud')),
    managedElsewhere(worker('shop', 'search')),
    frozen(worker('reports', 'exports')),
  ]);
  await Promise.all([rolledBack(worker('shop', 'orders')), ramping(worker('shop', 'checkout'))]);
}

async function underTraffic(tenant: Tenant, work: Promise<unknown>) {
  let isOver = false;
  const ending = work.finally(() => (isOver = true));
  for (let order = 1000; !isOver && order < 2000; order++, await delay(ORDER_EVERY_MS))
    await tenant.start('placeOrder', undefined, tenant.queue, { workflowId: `${tenant.name}-${order}` });
  await ending;
}

async function rolledBack(tenant: Tenant) {
  const build = (tag: string, env = {}) => realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue, ...env });
  const v1 = await tenant.ship(build('v1'));
  for (let count = 0; count < 3; count++) await tenant.hold(v1);
  await tenant.ship(build('v2'));
  const analysis = { interval: '4s', failureLimit: 3, workflows: { minSample: 10 }, watchFor: '15m' };
  const rollout = { ...progressive([50, '10m'], [75, '10m']), gate: { workflowType: 'checkOrders' }, analysis };
  await tenant.edit(build('v3', { FAIL_ORDERS_PERCENT: '70' }), { rollout });
  await tenant.untilRamp(50);
  await underTraffic(
    tenant,
    tenant.until('the rollback', (status) => status.rollout.aborted && !status.targetVersion.rampPercentage),
  );
}

async function ramping(tenant: Tenant) {
  await tenant.ship(standIn('v11'), { deployment: { replicas: 3, template: standIn('v11') } });
  const analysis = { interval: '4s', workflows: { minSample: 10 } };
  await tenant.edit(standIn('v12'), { rollout: { ...progressive([5, '1h'], [25, '5m'], [50, '10m']), analysis } });
  await tenant.untilRamp(5);
  await tenant.shiftboss('promote', ['--reason=the canary looks fine']);
  await tenant.untilRamp(25);
  await underTraffic(
    tenant,
    tenant.until(
      'measurements',
      (status) =>
        status.rollout.analysis?.measurements.length >= 5 &&
        status.rollout.analysis.measurements.at(-1).result === 'Passed',
    ),
  );
}

async function paused(tenant: Tenant) {
  await tenant.ship(standIn('v4'));
  await tenant.edit(standIn('v5', { REGION: 'eu' }), { rollout: progressive([10], [50, '10m']) });
  await tenant.untilPhase('Paused');
}

async function deleting(tenant: Tenant) {
  await tenant.park(await tenant.ship(standIn('v2')));
  await tenant.kubectl('delete', 'wd', tenant.name, '--wait=false');
  await tenant.untilPhase('Deleting', /workflow/);
}

async function failing(tenant: Tenant) {
  await tenant.ship(standIn('v8'));
  await tenant.edit(undefined, { deployment: { replicas: 2, progressDeadlineSeconds: 8, template: crashing('v9') } });
  await tenant.untilPhase('Degraded');
}

async function managedElsewhere(tenant: Tenant) {
  await tenant.ship(standIn('v1'));
  await eventually('the manager to change', () =>
    tenant.temporal('setWorkerDeploymentManager', { managerIdentity: 'temporal-ui' }),
  );
  await tenant.edit(standIn('v2'));
  await tenant.untilPhase('Paused');
}

async function frozen(tenant: Tenant) {
  await tenant.ship(standIn('v1'));
  const spec = { requestedBy: 'release-desk', reason: 'closing the quarter' };
  await tenant.apply({
    apiVersion: 'shiftboss.dev/v1alpha1',
    kind: 'RolloutFreeze',
    metadata: { name: 'freeze' },
    spec,
  });
  await tenant.edit(standIn('v2'));
  await tenant.untilPhase('Paused', /is ready/);
}
