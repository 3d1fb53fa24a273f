import { expect, test } from 'vitest';
import { copyName, renderCopy } from '../../../src/render/copy.ts';
import { workerTemplate } from '../../../src/render/pod-template.ts';

const slot = { owner: { namespace: 'shop', name: 'orders' }, buildID: 'v1', group: 'default' };
const target = { slot, name: 'copy', deploymentName: 'orders-v1', temporalNamespace: 'payments', isCurrent: true };
const owner = { namespace: 'shop', name: 'hpa', uid: 'uid', resourceVersion: '1' };
const render = (fields: object, { strip = false, needsPod = false } = {}): any =>
  renderCopy(owner, { apiVersion: 'example.com/v1', kind: 'ScaledObject', ...fields }, { ...target, needsPod }, strip);
const metrics = [
  { external: { metric: { selector: { matchLabels: { queue: 'orders' } } } } },
  { external: { metric: {} } },
];

test("a copy has the Go controller's name, unless its template covers several groups", () => {
  const known = { owner: { name: 'my-worker' }, buildID: 'v1.0-8bbc', group: 'default' };
  expect(copyName('hpa', known, false)).toBe('my-worker-hpa-v1-0-8bbc-76252762');
  expect(copyName('hpa', { ...known, group: 'flows' }, true)).toBe('my-worker-hpa-v1-0-8bbc-76252762');
  expect(copyName('hpa', { ...known, group: 'flows' }, false)).toMatch(/^my-worker-hpa-flows-v1-0-8bbc-[0-9a-f]{8}$/);
});

test('only blanks are filled in, and the template is left as it was', () => {
  const triggers = [
    { type: 'temporal', metadata: { namespace: '' } },
    { type: 'cron', metadata: { namespace: '' } },
  ];
  const spec = {
    targetRef: {},
    nested: [{ scaleTargetRef: {}, targetRef: {} }, { scaleTargetRef: null }],
    metrics,
    triggers,
  };
  const before = structuredClone(spec);
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders-v1' };
  const matchLabels = {
    queue: 'orders',
    temporal_worker_deployment_name: 'shop_orders',
    temporal_worker_build_id: 'v1',
    temporal_namespace: 'payments',
  };
  expect(render({ spec }).spec).toEqual({
    targetRef: deployment,
    nested: [{ scaleTargetRef: deployment, targetRef: {} }, { scaleTargetRef: null }],
    metrics: [{ external: { metric: { selector: { matchLabels } } } }, metrics[1]],
    triggers: [{ type: 'temporal', metadata: { namespace: 'payments' } }, triggers[1]],
  });
  expect(spec).toEqual(before);
});

test('exact tokens are replaced in values, and follow the strip-prefix option', () => {
  const text =
    '{{temporal_worker_deployment_name}} {{temporal_namespace}} {{worker_build_id}} {{ temporal_namespace }} {{constructor}}';
  const fields = { metadata: { annotations: { '{{temporal_namespace}}': text } }, spec: { metrics } };
  expect(render(fields).metadata.annotations['{{temporal_namespace}}']).toBe(
    'shop_orders payments {{worker_build_id}} {{ temporal_namespace }} {{constructor}}',
  );
  const stripped = render(fields, { strip: true });
  expect(stripped.metadata.annotations['{{temporal_namespace}}']).toBe(text.replace('{{worker_build_id}}', 'v1'));
  expect(stripped.spec.metrics[0].external.metric.selector.matchLabels).toEqual({
    queue: 'orders',
    worker_deployment_name: 'shop_orders',
    worker_build_id: 'v1',
    namespace: 'payments',
  });
});

test("a WatermarkPodAutoscaler's metric gets the build's labels, each in the spelling that the template chose", () => {
  const selecting = (matchLabels: object) => ({ metrics: [{ external: { metricSelector: { matchLabels } } }] });
  const labels = { temporal_worker_deployment_name: 'shop_orders', temporal_namespace: 'payments' };
  const forBuild = (matchLabels: object) =>
    renderCopy(
      owner,
      { apiVersion: 'datadoghq.com/v1alpha1', kind: 'WatermarkPodAutoscaler', spec: selecting(matchLabels) },
      { ...target, slot: { ...slot, buildID: 'v3-d4fb' }, needsPod: false },
      false,
    ).spec;
  expect(forBuild({})).toEqual(selecting({ ...labels, temporal_worker_build_id: 'v3-d4fb' }));
  expect(forBuild({ temporal_worker_build_id: '{{temporal_worker_build_id_sanitized}}' })).toEqual(
    selecting({ ...labels, temporal_worker_build_id: 'v3_d4fb' }),
  );
});

test("a template cannot choose a copy's owner or the labels that find it", () => {
  const { metadata } = render({
    metadata: { ownerReferences: [{ uid: 'other' }], labels: { 'temporal.io/build-id': 'v9', team: 'a' } },
  });
  expect(metadata.ownerReferences).toMatchObject([{ uid: 'uid', controller: true }]);
  expect(metadata.labels).toEqual({ 'temporal.io/build-id': 'v1', 'temporal.io/deployment-name': 'orders', team: 'a' });
});

test('a build that is being rolled out is not scaled to zero', () => {
  expect(render({ spec: { minReplicaCount: 0 } }, { needsPod: true }).spec).toEqual({ minReplicaCount: 1 });
  expect(render({ spec: { minReplicaCount: 3, idleReplicaCount: 0 } }, { needsPod: true }).spec).toEqual({
    minReplicaCount: 3,
  });
  expect(render({ spec: { minReplicaCount: 0 } }).spec).toEqual({ minReplicaCount: 0 });
});

test("pods can ask for their build's nodes, and nothing else in them is templated", () => {
  const token = '{{temporal_worker_build_id}}';
  const spec = {
    nodeSelector: { build: token },
    tolerations: [{ value: token }],
    containers: [{ name: 'worker', args: [token] }],
  };
  expect(workerTemplate(slot, { spec }, { hostPort: 'temporal:7233', namespace: 'payments' }).spec).toMatchObject({
    nodeSelector: { build: 'v1' },
    tolerations: [{ value: 'v1' }],
    containers: [{ args: [token] }],
  });
});
