import { text } from 'node:stream/consumers';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { loadClusterAccess } from '../../src/kube/config.ts';
import { Transport } from '../../src/kube/transport.ts';
import { templateJson } from '../../src/render/template-json.ts';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.ts';
import { messageOf } from '../../src/support/errors.ts';
import { startAdmissionTap } from '../support/admission-tap.ts';
import { NEWER_TEMPLATE } from '../support/newer-template.ts';
import { type FieldRules, POD_TEMPLATE_SCHEMA, RandomTemplates, schemaFields } from '../support/random-template.ts';

const SEED = 20_260_807;
const TEMPLATES = 1000;
const PATIENCE = { timeout: 30_000 };

let sandbox: Sandbox;
let transport: Transport;

beforeAll(async () => {
  sandbox = await startSandbox();
  transport = new Transport(loadClusterAccess(sandbox.kubeconfig));
});

afterAll(async () => {
  transport?.close();
  await sandbox?.stop();
});

const endingIn = (...names: string[]) => new RegExp(`\\.(${names.join('|')})$`);

// The API server fills in defaults that a CRD does not. Setting those fields ourselves leaves it nothing to add, so
// its bytes can be compared with ours for the very same input.
const RULES: FieldRules = {
  // Fields newer than this server, and an alias that the test sets itself.
  never: endingIn(
    'schedulingGroup|workloadRef|userAnnotations',
    'httpGet.protocol|grpc.mode|emptyDir.mode|bindMountOptions|defaultUser',
    '(items|serviceAccountToken|clusterTrustBundle|podCertificate).user',
    'hostCgroupNamespace|cgroupOptions|oci',
    'serviceAccount',
  ),
  alwaysPresent: endingIn(
    'spec.(securityContext|terminationGracePeriodSeconds|volumeMode)',
    'volumes.emptyDir',
    'defaultMode',
    'hostPath.type',
    'serviceAccountToken.expirationSeconds',
    'azureDisk.(cachingMode|fsType|readOnly|kind)',
    'grpc.service',
    'fileKeyRef.optional',
  ),
  neverEmpty: endingIn(
    'spec',
    'spec.(dnsPolicy|restartPolicy|schedulerName)',
    'imagePullPolicy|terminationMessagePath|terminationMessagePolicy',
    'ports.protocol',
    'timeoutSeconds|periodSeconds|successThreshold|failureThreshold',
    'httpGet.(path|scheme)',
    'fieldRef.apiVersion',
    'iscsiInterface|rbd.(pool|user|keyring)|scaleIO.(fsType|storageMode)',
  ),
};

/** The raw answer to a dry run, or the raw reason for its refusal. */
function dryRun(template: PodTemplateSpec, labels: Record<string, string> = {}): Promise<string> {
  const body = { apiVersion: 'v1', kind: 'PodTemplate', metadata: { name: 'oracle', labels }, template };
  const query = { dryRun: 'All', fieldValidation: 'Strict' };
  return transport
    .stream({ method: 'POST', path: '/api/v1/namespaces/default/podtemplates', query, body }, text)
    .catch(messageOf);
}

function between(raw: string, before: string, after: string): string {
  expect(raw).toContain(before);
  return raw.slice(raw.indexOf(before) + before.length, raw.lastIndexOf(after));
}

describe("the serialised template equals the API server's own JSON", () => {
  let tap: Awaited<ReturnType<typeof startAdmissionTap>>;

  /** Random templates are never valid, so they are read from the request to a webhook, which comes first. */
  const serverJson = async (template: PodTemplateSpec) =>
    between(await dryRun(template, { tap: 'true' }), ',"template":', '},"oldObject":');

  beforeAll(async () => {
    tap = await startAdmissionTap();
    const webhook = {
      name: 'tap.example.com',
      clientConfig: tap.clientConfig,
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['podtemplates'] }],
      objectSelector: { matchLabels: { tap: 'true' } },
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    };
    await transport.json({
      method: 'POST',
      path: '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations',
      body: { metadata: { name: 'tap' }, webhooks: [webhook] },
    });
    await vi.waitFor(async () => expect(await dryRun({}, { tap: 'true' })).toContain('AdmissionReview'), PATIENCE);
  });

  afterAll(() => tap?.stop());

  it('for random templates that reach every field, both filled and empty', async () => {
    const random = new RandomTemplates(SEED, RULES);
    for (let i = 0; i < TEMPLATES; i++) {
      const template = random.next();
      // The server overwrites the one with the other.
      if (template.spec) template.spec.serviceAccount = template.spec.serviceAccountName;
      expectSameJson(templateJson(template), await serverJson(template));
    }
    const reachable = schemaFields()
      .map(([path]) => path)
      .filter((path) => !/\.(schedulingGroup|workloadRef|cgroupOptions|oci)\./.test(path) && !RULES.never.test(path));
    expect(reachable.filter((path) => !random.filled.has(path))).toEqual([]);
    expect(reachable.filter((path) => !random.emptied.has(path) && !RULES.neverEmpty.test(path))).toEqual([]);
  });

  it('for quantities in any spelling', async () => {
    const random = new RandomTemplates(SEED, RULES);
    const volumes = Array.from({ length: 5000 }, (_, i) => ({
      name: `v${i}`,
      emptyDir: { sizeLimit: random.quantity() },
    }));
    const template = { spec: { containers: [], volumes } };
    const sizes = (json: string) => json.match(/"sizeLimit":"[^"]*"/g);
    const theirs = sizes(await serverJson(template));
    expect(theirs).toHaveLength(volumes.length);
    expect(sizes(templateJson(template))).toEqual(theirs);
  });

  it('for a valid template, in the answer to a dry run', async () => {
    const worker = {
      resources: { requests: { memory: '1024Mi', cpu: '0.5' }, limits: {} },
      args: ['a && b > c'],
      env: [{ value: '', name: 'EMPTY' }],
      tty: false,
      image: 'app:v1',
      name: 'worker',
      imagePullPolicy: 'Always',
      terminationMessagePolicy: 'File',
      terminationMessagePath: '/dev/termination-log',
    };
    const spec = {
      serviceAccount: 'orders',
      serviceAccountName: 'orders',
      schedulerName: 'default-scheduler',
      securityContext: {},
      terminationGracePeriodSeconds: 0,
      dnsPolicy: 'ClusterFirst',
      restartPolicy: 'Always',
      containers: [worker],
    };
    const template = { spec, metadata: { labels: { '9': 'a', '10': 'b' } } };
    expectSameJson(templateJson(template), between(await dryRun(template), ',"template":', '}'));
  });
});

/** Shows the first difference, not two texts of many kilobytes. */
function expectSameJson(ours: string, theirs: string): void {
  let at = 0;
  while (at < ours.length && ours[at] === theirs[at]) at++;
  const around = (json: string) => json.slice(Math.max(0, at - 150), at + 150);
  expect(around(ours)).toBe(around(theirs));
}

describe('the pod template schema, in a CRD', () => {
  const path = '/apis/example.com/v1/namespaces/default/holders';
  const worker = { name: 'worker', image: 'app:v1' };

  async function store(template: object): Promise<unknown> {
    const body = { apiVersion: 'example.com/v1', kind: 'Holder', metadata: { name: 'holder' }, first: template };
    const query = { dryRun: 'All', fieldValidation: 'Strict' };
    return ((await transport.json({ method: 'POST', path, query, body })) as { first: unknown }).first;
  }

  beforeAll(async () => {
    const properties = { first: POD_TEMPLATE_SCHEMA, second: POD_TEMPLATE_SCHEMA, third: POD_TEMPLATE_SCHEMA };
    const crd = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'holders.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Holder', plural: 'holders' },
        versions: [
          { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties } } },
        ],
      },
    };
    await sandbox.kubectl(['apply', '-f', '-'], { input: JSON.stringify(crd) });
    await vi.waitFor(() => store({}), PATIENCE);
  });

  it.each([
    [{ imagePulPolicy: 'Always' }, 'unknown field "first.spec.containers[0].imagePulPolicy"'],
    [{ livenessProbe: { tcpSocket: { port: true } } }, 'port in body must be of type integer,string'],
    [{ securityContext: { runAsUser: 1e19 } }, 'runAsUser in body must be of type integer'],
    [{ command: 'run' }, 'containers[0].command in body must be of type array'],
    [{ resources: { limits: { memory: '1GB' } } }, 'limits.memory in body should match'],
  ])('refuses a container with %j', async (mistake, message) => {
    await expect(store({ spec: { containers: [{ ...worker, ...mistake }] } })).rejects.toThrow(message);
  });

  it('keeps a newer pod spec field, repeated env names and quantities as they were written', async () => {
    const env = ['1', '2'].map((value) => ({ name: 'N', value }));
    const containers = [{ ...worker, env, resources: { limits: { cpu: 2, memory: '1024Mi' } } }];
    const template = { spec: { containers, futureField: { enabled: false } } };
    expect(await store(template)).toEqual(template);
  });

  it('keeps the nested fields of Kubernetes 1.37 and 1.38', async () => {
    expect(await store(NEWER_TEMPLATE)).toMatchObject(NEWER_TEMPLATE);
  });

  it('adds its defaults and no zero values', async () => {
    const stored = await store({
      spec: { containers: [{ ...worker, ports: [{ containerPort: 80 }], env: [{ name: 'N' }] }] },
    });
    expect(stored).toEqual({
      spec: { containers: [{ ...worker, ports: [{ containerPort: 80, protocol: 'TCP' }], env: [{ name: 'N' }] }] },
    });
  });
});
