import { expect, test } from 'vitest';
import { lintSources } from '../../../src/plugin/lint/lint.ts';
import { standIn } from '../../support/specs.ts';

const manifest = (kind: string, metadata: object, spec: object) => ({
  apiVersion: 'temporal.io/v1alpha1',
  kind,
  metadata,
  spec,
});
const worker = (env: object[], connectionRef: object = { name: 'temporal' }) =>
  manifest(
    'WorkerDeployment',
    { name: 'orders', namespace: 'shop' },
    {
      workerOptions: { connectionRef, temporalNamespace: 'default' },
      sunset: { minVersionsToKeep: 10 },
      workerGroups: [{ name: 'main', deployment: { template: standIn('v1', {}, { env }) } }],
    },
  );
const connection = (spec: object = {}, metadata: object = {}, kind = 'Connection') =>
  manifest(kind, { name: 'temporal', ...metadata }, { hostPort: 'temporal:7233', ...spec });
const lint = (...objects: object[]) =>
  lintSources(objects.map((object, index) => ({ file: `${index}`, text: JSON.stringify(object) }))).findings;
const messages = (...objects: object[]) => lint(...objects).map(({ message }) => message);
const address = (value: string) => ({ name: 'TEMPORAL_ADDRESS', value });
const just = (text: string) => [expect.stringContaining(text)];

test('an address that differs from the Connection is warned of, at the entry that counts', () => {
  expect(lint(worker([address('temporal:7233'), address('old:7233')]), connection())).toMatchObject([
    {
      severity: 'warning',
      field: 'spec.workerGroups[0].deployment.template.spec.containers[0].env[1]',
      message: expect.stringContaining("is old:7233, which wins over the Connection's temporal:7233"),
    },
  ]);
  expect(lint(worker([address('old:7233'), address('temporal:7233')]), connection())).toEqual([]);
});

test('without its own Connection among the files, any connection variable is said to win', () => {
  const same = worker([address('temporal:7233'), { name: 'TEMPORAL_TASK_QUEUE', value: 'orders' }]);
  for (const others of [[], [connection({}, { namespace: 'other' })], [connection({}, {}, 'ClusterConnection')]])
    expect(messages(same, ...others)).toEqual(just('TEMPORAL_ADDRESS of container worker will win'));
  expect(messages(worker([{ name: 'TEMPORAL_TLS', value: 'true' }]))).toEqual(just('TEMPORAL_TLS of container'));

  const objectRef = { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: 'temporal' };
  expect(lint(worker([address('temporal:7233')], { objectRef }), connection({}, {}, 'ClusterConnection'))).toEqual([]);
});

test('an API key is compared by its Secret, is never shown, and is no rival to a Connection that has none', () => {
  const apiKeySecretRef = { name: 'temporal', key: 'key' };
  const keyed = connection({ apiKeySecretRef });
  const from = (secretKeyRef: object) => worker([{ name: 'TEMPORAL_API_KEY', valueFrom: { secretKeyRef } }]);
  const literal = worker([{ name: 'TEMPORAL_API_KEY', value: 'hunter2' }]);
  expect(lint(from(apiKeySecretRef), keyed)).toEqual([]);
  expect(messages(from({ name: 'old', key: 'key' }), keyed)).toEqual(just("wins over the Connection's Secret"));
  expect(messages(literal, keyed)).toEqual([expect.not.stringContaining('hunter2')]);
  expect(lint(literal, connection())).toEqual([]);
});

test('an identity variable is said to be replaced, unless it has the same value', () => {
  const valueFrom = { configMapKeyRef: { name: 'settings', key: 'namespace' } };
  expect(lint(worker([{ name: 'TEMPORAL_NAMESPACE', valueFrom }]))).toMatchObject([
    { severity: 'warning', message: expect.stringContaining("is replaced by the controller's value") },
  ]);
  const fieldRef = { fieldPath: "metadata.labels['temporal.io/build-id']" };
  const agreeing = [
    { name: 'TEMPORAL_NAMESPACE', value: 'default' },
    { name: 'TEMPORAL_DEPLOYMENT_NAME', value: 'shop/orders' },
    { name: 'TEMPORAL_WORKER_BUILD_ID', valueFrom: { fieldRef } },
  ];
  expect(lint(worker(agreeing))).toEqual([]);
});

test('a field of a group that has no effect is warned of at its own place', () => {
  const object: any = worker([]);
  object.spec.workerGroups[0].drainingDeployment = { replicas: 1 };
  expect(lint(object)).toMatchObject([{ field: 'spec.workerGroups[0].drainingDeployment.replicas', line: 1 }]);
});

test('a ScaledObject that may sleep with no eye on the backlog gets the warning of the admission policy', () => {
  const scaled = { scaleTargetRef: {}, triggers: [{ type: 'prometheus' }] };
  const template = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', spec: scaled };
  const spec = { workerDeploymentRef: { name: 'orders' }, template };
  expect(lint(manifest('WorkerResourceTemplate', { name: 'keda' }, spec))).toMatchObject([
    { severity: 'warning', field: 'spec.template.spec.minReplicaCount' },
  ]);
});
