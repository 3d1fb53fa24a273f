import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { CHART, helm } from '../../scripts/chart/helm.ts';
import { deployments, namespaces } from '../../src/kube/resources.ts';
import { requestToken } from '../../src/sandbox/resources.ts';
import { eventually, soon } from '../support/eventually.ts';
import { firstProcessUnder, Image } from '../support/image.ts';
import { orderAt, TEST_WORKER } from '../support/replay-scene.ts';
import { conditionOf, NO_DELAYS, progressive, realWorker, standIn } from '../support/specs.ts';
import { useWorld } from '../support/use-world.ts';
import { startWebhook } from '../support/webhook.ts';

// `npm run check:image` builds the image, and names it here. One controller serves these tests, which run in order.
const { SHIFTBOSS_IMAGE } = process.env;
const HOME = 'shiftboss-system';

describe.skipIf(!SHIFTBOSS_IMAGE)('the built image', () => {
  const world = useWorld({
    async install({ kube, kubectl, kubeconfig }) {
      await kube.create(namespaces, {}, { metadata: { name: HOME } });
      await helm(['install', 'shiftboss', CHART, `--namespace=${HOME}`], { rbac: { replay: true } }, kubeconfig);
      await eventually('the CRDs to be served', () => kubectl(['get', 'wd,connections,rolloutcommands', '-o=json']));
    },
  });
  let image: Image;
  let manager: any;
  let account: string;
  let started: any;

  const inImage = (container: object) =>
    image.commandFor(container, { namespace: HOME, account, terminationLog: join(world.sandbox.directory, 'message') });

  function runOnce(container: object, input = '') {
    const [program, ...args] = inImage(container);
    const { status, stdout, stderr } = spawnSync(program!, args, {
      input,
      encoding: 'utf8',
      timeout: 60_000,
      maxBuffer: 2 ** 24,
    });
    return { code: status, out: stdout, err: stderr };
  }

  beforeAll(async () => {
    image = new Image(SHIFTBOSS_IMAGE!, world.sandbox);
    world.onStop(() => image.remove());
    const deployment: any = await world.sandbox.kube.get(deployments, { namespace: HOME, name: 'shiftboss-manager' });
    const { containers, serviceAccountName } = deployment.spec.template.spec;
    [manager] = containers;
    account = await image.accountFiles(HOME, serviceAccountName);
    // The container has no network of its own, so its two servers are kept to free ports on loopback.
    const args = manager.args.map((word: string) => word.replace(/=:\d+$/, '=127.0.0.1:0'));
    world.controller = world.sandbox.spawn('controller', inImage({ ...manager, args }));
    started = await eventually('the controller to start', () =>
      world.controllerLog().find(({ msg }) => msg === 'controller started'),
    );
  });

  test("runs on Node 24 as process 1, under the pod's restrictions", () => {
    const status = readFileSync(`/proc/${firstProcessUnder(world.controller.pid)}/status`, 'utf8');
    for (const line of [/^Uid:(\s65532){4}$/m, /^NSpid:.*\s1$/m, /^CapEff:\s0+$/m, /^NoNewPrivs:\s1$/m])
      expect(status).toMatch(line);
    expect(runOnce({ command: ['touch', '/tmp/file'] }).err).toContain('Read-only file system');
    expect(runOnce({ command: ['node', '--version'] }).out).toMatch(/^v24\./);
    expect(manager.image).toBe(`shiftboss:v${runOnce({ args: ['--version'] }).out.trim()}`);
    expect(manager.image).toBe(`shiftboss:v${manifest.version}`);
  });

  test("answers the pod's probes, and serves metrics over HTTPS to a reader", async () => {
    for (const { httpGet } of [manager.livenessProbe, manager.readinessProbe]) {
      const url = `http://127.0.0.1:${started.health.port}${httpGet.path}`;
      await soon(async () => (await fetch(url, { signal: AbortSignal.timeout(5_000) })).status).toEqual(200);
    }
    const role = `--clusterrole=shiftboss-${HOME}-metrics-reader`;
    await world.sandbox.kubectl(['create', 'clusterrolebinding', 'scraper', role, '--serviceaccount=default:default']);
    const token = await requestToken(world.sandbox.kube, { namespace: 'default', name: 'default' });
    const scrape = () =>
      new Promise<string>((resolve, reject) => {
        const headers = { authorization: `Bearer ${token}` };
        const options = { headers, rejectUnauthorized: false, signal: AbortSignal.timeout(10_000) };
        get(`https://127.0.0.1:${started.metrics.port}/metrics`, options, (answer) => resolve(text(answer))).on(
          'error',
          reject,
        );
      });
    await soon(scrape).toEqual(expect.stringMatching(/^leader_election_master_status\S* 1$/m));
  });

  test('rolls real workers out by a ramp, and retires the old build once its workflow has closed', async () => {
    const tenant = await world.tenant('shop');
    const env = { TEMPORAL_TASK_QUEUE: tenant.queue };
    const v1 = await tenant.ship(realWorker('v1', env), { sunset: NO_DELAYS });
    const order = await tenant.hold(v1);
    const v2 = await tenant.edit(realWorker('v2', env), { rollout: progressive([25]) });
    await tenant.untilRamp(25);
    expect(runOnce({ args: ['promote', 'orders', '--namespace=shop'] })).toMatchObject({ code: 0 });
    await tenant.untilNewWorkflowsRunOn(v2);
    await soon(async () => (await tenant.routing())?.current).toEqual(v2);
    expect(await order.release()).toBe(v1);
    await soon(() => tenant.deployments(v1)).toEqual([]);
    const { uid } = (await world.sandbox.kube.get(namespaces, { name: HOME }))!.metadata;
    expect((await tenant.routing())?.manager).toBe(`shiftboss/${HOME}/${uid}`);
  });

  test('checks replays in the pod that the controller makes, as the user of its worker', async () => {
    const tenant = await world.tenant('replays');
    const checkers = await runCheckersInImage(tenant.namespace);
    const command = await TEST_WORKER.python();
    const worker = (tag: string, env: object = {}) => {
      const variables = { TEMPORAL_TASK_QUEUE: tenant.queue, MARKS: join(world.sandbox.directory, tag), ...env };
      return standIn(tag, variables, { command, securityContext: { runAsUser: 1234, runAsGroup: 1234 } });
    };
    const v1 = await tenant.ship(worker('v1'), { rollout: { replay: {} } });
    const sleeper = (workflowId: string) => orderAt(world.client, 'sleeping', { taskQueue: tenant.queue, workflowId });
    await Promise.all([sleeper('timerFirst/image'), sleeper('patched/image')]);
    const query = `TaskQueue = '${tenant.queue}' AND TemporalWorkflowVersioningBehavior = 'AutoUpgrade'`;
    await soon(async () => (await world.client.workflow.count(query)).count).toEqual(2);

    await tenant.edit(worker('v2', { EDITED: '1' }));
    const status = await tenant.untilPhase('Degraded', /1 of 2 workflows did not replay, such as order timerFirst/);
    expect([conditionOf(status, 'Stalled').reason, (await tenant.routing())?.current]).toEqual(['ReplayFailed', v1]);

    await tenant.ship(worker('v3'));
    expect(tenant.statuses().at(-1).replay.checks).toContainEqual(
      expect.objectContaining({ state: 'Passed', causes: { replays: 2 } }),
    );
    expect(checkers[0]).toMatchObject({
      image: manager.image,
      command: ['/usr/local/bin/node', '/app/shiftboss.js', 'replay-checker'],
      securityContext: { runAsUser: 1234, readOnlyRootFilesystem: true },
    });
  });

  /** The sandbox pulls no image, so a webhook wraps each checker's command. Returns the checkers as they were asked for. */
  async function runCheckersInImage(namespace: string) {
    await eventually('the account', () => world.sandbox.kubectl(['get', 'sa', 'default', `--namespace=${namespace}`]));
    // The node agent replaces this path with the file from which it reads the container's message.
    const pod = {
      namespace,
      account: await image.accountFiles(namespace, 'default'),
      terminationLog: '/dev/termination-log',
    };
    const checkers: any[] = [];
    const webhook = await startWebhook(({ object }) => {
      const [checker] = object.spec.containers;
      checkers.push(checker);
      const patch = [{ op: 'replace', path: '/spec/containers/0/command', value: image.commandFor(checker, pod) }];
      return { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
    });
    world.onStop(() => webhook.stop());
    const configuration = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: 'enter-image' },
      webhooks: [
        {
          name: 'enter-image.shiftboss.dev',
          clientConfig: webhook.clientConfig,
          rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }],
          objectSelector: { matchExpressions: [{ key: 'shiftboss/replay-of', operator: 'Exists' }] },
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
        },
      ],
    };
    await world.sandbox.kubectl(['apply', '--filename=-'], { input: JSON.stringify(configuration) });
    return checkers;
  }

  test('holds the command and its notices, and no package', () => {
    expect(readdirSync(join(image.root, 'app'))).toEqual([
      'LICENSE',
      'THIRD-PARTY-NOTICES.txt',
      'chunks',
      'package.json',
      'sbom.cdx.json',
      'shiftboss.js',
    ]);
    expect(runOnce({ args: ['lint', '-'] }, readFileSync('examples/orders.yaml', 'utf8'))).toMatchObject({ code: 0 });
    expect(runOnce({ args: ['crds'] }).out).toContain('name: workerdeployments.temporal.io');
    expect(runOnce({ args: ['demo'] })).toMatchObject({
      code: 1,
      err: expect.stringContaining('the image has no demo'),
    });
  });

  test("gives up its Lease and exits with 0 within the pod's grace period", async () => {
    const holders = () =>
      world.sandbox.kubectl(['get', 'leases', `--namespace=${HOME}`, '-o=jsonpath={.items[*].spec.holderIdentity}']);
    expect(await holders()).not.toBe('');
    const asked = Date.now();
    process.kill(firstProcessUnder(world.controller.pid), 'SIGTERM');
    expect(await world.controller.exited).toMatchObject({ code: 0 });
    expect(Date.now() - asked).toBeLessThan(10_000);
    expect(await holders()).toBe('');
  });
});
