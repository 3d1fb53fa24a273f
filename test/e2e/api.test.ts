import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { eventually } from '../support/eventually.ts';
import { conditionOf, progressive, standIn } from '../support/specs.ts';
import { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';
import { SHIFTBOSS } from '../support/world.ts';

// The world starts with CRDs that check nothing, as an older release's might, so that bad objects can be stored.
const withoutRules = JSON.parse(
  JSON.stringify(customResourceDefinitions(), (key, value) => (key === 'x-kubernetes-validations' ? undefined : value)),
);
const world = useWorld({ crds: withoutRules });

const template = standIn('v1');
const deployment = { replicas: 1, template };
let tenant: Tenant;
let storedDuration: Tenant;
let storedName: Tenant;

const dryRun = (spec: object, name = 'orders') =>
  tenant.apply({ ...tenant.manifest(spec), metadata: { name } }, '--dry-run=server', '--output=json');

beforeAll(async () => {
  tenant = await world.tenant('api');
  storedDuration = await world.tenant('stored');
  storedName = new Tenant(world, 'stored', 'orders.v2');
  await storedDuration.deploy({ deployment, sunset: { deleteDelay: '7d' } });
  await storedName.deploy({ deployment: { replicas: -1, template }, rollout: progressive([50, '1m'], [10, '1m']) });

  const input = execFileSync(SHIFTBOSS[0], [SHIFTBOSS[1], 'crds'], { encoding: 'utf8', maxBuffer: 1 << 24 });
  await world.sandbox.kubectl(['apply', '--filename=-'], { input });
  await eventually('the new rules', () =>
    dryRun({ deployment }, 'a.b').then(
      () => false,
      () => true,
    ),
  );
});

test('the CRD leaves room under the size limit of kubectl apply', async () => {
  const { metadata } = JSON.parse(await tenant.kubectl('get', 'crd', 'workerdeployments.temporal.io', '--output=json'));
  const applied = metadata.annotations['kubectl.kubernetes.io/last-applied-configuration'];
  expect(applied).toContain('x-kubernetes-validations');
  expect(Buffer.byteLength(applied)).toBeLessThan(250_000);
});

test('kubectl explain describes our fields', async () => {
  const explain = () => tenant.kubectl('explain', 'wd.spec.deployment.strategy.rollingUpdate.maxUnavailable');
  expect(await eventually('the published schema', explain)).toMatch(/How many pods may be unavailable/);
});

test('a minimal spec gets its defaults, and a status that no tool can take for up to date', async () => {
  const ports = [{ containerPort: 80 }];
  const { spec } = JSON.parse(await dryRun({ deployment: { template: standIn('v1', {}, { ports }) } }));
  expect(spec).toMatchObject({
    rollout: { strategy: 'AllAtOnce', rollbackWindow: '1h' },
    sunset: { scaledownDelay: '1h', deleteDelay: '24h' },
    deletionPolicy: 'Drain',
    revisionHistoryLimit: 10,
  });
  expect(spec.deployment.template.spec.containers[0].ports).toEqual([{ containerPort: 80, protocol: 'TCP' }]);
  expect(storedDuration.seen('WorkerDeployment')[0].object.status).toEqual({ observedGeneration: -1 });
});

const gate = (fields: object) => ({ deployment, rollout: { gate: { workflowType: 'check', ...fields } } });
const strategy = (fields: object) => ({ deployment: { template, strategy: fields } });
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const source = { name: 'input', key: 'json' };

describe.concurrent('kubectl apply refuses', () => {
  test.for<[string, object, RegExp]>([
    ['days', { deployment, sunset: { deleteDelay: '7d' } }, /spec.sunset.deleteDelay.*write 7d as 168h/],
    [
      'a negative duration',
      { deployment, rollout: { rollbackWindow: '-1h' } },
      /spec.rollout.rollbackWindow.*0s or more/,
    ],
    [
      'a duration beyond Go',
      { deployment, rollout: progressive([5, '9999999999h']) },
      /pauseDuration.*must be a duration/,
    ],
    ['a pause under a second', { deployment, rollout: progressive([5, '500ms']) }, /pauseDuration.*1s or more/],
    ['negative replicas', { deployment: { replicas: -1, template } }, /spec.deployment.replicas.*0 or more/],
    ['negative replicas in the older form', { replicas: -1, template }, /spec.replicas.*0 or more/],
    [
      'a ramp that falls',
      { deployment, rollout: progressive([50, '1m'], [10, '1m']) },
      /steps.*greater than the one before/,
    ],
    [
      'a ramp that repeats',
      { deployment, rollout: progressive([10, '1m'], [10, '1m']) },
      /steps.*greater than the one before/,
    ],
    [
      'Progressive with no steps',
      { deployment, rollout: { strategy: 'Progressive' } },
      /needs at least one entry in steps/,
    ],
    ['no pods', {}, /exactly one of deployment, workerGroups and template/],
    ['two forms at once', { deployment, template }, /exactly one of deployment, workerGroups and template/],
    ['no container', { deployment: { template: { spec: { containers: [] } } } }, /at least one container/],
    [
      'a mistyped container field',
      { deployment: { template: standIn('v1', {}, { imagee: 'x' }) } },
      /unknown field.*imagee/,
    ],
    ['a group named default', { workerGroups: [{ name: 'default', deployment }] }, /default is reserved/],
    ['a roll that cannot move', strategy({ rollingUpdate: { maxUnavailable: 0, maxSurge: '0%' } }), /cannot both be 0/],
    [
      'a percentage without its sign',
      strategy({ rollingUpdate: { maxUnavailable: '5' } }),
      /maxUnavailable.*percentage/,
    ],
    ['Recreate with a pace', strategy({ type: 'Recreate', rollingUpdate: {} }), /Recreate takes no rollingUpdate/],
    [
      'a deadline below minReadySeconds',
      { deployment: { template, minReadySeconds: 700 } },
      /greater than minReadySeconds/,
    ],
    ['the same in the older form', { template, minReadySeconds: 700 }, /greater than minReadySeconds/],
    ['a reserved label', { deployment, deploymentLabels: { 'temporal.io/build-id': 'x' } }, /set by the controller/],
    ['a bad label key', { deployment, deploymentLabels: { 'a b': 'x' } }, /must be a label key/],
    ['a bad label value', { deployment, deploymentLabels: { team: 'a b' } }, /must be a label value/],
    [
      'two input sources',
      gate({ inputFrom: { secretKeyRef: source, configMapKeyRef: source } }),
      /exactly one of configMapKeyRef/,
    ],
    [
      'protobuf with no type',
      gate({ encoding: 'binary/protobuf', inputFrom: { secretKeyRef: source } }),
      /needs messageType/,
    ],
    ['a type with no protobuf', gate({ messageType: 'a.B' }), /messageType needs encoding/],
    [
      '21 steps',
      { deployment, rollout: progressive(...upTo(21).map((number): [number] => [number])) },
      /spec.rollout.steps: Too many: 21: must have at most 20 items/,
    ],
    [
      '33 groups',
      { workerGroups: upTo(33).map((number) => ({ name: `g${number}`, deployment })) },
      /spec.workerGroups: Too many: 33: must have at most 32 items/,
    ],
    [
      '11 queries',
      {
        deployment,
        rollout: { analysis: { prometheus: upTo(11).map((n) => ({ name: `q${n}`, query: 'up', min: 1 })) } },
      },
      /spec.rollout.analysis.prometheus: Too many: 11: must have at most 10 items/,
    ],
    [
      'a query of 4,097 characters',
      { deployment, rollout: { analysis: { prometheus: [{ name: 'q', query: 'x'.repeat(4097), min: 1 }] } } },
      /prometheus\[0\].query: Too long: .* 4096/,
    ],
    [
      '65 labels',
      { deployment, deploymentLabels: Object.fromEntries(upTo(65).map((number) => [`l${number}`, ''])) },
      /spec.deploymentLabels: Too many: 65: must have at most 64 items/,
    ],
    ['inline binary input', gate({ encoding: 'binary/plain', input: 'x' }), /reads its bytes from inputFrom/],
  ])('%s', async ([, spec, message]) => {
    await expect(dryRun(spec)).rejects.toThrow(message);
  });

  test.for<[string, RegExp]>([
    ['orders.v2', /cannot contain a dot.*use "-" instead/],
    ['a'.repeat(64), /longer than 63 characters/],
  ])('the name %s', async ([name, message]) => {
    await expect(dryRun({ deployment }, name)).rejects.toThrow(message);
  });
});

describe.concurrent('an object stored under older rules', () => {
  test('says what is wrong, stays editable, and recovers when mended', async () => {
    const status = await storedDuration.untilPhase('Degraded', /spec.sunset.deleteDelay: .*write 7d as 168h/);
    expect(conditionOf(status, 'Stalled')).toMatchObject({ status: 'True', reason: 'InvalidSpec' });
    expect(await storedDuration.deployments()).toEqual([]);

    await storedDuration.patch({ spec: { deployment: { replicas: 2 }, sunset: { scaledownDelay: '2h' } } });
    await storedDuration.untilPhase('Degraded');
    await storedDuration.patch({ spec: { sunset: { deleteDelay: '168h' } } });
    await storedDuration.untilPhase('Running');
    expect(await storedDuration.warnings()).toEqual(['InvalidSpec']);
  });

  test('can be labelled and deleted, whatever its name', async () => {
    await storedName.untilPhase('Degraded', /metadata.name: .*dot/);
    await storedName.kubectl('label', 'wd', storedName.name, 'team=payments');
    await storedName.kubectl('delete', 'wd', storedName.name);
    expect(await storedName.object()).toBeUndefined();
  });
});

/** Stands for a value that the API server stores, but that is too deep for `JSON.stringify`. */
const DEEP = 'deep value';

/** Client-side apply keeps a copy in an annotation, which may have only 256 KiB. */
function applyLarge({ namespace }: Tenant, manifest: object) {
  const input = JSON.stringify(manifest).replace(`"${DEEP}"`, `${'['.repeat(9_000)}${']'.repeat(9_000)}`);
  return world.sandbox.kubectl([`--namespace=${namespace}`, 'apply', '--server-side', '--filename=-'], { input });
}

describe.concurrent('what only the controller can check', () => {
  test('a gate with both kinds of input is an invalid spec', async () => {
    const both = await world.tenant('both-inputs');
    await both.deploy(gate({ input: 1, inputFrom: { secretKeyRef: source } }));
    expect((await both.untilPhase('Degraded')).message).toBe('spec.rollout.gate: set input or inputFrom, not both');
  });

  test('a build at the size limit is saved, and an edit beyond a limit leaves it running', async () => {
    const large = await world.tenant('large');
    const apply = (spec: object) => applyLarge(large, large.manifest(spec));
    const ofKib = (kib: number) => ({ replicas: 1, template: standIn('v1', {}, { args: ['x'.repeat(kib * 1024)] }) });
    await apply({ deployment: ofKib(509) });
    const { currentVersion } = await large.untilPhase('Running');
    await eventually('its revision', async () => (await large.revisions(currentVersion.buildID)).length === 1);
    const pods = await large.podUIDs();

    for (const [spec, refusal] of [
      [{ deployment: ofKib(1400) }, /^spec.deployment.template: .* the limit is 512 KiB; move large values/],
      [
        { deployment: { template: { spec: { ...template.spec, later: DEEP } } } },
        /^spec.deployment.template: is nested/,
      ],
      [gate({ input: 'x'.repeat(65_536) }), /^spec.rollout.gate.input: .* the limit is 64 KiB; .*inputFrom/],
      [gate({ input: DEEP }), /^spec.rollout.gate.input: is nested/],
    ] as const) {
      await apply(spec);
      await eventually(`the refusal ${refusal}`, async () => refusal.test((await large.object()).status.message));
      expect(conditionOf((await large.object()).status, 'Stalled').reason).toBe('InvalidSpec');
    }
    expect(await large.podUIDs()).toEqual(pods);
    expect((await large.routing())?.current).toBe(currentVersion.buildID);
  });

  test('a resource template that is nested too deep is refused, and holds up no rollout', async () => {
    const deep = await world.tenant('deep');
    await applyLarge(deep, {
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'WorkerResourceTemplate',
      metadata: { name: 'scaler' },
      spec: {
        workerDeploymentRef: { name: deep.name },
        template: { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', spec: { behavior: DEEP } },
      },
    });
    await deep.ship(template);
    const ready = () => deep.kubectl('get', 'wrt', 'scaler', '--no-headers', '--output=wide');
    await eventually('the refusal', async () => /InvalidTemplate.*spec.template: is nested/.test(await ready()));
  });

  test('a gate can read the largest input that a ConfigMap holds', async () => {
    const fed = await world.tenant('fed');
    const data = { json: JSON.stringify('x'.repeat(2 ** 20 - 6)) };
    await applyLarge(fed, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'input' }, data });
    await fed.ship(template, { rollout: gate({ inputFrom: { configMapKeyRef: source } }).rollout });
    expect(fed.statuses().flatMap((status) => status.targetVersion?.testWorkflows ?? [])).not.toEqual([]);
  });

  test('a field that has no effect gets one Warning', async () => {
    const misplaced = await world.tenant('misplaced');
    await misplaced.ship(template, { replicas: 5 });
    await misplaced.ship(undefined, { deploymentLabels: { team: 'payments' } });
    expect((await misplaced.events('Warning')).map(({ message }) => message)).toEqual([
      'spec.replicas applies only beside spec.template; move it under deployment',
    ]);
  });

  test('the Temporal namespace cannot change once a build has registered', async () => {
    const registered = await world.tenant('registered');
    await registered.ship(template);
    const move = registered.patch({ spec: { workerOptions: { temporalNamespace: 'other' } } });
    await expect(move).rejects.toThrow(/temporalNamespace.*cannot change once a build has registered/);
  });
});
