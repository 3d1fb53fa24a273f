import { describe, expect, test } from 'vitest';
import { parseAllowedResources } from '../../../src/api/allowed-resources.ts';
import { attachmentOf } from '../../../src/plan/core/attachments.ts';
import { kindsToRead } from '../../../src/plan/templates/copies.ts';
import { planTemplate } from '../../../src/plan/templates/plan.ts';
import { replicasFor } from '../../../src/plan/workers/replicas.ts';
import { copyName } from '../../../src/render/copy.ts';
import { templateStatus } from '../../../src/status/template.ts';

const type = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject' };
const settings = { allowed: parseAllowedResources('ScaledObject'), stripMetricPrefix: false };
const labels = { 'temporal.io/build-id': 'v1' };
const name = copyName('keda', { owner: { name: 'orders' }, buildID: 'v1', group: 'default' }, false);
const copy = { ...type, metadata: { name, labels, ownerReferences: [{ uid: 'template', controller: true }] } };
const deploymentWith = (replicas: number, annotations = {}): any => ({
  metadata: { name: 'orders-v1', labels, annotations },
  spec: { replicas, template: {} },
});
const STOPPED = deploymentWith(0, { 'shiftboss/scaled-down': 'true' });

/** Build v1 has a copy, and v2 is the target. */
function snapshot({
  spec = {},
  content = {},
  metadata = {},
  entry = { status: 'Draining' },
  deployments = [deploymentWith(1)],
  reading = {},
  namespace = 'shop',
}: any): any {
  const template = { ...type, spec: { scaleTargetRef: {}, minReplicaCount: 1, ...content } };
  const status = { targetVersion: { buildID: 'v2' }, deprecatedVersions: entry ? [{ buildID: 'v1', ...entry }] : [] };
  return {
    now: Date.parse('2030-01-01T00:00:00Z'),
    settings,
    template: {
      metadata: { namespace, name: 'keda', uid: 'template', finalizers: ['shiftboss/remove-copies'], ...metadata },
      spec: { workerDeploymentRef: { name: 'orders' }, template, ...spec },
      status: { versions: [{ buildID: 'v1', resourceName: name }] },
    },
    workers: {
      object: { metadata: { namespace, name: 'orders', uid: 'workers' }, status },
      deployments,
      revisions: [],
    },
    kinds: [{ type, outcome: 'read', plural: 'scaledobjects', copies: [copy], ...reading }],
  };
}

describe("a build's copy", () => {
  test.each([
    ['is applied while it drains', {}, 'update'],
    ['goes once it is scaled down', { deployments: [STOPPED] }, 'delete'],
    [
      'goes from an inherited build at zero',
      { deployments: [deploymentWith(0)], entry: { status: 'Drained' } },
      'delete',
    ],
    [
      'stays at zero while workflows are pinned',
      { deployments: [deploymentWith(0)], entry: { status: 'Drained', pinnedWorkflows: 1 } },
      'update',
    ],
    [
      'stays at zero if it is no autoscaler',
      { deployments: [STOPPED], content: { scaleTargetRef: undefined } },
      'update',
    ],
    ['goes when its status is not selected', { spec: { versionStatuses: ['Current'] } }, 'delete'],
    ['is left alone while its status is unknown', { spec: { versionStatuses: ['Current'] }, entry: null }, undefined],
    ['is left alone while its Deployment is rebuilt', { deployments: [] }, undefined],
    ['goes with the build', { deployments: [], entry: null }, 'delete'],
    ['is left alone by an invalid template', { content: { minReplicas: 0 } }, undefined],
    ['goes with the build even then', { content: { minReplicas: 0 }, deployments: [], entry: null }, 'delete'],
  ])('%s', (_, state, action) => {
    expect(planTemplate(snapshot(state)).copies.map((planned) => planned.action)).toEqual([action]);
  });
});

describe('a ScaledObject that can go to zero', () => {
  const query = { type: 'prometheus', metadata: { query: 'up' } };
  const backlog = { type: 'temporal', metadata: { workerDeploymentBuildId: '' } };
  const planFor = (status: string, content: object) => {
    const state = snapshot({ entry: { status }, content: { minReplicaCount: undefined, ...content } });
    if (status === 'Current') state.workers.object.status.currentVersion = { buildID: 'v1', status };
    return planTemplate(state);
  };

  test.each([
    ['Current', { triggers: [query] }, undefined],
    ['Ramping', { triggers: [query] }, 1],
    ['Draining', { triggers: [query] }, 1],
    ['Drained', { triggers: [query] }, 1],
    ['Draining', { triggers: [query], minReplicaCount: 2, idleReplicaCount: 0 }, 2],
    ['Draining', { triggers: [{ type: 'temporal', metadata: { taskQueue: 'orders' } }] }, 1],
    ['Draining', { triggers: [query, backlog] }, undefined],
  ])('gives a %s build with %j a minimum of %s', (status, content, minimum) => {
    const { problem, copies } = planFor(status, content);
    const { minReplicaCount, idleReplicaCount } = copies[0]!.manifest!.spec as any;
    expect([problem, minReplicaCount, idleReplicaCount]).toEqual([undefined, minimum, undefined]);
  });

  test('keeps a pod on a server that cannot wake the build', () => {
    const state = snapshot({ content: { minReplicaCount: 0, triggers: [backlog] } });
    state.workers.object.status.conditions = [{ type: 'ServerSupport', status: 'False' }];
    expect(planTemplate(state).copies[0]!.manifest!.spec).toMatchObject({ minReplicaCount: 1 });
  });

  test("is warned of, unless it watches the build's backlog", () => {
    expect(planFor('Current', { triggers: [query] }).remarks).toMatchObject([{ reason: 'ScalesToZeroBlindly' }]);
    expect(planFor('Current', { triggers: [backlog] }).remarks).toEqual([]);
  });

  test.each([
    ['Current', query, 'ScalesToZero'],
    ['Draining', query, 'KeepsPods'],
    ['Draining', backlog, 'ScalesToZero'],
  ])('and cannot be updated, on a %s build with %j, counts as one that %s', (status, trigger, autoscaler) => {
    const plan = planFor(status, { minReplicas: 0 });
    const live = { ...copy, spec: { scaleTargetRef: { name: 'orders-v1' }, triggers: [trigger] } };
    expect(templateStatus(plan, [{ ...plan.copies[0]!, live: live as any }]).versions).toMatchObject([{ autoscaler }]);
  });
});

describe('a template', () => {
  const metadata = { deletionTimestamp: '2029-01-01T00:00:00Z' };
  const failing = (lasting: boolean) => ({ outcome: 'failed', fault: { message: 'no', lasting } });

  test.each([
    ['has a copy', {}, false],
    ['cannot read its kind just now', failing(false), false],
    ['may not read its kind', failing(true), true],
    ['has lost its CRD', { outcome: 'notServed' }, true],
  ])('that is deleted and %s', (_, reading, letGo) => {
    expect(planTemplate(snapshot({ metadata, reading })).metadata).toEqual(letGo ? { finalizers: [] } : undefined);
  });

  test.each([
    [{ reading: { plural: 'others' } }, 'ScaledObject.keda.sh=others'],
    [{ reading: { outcome: 'clusterScoped' } }, 'is not namespaced'],
    [
      {
        namespace: 'n'.repeat(60),
        content: { metrics: [{ external: { metric: { selector: { matchLabels: {} } } } }] },
      },
      '63 characters',
    ],
  ])('is refused with %j', (state, message) => {
    expect(planTemplate(snapshot(state)).problem).toMatchObject({
      mayPass: false,
      message: expect.stringContaining(message),
    });
  });

  test('that another controller owns is told so, and not patched', () => {
    const plan = planTemplate(
      snapshot({ metadata: { ownerReferences: [{ kind: 'App', name: 'shop', controller: true }] } }),
    );
    expect(plan.metadata).toBeUndefined();
    expect(templateStatus(plan, plan.copies).conditions?.[0]).toMatchObject({
      status: 'True',
      message: expect.stringContaining('App shop controls'),
    });
  });

  test('of a kind that is not allowed causes no read', () => {
    const { template } = snapshot({ spec: { template: { apiVersion: 'v1', kind: 'Secret' } } });
    expect(kindsToRead({ ...template, status: {} }, settings)).toEqual([]);
  });
});

test.each([
  ['KeepsPods', 2, deploymentWith(5), undefined],
  ['KeepsPods', 0, deploymentWith(5), 0],
  ['KeepsPods', undefined, deploymentWith(0), 1],
  ['ScalesToZero', undefined, deploymentWith(0), undefined],
  ['ScalesToZero', 2, STOPPED, 2],
])(
  'beside an autoscaler that %s, replicas %s is applied only where that is no fight (%#)',
  (autoscaler, replicas, deployment, expected) => {
    const template = {
      ...snapshot({}).template,
      status: { versions: [{ ...type, buildID: 'v1', resourceName: name, autoscaler }] },
    };
    const context: any = { desired: {}, snapshot: { attachments: [attachmentOf(template)] } };
    const workload: any = {
      version: { buildID: 'v1', status: 'Ramping' },
      fate: { workers: 'serve' },
      group: { replicas },
      deployment,
    };
    expect(replicasFor(context, workload)).toBe(expected);
  },
);
