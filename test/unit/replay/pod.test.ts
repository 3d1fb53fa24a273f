import { expect, test } from 'vitest';
import { workerTemplate } from '../../../src/render/pod-template.ts';
import { renderReplayPod } from '../../../src/render/replay-pod.ts';

const owner = { namespace: 'shop', name: 'orders', uid: 'uid', resourceVersion: '1' };
const container = {
  name: 'worker',
  image: 'orders:v2',
  env: [
    { name: 'TEMPORAL_ADDRESS', value: 'own:7233' },
    { name: 'NODE_OPTIONS', value: '--require=./tracing.js' },
    { name: 'CODEC_KEY', value: 'one' },
  ],
  ports: [{ containerPort: 80, hostPort: 80 }],
  lifecycle: { preStop: { sleep: { seconds: 30 } } },
  resources: { limits: { cpu: '2' } },
  livenessProbe: { exec: { command: ['false'] } },
  volumeMounts: [{ name: 'code', mountPath: '/app' }],
};
const users = {
  metadata: {
    labels: { app: 'orders' },
    annotations: { 'prometheus.io/scrape': 'true', 'vault.hashicorp.com/agent-inject': 'true' },
  },
  spec: { serviceAccountName: 'orders', containers: [container], volumes: [{ name: 'code', emptyDir: {} }] },
};

test.for([
  [{ apiKeySecretRef: { name: 'key', key: 'key' } }, 'TEMPORAL_API_KEY', []],
  [{ mutualTLSSecretRef: { name: 'tls' } }, 'TEMPORAL_TLS_CLIENT_KEY_PATH', ['temporal-tls']],
  [{ serviceAccountToken: { audience: 'temporal' } }, 'TEMPORAL_API_KEY_FILE', ['temporal-sa-token']],
] as const)('with %j, only the checker can reach the server', ([security, variable, mounts]) => {
  const slot = { owner, buildID: 'v2', group: 'default' };
  const template = workerTemplate(slot, users, { hostPort: 'temporal:7233', namespace: 'default' }, security as any);
  const about = { name: 'pod', owner, template, port: 10_001, deadlineSeconds: 60, labels: { egress: 'temporal' } };
  const { metadata, spec }: any = renderReplayPod({ ...about, checker: { name: 'checker', image: 'shiftboss' } });
  const [checker, worker] = spec.containers;
  const envOf = ({ env }: any) =>
    Object.fromEntries(env.map(({ name, value }: any) => [name, value ?? 'from a Secret']));
  const mountsOf = ({ volumeMounts }: any) => volumeMounts.map(({ name }: any) => name);

  expect(envOf(worker)).toEqual({
    TEMPORAL_ADDRESS: '127.0.0.1:10001',
    TEMPORAL_TLS: 'false',
    TEMPORAL_NAMESPACE: 'default',
    TEMPORAL_DEPLOYMENT_NAME: 'shop/orders',
    TEMPORAL_WORKER_BUILD_ID: 'v2',
    NODE_OPTIONS: '--require=./tracing.js',
    CODEC_KEY: 'one',
  });
  expect(envOf(checker)).toMatchObject({
    TEMPORAL_ADDRESS: 'own:7233',
    NODE_OPTIONS: '',
    [variable]: expect.any(String),
  });
  expect([mountsOf(worker), mountsOf(checker)]).toEqual([['code'], mounts]);
  expect([worker.ports, worker.livenessProbe, spec.serviceAccountName]).toEqual([undefined, undefined, 'orders']);
  expect([worker.lifecycle, checker.resources.limits.cpu]).toEqual([undefined, '1']);
  expect(metadata.labels).toEqual({ egress: 'temporal', 'shiftboss/replay-of': 'orders' });
  expect(Object.keys(metadata.annotations).filter((key) => /prometheus|vault/.test(key))).toEqual([
    'vault.hashicorp.com/agent-inject',
  ]);
});
