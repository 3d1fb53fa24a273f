import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { convertText } from '../../../src/migrate/convert/text.ts';
import type { ConvertOptions } from '../../../src/migrate/options.ts';
import { renderData } from '../../../src/plugin/data.ts';
import { lintSources } from '../../../src/plugin/lint/lint.ts';
import { readManifests } from '../../../src/plugin/lint/manifests.ts';
import { progressive, standIn } from '../../support/specs.ts';

const convert = (text: string, to: ConvertOptions['to'] = 'shiftboss', more = {}) => convertText(text, { to, ...more });
const valueIn = (text: string): any => readManifests(text).manifests[0]!.value;
const messages = (text: string, to?: ConvertOptions['to']) => convert(text, to).findings.map(({ message }) => message);
const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };
const manifest = (kind: string, fields: object) => ({
  apiVersion: 'temporal.io/v1alpha1',
  kind,
  metadata: { name: 'orders' },
  ...fields,
});
const worker = (spec: object, status?: object) =>
  renderData(
    manifest('WorkerDeployment', { spec: { workerOptions, deployment: { template: standIn('v1') }, ...spec }, status }),
    'yaml',
  );

const OTHER = '# Left alone.\napiVersion:   v1\nkind: ConfigMap\ndata: {  a: on }\n';
const OLD = `${OTHER}---
# The orders worker.
apiVersion: temporal.io/v1alpha1
kind: TemporalWorkerDeployment # renamed
metadata:
  name: orders
spec:
  rollout: {strategy: AllAtOnce}
  # Enough for a sale.
  replicas: 3 # not fewer
  template:
    spec:
      containers:
        - name: worker # the only one
          image: "orders:v1"
      volumes:
        - name: keys
          secret: {secretName: keys, defaultMode: 0440}
  sunset: {}
  workerOptions: {connectionRef: {name: temporal}, temporalNamespace: default}
`;

test('the old kind and form are rewritten around their comments, and back', () => {
  const { text, findings } = convert(OLD);
  const renamed = OLD.replace('TemporalWorker', 'Worker');
  const moved = /( {2}# Enough[^]*0440}\n)/;
  expect([text, findings]).toEqual([
    renamed.replace(moved, (lines) => `  deployment:\n${lines.replace(/^ /gm, '   ')}`),
    [],
  ]);
  expect(convert(text, 'go').text).toBe(renamed);
  expect(convert(text).text).toBe(text);
});

test('aliases and merge keys keep their meaning when their anchors move or change', () => {
  const source = OLD.replace('replicas: 3', '<<: {minReadySeconds: &n 4}\n  replicas: *n').replace(
    'sunset: {}',
    'revisionHistoryLimit: *n',
  );
  const { spec } = readManifests(convert(source).text).manifests[1]!.value as any;
  expect(spec).toMatchObject({ revisionHistoryLimit: 4, deployment: { replicas: 4, minReadySeconds: 4 } });
});

test('a list from kubectl stays JSON, and loses what belonged to the stored objects', () => {
  const metadata = { name: 'temporal', uid: 'u', resourceVersion: '7', finalizers: ['temporal.io/migration-guard'] };
  const items = [
    manifest('TemporalConnection', { metadata, spec: { hostPort: 'temporal:7233' }, status: {} }),
    manifest('WorkerResourceTemplate', { spec: { temporalWorkerDeploymentRef: { name: 'orders' } } }),
  ];
  expect(JSON.parse(convert(JSON.stringify({ kind: 'List', items })).text).items).toEqual([
    manifest('Connection', { metadata: { name: 'temporal' }, spec: { hostPort: 'temporal:7233' } }),
    manifest('WorkerResourceTemplate', { spec: { workerDeploymentRef: { name: 'orders' } } }),
  ]);
});

test('only a named Deployment becomes a WorkerDeployment, and lint accepts it', () => {
  const spec = { replicas: 2, selector: { matchLabels: { app: 'orders' } }, template: standIn('v1') };
  const source = renderData(manifest('Deployment', { apiVersion: 'apps/v1', spec }), 'yaml').replace(
    'selector:',
    'selector: # why',
  );
  expect(convert(source).text).toBe(source);
  const { text } = convert(source, 'shiftboss', {
    deployment: ['orders'],
    connection: 'temporal',
    temporalNamespace: 'default',
  });
  expect(valueIn(text).spec).toEqual({
    workerOptions,
    deployment: { replicas: 2, template: standIn('v1') },
    rollout: { ...progressive([5, '10m'], [25, '10m'], [50, '10m']), analysis: { workflows: {} } },
  });
  expect(text).toContain('# why');
  expect(lintSources([{ file: 'f', text }]).findings.filter(({ severity }) => severity === 'error')).toEqual([]);
});

test('going back holds a paused rollout and a held step, and warns of a deletion under way', () => {
  const rollout = {
    strategy: 'Progressive',
    paused: true,
    steps: [{ rampPercentage: 5, pauseDuration: '1s' }, { rampPercentage: 50 }],
  };
  const source = worker({ rollout }, { phase: 'Deleting', targetVersion: { buildID: 'v1', status: 'Current' } });
  const { spec, status } = valueIn(convert(source, 'go').text);
  expect(spec.rollout.strategy).toBe('Manual');
  expect(spec.rollout.steps.map((step: any) => step.pauseDuration)).toEqual(['30s', '87600h']);
  expect(status.phase).toBeUndefined();
  expect(messages(source, 'go').at(-1)).toMatch(/status.phase Deleting.*without waiting for pinned workflows/);
});

test("going back keeps the first group's own settings, and warns of credentials and a selector that are lost", () => {
  const own = { drainingDeployment: { replicas: 1 }, deploymentLabels: { tier: 'gold' } };
  const workerGroups = [{ name: 'main', deployment: { replicas: 3, template: standIn('v1') }, ...own }];
  const rollout = { strategy: 'AllAtOnce', minAvailablePercentage: 50 };
  const source = worker({ deployment: undefined, workerGroups, rollout, deploymentLabels: { team: 'a' } });
  const older = convert(source, 'go-1.14').text;
  expect(valueIn(older).spec).toMatchObject({ ...own, deploymentLabels: { team: 'a', tier: 'gold' } });
  expect(valueIn(older).spec.rollout).toEqual({ strategy: 'AllAtOnce' });
  expect(valueIn(convert(older).text)).toEqual(valueIn(source));

  const spec = { hostPort: 'temporal:7233', apiKeyFile: '/key', namespaceSelector: { matchLabels: { team: 'a' } } };
  expect(messages(renderData(manifest('ClusterConnection', { spec }), 'yaml'), 'go-1.14')).toEqual([
    expect.stringMatching(/apiKeyFile .*NO CREDENTIALS/),
    expect.stringMatching(/namespaceSelector .*EVERY namespace/),
  ]);
});

test('an edit made in the older form wins, and what it displaced stays carried', () => {
  const older = convert(worker({ rollout: { strategy: 'Progressive', steps: [{ rampPercentage: 50 }] } }), 'go').text;
  const edited = older.replace('rampPercentage: 50', 'rampPercentage: 70');
  const { metadata, spec } = valueIn(convert(edited).text);
  expect(spec.rollout.steps[0].rampPercentage).toBe(70);
  expect(metadata.annotations['shiftboss/carried']).toContain('"rampPercentage":50');
  expect(messages(edited)).toEqual([expect.stringContaining('spec.rollout.steps is not restored')]);
});

test.for([
  [worker({ template: standIn('v2') }), /exactly one of deployment/],
  [
    worker({}).replace('name: orders', '{name: orders, annotations: {shiftboss/carried: "[1"}}'),
    /shiftboss\/carried is damaged/,
  ],
  [worker({}).replace('name: orders', 'name:'), /metadata.name is missing/],
  [worker({}).replace('v1alpha1', 'v1'), /apiVersion: write/],
] as const)('bad input names its field: %#', ([source, message]) => {
  expect(convert(source)).toMatchObject({
    text: source,
    findings: [{ severity: 'error', message: expect.stringMatching(message) }],
  });
});

test('--in-place writes no file unless every file converts', () => {
  const directory = mkdtempSync(join(tmpdir(), 'convert-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const [good, bad] = [join(directory, 'good.yaml'), join(directory, 'bad.yaml')];
  writeFileSync(good, OLD);
  writeFileSync(bad, 'a: [');
  const run = (...files: string[]) =>
    spawnSync(process.execPath, ['dist/shiftboss.js', 'convert', '-i', ...files]).status;
  expect([run(good, bad), readFileSync(good, 'utf8')]).toEqual([1, OLD]);
  expect([run(good), readFileSync(good, 'utf8')]).toEqual([0, convert(OLD).text]);
});

const some = (fields: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(fields, { requiredKeys });
const oneOf = fc.constantFrom;
const count = fc.nat(9);
const text = fc.oneof(oneOf('no', '0644', '1e3', '', '# x', 'a\nb', '2026-01-01', '\u001b[0m'), fc.string());
const gate = some(
  { workflowType: text, input: fc.oneof(text, count), encoding: oneOf('json/protobuf'), messageType: text },
  'workflowType',
);
const deployment = some(
  {
    template: text.map((value) => standIn('v1', { MODE: value })),
    replicas: count,
    minReadySeconds: count,
    paused: fc.boolean(),
    strategy: oneOf({ type: 'Recreate' }),
  },
  'template',
);
const step = some({ rampPercentage: count, pauseDuration: oneOf('1s', '30s', '1h'), gate }, 'rampPercentage');
const clusterWide = { objectRef: { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: 'shared' } };
const settings = some(
  {
    workerOptions: oneOf<object>(workerOptions, { ...workerOptions, connectionRef: clusterWide }),
    replicas: count,
    rollout: some({
      strategy: oneOf('Manual', 'Progressive'),
      steps: fc.array(step, { maxLength: 3 }),
      gate,
      paused: fc.boolean(),
      rollbackWindow: oneOf('0s'),
      analysis: some({ failureLimit: count }),
    }),
    sunset: some({ deleteDelay: oneOf('1h'), minVersionsToKeep: count }),
    deploymentLabels: some({ team: text }),
    deletionPolicy: oneOf('Drain', 'Orphan'),
  },
  'workerOptions',
);
const pods = fc.oneof(
  fc.record({ deployment }),
  fc
    .tuple(deployment, deployment)
    .map((both) => ({ workerGroups: both.map((one, index) => ({ name: `g${index}`, deployment: one })) })),
);
const status = some({
  phase: oneOf('Deleting', 'Running'),
  targetVersion: some({ buildID: text, adoptedSpecHash: text }),
});
const workers = some({ spec: fc.tuple(settings, pods).map((parts) => Object.assign({}, ...parts)), status }, 'spec');
const connections = some({
  hostPort: text,
  tls: some({ caCertSecretRef: some({ name: text }) }),
  maxVersionsPerDeployment: count,
});
const objects = fc.oneof(
  { weight: 5, arbitrary: workers.map((fields) => manifest('WorkerDeployment', fields)) },
  { weight: 1, arbitrary: connections.map((spec) => manifest('Connection', { spec })) },
);

test('down and then up loses nothing, and down leaves only what the Go controller knows', () => {
  const known = ['workerOptions', 'template', 'replicas', 'minReadySeconds', 'rollout', 'sunset', 'hostPort', 'tls'];
  const property = fc.property(objects, oneOf('go', 'go-1.14'), oneOf('yaml', 'json'), (object, to, format) => {
    const source = renderData(object, format);
    const older = convert(source, to).text;
    const { spec, status } = valueIn(older);
    if (to === 'go') expect(known).toEqual(expect.arrayContaining(Object.keys(spec)));
    expect([spec.workerGroups, spec.rollout?.analysis, status?.phase]).toEqual([undefined, undefined, undefined]);
    expect(convert(older, to).text).toBe(older);
    const newer = convert(older);
    expect([valueIn(newer.text), newer.findings]).toEqual([JSON.parse(JSON.stringify(object)), []]);
  });
  fc.assert(property, { numRuns: 100, seed: 1 });
});
