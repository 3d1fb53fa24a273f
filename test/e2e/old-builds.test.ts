import { describe, expect, test } from 'vitest';
import { configMaps, resource } from '../../src/kube/resources.ts';
import { strategicMerge } from '../../src/render/strategic-merge.ts';
import { sortedJson } from '../../src/support/json.ts';
import { eventually, soon } from '../support/eventually.ts';
import { secureFrontend, serverCA } from '../support/secure-frontend.ts';
import { changes, conditionOf, NO_DELAYS, oldVersion, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld({
  // Pollers are checked often here, and a busy machine can keep one away for longer than the sandbox's 4 s.
  temporalConfig: { 'matching.PollerHistoryTTL': '10s' },
  rbac: { holdConfig: true },
  controllerFlags: ['--settled-check-interval=6s'],
});
const PATIENT = '--timeout=2m';

const worker = (tenant: Tenant, tag: string, env = {}) =>
  realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue, ...env });
const inWorker = (fields: object) => ({ spec: { containers: [{ name: 'worker', ...fields }] } });
const templateOf = async (tenant: Tenant, buildID: string) => (await tenant.deployment(buildID)).spec.template;
const templatesSeen = (tenant: Tenant, buildID: string) =>
  changes(tenant.deploymentHistory(buildID).map(({ object }) => object.spec.template));
const untilOverride = (tenant: Tenant, buildID: string, state: string | undefined) =>
  tenant.until(`override ${state}`, (status) => oldVersion(status, buildID).override === state);
const untilCondition = async (tenant: Tenant, type: string, reason: string | undefined) =>
  conditionOf(await tenant.until(`${type} ${reason}`, (status) => conditionOf(status, type)?.reason === reason), type);
const put = (tenant: Tenant, kind: string, name: string, data: object) =>
  tenant.apply({ apiVersion: 'v1', kind, metadata: { name }, [kind === 'Secret' ? 'stringData' : 'data']: data });
const configMapOf = ({ namespace }: Tenant, name: string) => world.sandbox.kube.get(configMaps, { namespace, name });

describe.concurrent('an old build', () => {
  test('finishes a stuck workflow after an override, which survives a rebuild and is undone when removed', async () => {
    const tenant = await world.tenant('hotfix');
    const v1 = await tenant.ship(worker(tenant, 'v1', { JAM_ORDERS: '1' }));
    const [stuck] = [await tenant.hold(v1), await tenant.hold(v1)];
    await stuck.handle.signal('release');
    await eventually('a retry', async () => (await stuck.handle.describe()).raw.pendingActivities![0]!.attempt! > 1);
    const v2 = await tenant.ship(standIn('v2'));
    const [original, routing] = [await templateOf(tenant, v1), await tenant.routing()];

    const patch = inWorker({ image: 'orders:v1-hotfix', env: [{ name: 'JAM_ORDERS', $patch: 'delete' }] });
    expect(await tenant.edit(undefined, { versionOverrides: [{ buildID: v1, patch }] })).toBe(v2);
    expect(await stuck.handle.result()).toBe(v1);
    await untilOverride(tenant, v1, 'Applied');
    expect(await (await tenant.start('placeOrder')).result()).toBe(v2);
    expect(await tenant.routing()).toEqual(routing);
    expect(templatesSeen(tenant, v2)).toHaveLength(1);

    const mended = await tenant.deployment(v1);
    await tenant.kubectl('delete', 'deployment', mended.metadata.name);
    await eventually('a rebuild', async () => (await tenant.deployment(v1)).metadata.uid !== mended.metadata.uid);
    expect(templatesSeen(tenant, v1)).toEqual([original, mended.spec.template]);

    await tenant.edit(undefined, { versionOverrides: undefined });
    await soon(() => templateOf(tenant, v1)).toEqual(original);
    await untilCondition(tenant, 'OverridesApplied', undefined);
    // The jammed workflow is rightly reported, if it stays so for long enough.
    expect((await tenant.warnings()).filter((reason) => reason !== 'WorkflowsStuck')).toEqual([]);
  });

  test('keeps its last good override beside a bad one, which is reported and holds up no rollout', async () => {
    const tenant = await world.tenant('bad-patch');
    const v1 = await tenant.ship(standIn('v1', { SETTING: 'private' }));
    await tenant.park(v1);
    await tenant.ship(standIn('v2'));
    const overriding = (patch: object, buildID = '*') => ({ versionOverrides: [{ buildID, patch }] });
    await tenant.edit(undefined, overriding(inWorker({ image: 'orders:v1-b' })));
    await untilOverride(tenant, v1, 'Applied');
    const good = await templateOf(tenant, v1);

    const problems: [object, RegExp][] = [
      [inWorker({ imagee: 'x' }), /unknown field "spec.template.spec.containers\[0\].imagee"/],
      [inWorker({ command: 'sh' }), /cannot unmarshal string/],
      [inWorker({ imagePullPolicy: 'Sometimes' }), /imagePullPolicy: Unsupported value/],
      [inWorker({ env: [{ name: 'TEMPORAL_WORKER_BUILD_ID', value: 'v2' }] }), /TEMPORAL_WORKER_BUILD_ID of container/],
    ];
    for (const [patch, problem] of problems) {
      await tenant.edit(undefined, overriding(patch));
      const { message } = await untilCondition(tenant, 'OverridesApplied', 'OverrideRefused');
      expect(message).toMatch(problem);
      expect(message).toMatch(/^spec.versionOverrides\[0\] cannot be applied/);
      expect(message).not.toContain('private');
    }
    const v3 = await tenant.ship(standIn('v3'), overriding(inWorker({ imagee: 'x' })));
    expect((await tenant.routing())?.current).toBe(v3);
    expect(await templateOf(tenant, v1)).toEqual(good);

    await tenant.edit(undefined, overriding({}, 'v0'));
    expect((await untilCondition(tenant, 'OverridesApplied', 'OverrideUnmatched')).message).toMatch(/no build v0/);
    expect(new Set(await tenant.warnings())).toEqual(new Set(['OverrideRefused', 'OverrideUnmatched']));
    expect(tenant.statuses().map(({ phase }) => phase)).not.toContain('Degraded');
  });

  test('is reported once its API key is revoked, and works again after one command', async () => {
    const keys = new Set(['old-key', 'new-key']);
    const frontend = await secureFrontend(world, keys);
    const tenant = await world.tenant('revoked', false);
    await put(tenant, 'Secret', 'ca', { 'ca.crt': serverCA.cert });
    for (const key of keys) await put(tenant, 'Secret', key, { key });
    const connect = (name: string) => tenant.connect({ ...frontend.spec, apiKeySecretRef: { name, key: 'key' } });
    await connect('old-key');
    const v1 = await tenant.ship(worker(tenant, 'v1'));
    const held = await tenant.hold(v1);
    await tenant.ship(standIn('v2', { TEMPORAL_ADDRESS: world.sandbox.temporalAddress }));
    await connect('new-key');
    await eventually('the new key', () => frontend.controllerCallers().includes('new-key'));

    keys.delete('old-key');
    const advice = `shiftboss restart orders -n revoked --build ${v1} --refresh-connection`;
    const status = await tenant.until('an outage', (status) => oldVersion(status, v1).outage);
    expect(status.message).toContain(advice);
    expect(await tenant.warnings()).toContain('WorkersUnavailable');
    expect((await tenant.shiftboss('get')).out).toMatch(new RegExp(`outage +build ${v1} has 1 pinned workflow, but`));

    expect(await tenant.shiftboss('restart', ['--build', v1, '--refresh-connection', PATIENT])).toMatchObject({
      code: 0,
    });
    await tenant.until('recovery', (status) => !oldVersion(status, v1).outage && !status.restart);
    expect(await held.release()).toBe(v1);
  });

  test('is restarted before the next, and the current one last; one that does not come back stops the rest', async () => {
    const tenant = await world.tenant('restart-all');
    await put(tenant, 'ConfigMap', 'settings', {});
    const builds: string[] = [];
    for (const template of [
      standIn('v1'),
      standIn('v2', {}, { envFrom: [{ configMapRef: { name: 'settings' } }] }),
      standIn('v3'),
    ]) {
      builds.push(await tenant.ship(template));
      await tenant.park(builds.at(-1)!);
    }
    const [v1, v2, v3] = builds as [string, string, string];

    await tenant.kubectl('delete', 'configmap', 'settings');
    const { message } = await untilCondition(tenant, 'ConfigPresent', 'ConfigMissing');
    expect(message).toMatch(`build ${v2} needs ConfigMap settings`);
    expect(await tenant.warnings()).toEqual(['ConfigMissing']);

    expect((await tenant.shiftboss('restart', ['--all-versions', PATIENT])).out).toContain(builds.join(', '));
    await tenant.until('a hold-up', (status) => /container worker cannot start/.test(status.restart?.message));
    expect(builds.map((buildID) => templatesSeen(tenant, buildID).length)).toEqual([2, 2, 1]);
    await put(tenant, 'ConfigMap', 'settings', {});
    await tenant.until(
      'the end',
      (status) => !status.restart && conditionOf(status, 'ConfigPresent').status === 'True',
    );

    const restarted = (buildID: string) =>
      tenant
        .deploymentHistory(buildID)
        .filter(({ object }) => object.spec.template.metadata.annotations['kubectl.kubernetes.io/restartedAt']);
    const finished = (buildID: string) =>
      restarted(buildID).find(
        ({ object: { metadata, status } }) =>
          status.observedGeneration === metadata.generation && status.replicas === 1 && status.updatedReplicas === 1,
      )!;
    expect(restarted(v2)[0]!.order).toBeGreaterThan(finished(v1).order);
    expect(restarted(v3)[0]!.order).toBeGreaterThan(finished(v2).order);
  });

  test('with holdConfig keeps a pruned ConfigMap for a new pod, and lets it go with the build', async () => {
    const tenant = await world.tenant('held');
    const using = (name: string, template: any) => {
      template.spec.containers[0].envFrom = [{ configMapRef: { name } }];
      return template;
    };
    for (const name of ['settings-1', 'settings-2'])
      await put(tenant, 'ConfigMap', name, { TEMPORAL_TASK_QUEUE: tenant.queue });
    const v1 = await tenant.ship(using('settings-1', realWorker('v1')), { sunset: { ...NO_DELAYS, holdConfig: true } });
    const held = await tenant.hold(v1);
    await tenant.ship(using('settings-2', standIn('v2')));
    await tenant.kubectl('delete', 'configmap', 'settings-1', '--wait=false');

    const [before] = await tenant.podUIDs(v1);
    await tenant.shiftboss('restart', ['--build', v1, PATIENT]);
    await eventually('the old pod to go', async () => !(await tenant.podUIDs(v1)).includes(before));
    expect((await configMapOf(tenant, 'settings-1'))?.metadata.finalizers).toEqual(['held-by.shiftboss/orders']);
    expect(await held.release()).toBe(v1);
    await eventually('the ConfigMap to go', async () => !(await configMapOf(tenant, 'settings-1')));
    expect(await tenant.deployments(v1)).toEqual([]);
    expect(await tenant.warnings()).toEqual([]);

    await tenant.patch({ spec: { deletionPolicy: 'Orphan' } });
    await tenant.kubectl('delete', 'wd', 'orders');
    expect((await configMapOf(tenant, 'settings-2'))?.metadata.finalizers).toBeUndefined();
  });

  test('is patched as the API server would, apart from the order of new entries', async () => {
    const podTemplates = resource<any>('v1', 'PodTemplate', 'podtemplates');
    const tenant = await world.tenant('oracle', false);
    const container = {
      env: [
        { name: 'A', value: '1' },
        { name: 'B', value: '2' },
      ],
      args: ['one'],
      ports: [{ containerPort: 80, name: 'web' }],
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
      resources: { limits: { memory: '1Gi', cpu: '1' } },
    };
    const spec = {
      ...standIn('v1', {}, container).spec,
      volumes: [{ name: 'data', emptyDir: {} }],
      tolerations: [{ key: 'a' }],
      hostAliases: [{ ip: '127.0.0.2', hostnames: ['a'] }],
    };
    const create = (name: string, template: object) =>
      world.sandbox.kube.create(podTemplates, { namespace: 'oracle' }, { metadata: { name }, template });
    const { template } = await create('base', { spec });
    const patches = [
      inWorker({
        image: 'other:v2',
        args: ['two'],
        env: [
          { name: 'B', value: '3' },
          { name: 'C', value: '4' },
        ],
      }),
      inWorker({ env: [{ name: 'A', $patch: 'delete' }], resources: { limits: { cpu: null } } }),
      inWorker({
        env: [{ $patch: 'replace' }, { name: 'Z', value: '9' }],
        resources: { $patch: 'replace', requests: { cpu: '2' } },
      }),
      inWorker({
        ports: [{ containerPort: 80, name: 'http' }, { containerPort: 81 }],
        volumeMounts: [{ mountPath: '/data', readOnly: true }],
      }),
      {
        spec: {
          volumes: [{ name: 'data', $retainKeys: ['name', 'configMap'], configMap: { name: 'c' } }],
          tolerations: [{ key: 'b' }],
        },
      },
      {
        metadata: { labels: { a: 'b' } },
        spec: { containers: [{ name: 'side', image: 's:1' }], hostAliases: [{ ip: '127.0.0.3', hostnames: ['b'] }] },
      },
    ];
    const unordered = (value: unknown) =>
      JSON.parse(JSON.stringify(value), (_, item) =>
        Array.isArray(item) ? item.toSorted((a, b) => sortedJson(a).localeCompare(sortedJson(b))) : item,
      );
    for (const [index, patch] of patches.entries()) {
      const theirs = await tenant.kubectl(
        'patch',
        'podtemplate',
        'base',
        '--dry-run=server',
        '-ojson',
        `--patch=${JSON.stringify({ template: patch })}`,
      );
      const ours = await create(`ours-${index}`, strategicMerge(template, patch));
      expect(unordered(ours.template)).toEqual(unordered(JSON.parse(theirs).template));
    }
  });
});

// Three batches. MOVED=500 gives the full-size run.
const MOVED = Number(process.env.MOVED ?? 150);

test(`${MOVED} workflows are moved across a restart of the controller, and their old build is then pruned`, async () => {
  const tenant = await world.tenant('move');
  const v1 = await tenant.ship(worker(tenant, 'v1'), { sunset: { ...NO_DELAYS, minVersionsToKeep: 0 } });
  await tenant.untilNewWorkflowsRunOn(v1);
  const start = (index: number) =>
    world.client.workflow.start('holdOrder', { taskQueue: tenant.queue, workflowId: `order-${index}` });
  const handles = [await start(0), await start(1), await start(2)];
  while (handles.length < MOVED)
    handles.push(
      ...(await Promise.all(
        Array.from({ length: Math.min(7, MOVED - handles.length) }, (_, index) => start(handles.length + index)),
      )),
    );
  const pinnedTo = async (buildID: string) =>
    (
      await world.client.workflow.count(
        `TemporalWorkerDeploymentVersion = '${tenant.deploymentName}:${buildID}' AND ExecutionStatus = 'Running'`,
      )
    ).count;
  await soon(() => pinnedTo(v1)).toEqual(MOVED);
  const v2 = await tenant.ship(worker(tenant, 'v2'));

  const listing = await tenant.shiftboss('workflows', ['--build', v1, '--limit=3', PATIENT]);
  expect(listing.out.match(/^order-\d+/gm)).toEqual(['order-0', 'order-1', 'order-2']);
  expect(listing.err).toContain(`has ${MOVED} pinned workflows; these are the oldest 3`);

  const move = (flags: string[], input?: string) =>
    tenant.shiftboss('move', ['--from', v1, '--to', v2, PATIENT, ...flags], input);
  const preview = {
    out: expect.stringContaining(`would move ${MOVED} workflows`),
    err: expect.stringContaining('must be able to replay'),
  };
  expect(await move(['--dry-run'])).toMatchObject({ ...preview, code: 0 });
  expect(await move([], 'no\n')).toMatchObject({ ...preview, code: 1 });
  expect(await tenant.shiftboss('move', ['--from', v2, '--to', v1, '--yes', PATIENT])).toMatchObject({
    err: expect.stringContaining('gets new workflows'),
    code: 1,
  });
  expect([await pinnedTo(v1), (await tenant.object()).status.move]).toEqual([MOVED, undefined]);

  const moving = move([], 'yes\n');
  await tenant.until('some progress', (status) => status.move?.remaining < MOVED);
  await world.killController();
  expect(await pinnedTo(v1)).toBeGreaterThan(0);
  await world.startController();
  expect(await moving).toMatchObject({
    code: 0,
    out: expect.stringMatching(new RegExp(`\\d+ of ${MOVED} workflows left[^]*complete`)),
  });

  await soon(async () => (await tenant.routing())?.records).toEqual([v2]);
  expect([await pinnedTo(v2), await tenant.deployments(v1), await tenant.warnings()]).toEqual([
    MOVED,
    [],
    ['CommandRefused'],
  ]);
  for (const handle of [handles[0]!, handles.at(-1)!]) {
    await handle.signal('release');
    expect(await handle.result()).toBe(v2);
  }
});
