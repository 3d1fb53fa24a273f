import { execFile } from 'node:child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { namespaces } from '../../src/kube/resources.ts';
import { eventually, soon } from '../support/eventually.ts';
import { GoController, goStatus, looseCrd, ownedBy, sha256 } from '../support/go-controller.ts';
import { conditionOf, oldVersion, progressive, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';
import { SHIFTBOSS } from '../support/world.ts';

const [WD, TWD, TC, WRT] = [
  'WorkerDeployment',
  'TemporalWorkerDeployment',
  'TemporalConnection',
  'WorkerResourceTemplate',
];
const FIRST_WAVE = ['settled', 'ramping', 'renamed', 'old-kind', 'one-sync'];
const ENV = { CONTROLLER_IDENTITY: 'workers/temporal-system' };
const PREDECESSOR = 'temporal-worker-controller';

// The cluster starts with other CRDs, and with a controller that watches none of the tenants.
const world = useWorld({
  crds: [WD, 'Connection', WRT, TWD, TC].map((kind) => looseCrd(kind)),
  controllerFlags: ['--watch-namespaces=default'],
});

const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };
const goSpec = (template: object, rollout: object = { strategy: 'AllAtOnce' }) => ({
  replicas: 1,
  template,
  rollout,
  sunset: {},
  workerOptions,
});
const twice = (name: string) => ['a', 'b'].map((value) => ({ name, value }));
const WITH_DUPLICATES = standIn(
  'v2',
  {},
  { env: [...twice('MODE'), { name: 'TEMPORAL_NAMESPACE', value: 'default' }] },
);
const HPA = {
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  spec: { scaleTargetRef: {}, minReplicas: 1, maxReplicas: 1 },
};

interface Site {
  tenant: Tenant;
  go: GoController;
  /** As they were before the takeover. */
  workers: object;
}
const sites: Record<string, Site> = {};
const reports: Record<string, { code: number; objects: any[] }> = {};
let identity: string;
let rampBefore: any;
let versionsAroundPreflight: string[];
let copyUID: string;

async function workersOf(tenant: Tenant) {
  const templates = (await tenant.deployments()).map(({ metadata, spec }) => [metadata.uid, spec.template]);
  return { pods: await tenant.podUIDs(), templates };
}

async function prepare(
  namespace: string,
  play: (go: GoController, tenant: Tenant) => Promise<unknown>,
  connection?: false,
) {
  const tenant = await world.tenant(namespace, connection);
  const go = new GoController(tenant);
  await play(go, tenant);
  sites[namespace] = { tenant, go, workers: await workersOf(tenant) };
}

async function oneBuild(go: GoController, kind: string, manager: string, metadata?: object) {
  const owner = await go.create(kind, 'orders', goSpec(standIn('v1')), metadata);
  await go.run(owner, { buildID: 'v1-theirs', template: standIn('v1') });
  await go.route(manager, 'v1-theirs');
  await go.claim(manager);
  await go.report(owner, goStatus('v1-theirs'));
  return owner;
}

async function settled(go: GoController, tenant: Tenant) {
  const owner = await go.create(WD, 'orders', goSpec(WITH_DUPLICATES));
  const stale = { 'temporal.io/connection-spec-hash': sha256('another connection') };
  await Promise.all([
    go.run(owner, {
      buildID: 'v1-ancient',
      name: 'orders-v1-ancient-from-before-names-were-cut-to-length',
      template: realWorker('v1', { TEMPORAL_TASK_QUEUE: tenant.queue }),
      annotations: { ...stale, 'temporal.io/pod-template-spec-hash': undefined },
    }),
    go.run(owner, { buildID: 'v2-theirs', template: WITH_DUPLICATES, annotations: stale }),
  ]);
  await go.route(identity, 'v1-ancient');
  await tenant.hold('v1-ancient', { byOverride: true });
  await go.route(identity, 'v2-theirs');
  await go.claim(identity);
  await go.report(owner, {
    ...goStatus('v2-theirs'),
    deprecatedVersions: [{ buildID: 'v1-ancient', status: 'Draining' }],
  });
}

async function ramping(go: GoController, tenant: Tenant) {
  const owner = await go.create(WD, 'orders', goSpec(standIn('v2'), progressive([5, '1h'], [25, '1h'], [60, '1h'])));
  await Promise.all(['v1', 'v2'].map((tag) => go.run(owner, { buildID: `${tag}-theirs`, template: standIn(tag) })));
  await go.route(identity, 'v1-theirs');
  await go.route(identity, 'v2-theirs', 25);
  await go.claim(identity);
  await go.report(owner, goStatus('v2-theirs', 'v1-theirs'));
  rampBefore = await tenant.routing();
}

/** After a downgrade, which leaves the label behind. */
async function oldKind(go: GoController, tenant: Tenant) {
  await go.create(TC, 'temporal', { hostPort: world.sandbox.temporalAddress });
  const old = await oneBuild(go, TWD, ENV.CONTROLLER_IDENTITY, { labels: { 'temporal.io/migrated-to-wd': 'true' } });
  const spec = { temporalWorkerDeploymentRef: { name: 'orders' }, template: HPA };
  const template = await go.create(WRT, 'hpa', spec, { ownerReferences: ownedBy(old), finalizers: [] });
  const name = `orders-hpa-v1-theirs-${sha256('ordershpav1-theirs').slice(0, 8)}`;
  const { metadata } = await tenant.deployment('v1-theirs');
  const copy = {
    ...HPA,
    metadata: { name, labels: metadata.labels, ownerReferences: ownedBy(template) },
    spec: { ...HPA.spec, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: metadata.name } },
  };
  await tenant.apply(copy, '--server-side', '--field-manager=temporal-worker-controller');
  const entry = { buildID: 'v1-theirs', resourceName: name, lastTransitionTime: '2026-01-01T00:00:00Z' };
  await go.report(template, { versions: [entry] });
  copyUID = await copiesOf(tenant);
}

const copiesOf = (tenant: Tenant) => tenant.kubectl('get', 'hpa', '--output=jsonpath={.items[*].metadata.uid}');

function shiftboss(args: string[], input = '') {
  const [node, script] = SHIFTBOSS;
  return new Promise<{ code: number; stdout: string }>((resolve) => {
    const done = (error: any, stdout: string) => resolve({ code: error?.code ?? 0, stdout });
    execFile(node!, [script!, ...args], { timeout: 60_000 }, done).stdin!.end(input);
  });
}

async function preflight(...flags: string[]) {
  const { code, stdout } = await shiftboss([
    'preflight',
    '--kubeconfig',
    world.sandbox.kubeconfig,
    '-o',
    'json',
    ...flags,
  ]);
  return { code, objects: JSON.parse(stdout).objects };
}

async function watch(watched: string[]) {
  await world.killController();
  const flags = [`--watch-namespaces=${watched.join(',')}`, `--predecessor-identities=${PREDECESSOR}`];
  await world.startController(flags, ENV);
}

async function applyConverted({ tenant, go }: Site, kind: string, name: string) {
  const { stdout } = await shiftboss(['convert', '-'], JSON.stringify(await go.get(kind, name)));
  await tenant.apply(JSON.parse(stdout));
}

const reasonOf = async (go: GoController, kind: string, name?: string) =>
  conditionOf((await go.get(kind, name)).status, 'Ready')?.reason;

beforeAll(async () => {
  const { kube, kubectl } = world.sandbox;
  identity = `${ENV.CONTROLLER_IDENTITY}/${(await kube.get(namespaces, { name: 'default' }))!.metadata.uid}`;
  await Promise.all([
    prepare('settled', settled),
    prepare('ramping', ramping),
    prepare('renamed', (go) => oneBuild(go, WD, PREDECESSOR)),
    prepare('later', (go) => oneBuild(go, WD, identity)),
    prepare('old-kind', oldKind, false),
    prepare('one-sync', (go) => oneBuild(go, TWD, identity)),
    prepare('newer', (go) => go.create(WD, 'orders', { ...goSpec(standIn('v1')), sunset: { inventedLater: true } })),
  ]);
  const versions = () =>
    kubectl(['get', 'workerdeployments,connections', '-A', '-o=jsonpath={.items[*].metadata.resourceVersion}']);
  const before = await versions();
  [reports.all, reports.settled] = await Promise.all([preflight(), preflight('-n', 'settled', '--no-pruning')]);
  versionsAroundPreflight = [before, await versions()];

  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: customResourceDefinitions() });
  await kubectl(['apply', '--server-side', '--force-conflicts', '--filename=-'], { input });
  await eventually('the new schema', async () => (await sites.settled!.tenant.object()).spec.deletionPolicy);
  await watch(FIRST_WAVE);
}, 240_000);

describe.concurrent('in the first namespaces', () => {
  test('preflight has named the hazards and each build that stays, and written nothing', () => {
    const about = (namespace: string) =>
      reports.all!.objects.find((entry) => entry.kind === WD && entry.namespace === namespace).findings;
    const finding = (level: string, text: string) => ({ level, message: expect.stringContaining(text) });
    expect(about('newer')).toContainEqual(finding('hazard', 'spec.sunset.inventedLater'));
    expect(about('ramping')).toEqual([
      finding('ok', 'keeps build v2-theirs'),
      finding('ok', 'from 25%'),
      finding('hazard', 'pruning is not chosen'),
    ]);
    expect([reports.all!.code, reports.settled!.code]).toEqual([1, 0]);
    expect(versionsAroundPreflight[0]).toMatch(/^\d+ \d+/);
    expect(versionsAroundPreflight[1]).toBe(versionsAroundPreflight[0]);
  });

  test('duplicate variables, stale hashes and old names restart nothing, until the template changes', async () => {
    const { tenant, workers } = sites.settled!;
    const status = await tenant.untilPhase('Running');
    expect(status.targetVersion.buildID).toBe('v2-theirs');
    expect(oldVersion(status, 'v1-ancient').status).toBe('Draining');
    await soon(async () => (await tenant.revisions()).length).toEqual(2);

    const moved = {
      replicas: null,
      template: null,
      deployment: { replicas: 1, minReadySeconds: 1, template: WITH_DUPLICATES },
    };
    await tenant.patch({ spec: moved });
    await soon(async () => (await tenant.deployment('v2-theirs')).spec.minReadySeconds).toEqual(1);
    expect((await tenant.untilPhase('Running')).targetVersion.buildID).toBe('v2-theirs');
    expect(await workersOf(tenant)).toEqual(workers);

    await tenant.patch({ spec: { deployment: { template: standIn('v3') } } });
    expect((await tenant.untilPhase('Running')).currentVersion.buildID).toMatch(/^v3-/);
  });

  test('a ramp in flight keeps its step and its clock, and then carries on', async () => {
    const { tenant, workers } = sites.ramping!;
    const { rollout } = await tenant.until('the step', (status) => status.rollout?.step?.endsAt);
    expect(rollout.step.number).toBe(2);
    expect(Math.abs(Date.parse(rollout.step.endsAt) - rampBefore.percentageChangedAt - 3_600_000)).toBeLessThan(1_500);
    expect(await tenant.routing()).toEqual(rampBefore);

    await tenant.patch({ spec: { rollout: progressive([5, '1h'], [25, '1s'], [60, '1s']) } });
    expect((await tenant.untilPhase('Running')).currentVersion.buildID).toBe('v2-theirs');
    const percentages = tenant.statuses().flatMap(({ targetVersion }) => targetVersion.rampPercentage ?? []);
    expect([...new Set(percentages)]).toEqual([25, 60]);
    expect(await workersOf(tenant)).toEqual(workers);
  });

  test('a listed predecessor loses the manager role at the next rollout', async () => {
    const { tenant } = sites.renamed!;
    await tenant.untilPhase('Running');
    await tenant.patch({ spec: { template: standIn('v2') } });
    const { currentVersion } = await tenant.untilPhase('Running');
    expect(currentVersion.buildID).toMatch(/^v2-/);
    expect((await tenant.routing())!.manager).toBe(identity);
  });

  test('the deprecated kinds hand their pods, template and copy to converted successors, and can then go', async () => {
    const site = sites['old-kind']!;
    const { tenant, go, workers } = site;
    await soon(() => Promise.all([reasonOf(go, TWD), reasonOf(go, TC, 'temporal')])).toEqual([
      'Deprecated',
      'Deprecated',
    ]);
    expect((await go.get(TWD)).metadata.labels).toBeUndefined();
    await tenant.kubectl('delete', TC, 'temporal', '--wait=false');
    await soon(() => reasonOf(go, TC, 'temporal')).toEqual('DeletingPendingMigration');

    await applyConverted(site, TC, 'temporal');
    await soon(() => go.get(TC, 'temporal')).toEqual(undefined);
    await applyConverted(site, TWD, 'orders');
    expect((await tenant.untilPhase('Running')).targetVersion.buildID).toBe('v1-theirs');
    await soon(() => reasonOf(go, TWD)).toEqual('MigratedToWorkerDeployment');
    expect((await go.get(TWD)).metadata.labels).toEqual({ 'temporal.io/migrated-to-wd': 'true' });

    await tenant.kubectl('delete', TWD, 'orders');
    await soon(() => reasonOf(go, WRT, 'hpa')).toEqual('AllVersionsApplied');
    expect((await go.get(WRT, 'hpa')).metadata.ownerReferences).toBeUndefined();
    expect((await tenant.deployment('v1-theirs')).metadata.ownerReferences).toEqual(ownedBy(await tenant.object()));
    expect([await workersOf(tenant), await copiesOf(tenant)]).toEqual([workers, copyUID]);
    expect((await tenant.routing())!.current).toBe('v1-theirs');
  });

  test('an old object that is deleted first keeps its pods, also while its successor cannot take them', async () => {
    const { tenant, go, workers } = sites['one-sync']!;
    await soon(() => reasonOf(go, TWD)).toEqual('Deprecated');
    await tenant.kubectl('delete', TWD, 'orders', '--wait=false');
    await soon(() => reasonOf(go, TWD)).toEqual('DeletingPendingMigration');

    const gate = { workflowType: 'check', input: 1, inputFrom: { configMapKeyRef: { name: 'both', key: 'set' } } };
    await tenant.apply(tenant.manifest(goSpec(standIn('v1'), { gate })));
    await tenant.untilPhase('Degraded', /still belong to TemporalWorkerDeployment orders.*not both/);
    await soon(() => reasonOf(go, TWD)).toEqual('WorkerDeploymentExists');

    await tenant.apply(tenant.manifest(goSpec(standIn('v1'))));
    expect((await tenant.untilPhase('Running')).targetVersion.buildID).toBe('v1-theirs');
    await soon(() => go.get(TWD)).toEqual(undefined);
    expect(await workersOf(tenant)).toEqual(workers);
  });
});

test("a namespace stays the Go controller's until it is added to the watched ones", async () => {
  const { tenant, workers } = sites.later!;
  expect((await tenant.object()).status).toEqual(goStatus('v1-theirs'));
  expect(await tenant.revisions()).toEqual([]);

  await watch([...FIRST_WAVE, 'later']);
  expect((await tenant.untilPhase('Running')).targetVersion.buildID).toBe('v1-theirs');
  await soon(async () => (await tenant.revisions()).length).toEqual(1);
  expect(await workersOf(tenant)).toEqual(workers);
});
