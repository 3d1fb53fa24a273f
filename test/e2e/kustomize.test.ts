import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { renderData } from '../../src/plugin/data.ts';
import { lintSources } from '../../src/plugin/lint/lint.ts';
import { readManifests } from '../../src/plugin/lint/manifests.ts';
import { useLocalKubectl } from '../support/local-kubectl.ts';
import { standIn } from '../support/specs.ts';

const kubectl = useLocalKubectl();

const manifest = (kind: string, name: string, spec?: object, apiVersion = 'temporal.io/v1alpha1') => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});
const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };

/** A directory with the example as `shiftboss/`, and the documents of each file. */
function repository(files: Record<string, object[]>): string {
  const root = mkdtempSync(join(tmpdir(), 'kustomize-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  cpSync('examples/kustomize', join(root, 'shiftboss'), { recursive: true });
  for (const [path, documents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), documents.map((one) => renderData(one, 'yaml')).join('---\n'));
  }
  return root;
}

async function build(root: string) {
  const text = await kubectl(['kustomize', join(root, 'overlay')]);
  const objects: any[] = readManifests(text).manifests.map(({ value }) => value);
  const find = (kind: string, name = '') =>
    objects.find((one) => one.kind === kind && one.metadata.name.includes(name));
  return { find, findings: lintSources([{ file: 'built', text }]).findings };
}

function convert(root: string, ...args: string[]) {
  const command = [join(process.cwd(), 'dist/shiftboss.js'), 'convert', '--in-place', ...args];
  return spawnSync(process.execPath, command, { cwd: root, encoding: 'utf8' });
}

const [settings, keys] = [{ name: 'settings' }, { name: 'keys' }];
const [configMapKeyRef, secretKeyRef] = [settings, keys].map((object) => ({ ...object, key: 'k' }));

test('images and generated names reach every form as they reach a Deployment, and every other reference', async () => {
  const container = (name: string) => ({
    name,
    image: 'orders:v1',
    env: [
      { name: 'A', valueFrom: { configMapKeyRef } },
      { name: 'B', valueFrom: { secretKeyRef } },
    ],
    envFrom: [{ configMapRef: settings }, { secretRef: keys }],
  });
  const template = {
    spec: {
      serviceAccountName: 'account',
      priorityClassName: 'urgent',
      imagePullSecrets: [keys],
      initContainers: [container('init')],
      containers: [container('worker')],
      volumes: [
        { name: 'a', configMap: settings },
        { name: 'b', secret: { secretName: 'keys' } },
        { name: 'c', projected: { sources: [{ configMap: settings }, { secret: keys }] } },
        { name: 'd', persistentVolumeClaim: { claimName: 'disk' } },
      ],
    },
  };
  const gate = (inputFrom: object) => ({ workflowType: 'check', inputFrom });
  const rollout = {
    strategy: 'Progressive',
    gate: gate({ configMapKeyRef }),
    steps: [{ rampPercentage: 5, gate: gate({ secretKeyRef }) }],
  };
  const objectRef = { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: 'shared' };
  const hostPort = 'temporal:7233';
  const budget = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', spec: { selector: { matchLabels: {} } } };
  const root = repository({
    'base/all.yaml': [
      manifest('Deployment', 'plain', { template }, 'apps/v1'),
      manifest('ServiceAccount', 'account', undefined, 'v1'),
      manifest('PersistentVolumeClaim', 'disk', {}, 'v1'),
      manifest('PriorityClass', 'urgent', undefined, 'scheduling.k8s.io/v1'),
      manifest('TemporalWorkerDeployment', 'deprecated', { workerOptions, template }),
      manifest('WorkerDeployment', 'older', { workerOptions, template, rollout }),
      manifest('WorkerDeployment', 'newer', {
        workerOptions,
        deployment: { template },
        versionOverrides: [{ buildID: 'v0', patch: template }],
      }),
      manifest('WorkerDeployment', 'grouped', {
        workerOptions: { ...workerOptions, connectionRef: { objectRef } },
        workerGroups: ['a', 'b'].map((name) => ({ name, deployment: { template } })),
      }),
      manifest('Connection', 'temporal', {
        hostPort,
        apiKeySecretRef: secretKeyRef,
        tls: { caCertSecretRef: keys },
        workerCredentials: { mutualTLSSecretRef: keys },
      }),
      manifest('ClusterConnection', 'shared', {
        hostPort,
        mutualTLSSecretRef: keys,
        workerCredentials: { apiKeySecretRef: secretKeyRef },
      }),
      manifest('WorkerResourceTemplate', 'budget', { workerDeploymentRef: { name: 'newer' }, template: budget }),
    ],
    'base/kustomization.yaml': [{ resources: ['all.yaml'], components: ['../shiftboss'] }],
    'overlay/kustomization.yaml': [
      {
        resources: ['../base'],
        namespace: 'shop',
        namePrefix: 'prod-',
        images: [{ name: 'orders', newName: 'example.com/orders', newTag: 'v2' }],
        configMapGenerator: [{ ...settings, literals: ['k=1'] }],
        secretGenerator: [{ ...keys, literals: ['k=2'] }],
      },
    ],
  });
  const { find, findings } = await build(root);
  const [configMap, secret] = ['ConfigMap', 'Secret'].map((kind) => find(kind).metadata.name);
  const expected = find('Deployment').spec.template;
  expect(expected.spec.containers[0]).toMatchObject({
    image: 'example.com/orders:v2',
    envFrom: [{ configMapRef: { name: configMap } }, { secretRef: { name: secret } }],
  });

  const [older, newer, grouped] = ['older', 'newer', 'grouped'].map((name) => find('WorkerDeployment', name).spec);
  const templates = [
    find('TemporalWorkerDeployment').spec.template,
    older.template,
    newer.deployment.template,
    newer.versionOverrides[0].patch,
    ...grouped.workerGroups.map((group: any) => group.deployment.template),
  ];
  expect(templates).toEqual(Array(6).fill(expected));

  const namesIn = (value: object) => [...JSON.stringify(value).matchAll(/"name":"(.*?)"/g)].map(([, name]) => name);
  expect(namesIn(older.rollout)).toEqual([configMap, secret]);
  expect(namesIn([find('Connection').spec, find('ClusterConnection').spec])).toEqual(Array(5).fill(secret));
  expect(namesIn([older.workerOptions, grouped.workerOptions, find('WorkerResourceTemplate').spec])).toEqual([
    'prod-temporal',
    'prod-shared',
    'prod-newer',
  ]);
  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
});

const patchedTo20 = (kind: string) =>
  repository({
    'base/orders.yaml': [manifest(kind, 'orders', { replicas: 1, template: standIn('v1'), workerOptions })],
    'base/kustomization.yaml': [{ resources: ['orders.yaml'] }],
    'overlay/replicas.yaml': [manifest(kind, 'orders', { replicas: 20 })],
    'overlay/kustomization.yaml': [{ resources: ['../base'], patches: [{ path: 'replicas.yaml' }] }],
  });

test("--kinds-only converts a base and its patch, and the overlay's replicas still count", async () => {
  const root = patchedTo20('TemporalWorkerDeployment');
  const before = (await build(root)).find('TemporalWorkerDeployment');
  const { status, stderr } = convert(root, '--kinds-only', 'base/orders.yaml', 'overlay/replicas.yaml');
  expect([status, stderr]).toEqual([0, expect.stringContaining('Change it in each Kustomize patch and target')]);
  expect(stderr).not.toContain('moved');
  const after = (await build(root)).find('WorkerDeployment');
  expect([after.spec.replicas, after.spec]).toEqual([20, before.spec]);
});

test('without it, convert names the paths that it moved, and lint finds the patch that was left behind', async () => {
  const root = patchedTo20('WorkerDeployment');
  const { status, stderr } = convert(root, 'base/orders.yaml');
  expect([status, stderr]).toEqual([
    0,
    expect.stringMatching(/moved spec.replicas to spec.deployment.replicas, .*spec.template to .*--kinds-only/),
  ]);
  expect((await build(root)).findings).toContainEqual(expect.objectContaining({ field: 'spec.replicas' }));
  expect(convert(root, '--to=go', 'base/orders.yaml').stderr).toMatch(
    /moved spec.deployment.replicas to spec.replicas/,
  );
});

test('the production component sets the rollout block, keeps a gate, and gives way to a label and to the overlay', async () => {
  const worker = (name: string, labels = {}) => ({
    ...manifest('WorkerDeployment', name, {
      workerOptions,
      deployment: { template: standIn('v1') },
      rollout: { gate: { workflowType: 'check' } },
    }),
    metadata: { name, labels },
  });
  const slower = { op: 'replace', path: '/spec/rollout/analysis/watchFor', value: '1h' };
  const root = repository({
    'overlay/workers.yaml': [worker('plain'), worker('special'), worker('exempt', { 'rollout-defaults': 'off' })],
    'overlay/kustomization.yaml': [
      {
        resources: ['workers.yaml'],
        components: ['../production'],
        patches: [{ target: { name: 'special' }, patch: JSON.stringify([slower]) }],
      },
    ],
  });
  cpSync('examples/production', join(root, 'production'), { recursive: true });
  const { find, findings } = await build(root);
  const rolloutOf = (name: string) => find('WorkerDeployment', name).spec.rollout;
  expect(rolloutOf('plain')).toMatchObject({
    strategy: 'Progressive',
    gate: { workflowType: 'check' },
    analysis: { watchFor: '15m' },
  });
  expect(rolloutOf('special').analysis.watchFor).toBe('1h');
  expect(rolloutOf('exempt')).toEqual({ gate: { workflowType: 'check' } });
  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
});
