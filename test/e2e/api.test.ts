import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeAdmission, gate, source } from '../support/admission.ts';
import { eventually } from '../support/eventually.ts';
import { conditionOf, standIn } from '../support/specs.ts';
import { describeStoredObjects } from '../support/stored-objects.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';
import { SHIFTBOSS } from '../support/world.ts';

const world = useWorld({
  async install({ kubectl }) {
    for (const command of ['crds', 'policy']) {
      const input = execFileSync(SHIFTBOSS[0], [SHIFTBOSS[1], command], { encoding: 'utf8', maxBuffer: 1 << 24 });
      await kubectl(['apply', '--filename=-'], { input });
    }
    await eventually('the CRDs to be served', () => kubectl(['get', 'wd,connections,wrt', '--output=json']));
  },
});

const template = standIn('v1');
const deployment = { replicas: 1, template };
let tenant: Tenant;

beforeAll(async () => {
  await world.startController();
  tenant = await world.tenant('api');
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
  const minimal = tenant.manifest({ deployment: { template: standIn('v1', {}, { ports }) } });
  const { spec } = JSON.parse(await tenant.apply(minimal, '--dry-run=server', '--output=json'));
  expect(spec).toMatchObject({
    rollout: { strategy: 'AllAtOnce', rollbackWindow: '1h' },
    sunset: { scaledownDelay: '1h', deleteDelay: '24h' },
    deletionPolicy: 'Drain',
    revisionHistoryLimit: 10,
  });
  expect(spec.deployment.template.spec.containers[0].ports).toEqual([{ containerPort: 80, protocol: 'TCP' }]);
  await tenant.deploy({ deployment });
  expect(tenant.seen('WorkerDeployment')[0].object.status).toEqual({ observedGeneration: -1 });
});

describeAdmission(() => tenant);

describeStoredObjects(world);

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
