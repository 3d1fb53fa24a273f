import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { deployments } from '../../src/kube/resources.ts';
import { eventually } from '../support/eventually.ts';
import { startOtherTemporal } from '../support/other-temporal.ts';
import { NO_DELAYS, oldVersion, progressive, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';
import { startWebhook } from '../support/webhook.ts';

const world = useWorld();

const messagesOf = async (tenant: Tenant, reason: string) =>
  (await tenant.events('Warning')).filter((event) => event.reason === reason).map(({ message }) => message);

async function mutateDeploymentsOf(tenant: Tenant, patch: object[]) {
  const webhook = await startWebhook(() => ({
    allowed: true,
    patchType: 'JSONPatch',
    patch: btoa(JSON.stringify(patch)),
  }));
  world.onStop(() => webhook.stop());
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: tenant.namespace },
    webhooks: [
      {
        name: 'policy.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: webhook.clientConfig,
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': tenant.namespace } },
        rules: [
          { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['deployments'] },
        ],
      },
    ],
  };
  await tenant.apply(configuration, '--server-side');
  const probe = [
    'create',
    'deployment',
    'probe',
    '--image=probe',
    '--dry-run=server',
    '--output=jsonpath={.spec.replicas}',
  ];
  await eventually('the webhook to be called', async () => (await tenant.kubectl(...probe)) === '2');
}

describe.concurrent('beside', () => {
  test('a webhook that forces fields, builds are promoted and retired, and each field is named once', async () => {
    const tenant = await world.tenant('webhook');
    await mutateDeploymentsOf(tenant, [
      { op: 'add', path: '/spec/replicas', value: 2 },
      { op: 'add', path: '/spec/revisionHistoryLimit', value: 2 },
      { op: 'add', path: '/metadata/labels/team', value: 'platform' },
    ]);
    const deployment = { replicas: 1, revisionHistoryLimit: 5, template: standIn('v1') };
    const v1 = await tenant.deploy({ deployment, deploymentLabels: { team: 'shop' }, sunset: NO_DELAYS });
    await tenant.untilPhase('Running', /policy changes .* and 1 more$/);
    const fields = (await messagesOf(tenant, 'FieldOverruled')).map((message) => /changes (\S+)/.exec(message)![1]!);
    expect(fields.toSorted()).toEqual(['metadata.labels.team', 'spec.replicas', 'spec.revisionHistoryLimit']);

    await tenant.ship(standIn('v2'));
    await eventually('v1 to go', async () => (await tenant.deployments(v1)).length === 0);
  });

  test('a controller that keeps setting replicas, ours backs off and names it', async () => {
    const tenant = await world.tenant('downscaler');
    const v1 = await tenant.ship(standIn('v1'));
    const { metadata } = await tenant.deployment(v1);
    const meddling = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: metadata.name },
      spec: { replicas: 0 },
    };
    const raises = () => tenant.replicasOf(v1).filter((replicas) => replicas === 1).length - 1;
    await eventually('a raise from zero after the dispute has begun', async () => {
      await world.sandbox.kube.apply(deployments, metadata, meddling, 'downscaler');
      return raises() >= 4;
    });
    expect(await messagesOf(tenant, 'FieldContested')).toEqual([
      expect.stringContaining('field manager downscaler keeps changing spec.replicas'),
    ]);
  });

  test('another server, an orphan with pinned workflows is not retired on its count', async () => {
    const tenant = await world.tenant('misdirected');
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS, deletionPolicy: 'Orphan' });
    await tenant.park(v1);
    await tenant.ship(standIn('v2'));
    await tenant.kubectl('delete', 'wd', tenant.name);
    await tenant.connect({ hostPort: await startOtherTemporal(world) });
    await tenant.ship(standIn('v3'));
    const status = await tenant.until('a word on v1', (status) => oldVersion(status, v1)?.pollsElsewhere);
    expect(oldVersion(status, v1).waitingFor).toContain(world.sandbox.temporalAddress);
    expect(tenant.replicasOf(v1)).toEqual([1]);
  });
});

test('with a clock that is 4 minutes ahead, a rollout takes its step and an undo goes on', async () => {
  const preload = join(world.sandbox.directory, 'ahead.cjs');
  await writeFile(preload, 'const { now } = Date; Date.now = () => now() + 240_000;');
  await world.killController();
  await world.startController([], { NODE_OPTIONS: `--require=${preload}` });

  const tenant = await world.tenant('skewed');
  const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([10, '4s']) });
  await tenant.edit(standIn('v2'));
  await tenant.untilRamp(10);
  const { percentageChangedAt } = (await tenant.routing())!;
  await tenant.untilPhase('Running');
  expect((await tenant.routing())!.currentChangedAt - percentageChangedAt).toBeGreaterThanOrEqual(4_000);
  await tenant.shiftboss('undo');
  await tenant.until('the undo', (status) => status.currentVersion?.buildID === v1);
  expect(await messagesOf(tenant, 'ClockSkew')).toEqual([
    expect.stringMatching(/controller's node is about 4m.* ahead/),
  ]);
});
