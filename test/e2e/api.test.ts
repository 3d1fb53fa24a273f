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

describe.concurrent('what only the controller can check', () => {
  test('a gate with both kinds of input is an invalid spec', async () => {
    const both = await world.tenant('both-inputs');
    await both.deploy(gate({ input: 1, inputFrom: { secretKeyRef: source } }));
    expect((await both.untilPhase('Degraded')).message).toBe('spec.rollout.gate: set input or inputFrom, not both');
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
