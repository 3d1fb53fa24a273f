import { expect, test } from 'vitest';
import { DEFAULT_ALLOWED_RESOURCES, parseAllowedResources } from '../../../src/api/allowed-resources.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { takeInventory } from '../../../src/migrate/preflight/inventory.ts';
import { reportOn } from '../../../src/migrate/preflight/report.ts';
import { goDeployment, goStatus, looseCrd } from '../../support/go-controller.ts';
import { standIn } from '../../support/specs.ts';

const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };
const object = (kind: string, name: string, fields: object): any => ({
  kind,
  metadata: { namespace: 'shop', name, uid: kind, generation: 1 },
  ...fields,
});
const worker = (kind: string, tag = 'v1', status: object = goStatus('theirs')) =>
  object(kind, 'orders', { spec: { replicas: 1, workerOptions, template: standIn(tag) }, status });
const connection = (hostPort = 'temporal:7233') => object('Connection', 'temporal', { spec: { hostPort } });
const running = (owner: any) => ({
  kind: 'Deployment',
  ...goDeployment(owner, 'temporal:7233', { buildID: 'theirs', template: standIn('v1') }),
});
const WD = worker('WorkerDeployment');
const HEALTHY = [WD, connection(), running(WD)];

async function hazards(objects: any[], choices: object = {}, refusedKind = '') {
  const kube: any = {
    get: async (_: unknown, { name }: any) => objects.find(({ metadata }) => metadata.name === name),
    async list({ kind }: any) {
      if (kind === refusedKind) throw new KubeError(403, 'forbidden');
      return { items: objects.filter((one) => one.kind === kind) };
    },
  };
  const defaults = { pruning: false, allowedResources: parseAllowedResources(DEFAULT_ALLOWED_RESOURCES) };
  const findings = reportOn(await takeInventory(kube), { ...defaults, ...choices }, 0).flatMap(
    (entry) => entry.findings,
  );
  return findings.filter(({ level }) => level === 'hazard').map(({ message }) => message);
}
const just = (text: string) => [expect.stringContaining(text)];

test('pruning must be chosen or declined', async () => {
  expect(await hazards(HEALTHY)).toEqual([]);
  expect(await hazards(HEALTHY, { pruning: true })).toEqual(just('pruning is not chosen'));
  expect(await hazards(HEALTHY, { pruning: true, defaultMinVersionsToKeep: 0 })).toEqual([]);
});

test('an edit that the Go controller has not carried out would start or restart pods', async () => {
  const edited = worker('WorkerDeployment', 'v2', goStatus('theirs', 'theirs', 0));
  expect(await hazards([edited, connection(), running(WD)])).toEqual(just('would start the workers of build v2-'));
  expect(await hazards([WD, connection('elsewhere:7233'), running(WD)])).toEqual(just('would restart pods'));
});

test("a successor keeps the old object's build only if that build runs its template", async () => {
  const outcome = (oldTag: string, newTag: string, observedGeneration: number) => {
    const old = worker('TemporalWorkerDeployment', oldTag, goStatus('theirs', 'theirs', observedGeneration));
    return hazards([old, worker('WorkerDeployment', newTag, {}), connection(), running(old)]);
  };
  expect([await outcome('v1', 'v1', 1), await outcome('v1', 'v1', 0)]).toEqual([[], []]);
  expect([await outcome('v1', 'v2', 1), await outcome('v2', 'v2', 0)]).toEqual([just('build v2-'), just('build v2-')]);
});

test('a webhook is a hazard while it fails closed for the namespace', async () => {
  const configured = (fields: object) => [
    object('ValidatingWebhookConfiguration', 'go-wrt', {
      webhooks: [{ name: 'vworkerresourcetemplate.kb.io', clientConfig: {}, ...fields }],
    }),
  ];
  const namespaceSelector = {
    matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values: ['a'] }],
  };
  expect(await hazards(configured({}))).toEqual(just('kubectl delete validatingwebhookconfiguration go-wrt'));
  expect(await hazards(configured({ namespaceSelector }), { namespace: 'a' })).toHaveLength(1);
  expect(await hazards(configured({ namespaceSelector }), { namespace: 'b' })).toEqual([]);
  expect(await hazards(configured({ failurePolicy: 'Ignore' }))).toEqual([]);
  expect(await hazards(configured({ name: 'other.example.com' }))).toEqual([]);
});

test("a CRD of the Go controller's chart is a hazard even when marked to be kept", async () => {
  const chart = (release: string, more = {}) => [
    looseCrd('Connection', {
      annotations: { 'meta.helm.sh/release-name': release, 'helm.sh/resource-policy': 'keep', ...more },
    }),
  ];
  const generated = { 'controller-gen.kubebuilder.io/version': 'v0.19.0' };
  expect(await hazards(chart('crds', generated))).toEqual(just('owner=helm,name=crds`'));
  expect(await hazards(chart('a; b', generated))).toEqual(just('owner=helm,name=RELEASE`'));
  expect(await hazards(chart('shiftboss'))).toEqual([]);

  const [adopted]: any[] = chart('shiftboss', generated);
  const fieldsV1 = { 'f:metadata': { 'f:annotations': { 'f:helm.sh/resource-policy': {} } } };
  adopted.metadata.managedFields = [{ manager: 'helm', fieldsV1 }];
  expect(await hazards([adopted])).toEqual([]);
});

test('a template of a kind that is not allowed, and a kind that cannot be read, are hazards', async () => {
  const template = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', spec: { anything: 1 } };
  const keda = object('WorkerResourceTemplate', 'keda', {
    spec: { workerDeploymentRef: { name: 'orders' }, template },
  });
  expect(await hazards([keda])).toEqual(just('ScaledObject.keda.sh is not allowed'));
  expect(await hazards([], {}, 'WorkerDeployment')).toEqual(just('cannot be checked'));
});

test('a connection variable that would win in the next build is a hazard, and one that is replaced is not', async () => {
  const setting = (...env: object[]) => {
    const owner = { ...WD, spec: { ...WD.spec, template: standIn('v1', {}, { env }) } };
    const deployment = goDeployment(owner, 'temporal:7233', { buildID: 'theirs', template: owner.spec.template });
    return hazards([owner, connection(), { kind: 'Deployment', ...deployment }]);
  };
  const valueFrom = { configMapKeyRef: { name: 'settings', key: 'value' } };
  expect(await setting({ name: 'TEMPORAL_ADDRESS', value: 'old:7233' })).toEqual(just('is old:7233, which wins'));
  expect(await setting({ name: 'TEMPORAL_ADDRESS', valueFrom })).toEqual(just('if the two differ'));
  expect(await setting({ name: 'TEMPORAL_ADDRESS', value: 'temporal:7233' })).toEqual([]);
  expect(await setting({ name: 'TEMPORAL_NAMESPACE', valueFrom })).toEqual([]);
});

test('only a ClusterConnection may name a file', async () => {
  const spec = { hostPort: 'temporal:7233', apiKeyFile: '/key' };
  expect(await hazards([{ kind: 'ClusterConnection', metadata: { name: 'shared' }, spec }])).toEqual([]);
  expect(await hazards([object('Connection', 'temporal', { spec })])).toEqual(just('only a ClusterConnection may'));
});

test('an env list with two owners is a hazard if one of them applies server-side', async () => {
  const owner = (manager: string, operation: string, variable: string) => {
    const env = { [`k:{"name":"${variable}"}`]: { '.': {}, 'f:value': {} } };
    const pod = { 'f:containers': { 'k:{"name":"worker"}': { 'f:env': env } } };
    return { manager, operation, fieldsV1: { 'f:spec': { 'f:template': { 'f:spec': pod } } } };
  };
  const under = (...managedFields: object[]) =>
    hazards([{ ...WD, metadata: { ...WD.metadata, managedFields } }, connection(), running(WD)]);
  expect(await under(owner('flux', 'Apply', 'A'), owner('vault', 'Apply', 'B'))).toEqual(
    just('spec.template.spec.containers[worker].env has 2 owners: flux (Apply), vault (Apply)'),
  );
  expect(await under(owner('flux', 'Apply', 'A'))).toEqual([]);
  expect(await under(owner('helm', 'Update', 'A'), owner('kubectl-edit', 'Update', 'B'))).toEqual([]);
});
