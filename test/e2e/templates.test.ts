import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { TEMPLATE_WARNINGS, templateRules } from '../../src/api/template-rules.ts';
import { events, resource } from '../../src/kube/resources.ts';
import { resourceTemplates } from '../../src/model/resources.ts';
import { messageOf } from '../../src/support/errors.ts';
import { eventually } from '../support/eventually.ts';
import { changes, conditionOf, NO_DELAYS, oldVersion, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';
import { SHIFTBOSS } from '../support/world.ts';

const ALLOWED = 'HorizontalPodAutoscaler,poddisruptionbudget,ScaledObject,MachineDeployment,Gadget.example.com';
const hpas = resource('autoscaling/v2', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers');
const budgets = resource('policy/v1', 'PodDisruptionBudget', 'poddisruptionbudgets');
const scaledObjects = resource('keda.sh/v1alpha1', 'ScaledObject', 'scaledobjects');
const machines = resource('cluster.x-k8s.io/v1beta2', 'MachineDeployment', 'machinedeployments');

function definitionOf({ apiVersion, kind, plural }: typeof hpas) {
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name, served: true, storage: true, schema, subresources: { status: {} } }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

/** Looser than the controller's, as a policy that is out of date would be. */
const policy = execFileSync(SHIFTBOSS[0]!, [SHIFTBOSS[1]!, 'policy', `--allowed-resources=${ALLOWED},ConfigMap`]);
const world = useWorld({
  manifests: [
    ...[scaledObjects, machines].map(definitionOf),
    ...parseAllDocuments(String(policy)).map((document) => document.toJS()),
  ],
  controllerEnv: { ALLOWED_KINDS: ALLOWED },
});

function example(file: string, spec: object = {}, templateSpec: object = {}) {
  const manifest = parse(readFileSync(`examples/resource-templates/${file}.yaml`, 'utf8'));
  Object.assign(manifest.spec.template.spec, templateSpec);
  return { ...manifest, spec: { ...manifest.spec, ...spec } };
}

const templateOf = ({ namespace }: Tenant, name: string): Promise<any> =>
  world.sandbox.kube.get(resourceTemplates, { namespace, name });
const copiesOf = async ({ namespace }: Tenant, kind: typeof hpas): Promise<any[]> =>
  (await world.sandbox.kube.list(kind, { namespace })).items;
const buildOf = (copy: any) => copy.metadata.labels['temporal.io/build-id'];

function untilCopies(tenant: Tenant, kind: typeof hpas, ...buildIDs: string[]) {
  return eventually(`a ${kind.kind} for each of [${buildIDs.join()}] in ${tenant.namespace}`, async () => {
    const copies = await copiesOf(tenant, kind);
    return copies.map(buildOf).join() === buildIDs.join() && copies;
  });
}

function untilTemplate(tenant: Tenant, name: string, reason: string, test = (_status: any): unknown => true) {
  let status: any;
  return eventually(
    () => `template ${name} to say ${reason}. Status: ${JSON.stringify(status)}`,
    async () => {
      const template = await templateOf(tenant, name);
      status = template.status;
      const fresh = status.observedGeneration === template.metadata.generation;
      return fresh && conditionOf(status, 'Ready').reason === reason && test(status) && status;
    },
  );
}

/** A stand-in would finish a workflow that is meant to stay open. */
const worker = (tenant: Tenant) => realWorker('v1', { TEMPORAL_TASK_QUEUE: tenant.queue });

const patch = (tenant: Tenant, kind: string, name: string, change: object, ...flags: string[]) =>
  tenant.kubectl('patch', kind, name, '--type=merge', `--patch=${JSON.stringify(change)}`, ...flags);

const selecting = (matchLabels: object) => ({
  minReplicaCount: 1,
  metrics: [{ external: { metricSelector: { matchLabels } } }],
});

/** kubectl's warning or refusal, if there is one. Nothing is stored. */
function complaintAbout(manifest: object) {
  const args = ['create', '--dry-run=server', '--warnings-as-errors', '--filename=-'];
  return world.sandbox.kubectl(args, { input: JSON.stringify(manifest) }).then(() => undefined, messageOf);
}

describe.concurrent('a WorkerResourceTemplate', () => {
  test('keeps an autoscaler for each running build, never fights it, and removes it with the build', async () => {
    const tenant = await world.tenant('scaler');
    await tenant.apply(example('hpa'));
    await tenant.apply(example('pod-disruption-budget'));
    expect(conditionOf(await untilTemplate(tenant, 'hpa', 'WorkerDeploymentNotFound'), 'Reconciling').status).toBe(
      'True',
    );
    const v1 = await tenant.ship(standIn('v1'), { sunset: { scaledownDelay: '0s' } });
    const [hpa] = await untilCopies(tenant, hpas, v1);
    const { name } = (await tenant.deployment(v1)).metadata;
    expect(hpa.spec.scaleTargetRef).toEqual({ apiVersion: 'apps/v1', kind: 'Deployment', name });
    const [budget] = await untilCopies(tenant, budgets, v1);
    expect(budget.spec.selector).toEqual((await tenant.deployment(v1)).spec.selector);

    await eventually('the warning', async () => (await tenant.warnings()).includes('ReplicasBesideAutoscaler'));
    await tenant.kubectl('scale', 'deployment', name, '--replicas=3');
    await tenant.until('three pods', (status) => status.phase === 'Running' && status.pods === '3/3');

    const v2 = await tenant.ship(standIn('v2'));
    await tenant.until('v1 to stop', (status) => oldVersion(status, v1)?.eligibleForDeletion);
    await untilCopies(tenant, hpas, v2);
    await untilCopies(tenant, budgets, v2);
    expect(changes(tenant.deploymentHistory(v1).map(({ object }) => object.spec.replicas))).toEqual([1, 3, 0]);

    await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    await untilCopies(tenant, hpas, v1);
    await untilTemplate(
      tenant,
      'hpa',
      'AllVersionsApplied',
      ({ versions }) => versions.length === 1 && versions[0].buildID === v1,
    );
  });

  test('repairs a copy that is edited, unlabelled or deleted, is quiet otherwise, and follows a change of kind', async () => {
    const tenant = await world.tenant('repair');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.apply(example('hpa'));
    const [{ metadata }] = await untilCopies(tenant, hpas, v1);
    const untilCopy = (what: string, test: (copy: any) => unknown) =>
      eventually(what, async () => test((await copiesOf(tenant, hpas))[0]));
    await patch(tenant, 'hpa', metadata.name, { spec: { maxReplicas: 99 } });
    await untilCopy('the edit to be undone', ({ spec }) => spec.maxReplicas === 20);
    await tenant.kubectl('label', 'hpa', metadata.name, 'temporal.io/deployment-name-');
    await untilCopy('the label', (copy) => copy.metadata.labels['temporal.io/deployment-name']);
    await tenant.kubectl('delete', 'hpa', metadata.name);
    await untilCopy('a new one', (copy) => copy.metadata.uid !== metadata.uid);

    await tenant.apply(example('hpa', { workerGroup: 'default' }));
    const status = await untilTemplate(tenant, 'hpa', 'AllVersionsApplied');
    expect(status.versions).toMatchObject([{ buildID: v1, resourceName: metadata.name, lastAppliedGeneration: 2 }]);
    const settled = [await templateOf(tenant, 'hpa'), await copiesOf(tenant, hpas)];
    await tenant.ship(undefined, { revisionHistoryLimit: 3 });
    await delay(2_000);
    expect([await templateOf(tenant, 'hpa'), await copiesOf(tenant, hpas)]).toEqual(settled);

    await tenant.apply({ ...example('pod-disruption-budget'), metadata: { name: 'hpa' } });
    await untilCopies(tenant, budgets, v1);
    await untilCopies(tenant, hpas);
    await tenant.kubectl('delete', 'wrt', 'hpa');
    expect(await copiesOf(tenant, budgets)).toEqual([]);
  });

  test('is refused to a user who may not create its kind, by create and by update', async () => {
    const tenant = await world.tenant('rights');
    await tenant.kubectl(
      'create',
      'role',
      'author',
      '--verb=*',
      '--resource=workerresourcetemplates,poddisruptionbudgets',
    );
    await tenant.kubectl('create', 'rolebinding', 'author', '--role=author', '--user=author');
    await tenant.ship(standIn('v1'));
    const asAuthor = (manifest: object) => tenant.apply(manifest, '--as=author');
    const refusal = 'you may not create horizontalpodautoscalers in namespace rights';
    await asAuthor(example('pod-disruption-budget'));
    await expect(asAuthor(example('hpa'))).rejects.toThrow(refusal);
    await expect(asAuthor({ ...example('hpa'), metadata: { name: 'budget' } })).rejects.toThrow(refusal);
    await untilTemplate(tenant, 'budget', 'AllVersionsApplied');
    expect(await copiesOf(tenant, hpas)).toEqual([]);

    await tenant.apply(example('hpa'));
    await expect(asAuthor(example('hpa', {}, { maxReplicas: 500 }))).rejects.toThrow(refusal);
    await tenant.kubectl('label', 'wrt', 'hpa', 'team=orders', '--as=author');
    await tenant.kubectl('delete', 'wrt', 'hpa', '--cascade=foreground', '--as=author');
  });

  test('is checked on admission, with the field and the fix', async () => {
    const tenant = await world.tenant('admission');
    const hpa = example('hpa').spec.template;
    const labels = { temporal_namespace: 'mine' };
    const refused: [object, string][] = [
      [
        example('hpa', { template: { ...hpa, apiVersion: 'example.com/v2' } }),
        'HorizontalPodAutoscaler.example.com is not allowed',
      ],
      [example('hpa', { template: { ...hpa, metadata: { name: 'mine' } } }), 'remove name and namespace'],
      [example('hpa', {}, { scaleTargetRef: { name: 'other' } }), 'write each scaleTargetRef as {}'],
      [example('hpa', {}, { targetRef: { name: 'other' } }), 'targetRef: write it as {}'],
      [example('hpa', {}, { minReplicas: 0 }), 'minReplicas: a build with no pods'],
      [
        example('hpa', {}, { metrics: [{ external: { metric: { selector: { matchLabels: labels } } } }] }),
        'spec.template.spec.metrics',
      ],
      [
        example('pod-disruption-budget', {}, { selector: { matchLabels: { app: 'all' } } }),
        'matchLabels: write it as {}',
      ],
      [
        example('keda', {}, { triggers: [{ type: 'temporal', metadata: { namespace: 'mine' } }] }),
        'spec.template.spec.triggers',
      ],
      [example('hpa', { temporalWorkerDeploymentRef: { name: 'orders' } }), 'set exactly one of'],
    ];
    for (const [manifest, message] of refused) await expect(tenant.apply(manifest)).rejects.toThrow(message);
    await tenant.apply(example('keda', {}, { minReplicaCount: 0 }));
    await expect(tenant.apply(example('keda', { workerDeploymentRef: { name: 'other' } }))).rejects.toThrow(
      'cannot change',
    );
    await tenant.apply(
      example('keda', { workerDeploymentRef: undefined, temporalWorkerDeploymentRef: { name: 'orders' } }),
    );
  });

  test.each<[object, 'admitted' | 'warned' | 'refused']>([
    [{}, 'warned'],
    [{ minReplicaCount: null, triggers: [{ type: 'prometheus' }] }, 'warned'],
    [{ minReplicaCount: 2, idleReplicaCount: 0 }, 'warned'],
    [{ triggers: [{ type: 'temporal', metadata: { workerDeploymentBuildId: null } }] }, 'warned'],
    [{ triggers: [{ type: 'temporal', metadata: { workerDeploymentBuildId: '' } }] }, 'admitted'],
    [{ scaleTargetRef: null }, 'admitted'],
    // Helm renders an empty value as null, and other kinds give these names other shapes.
    [{ minReplicaCount: 1, metrics: null, triggers: null, selector: null, minReplicas: null }, 'admitted'],
    [{ minReplicaCount: 1, metrics: { enabled: true }, triggers: 'all', selector: 'app=orders' }, 'admitted'],
    [
      { minReplicaCount: 1, metrics: ['cpu', null], triggers: ['push', { type: 'temporal', metadata: null }] },
      'admitted',
    ],
    [{ minReplicaCount: 1, metrics: [{ external: { metricSelector: { matchLabels: null } } }] }, 'admitted'],
    [selecting({ queue: 'orders', temporal_namespace: '{{temporal_namespace}}' }), 'admitted'],
    [selecting({ temporal_worker_build_id: '{{temporal_worker_build_id_sanitized}}' }), 'admitted'],
    [selecting({ temporal_worker_build_id: '{{temporal_namespace}}' }), 'refused'],
    [selecting({ temporal_worker_build_id: 'v1' }), 'refused'],
    [selecting({ temporal_worker_build_id: 1 }), 'refused'],
  ])('with %j is %s, by the policy and by the controller', async (fields, expected) => {
    const template = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', spec: { scaleTargetRef: {}, ...fields } };
    const complaint = await complaintAbout(example('keda', { template }));
    const rulesFor = { refused: templateRules(false), warned: TEMPLATE_WARNINGS };
    const findings = Object.entries(rulesFor).flatMap(([outcome, rules]) =>
      rules.filter((rule) => !rule.holds(template)).map(({ message }) => ({ outcome, message })),
    );
    const { outcome, message } = findings[0] ?? { outcome: 'admitted' };
    expect(outcome).toBe(expected);
    expect(complaint).toEqual(message ? expect.stringContaining(message) : undefined);
    expect(/Warning: /.test(complaint ?? '')).toBe(expected === 'warned');
  });

  test('may take the current build to zero on a query, but not an old build with a pinned workflow', async () => {
    const tenant = await world.tenant('query');
    await tenant.apply(example('keda', {}, { minReplicaCount: undefined, triggers: [{ type: 'prometheus' }] }));
    const v1 = await tenant.ship(standIn('v1'));
    const untilMinimums = (...minimums: unknown[]) =>
      eventually(`minimums of ${minimums.join()}`, async () => {
        const copies = await copiesOf(tenant, scaledObjects);
        return JSON.stringify(copies.map(({ spec }) => spec.minReplicaCount)) === JSON.stringify(minimums);
      });
    await untilMinimums(undefined);
    await untilTemplate(
      tenant,
      'keda',
      'AllVersionsApplied',
      (status) => status.versions[0].autoscaler === 'ScalesToZero',
    );
    expect(await tenant.kubectl('get', 'events', '--field-selector=reason=ScalesToZeroBlindly')).toContain('zero pods');

    await tenant.park(v1);
    await tenant.kubectl('scale', 'deployment', (await tenant.deployment(v1)).metadata.name, '--replicas=0');
    await tenant.until('no pods', (status) => status.phase === 'Running' && status.pods === '0/0');
    await tenant.ship(standIn('v2'));
    await untilMinimums(1, undefined);
    await eventually('v1 to wake', async () => (await tenant.deployment(v1)).status.availableReplicas === 1);
  });

  test("selects a build's backlog as Temporal's own metrics spell it", async () => {
    const tenant = await world.tenant('self-hosted');
    const names = ['worker_deployment_name', 'worker_build_id', 'namespace'];
    const matchLabels = Object.fromEntries(names.map((name) => [`temporal_${name}`, `{{temporal_${name}_sanitized}}`]));
    const metric = { name: 'approximate_backlog_count', selector: { matchLabels } };
    const external = { metric, target: { type: 'AverageValue', averageValue: '20' } };
    await tenant.apply(example('hpa', {}, { metrics: [{ type: 'External', external }] }));
    const v1 = await tenant.ship(standIn('v1.0'));
    const [{ spec }] = await untilCopies(tenant, hpas, v1);
    const filled = spec.metrics[0].external.metric.selector.matchLabels;
    expect(filled.temporal_worker_deployment_name).toBe('self_hosted_orders');
    const selected = names.map((name) => `${name}="${filled[`temporal_${name}`]}"`);
    await eventually(`a series with ${selected.join()}`, async () => {
      const series = (await (await fetch(world.sandbox.temporalMetricsUrl)).text()).split('\n');
      return series.some((line) => selected.every((label) => line.includes(label)));
    });
  });

  test("keeps its faults to itself, and never takes over another's object", async () => {
    const tenant = await world.tenant('faults');
    const v1 = await tenant.ship(standIn('v1'));
    const named = (name: string, template: object) => ({ ...example('hpa', { template }), metadata: { name } });
    await tenant.apply(example('pod-disruption-budget'));
    const [{ metadata, spec }] = await untilCopies(tenant, budgets, v1);
    await tenant.kubectl('delete', 'wrt', 'budget');
    const { name, labels } = metadata;
    await tenant.apply({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name, labels },
      spec: { ...spec, maxUnavailable: 7 },
    });
    const foreign = await copiesOf(tenant, budgets);

    await tenant.apply(example('pod-disruption-budget'));
    await tenant.apply(example('hpa', {}, { maxReplicas: 1 }));
    await tenant.apply(named('config', { apiVersion: 'v1', kind: 'ConfigMap' }));
    await tenant.apply(named('gadget', { apiVersion: 'example.com/v1', kind: 'Gadget' }));
    await tenant.apply(example('keda', {}, { extra: [{ scaleTargetRef: { name: 'other' } }] }));
    const expected = [
      ['budget', 'ApplyFailed', 'Stalled', 'is not a copy of this template'],
      ['hpa', 'ApplyFailed', 'Stalled', 'spec.maxReplicas'],
      ['config', 'KindNotAllowed', 'Stalled', 'ConfigMap.core is not allowed'],
      ['gadget', 'KindNotFound', 'Reconciling', 'Install its CRD'],
      ['keda', 'InvalidTemplate', 'Stalled', 'scaleTargetRef'],
    ] as const;
    for (const [template, reason, type, message] of expected) {
      const status = await untilTemplate(tenant, template, reason);
      expect(conditionOf(status, type)).toMatchObject({ status: 'True', message: expect.stringContaining(message) });
    }
    const { items } = await world.sandbox.kube.list(events, {
      namespace: 'faults',
      fieldSelector: 'involvedObject.name=hpa,type=Warning',
    });
    expect(items.map(({ reason }) => reason)).toEqual(['ApplyFailed']);

    await tenant.ship(standIn('v2'));
    expect(await tenant.warnings()).toEqual([]);
    await tenant.kubectl('delete', 'wd', tenant.name);
    await eventually('the templates to go', async () => (await copiesOf(tenant, resourceTemplates)).length === 0);
    expect(await copiesOf(tenant, budgets)).toEqual(foreign);
  });

  test('shows machines beside their build, and as Deleting behind a finalizer, also at zero replicas', async () => {
    const tenant = await world.tenant('machines');
    await tenant.apply(example('machine-deployment'));
    const v1 = await tenant.ship(standIn('v1'));
    const [{ metadata, spec }] = await untilCopies(tenant, machines, v1);
    expect(spec.template.metadata.labels).toEqual({
      ...spec.selector.matchLabels,
      'node.cluster.x-k8s.io/orders-build': v1,
    });
    const report = (status: object) =>
      patch(tenant, 'machinedeployment', metadata.name, { status }, '--subresource=status');
    await patch(tenant, 'machinedeployment', metadata.name, { metadata: { finalizers: ['example.com/machines'] } });
    await report({ phase: 'ScalingUp', replicas: 2, readyReplicas: 1 });
    const growing = await untilTemplate(tenant, 'machines', 'AllVersionsApplied', ({ versions }) => versions[0].phase);
    expect(growing.versions).toMatchObject([{ buildID: v1, phase: 'ScalingUp', replicas: 2, readyReplicas: 1 }]);

    await tenant.kubectl('delete', 'wd', tenant.name, '--wait=false');
    await untilTemplate(tenant, 'machines', 'AllVersionsApplied', ({ versions }) => versions[0].phase === 'Deleting');
    expect(await tenant.pods()).toEqual([]);
    await report({ phase: 'ScalingDown', replicas: 0, readyReplicas: 0 });
    const empty = await untilTemplate(
      tenant,
      'machines',
      'AllVersionsApplied',
      ({ versions }) => versions[0].replicas === 0,
    );
    expect(empty.versions).toMatchObject([{ phase: 'Deleting', finalizers: ['example.com/machines'] }]);
    const status = await tenant.until(
      'the last stage',
      (status) => conditionOf(status, 'Deleting').reason === 'WaitingForFinalizers' && !status.versionCount,
    );
    expect(status.message).toContain(`example.com/machines on MachineDeployment ${metadata.name}`);

    await patch(tenant, 'machinedeployment', metadata.name, { metadata: { finalizers: null } });
    await tenant.untilGone();
    await eventually('the template to go', async () => !(await templateOf(tenant, 'machines')));
  });

  test.each(['background', 'foreground'])(
    'keeps its copies for pinned workflows through a %s deletion of both',
    async (cascade) => {
      const tenant = await world.tenant(cascade);
      await tenant.apply(example('machine-deployment'));
      const v1 = await tenant.ship(worker(tenant));
      const [before] = await untilCopies(tenant, machines, v1);
      const held = await tenant.hold(v1);
      await tenant.kubectl('delete', 'wrt/machines', `wd/${tenant.name}`, `--cascade=${cascade}`, '--wait=false');
      await tenant.untilPhase('Deleting', /1 pinned workflow/);
      await untilTemplate(tenant, 'machines', 'Deleting', (status) =>
        /copies stay/.test(conditionOf(status, 'Ready').message),
      );
      await delay(5_000);
      const [kept] = await untilCopies(tenant, machines, v1);
      if (cascade === 'background') expect(kept.metadata.uid).toBe(before.metadata.uid);

      expect(await held.release()).toBe(v1);
      await tenant.untilGone();
      expect(await copiesOf(tenant, machines)).toEqual([]);
      await eventually('the template to go', async () => !(await templateOf(tenant, 'machines')));
    },
  );

  test('leaves its copies running under Orphan, and adopts them again', async () => {
    const tenant = await world.tenant('orphan');
    await tenant.apply(example('hpa'));
    const v1 = await tenant.ship(worker(tenant), { deletionPolicy: 'Orphan' });
    const [{ metadata }] = await untilCopies(tenant, hpas, v1);
    const copy = async () => (await copiesOf(tenant, hpas))[0].metadata;
    await tenant.kubectl('delete', 'wd', tenant.name, '--cascade=foreground');
    await untilTemplate(tenant, 'hpa', 'WorkerDeploymentNotFound');
    expect((await copy()).uid).toBe(metadata.uid);

    await tenant.ship(undefined, { deletionPolicy: 'Drain' });
    await untilTemplate(tenant, 'hpa', 'AllVersionsApplied');
    const held = await tenant.hold(v1);
    await tenant.kubectl('delete', `wd/${tenant.name}`, 'wrt/hpa', '--wait=false');
    await tenant.patch({ spec: { deletionPolicy: 'Orphan' } });
    await tenant.untilGone();
    await eventually('the template to go', async () => !(await templateOf(tenant, 'hpa')));
    expect(await copy()).toMatchObject({ uid: metadata.uid });
    expect((await copy()).ownerReferences).toBeUndefined();

    await tenant.apply(example('hpa'));
    await tenant.ship(undefined);
    await eventually('adoption', async () => (await copy()).ownerReferences);
    expect((await copy()).uid).toBe(metadata.uid);
    expect(await held.release()).toBe(v1);
  });

  test('has no owner of ours, so that Argo CD can prune it, and goes with its WorkerDeployment all the same', async () => {
    const tenant = await world.tenant('owners');
    const v1 = await tenant.ship(standIn('v1'));
    const referenceTo = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({ apiVersion, kind, name, uid });
    const ours = { ...referenceTo(await tenant.object()), controller: true, blockOwnerDeletion: true };
    const theirs = referenceTo(JSON.parse(await tenant.kubectl('create', 'configmap', 'app', '--output=json')));
    const inherited = (file: string, name: string, ownerReferences: object[]) =>
      tenant.apply({ ...example(file), metadata: { name, ownerReferences } });
    await tenant.apply(example('machine-deployment'));
    await inherited('hpa', 'hpa', [ours]);
    await inherited('pod-disruption-budget', 'budget', [ours, theirs]);
    const [machine] = await untilCopies(tenant, machines, v1);
    await untilCopies(tenant, hpas, v1);
    await untilCopies(tenant, budgets, v1);
    const owners = async () =>
      (await copiesOf(tenant, resourceTemplates)).map(({ metadata }) => [metadata.name, metadata.ownerReferences]);
    expect(await owners()).toEqual([
      ['budget', [theirs]],
      ['hpa', undefined],
      ['machines', undefined],
    ]);

    await tenant.kubectl('delete', 'wrt', 'hpa', '--cascade=foreground');
    expect(await copiesOf(tenant, hpas)).toEqual([]);

    const held = await tenant.park(v1);
    await tenant.kubectl('delete', 'wd', tenant.name, '--cascade=foreground', '--wait=false');
    await tenant.untilPhase('Deleting', /1 pinned workflow/);
    await eventually('the workers to be back', async () => (await tenant.deployment(v1)).status.availableReplicas);
    expect((await copiesOf(tenant, machines)).map(({ metadata }) => metadata.uid)).toEqual([machine.metadata.uid]);

    await held.handle.terminate();
    await tenant.untilGone();
    expect([await copiesOf(tenant, machines), await copiesOf(tenant, budgets)]).toEqual([[], []]);
    await eventually('the template to go', async () => !(await templateOf(tenant, 'machines')));
    expect(await owners()).toEqual([['budget', [theirs]]]);
  });

  test('stays when its WorkerDeployment is orphaned or forced away, with a copy only while the workers stay', async () => {
    const tenant = await world.tenant('forced');
    await tenant.apply(example('hpa'));
    const v1 = await tenant.ship(standIn('v1'));
    const [{ metadata }] = await untilCopies(tenant, hpas, v1);
    await tenant.kubectl('delete', 'wd', tenant.name, '--cascade=orphan');
    await untilTemplate(tenant, 'hpa', 'WorkerDeploymentNotFound');
    expect((await copiesOf(tenant, hpas))[0].metadata.uid).toBe(metadata.uid);

    await tenant.ship(undefined);
    await tenant.park(v1);
    await tenant.kubectl('delete', 'wd', tenant.name, '--wait=false');
    await tenant.patch({ metadata: { finalizers: null } });
    await untilCopies(tenant, hpas);
    await untilTemplate(tenant, 'hpa', 'WorkerDeploymentNotFound', ({ versions }) => !versions);
  });

  test('gives each group a copy, or only the group that it names', async () => {
    const tenant = await world.tenant('groups');
    await tenant.apply(example('pod-disruption-budget'));
    await tenant.apply(example('hpa', { workerGroup: 'flows' }));
    await tenant.apply(example('keda', { workerGroups: ['absent'] }));
    const workerGroups = ['flows', 'payments'].map((name) => ({ name, deployment: { template: standIn('v1') } }));
    const v1 = await tenant.deploy({ workerGroups });
    const groupIn = (labels: any) => labels['temporal.io/worker-group'];
    const both = await untilCopies(tenant, budgets, v1, v1);
    expect(both.map(({ spec }) => groupIn(spec.selector.matchLabels))).toEqual(['flows', 'payments']);
    expect((await untilCopies(tenant, hpas, v1)).map(({ metadata }) => groupIn(metadata.labels))).toEqual(['flows']);
    await untilTemplate(tenant, 'keda', 'WorkerGroupNotFound');
  });

  test('and every other example can be applied as it is', async () => {
    const tenant = await world.tenant('examples');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.kubectl('apply', `--filename=${process.cwd()}/examples/connections`);
    await tenant.kubectl('apply', `--filename=${process.cwd()}/examples/resource-templates`);
    for (const file of readdirSync('examples/resource-templates')) {
      const { name } = example(file.replace('.yaml', '')).metadata;
      await untilTemplate(tenant, name, 'AllVersionsApplied', ({ versions }) => versions?.[0].resourceName);
    }
    const [{ spec }] = await copiesOf(tenant, scaledObjects);
    expect(spec.triggers[0].metadata).toMatchObject({
      namespace: 'default',
      workerDeploymentName: 'examples/orders',
      workerDeploymentBuildId: v1,
    });
  });
});
