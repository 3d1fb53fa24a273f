import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, type Connection } from '@temporalio/client';
import type { Container, PodSpec } from 'kubernetes-types/core/v1';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { configMaps, deployments, events, pods, resource, secrets } from '../../src/kube/resources.ts';
import { reservePorts } from '../../src/sandbox/ports.ts';
import { exampleWorkerCommand, type Sandbox, startSandbox } from '../../src/sandbox/sandbox.ts';
import { connectLocally } from '../../src/sandbox/temporal-connection.ts';
import { soon } from '../support/eventually.ts';

const namespace = 'default';
const widgets = resource('example.com/v1', 'Widget', 'widgets');
const widgetDefinition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

let sandbox: Sandbox;
let connection: Connection;
let client: Client;

beforeAll(async () => {
  const widget = { apiVersion: widgets.apiVersion, kind: widgets.kind, metadata: { name: 'owner' } };
  sandbox = await startSandbox({ manifests: [widget, widgetDefinition] });
  connection = connectLocally(sandbox.temporalAddress);
  client = new Client({ connection });
});

afterAll(async () => {
  await connection?.close();
  await sandbox?.stop();
});

const envOf = (env: Record<string, string>) => Object.entries(env).map(([name, value]) => ({ name, value }));
const node = (script: string) => [process.execPath, '-e', script];
const podSpec = (container: Partial<Container>, spec: Partial<PodSpec> = {}) => ({
  containers: [{ name: 'main', image: 'example', ...container }],
  ...spec,
});
const createPod = (name: string, container: Partial<Container>, spec?: Partial<PodSpec>, metadata?: object) =>
  sandbox.kube.create(pods, { namespace }, { metadata: { name, ...metadata }, spec: podSpec(container, spec) });
const getPod = (name: string) => sandbox.kube.get(pods, { namespace, name });
const mainOf = async (name: string) => (await getPod(name))?.status?.containerStatuses?.[0];
const conditionOf = async (name: string, type: string) =>
  (await getPod(name))?.status?.conditions?.find((condition) => condition.type === type);
const untilReady = (name: string, status = 'True') => soon(() => conditionOf(name, 'Ready')).toMatchObject({ status });
const logOf = (name: string) => readFileSync(sandbox.podLogFile(namespace, name, 'main'), 'utf8');
const inSandbox = (name: string) => join(sandbox.directory, name);

async function deletePod(name: string): Promise<void> {
  await sandbox.kube.delete(pods, { namespace, name });
  await soon(() => getPod(name)).toEqual(undefined);
}

function createDeployment(name: string, replicas: number, container: Partial<Container>, extra?: object) {
  const template = { metadata: { labels: { app: name } }, spec: podSpec(container) };
  const spec = { replicas, selector: { matchLabels: { app: name } }, template, ...extra };
  return sandbox.kube.create(deployments, { namespace }, { metadata: { name }, spec });
}

const rolledOut = (name: string) => sandbox.kubectl(['rollout', 'status', `deployment/${name}`]);

const workerEnv = (name: string, buildId: string, extra: Record<string, string> = {}) =>
  envOf({
    TEMPORAL_ADDRESS: sandbox.temporalAddress,
    TEMPORAL_NAMESPACE: 'default',
    TEMPORAL_DEPLOYMENT_NAME: name,
    TEMPORAL_WORKER_BUILD_ID: buildId,
    TEMPORAL_TASK_QUEUE: name,
    ...extra,
  });

/** Starts a workflow pinned to a build, as soon as that build has registered. */
async function startOn(name: string, buildId: string, workflowType: string) {
  const versioningOverride = { pinnedTo: { deploymentName: name, buildId } };
  const options = { taskQueue: name, workflowId: crypto.randomUUID(), versioningOverride };
  await soon(() => client.workflow.start(workflowType, options)).toBeDefined();
  return client.workflow.getHandle(options.workflowId);
}

const resultOn = async (name: string, buildId: string, workflowType: string) =>
  (await startOn(name, buildId, workflowType)).result();

describe.concurrent('the control plane', () => {
  test('gives a service account only the rights it was granted, in a private kubeconfig', async () => {
    await sandbox.kubectl(['create', 'serviceaccount', 'reader']);
    await sandbox.kubectl(['create', 'rolebinding', 'reader', '--clusterrole=view', '--serviceaccount=default:reader']);
    const kubeconfig = await sandbox.kubeconfigFor(namespace, 'reader');
    const get = (kind: string) => sandbox.kubectl(['--kubeconfig', kubeconfig, 'get', kind]);
    await soon(() => get('serviceaccounts')).toMatch('reader');
    await expect(get('secrets')).rejects.toThrow('"system:serviceaccount:default:reader" cannot list');
    expect([kubeconfig, sandbox.kubeconfig].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  });

  test('collects what a custom resource owned', async () => {
    const owner = await sandbox.kube.get(widgets, { namespace, name: 'owner' });
    const ownerReferences = [
      { apiVersion: widgets.apiVersion, kind: 'Widget', name: 'owner', uid: owner?.metadata.uid },
    ];
    await sandbox.kube.create(configMaps, { namespace }, { metadata: { name: 'owned', ownerReferences } });
    await sandbox.kube.delete(widgets, { namespace, name: 'owner' });
    await soon(() => sandbox.kube.get(configMaps, { namespace, name: 'owned' })).toEqual(undefined);
  });

  test('enforces a quota in a new namespace, and deletes that namespace', async () => {
    const kubectl = (line: string) => sandbox.kubectl(['--namespace=small', ...line.split(' ')]);
    await kubectl('create namespace small');
    await kubectl('create quota one --hard=pods=1');
    // Refused until the namespace has its service account and the quota has been counted.
    await soon(() => kubectl('run first --image=example')).toMatch('created');
    await soon(() => kubectl('run second --image=example').catch(String)).toMatch('exceeded quota');
    await kubectl('delete namespace small');
    expect(await sandbox.kubectl(['get', 'namespaces'])).not.toContain('small');
  });
});

describe.concurrent('a pod', () => {
  test('runs its init containers, then its command, with its variables and volumes', async () => {
    await sandbox.kube.create(secrets, { namespace }, { metadata: { name: 'tls' }, stringData: { key: 'K' } });
    const volumeMounts = [
      { name: 'tls', mountPath: '/etc/temporal/tls' },
      { name: 'shared', mountPath: '/shared' },
    ];
    const script = `const read = (path) => require('fs').readFileSync(path, 'utf8');
      console.log(JSON.stringify({ env: process.env, key: read(process.env.KEY_PATH), note: read(process.argv[1]) }))`;
    const env = [
      { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      ...envOf({ KEY_PATH: '/etc/temporal/tls/key', 'app.greeting': 'hello $(POD)' }),
    ];
    const writeNote = ['sh', '-c', 'printf written > "$0"', '/shared/resolved'];
    await createPod(
      'resolved',
      { command: node(script), args: ['/shared/$(POD)'], env, volumeMounts },
      {
        restartPolicy: 'Never',
        initContainers: [
          { name: 'sidecar', image: 'example', restartPolicy: 'Always' },
          { name: 'init', image: 'example', command: writeNote, volumeMounts },
        ],
        volumes: [
          { name: 'tls', secret: { secretName: 'tls' } },
          { name: 'shared', emptyDir: {} },
        ],
      },
    );
    await soon(async () => (await getPod('resolved'))?.status?.phase).toEqual('Succeeded');
    const seen = JSON.parse(logOf('resolved'));
    expect(seen).toMatchObject({ key: 'K', note: 'written', env: { 'app.greeting': 'hello resolved' } });
    expect(process.env).toHaveProperty('VITEST');
    expect(seen.env).not.toHaveProperty('VITEST');
  });

  test('waits for a missing ConfigMap volume, then for a missing Secret', async () => {
    const volumes = [{ name: 'settings', configMap: { name: 'late' } }];
    await createPod('patient', { envFrom: [{ secretRef: { name: 'late' } }] }, { volumes });
    const selection = { namespace, fieldSelector: 'involvedObject.name=patient' };
    await soon(async () => (await sandbox.kube.list(events, selection)).items).toMatchObject([
      { reason: 'FailedMount', message: expect.stringContaining('configmap "late" not found') },
    ]);
    await soon(() => mainOf('patient')).toMatchObject({ state: { waiting: { reason: 'ContainerCreating' } } });
    await sandbox.kube.create(configMaps, { namespace }, { metadata: { name: 'late' } });
    const waiting = { reason: 'CreateContainerConfigError', message: 'secret "late" not found' };
    await soon(() => mainOf('patient')).toMatchObject({ state: { waiting } });
    await sandbox.kube.create(secrets, { namespace }, { metadata: { name: 'late' } });
    await untilReady('patient');
  });

  test('is restarted after a crash until it stays up', async () => {
    await createPod('crashing', {
      command: ['sh', '-c', 'test -f "$0" && exec sleep 600; exit 3', inSandbox('mended')],
    });
    await soon(() => mainOf('crashing')).toMatchObject({
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated: { exitCode: 3 } },
    });
    writeFileSync(inSandbox('mended'), '');
    await untilReady('crashing');
    expect((await mainOf('crashing'))?.restartCount).toBeGreaterThan(0);
  });

  test('follows HTTP and TCP readiness probes', async () => {
    const ports = await reservePorts();
    const health = inSandbox('health');
    writeFileSync(health, '503');
    const command = node(`require('http').createServer((_, response) => {
      response.writeHead(Number(require('fs').readFileSync(process.argv[1], 'utf8')) || 500).end();
    }).listen(${ports.temporal}, '127.0.0.1')`);
    await createPod('http', {
      command: [...command, health],
      ports: [{ name: 'web', containerPort: ports.temporal }],
      readinessProbe: { httpGet: { port: 'web' }, periodSeconds: 1, failureThreshold: 1 },
    });
    await createPod('tcp', { command: ['sleep', '600'], readinessProbe: { tcpSocket: { port: ports.temporal } } });
    await untilReady('tcp');
    await soon(() => logOf('http')).toMatch('readiness probe failed: HTTP 503');
    await untilReady('http', 'False');
    writeFileSync(health, '200');
    await untilReady('http');
    writeFileSync(health, '503');
    await untilReady('http', 'False');
    await Promise.all([deletePod('http'), deletePod('tcp')]);
    await ports.release();
  });

  test('gets SIGTERM, then SIGKILL, and stays while a finalizer holds it', async () => {
    const stubborn = {
      command: ['sh', '-c', 'trap "echo asked" TERM; touch up; while :; do sleep 0.1; done'],
      readinessProbe: { exec: { command: ['test', '-f', 'up'] } },
    };
    const finalizers = ['example.com/hold'];
    const { metadata } = await createPod('stubborn', stubborn, { terminationGracePeriodSeconds: 2 }, { finalizers });
    await untilReady('stubborn');
    await sandbox.kube.delete(pods, { namespace, name: 'stubborn' });
    await soon(() => getPod('stubborn')).toMatchObject({
      metadata: { deletionGracePeriodSeconds: 0 },
      status: { phase: 'Failed', containerStatuses: [{ state: { terminated: { exitCode: 137 } } }] },
    });
    expect(logOf('stubborn')).toContain('asked');
    await sandbox.kube.patch(pods, { namespace, name: 'stubborn' }, { metadata: { finalizers: null } });
    await soon(() => getPod('stubborn')).toEqual(undefined);
    await soon(() => existsSync(inSandbox(`pods/${metadata.uid}`))).toEqual(false);
  });

  test('is unschedulable until the node has its label', async () => {
    await createPod('choosy', {}, { nodeSelector: { pool: 'gpu' } });
    await soon(() => conditionOf('choosy', 'PodScheduled')).toMatchObject({ reason: 'Unschedulable' });
    await sandbox.kubectl(['label', 'node', 'sandbox', 'pool=gpu']);
    await untilReady('choosy');
  });

  test('cannot pull from a .invalid registry, and can still be deleted', async () => {
    await createPod('unpulled', { image: 'registry.invalid:5000/orders:v1' });
    await soon(() => mainOf('unpulled')).toMatchObject({ state: { waiting: { reason: 'ImagePullBackOff' } } });
    await deletePod('unpulled');
  });
});

describe.concurrent('workers', () => {
  const example = (env: Container['env'] = []) => ({
    command: exampleWorkerCommand(),
    env: [...env, { name: 'READY_FILE', value: 'ready' }],
    readinessProbe: { exec: { command: ['test', '-f', '$(READY_FILE)'] } },
  });

  test('the example worker serves its own build, and exits cleanly', async () => {
    await createPod('good', example(workerEnv('real', 'v1')), {}, { finalizers: ['example.com/hold'] });
    await createPod('bad', example(workerEnv('real', 'v2', { FAIL_CHECKS: '1' })));
    await Promise.all([untilReady('good'), untilReady('bad')]);
    const held = await startOn('real', 'v1', 'holdOrder');
    expect(await resultOn('real', 'v2', 'placeOrder')).toBe('v2');
    expect(await resultOn('real', 'v1', 'checkOrders')).toBeUndefined();
    await expect(resultOn('real', 'v2', 'checkOrders')).rejects.toMatchObject({ cause: { nonRetryable: true } });
    expect((await held.describe()).status.name).toBe('RUNNING');
    await held.signal('release');
    expect(await held.result()).toBe('v1');
    await Promise.all([deletePod('bad'), sandbox.kube.delete(pods, { namespace, name: 'good' })]);
    await soon(() => mainOf('good')).toMatchObject({ state: { terminated: { exitCode: 0 } } });
  });

  test('the example worker is unversioned without a build ID', async () => {
    await createPod('plain', example(envOf({ TEMPORAL_ADDRESS: sandbox.temporalAddress })));
    const options = { taskQueue: 'orders', workflowId: 'plain' };
    expect(await client.workflow.execute('placeOrder', options)).toBe('unversioned');
    await deletePod('plain');
  });

  test('stand-ins serve a build until its last pod has gone', async () => {
    await Promise.all(['one', 'two'].map((name) => createPod(name, { env: workerEnv('shared', 'v1') })));
    await Promise.all([untilReady('one'), untilReady('two')]);
    await deletePod('one');
    expect(await resultOn('shared', 'v1', 'anything')).toBe('v1');
    await deletePod('two');
    for (const taskQueueType of [1, 2]) {
      const request = { namespace: 'default', taskQueue: { name: 'shared' }, taskQueueType };
      await soon(async () => (await connection.workflowService.describeTaskQueue(request)).pollers).toEqual([]);
    }
  });

  test('a stand-in keeps trying until its Temporal namespace exists', async () => {
    await createPod('early', { env: workerEnv('early', 'v1', { TEMPORAL_NAMESPACE: 'later' }) });
    await soon(() => logOf('early')).toMatch('Namespace later is not found');
    const create = ['operator', 'namespace', 'create', '--namespace=later', `--address=${sandbox.temporalAddress}`];
    execFileSync(sandbox.programs.temporal, create, { timeout: 30_000, env: { HOME: sandbox.directory } });
    const request = { namespace: 'later', deploymentName: 'early' };
    await soon(() => connection.workflowService.describeWorkerDeployment(request)).toBeDefined();
  });
});

test('pods, controllers and data survive a restart of the API server and of Temporal', async () => {
  await createDeployment('steady', 1, { env: workerEnv('steady', 'v1') });
  await createPod('bystander', { command: ['sleep', '600'] });
  await untilReady('bystander');
  const before = await startOn('steady', 'v1', 'anything');
  await before.result();

  await Promise.all([sandbox.apiServer.stop(), sandbox.temporal.stop()]);
  await expect(getPod('bystander')).rejects.toThrow('GET');
  await expect(before.describe()).rejects.toThrow('Failed to describe');
  await Promise.all([sandbox.apiServer.start(), sandbox.temporal.start()]);

  await sandbox.kubectl(['scale', 'deployment/steady', '--replicas=2']);
  await rolledOut('steady');
  expect(await mainOf('bystander')).toMatchObject({ ready: true, restartCount: 0 });
  expect(await resultOn('steady', 'v1', 'anything')).toBe('v1');
  expect(await before.result()).toBe('v1');
});
