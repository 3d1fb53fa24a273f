import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { systemClock } from '../../src/support/clock.ts';
import { forEachAtOnce } from '../../src/support/concurrency.ts';
import { TemporalPool } from '../../src/temporal/pool.ts';
import { authority, issue } from '../support/certificates.ts';
import { NO_PROXIES, startForwardProxy } from '../support/forward-proxy.ts';
import { running, scratchFile } from '../support/local-network.ts';
import { standIn } from '../support/specs.ts';
import { useWorld } from '../support/use-world.ts';
import { SHIFTBOSS } from '../support/world.ts';

// As behind one of five frontends.
const world = useWorld({ temporalConfig: { 'frontend.globalNamespaceWorkerDeploymentReadRPS': 10 } });

async function shiftboss(args: string[], env: object = { KUBECONFIG: world.sandbox.kubeconfig }) {
  const [node, ...script] = SHIFTBOSS;
  return promisify(execFile)(node!, [...script, ...args], { env: { ...env }, timeout: 120_000 }).then(
    ({ stdout }) => stdout,
    ({ stderr }) => stderr,
  );
}

test('the plugin impersonates a user and groups', async () => {
  const shop = await world.tenant('impersonated', false);
  await shop.kubectl('create', 'role', 'reader', '--verb=list', '--resource=workerdeployments');
  await shop.kubectl('create', 'rolebinding', 'reader', '--role=reader', '--group=on-call');
  const list = ['list', '--namespace=impersonated', '--output=json'];
  expect(await shiftboss([...list, '--as=opérateur', '--as-uid=7'])).toContain('User "opérateur" cannot list');
  const asOnCall = await shiftboss(['--as-group=on-call', ...list, '--as=opérateur', '--as-group=other']);
  expect(JSON.parse(asOnCall).items).toEqual([]);
});

test("a budget learns the server's lower limit from its refusals", async () => {
  let refusals = 0;
  const pool = new TemporalPool('tester', systemClock, (_, result) => (refusals += Number(result === 'busy')));
  onTestFinished(() => pool.close());
  const gateway = pool.gatewayFor({ hostPort: world.sandbox.temporalAddress, namespace: 'default' });
  const refusalsAmong = async (calls: number) => {
    refusals = 0;
    await forEachAtOnce(Array.from({ length: calls }), 5, async () => {
      await gateway.describeDeployment('absent').catch(() => {});
    });
    return refusals;
  };
  expect(await refusalsAmong(60)).toBeGreaterThan(0);
  // At the full budget of 35 a second, the server would refuse about 28 of these.
  expect(await refusalsAmong(40)).toBeLessThan(10);
});

test('the controller and the plugin work where only a proxy knows the servers, and replies are large', async () => {
  const kubeconfig = parse(readFileSync(world.sandbox.kubeconfig, 'utf8'));
  const { cluster } = kubeconfig.clusters[0];
  const ports: Record<string, number> = { 'api.test:6443': Number(new URL(cluster.server).port) };
  Object.assign(cluster, { server: 'https://api.test:6443', 'tls-server-name': 'kubernetes' });
  const ca = authority('company');
  const proxy = await running(startForwardProxy(ports, { login: 'me:hunter2', tls: issue(ca, '127.0.0.1') }));
  const env = {
    ...NO_PROXIES,
    HTTPS_PROXY: proxy.url,
    NODE_EXTRA_CA_CERTS: scratchFile(ca.cert),
    KUBECONFIG: scratchFile(JSON.stringify(kubeconfig)),
  };
  await world.killController();
  await world.startController(['--leader-elect'], env);

  const shop = await world.tenant('proxied', { hostPort: 'temporal.test:7233' });
  const { temporalAddress } = world.sandbox;
  const v1 = await shop.deploy({ deployment: { template: standIn('v1', { TEMPORAL_ADDRESS: temporalAddress }) } });
  const refusal = `the proxy answered 403 Forbidden (through the proxy ${proxy.name})`;
  await shop.until('the proxy to be named', ({ message }) => message.includes(refusal));
  ports['temporal.test:7233'] = Number(temporalAddress.split(':')[1]);
  await shop.untilPhase('Running');

  const memo = { padding: 'x'.repeat(1_500_000) };
  for (let count = 0; count < 3; count++) await shop.hold(v1, { byOverride: true, startDelay: '1h', memo });
  const listed = await shiftboss(['workflows', 'orders', '--namespace=proxied', `--build=${v1}`], env);
  expect(listed.match(/holdOrder/g)).toHaveLength(3);
  expect(new Set(proxy.requests)).toEqual(new Set(['CONNECT api.test:6443', 'CONNECT temporal.test:7233']));
  expect(JSON.stringify([world.controllerLog(), shop.statuses()])).not.toContain('hunter2');
});
