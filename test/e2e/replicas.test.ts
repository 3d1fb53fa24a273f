import { get } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { leases } from '../../src/kube/lease.ts';
import { eventually, soon } from '../support/eventually.ts';
import { conditionOf, NO_DELAYS, standIn } from '../support/specs.ts';
import { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

// These tests run several controllers, and so run one at a time.
const ELECTED = ['-leader-elect', '--metrics-bind-address=127.0.0.1:0', '--zap-log-level', 'info'];
const world = useWorld({ controllerFlags: ELECTED });

const lastStart = () => world.controllerLog().findLast(({ msg }) => msg === 'controller started');
const scrape = async (port: number) =>
  (await fetch(`http://127.0.0.1:${port}/metrics`, { signal: AbortSignal.timeout(20_000) })).text();
const ourLeases = async () =>
  (await world.sandbox.kube.list(leases)).items.filter(({ metadata }) =>
    metadata.name.startsWith('98e39f52.temporal.io'),
  );

test('only the leader acts and exports objects, a standby takes over, and one that loses the Lease exits', async () => {
  const first = { process: world.controller, port: lastStart().metrics.port };
  const tenant = await world.tenant('failover');
  await tenant.ship(standIn('v1'), { sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } });
  const { port } = (await world.startController()).metrics;
  await tenant.ship(standIn('v2'));
  await tenant.until('v1 to be pruned', (status) => status.versionCount === 1);

  const labels = 'namespace="failover",name="orders"';
  expect((await scrape(first.port)).split('\n')).toEqual(
    expect.arrayContaining([
      'leader_election_master_status{name="98e39f52.temporal.io"} 1',
      `shiftboss_phase{${labels},phase="Running"} 1`,
      `shiftboss_versions{${labels},status="Current"} 1`,
      `shiftboss_version_records{${labels}} 1`,
      `shiftboss_version_records_limit{${labels}} 100`,
      `shiftboss_version_records_pruned_total{${labels}} 1`,
      `shiftboss_rollouts_total{${labels},outcome="promoted"} 2`,
      'shiftboss_rollout_duration_seconds_count{outcome="promoted"} 2',
      'shiftboss_temporal_calls_total{method="setWorkerDeploymentCurrentVersion",result="ok"} 2',
      expect.stringMatching(
        /^controller_runtime_reconcile_total\{controller="workerdeployment",result="requeue_after"\} [1-9]/,
      ),
      expect.stringMatching(/^workqueue_adds_total\{controller="workerdeployment",name="workerdeployment"\} [1-9]/),
    ]),
  );
  const standby = await scrape(port);
  expect(standby).toContain('leader_election_master_status{name="98e39f52.temporal.io"} 0');
  expect(standby).not.toMatch(/^shiftboss_/m);

  const [before] = await ourLeases();
  first.process.kill('SIGTERM');
  expect(await first.process.exited).toMatchObject({ code: 0 });
  await tenant.ship(standIn('v3'));
  const [after] = await ourLeases();
  expect([after.spec?.leaseTransitions, after.spec?.holderIdentity === before.spec?.holderIdentity]).toEqual([
    1,
    false,
  ]);
  await tenant.kubectl('delete', 'wd', 'orders');
  await soon(async () => (await scrape(port)).includes(labels)).toEqual(false);

  await world.sandbox.kube.patch(leases, after.metadata, { spec: { holderIdentity: 'another-program' } });
  expect(await world.controller.exited).toMatchObject({ code: 1 });
  expect(world.controllerLog().at(-1)).toMatchObject({
    level: 'error',
    msg: expect.stringMatching(/another controller has taken Lease/),
  });
});

test("shards keep to their own objects and namespaces, and leave each other's Connection finalizer alone", async () => {
  const blue = await world.tenant('shared');
  const green = new Tenant(world, 'shared', 'billing');
  const outside = await world.tenant('outside');
  const shard = async (colour: string) => {
    await world.startController([
      '--leader-elect',
      '--watch-namespaces=shared, default',
      `--watch-label-selector=shard=${colour}`,
    ]);
    return world.controller;
  };
  const apply = (tenant: Tenant, shard: string, spec: object = {}) =>
    tenant.apply({
      ...tenant.manifest({ deployment: { replicas: 1, template: standIn('v1') }, ...spec }),
      metadata: { name: tenant.name, labels: { shard } },
    });
  await Promise.all([apply(blue, 'blue'), apply(green, 'green'), apply(outside, 'blue')]);

  const shards = [await shard('blue')];
  await blue.untilPhase('Running');
  expect([(await green.object()).status, (await outside.object()).status]).toEqual(
    Array(2).fill({ observedGeneration: -1 }),
  );
  shards.push(await shard('green'));
  await green.untilPhase('Running');
  expect(await ourLeases()).toHaveLength(3);

  const connectionRef = { objectRef: { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: 'temporal' } };
  await apply(blue, 'blue', { workerOptions: { connectionRef } });
  expect(conditionOf(await blue.untilPhase('Degraded'), 'Stalled')).toMatchObject({
    status: 'True',
    reason: 'ClusterConnectionUnsupported',
  });
  expect(await blue.kubectl('get', 'connection', 'temporal', '--output=jsonpath={.metadata.finalizers}')).toContain(
    'delete-protection',
  );
  for (const process of shards) await process.stop();
  await outside.kubectl('delete', 'wd', 'orders');
});

test('a predecessor is displaced by flag, another manager only by command, and secure metrics need the right', async () => {
  const { metrics } = await world.startController([
    '--predecessor-identities=old/cluster',
    '--metrics-bind-address=127.0.0.1:0',
    '--metrics-secure',
  ]);
  const tenant = await world.tenant('identities');
  await tenant.ship(standIn('v1'));
  await tenant.temporal('setWorkerDeploymentManager', { self: true, identity: 'old/cluster' });
  await tenant.ship(standIn('v2'));
  await tenant.temporal('setWorkerDeploymentManager', { self: true, identity: 'older/cluster' });
  await tenant.edit(standIn('v3'));
  await tenant.untilPhase('Paused', /older\/cluster manages/);
  expect(await tenant.command('claim')).toMatchObject({ accepted: true });
  await tenant.untilPhase('Running');

  const status = (token?: string) =>
    new Promise((resolve, reject) => {
      const options = {
        rejectUnauthorized: false,
        headers: token ? { authorization: `Bearer ${token}` } : {},
        signal: AbortSignal.timeout(20_000),
      };
      get(
        `https://127.0.0.1:${metrics.port}/metrics`,
        options,
        (response) =>
          void text(response).then((body) => resolve([response.statusCode, body.includes('shiftboss_phase')]), reject),
      ).on('error', reject);
    });
  await tenant.kubectl('create', 'serviceaccount', 'scraper');
  const token = (await tenant.kubectl('create', 'token', 'scraper')).trim();
  expect([await status(), await status('nonsense'), await status(token)]).toEqual([
    [401, false],
    [401, false],
    [403, false],
  ]);
  await tenant.kubectl('create', 'clusterrole', 'scraper', '--verb=get', '--non-resource-url=/metrics');
  await tenant.kubectl(
    'create',
    'clusterrolebinding',
    'scraper',
    '--clusterrole=scraper',
    '--serviceaccount=identities:scraper',
  );
  await eventually('the right to apply', async () => String(await status(token)) === '200,true');
});
