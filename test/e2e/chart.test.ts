import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHART, helm } from '../../scripts/chart/helm.ts';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { deployments, namespaces, pods, resource, secrets } from '../../src/kube/resources.ts';
import { requestToken } from '../../src/sandbox/resources.ts';
import { eventually, soon } from '../support/eventually.ts';
import { startPrometheus } from '../support/prometheus.ts';
import { progressive, standIn } from '../support/specs.ts';
import { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

// One release goes through its whole life here, so these tests run in order.
const HOME = 'shiftboss-system';
const definitions = resource<any>('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions');
const GO_VALUES = {
  webhook: { enabled: true },
  certmanager: { enabled: true },
  kubeRBACProxy: { extraArgs: [] },
  resources: { limits: { memory: '128Mi' } },
};
let notes: string;

const world = useWorld({
  async install({ kube, kubectl, directory }) {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await kube.create(namespaces, {}, { metadata: { name: HOME, labels } });
    // As an earlier version of the chart, with other CRDs.
    const older = join(directory, 'older-chart');
    cpSync(CHART, older, { recursive: true });
    const file = join(older, 'files/crds.generated.jsonl');
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('"description":"', '"description":"Outdated. '));
    notes = await release(['install', 'boss', older], GO_VALUES);
    await eventually('the CRDs to be served', () =>
      kubectl(['get', 'wd,connections,workerresourcetemplates', '-o=json']),
    );
    execFileSync(process.execPath, ['--import=tsx', 'scripts/bundle-image.ts', bundle()], { timeout: 60_000 });
  },
});
const tenant = new Tenant(world, 'shop');
const bundle = () => join(world.sandbox.directory, 'bundle');
const release = (args: string[], values?: object) =>
  helm([...args, `--namespace=${HOME}`], values, world.sandbox.kubeconfig);
const manager = (name = 'boss'): Promise<any> =>
  world.sandbox.kube.get(deployments, { namespace: HOME, name: `${name}-manager` });
const may = (...what: string[]) =>
  world.sandbox.kubectl(['auth', 'can-i', `--as=system:serviceaccount:${HOME}:boss-service-account`, ...what]).then(
    () => true,
    () => false,
  );

/** Runs the image's files as the release's pod would: with the image's entry point, and the pod's settings and account. */
async function runManager(node: string) {
  const { containers, serviceAccountName } = (await manager()).spec.template.spec;
  const entryPoint = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(readFileSync('Dockerfile', 'utf8'))![1]!).slice(1);
  const args = [...entryPoint, ...containers[0].args].map((word: string) =>
    word.replace(/^\/app/, bundle()).replace(/=:\d+$/, '=127.0.0.1:0'),
  );
  const env = Object.fromEntries(containers[0].env.map(({ name, value = HOME }: any) => [name, value]));
  env.KUBECONFIG = await world.sandbox.kubeconfigFor(HOME, serviceAccountName);
  const starts = () => world.controllerLog().filter(({ msg }) => msg === 'controller started');
  const before = world.controller ? starts().length : 0;
  world.controller = world.sandbox.spawn('controller', [node, ...args], { env });
  return eventually('the controller to start', () => starts()[before]);
}

let metricsPort: number;

test('an install runs two restricted pods, and says which values do nothing', async () => {
  await soon(async () => (await world.sandbox.kube.list(pods, { namespace: HOME })).items.length).toEqual(2);
  expect(notes.match(/\w+(?= has no effect)/g)).toEqual(['certmanager', 'kubeRBACProxy', 'webhook']);
  expect(notes).toContain('resources.limits.memory is 128Mi');
  expect((await manager()).metadata.annotations['shiftboss/values-without-effect']).toBe(
    'certmanager, kubeRBACProxy, webhook',
  );
  const [stored] = (await world.sandbox.kube.list(secrets, { namespace: HOME })).items;
  expect(Buffer.from(stored!.data!.release!, 'base64').length).toBeLessThan(2 ** 19);
});

test("the image's files alone roll a build out, under the Go controller's identity", async () => {
  // .ci/run supplies the image's Node. The other run below is always on the tests' own.
  metricsPort = (await runManager(process.env.IMAGE_NODE ?? process.execPath)).metrics.port;
  await world.tenant('shop');
  await tenant.ship(standIn('v1'));
  const { uid } = (await world.sandbox.kube.get(namespaces, { name: HOME }))!.metadata;
  expect((await tenant.routing())?.manager).toBe(`boss/${HOME}/${uid}`);
  expect(await Promise.all([may('list', 'secrets'), may('create', 'pods'), may('get', 'secrets')])).toEqual([
    false,
    false,
    true,
  ]);
});

test('the admission policy refuses a kind that is not allowed', async () => {
  const template = {
    apiVersion: 'temporal.io/v1alpha1',
    kind: 'WorkerResourceTemplate',
    metadata: { name: 'config' },
    spec: { workerDeploymentRef: { name: 'orders' }, template: { apiVersion: 'v1', kind: 'ConfigMap' } },
  };
  await soon(() => tenant.apply(template, '--dry-run=server').catch(String)).toEqual(
    expect.stringContaining('ConfigMap.core is not allowed'),
  );
});

test("a Prometheus with the reader's role evaluates the alerts and answers the dashboard's queries", async () => {
  const { kube, kubectl } = world.sandbox;
  const role = `--clusterrole=boss-${HOME}-metrics-reader`;
  await kubectl(['create', 'clusterrolebinding', 'scraper', role, '--serviceaccount=default:default']);
  const job = {
    scheme: 'https',
    honor_labels: true,
    tls_config: { insecure_skip_verify: true },
    bearer_token: await requestToken(kube, { namespace: 'default', name: 'default' }),
  };
  const alerts = `${CHART}/files/alerts.yaml`;
  const address = await startPrometheus(world, `127.0.0.1:${metricsPort}`, { job, ruleFiles: [alerts] });
  const ask = async (path: string, query = {}) => {
    const url = `${address}/api/v1/${path}?${new URLSearchParams(query).toString()}`;
    const answer: any = await (await fetch(url, { signal: AbortSignal.timeout(20_000) })).json();
    expect(answer).toMatchObject({ status: 'success' });
    return answer.data;
  };
  await tenant.edit(standIn('v2'), { rollout: progressive([25]) });
  await tenant.untilRamp(25);

  const dashboard = readFileSync(`${CHART}/files/dashboard.generated.json`, 'utf8');
  const emptyPanels = async () => {
    const empty = [];
    for (const { title, targets } of JSON.parse(dashboard).panels) {
      const query = targets[0].expr.replaceAll('$__rate_interval', '5m').replace(/\$(job|namespace|name)\b/g, '.*');
      if ((await ask('query', { query })).result.length === 0) empty.push(title);
    }
    return empty;
  };
  await soon(emptyPanels).toEqual([
    'Stuck workflows',
    'Pinned workflows',
    'Builds with work but no worker',
    'Age of deletions',
  ]);
  // Those have nothing to show during a healthy ramp, but a misspelt name would look the same.
  const named = `${dashboard} ${readFileSync(alerts, 'utf8')}`.match(/\b(shiftboss|leader)_\w+/g)!;
  expect(Object.keys(await ask('metadata'))).toEqual(
    expect.arrayContaining(named.map((name) => name.replace(/_bucket$/, ''))),
  );
  await soon(async () => (await ask('rules')).groups[0].rules.map(({ health }: any) => health)).toEqual(
    Array(9).fill('ok'),
  );
});

test('an upgrade replaces the CRDs, and a namespaced release needs no cluster-wide right', async () => {
  await world.controller.stop(30_000);
  const rbac = { restrictWatchNamespaces: ['shop'], createEndUserRoles: false };
  await release(['upgrade', 'boss', CHART], { rbac, metrics: { disableAuth: true } });
  const { items } = await world.sandbox.kube.list(definitions);
  expect(items).toHaveLength(customResourceDefinitions().length);
  expect(JSON.stringify(items)).not.toContain('Outdated.');
  const ours = '--selector=app.kubernetes.io/instance=boss';
  expect(await world.sandbox.kubectl(['get', 'clusterroles,clusterrolebindings', ours, '-o=name'])).toBe('');
  await soon(() => may('get', 'secrets', '--namespace=default')).toEqual(false);

  await runManager(process.execPath);
  const v2 = await tenant.ship(undefined, { rollout: { strategy: 'AllAtOnce' } });
  expect((await tenant.routing())?.current).toBe(v2);
});

test('an uninstall leaves the CRDs and the workers, and the plain manifests take over', async () => {
  const { kubectl, kube } = world.sandbox;
  await world.controller.stop(30_000);
  const workers = await tenant.podUIDs();
  await release(['uninstall', 'boss']);
  expect(await manager()).toBeUndefined();
  const { items } = await kube.list(definitions);
  expect(items.filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(customResourceDefinitions().length);

  for (const part of ['crds', 'controller'])
    await kubectl(['apply', '--server-side', `--kustomize=${CHART}/../../deploy/${part}`]);
  expect((await manager('shiftboss')).spec.replicas).toBe(2);
  expect((await tenant.object()).metadata.deletionTimestamp).toBeUndefined();
  expect(await tenant.podUIDs()).toEqual(workers);
});
