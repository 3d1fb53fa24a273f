import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { failed, succeeded, useCommandLine } from '../support/command-line.ts';
import { soon } from '../support/eventually.ts';
import { progressive, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const COMMAND = 'shiftboss/command';
/** So that no answer is late on a busy machine. */
const PATIENT = '--timeout=2m';
const { inSandbox, start, begin, run } = useCommandLine(world);
const commandOn = async (tenant: Tenant) =>
  JSON.parse((await tenant.object()).metadata.annotations?.[COMMAND] ?? 'null');

describe.concurrent('the plugin', () => {
  test('steers a rollout, while get -w and status follow it', async () => {
    const tenant = await world.tenant('steer');
    const v1 = await tenant.ship(standIn('v1'), { rollout: progressive([10, '1h'], [50, '1h']) });
    const watching = begin(tenant, 'get', 'orders', '-w');
    const following = begin(tenant, 'status', 'orders', '--image', 'orders:v2');
    await following.says('it has orders:v1, not orders:v2');
    const v2 = await tenant.edit(standIn('v2'));
    await watching.says('10%, step 1 of 2');

    expect(await run(tenant, 'pause', 'wd/orders', PATIENT)).toMatchObject(succeeded('paused'));
    await watching.says('paused for');
    expect(await run(tenant, 'resume', 'orders', PATIENT)).toMatchObject(succeeded(v2));
    expect(await run(tenant, 'resume', 'orders', PATIENT)).toMatchObject(failed('resume refused: '));
    expect(await run(tenant, 'promote', 'orders', PATIENT)).toMatchObject(succeeded('10%'));
    await following.says('at 50%');
    expect(following.result.code).toBeUndefined();

    expect(await run(tenant, 'abort', 'orders', PATIENT)).toMatchObject(succeeded('aborted'));
    expect(await following.done).toMatchObject(failed('Degraded'));
    await watching.says('ago, by command');
    expect(await run(tenant, 'retry', 'orders', PATIENT)).toMatchObject(succeeded('starts again'));
    const retried = begin(tenant, 'status', 'orders', '--build', v2);
    expect(await run(tenant, 'promote', 'orders', '--full', PATIENT)).toMatchObject(succeeded('skipping'));
    expect(await retried.done).toMatchObject(succeeded(`build ${v2} is current`));
    expect(await tenant.routing()).toMatchObject({ current: v2 });

    expect((await run(tenant, 'history', 'orders')).out).toMatch(
      new RegExp(`${v1} .*orders:v1\n.*${v2} +Current,target .*orders:v2\n\nRollouts\n`),
    );
    expect(await run(tenant, 'undo', 'orders', '--to-build', 'v0', PATIENT)).toMatchObject(failed('build v0'));
    expect(await run(tenant, 'undo', 'orders', PATIENT)).toMatchObject(succeeded(v1));
    await watching.says(`routing is held on ${v1}`);
    watching.child.kill('SIGINT');
    expect(await watching.done).toMatchObject({ code: 0, err: '', out: expect.not.stringContaining('\u001b') });
    expect(watching.result.out).not.toContain('Offline');
  });

  test('status waits for an object, for pods replaced in place, and no longer than it is told', async () => {
    const tenant = await world.tenant('in-place');
    expect(await run(tenant, 'status', 'orders')).toMatchObject(failed('does not exist'));
    const first = begin(tenant, 'status', 'orders', '--image', 'orders:v1');
    await first.says('waiting for it to be created');
    await tenant.edit(standIn('v1'), { workerOptions: { unsafeCustomBuildID: 'fixed' } });
    expect(await first.done).toMatchObject({ code: 0 });

    const second = begin(tenant, 'status', 'orders', '--image', 'orders:v2');
    await second.says('not orders:v2');
    await tenant.edit(standIn('v2'));
    expect(await second.done).toMatchObject({ code: 0 });
    const live = async () => (await tenant.pods()).filter(({ metadata }) => !metadata.deletionTimestamp);
    const [pod, ...others] = await live();
    expect([pod.spec.containers[0].image, others]).toEqual(['orders:v2', []]);

    expect(await run(tenant, 'restart', 'orders', PATIENT)).toMatchObject(succeeded('being replaced'));
    expect(await run(tenant, 'status', 'orders')).toMatchObject({ code: 0 });
    expect((await live()).map(({ metadata }) => metadata.uid)).not.toContain(pod.metadata.uid);
    expect(await run(tenant, 'status', 'orders', '--build=other', '--timeout=1s')).toMatchObject(
      failed('timed out after 1s'),
    );
  });

  test("follows kubectl's habits", async () => {
    const tenant = await world.tenant('habits');
    const v1 = await tenant.ship(standIn('v1'));
    const admin = JSON.parse(readFileSync(world.sandbox.kubeconfig, 'utf8'));
    const { name } = admin.clusters[0];
    const credential = {
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: admin.users[0].user,
    };
    writeFileSync(inSandbox('login'), `#!/bin/sh\necho logging in >&2\necho '${JSON.stringify(credential)}'\n`, {
      mode: 0o700,
    });
    const exec = { apiVersion: credential.apiVersion, command: './login', interactiveMode: 'Never' };
    const second = {
      'current-context': 'sso',
      clusters: [{ name, cluster: { server: 'https://shadowed.invalid' } }],
      users: [{ name: 'sso', user: { exec } }],
      contexts: [{ name: 'sso', context: { cluster: name, user: 'sso', namespace: 'habits' } }],
    };
    writeFileSync(inSandbox('second'), JSON.stringify(second));
    const env = { KUBECONFIG: [inSandbox('missing'), world.sandbox.kubeconfig, inSandbox('second')].join(delimiter) };
    const kubectl = (...args: string[]) => start(['kubectl', ...args], { env }).done;

    expect(await kubectl('shiftboss', 'list')).toEqual({
      code: 0,
      out: '',
      err: 'No WorkerDeployments found in namespace default.\n',
    });
    expect(await kubectl('shiftboss', 'get', 'wd/orders', '--context', 'sso')).toEqual({
      ...succeeded(`${v1}  Current`),
      err: 'logging in\n',
    });
    expect((await kubectl('shiftboss', 'list', '-A')).out).toMatch(new RegExp(`\nhabits +orders +Running +${v1} `));
    expect(JSON.parse((await kubectl('shiftboss', '-n', 'habits', 'list', '-ojson')).out).items).toMatchObject([
      { kind: 'WorkerDeployment' },
    ]);
    expect(parse((await run(tenant, 'get', 'orders', '-o', 'yaml')).out).status.phase).toBe('Running');
    expect(await run(tenant, 'list', '-l', 'team=none')).toMatchObject({ code: 0, out: '' });
    await tenant.kubectl('apply', '--filename', resolve('examples/resource-templates/hpa.yaml'));
    await soon(() => run(tenant, 'get', 'orders')).toMatchObject(
      succeeded('attached  HorizontalPodAutoscaler orders-'),
    );
    expect(await run(tenant, 'get', 'other')).toMatchObject(failed('other does not exist in namespace habits'));

    writeFileSync(
      inSandbox('bin/kubectl_complete-shiftboss'),
      (await kubectl('shiftboss', 'completion', 'kubectl')).out,
      { mode: 0o700 },
    );
    expect((await kubectl('__complete', 'shiftboss', 'get', '-n', 'habits', 'or')).out).toBe('orders\n:4\n');
    const line = 'shiftboss undo orders -n habits --to-build=';
    const script =
      'source <(shiftboss completion bash); COMP_LINE=$1 COMP_POINT=${#1} _shiftboss shiftboss; echo "${COMPREPLY[@]}"';
    expect((await start(['bash', '--norc', '-c', script, 'bash', line]).done).out).toBe(`${v1}\n`);
  });

  test('shows what it can to a user who may only get the object, as text, until it is deleted', async () => {
    const tenant = await world.tenant('limited');
    await tenant.ship(standIn('v1'));
    await tenant.kubectl('create', 'serviceaccount', 'viewer');
    await tenant.kubectl('create', 'role', 'viewer', '--verb=get', '--resource=workerdeployments');
    await tenant.kubectl('create', 'rolebinding', 'viewer', '--role=viewer', '--serviceaccount=limited:viewer');
    const viewer = `--kubeconfig=${await world.sandbox.kubeconfigFor('limited', 'viewer')}`;
    await soon(() => run(tenant, 'get', 'orders', viewer)).toMatchObject(succeeded('you may not list Deployments'));
    expect(await run(tenant, 'history', 'orders', viewer)).toMatchObject({
      ...succeeded('Current'),
      err: expect.stringContaining('may not list'),
    });
    expect(await run(tenant, 'restart', 'orders', viewer, PATIENT)).toMatchObject(
      failed("Ask for the chart's operator role"),
    );

    await tenant.edit(standIn('v2', {}, { image: 'orders:\u001b[2J\u009b2Jv2' }), { deletionPolicy: 'Orphan' });
    await soon(() => run(tenant, 'get', 'orders')).toMatchObject(succeeded('orders: [2J 2Jv2'));
    for (const args of [['history'], ['get', '-oyaml'], ['get', '-ojson']]) {
      const { out } = await run(tenant, ...args, 'orders');
      expect(out).toContain('2Jv2');
      expect(out).not.toMatch(/[^\P{Cc}\n]/u);
    }

    const watching = begin(tenant, 'get', 'orders', '-w', viewer);
    await watching.says('Phase');
    await tenant.kubectl('delete', 'wd', 'orders', '--wait=false');
    expect(await watching.done).toMatchObject(succeeded('orders is deleted'));
  });

  test('lint refuses what the API server refuses, and nothing else', async () => {
    const tenant = await world.tenant('lint', false);
    const deployment = { template: standIn('v1') };
    const container = (fields: object) => ({ deployment: { template: standIn('v1', {}, fields) } });
    const valid = [
      { deployment, rollout: progressive([5, '1m'], [50, '1.5h']) },
      { deployment: { ...deployment, strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '5%' } } } },
      {
        template: standIn('v1'),
        rollout: { analysis: { prometheus: [{ name: 'a', query: 'up', min: 0.5, max: 1 }] } },
      },
      container({
        ports: [{ containerPort: 80 }, { containerPort: 80, protocol: 'UDP' }],
        resources: { limits: { cpu: 1 } },
      }),
    ];
    const invalid = [
      {},
      { deployment, rollout: progressive([50, '1m'], [5, '1m']) },
      { deployment, rollout: { ...progressive([5, '1m'], [5, '1m']), strategy: 'Manual' } },
      { deployment, rollout: progressive([5, '500ms']) },
      { deployment, rollout: { analysis: { prometheus: [{ name: 'a', query: 'up', min: 2, max: 0.5 }] } } },
      { deployment, rollout: { gate: { workflowType: 'W', messageType: 'M' } } },
      { deployment, deploymentLabels: { 'temporal.io/build-id': 'x' } },
      { deployment, deploymentLabels: { 'a b': 'x' } },
      { deployment: { ...deployment, strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '0%' } } } },
      { deployment: { ...deployment, strategy: { rollingUpdate: { maxUnavailable: '101%' } } } },
      { template: standIn('v1'), minReadySeconds: 700 },
      {
        workerGroups: [
          { name: 'a', deployment },
          { name: 'a', deployment },
        ],
      },
      {
        deployment,
        workerOptions: {
          connectionRef: { objectRef: { apiGroup: 'temporal.io', kind: 'Connection', name: 'a', namespace: 'b' } },
        },
      },
      container({ imagePullPolcy: 'Always' }),
      container({ resources: { limits: { cpu: 0.5 } } }),
      container({ resources: { limits: { memory: '1GB' } } }),
      container({ ports: [{ containerPort: 80 }, { containerPort: 80, protocol: 'TCP' }] }),
    ];
    const items = [...valid, ...invalid].map((spec, index) => ({
      ...tenant.manifest(spec),
      metadata: { name: `case-${index}` },
    }));
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    const server = await start(['kubectl', 'create', '-n', 'lint', '--dry-run=server', '-f', '-'], { input }).done;
    const linted = await start(['shiftboss', 'lint', '-', '-o', 'json'], {
      input,
      env: { KUBECONFIG: inSandbox('missing') },
    }).done;
    const refused = JSON.parse(linted.out).findings.flatMap(({ severity, object }: any) =>
      severity === 'error' ? object : [],
    );
    const names = items.map(({ metadata }) => metadata.name);
    expect(server.out.match(/case-\d+/g)).toEqual(names.slice(0, valid.length));
    expect(names.filter((name) => !refused.includes(`WorkerDeployment/${name}`))).toEqual(names.slice(0, valid.length));
    expect(linted.code).toBe(1);

    const warned = { input: JSON.stringify(items[0]) };
    expect(await start(['shiftboss', 'lint', '-'], warned).done).toMatchObject(succeeded('0 errors, 1 warning'));
    expect(await start(['shiftboss', 'lint', '-', '--strict'], warned).done).toMatchObject({ code: 1 });
    const huge = await start(['shiftboss', 'lint', '-'], { input: '#'.repeat(9 * 2 ** 20) }).done;
    expect(huge).toMatchObject({ code: 1, out: expect.stringContaining('larger than 8 MiB') });
  });
});

test('with the controller and then the API server away, no command in the annotation is lost or left behind', async () => {
  const tenant = await world.tenant('outage');
  // This user may not create RolloutCommands, so the plugin falls back.
  await tenant.kubectl('create', 'role', 'editor', '--verb=get,list,watch,patch', '--resource=workerdeployments');
  await tenant.kubectl('create', 'rolebinding', 'editor', '--role=editor', '--user=editor');
  const AS_EDITOR = '--as=editor';
  await tenant.ship(standIn('v1'), { rollout: progressive([10, '1h']) });
  const v2 = await tenant.edit(standIn('v2'));
  await tenant.untilRamp(10);
  await world.killController();

  await soon(() => run(tenant, 'abort', 'orders', '--timeout=1s', AS_EDITOR)).toMatchObject(
    failed('abort command was withdrawn'),
  );
  expect(await commandOn(tenant)).toBeNull();
  const interrupted = begin(tenant, 'abort', 'orders', '--timeout=0', AS_EDITOR);
  await soon(() => commandOn(tenant)).toMatchObject({
    verb: 'abort',
    buildID: v2,
    uid: (await tenant.object()).metadata.uid,
  });
  interrupted.child.kill('SIGINT');
  expect(await interrupted.done).toMatchObject(
    failed('interrupted with no answer, so the abort command was withdrawn'),
  );
  expect(await commandOn(tenant)).toBeNull();

  const following = begin(tenant, 'status', 'orders', '--build', v2);
  await following.says('at 10%');
  await world.sandbox.apiServer.stop();
  await following.says('will keep trying');
  await world.sandbox.apiServer.start();

  const pause = begin(tenant, 'pause', 'orders', '--timeout=0', AS_EDITOR);
  await soon(() => commandOn(tenant)).toMatchObject({ verb: 'pause' });
  const promote = begin(tenant, 'promote', 'orders', '--full', '--timeout=0', AS_EDITOR);
  await promote.says('has not answered an earlier pause command');
  await world.startController();
  expect(await pause.done).toMatchObject(succeeded('paused'));
  expect(await promote.done).toMatchObject(succeeded('skipping'));
  expect(await following.done).toMatchObject(succeeded(`build ${v2} is current`));
  expect((await run(tenant, 'history', 'orders')).out).toContain('pause by editor (unverified)');
});
