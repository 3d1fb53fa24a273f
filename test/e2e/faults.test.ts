import { setTimeout as delay } from 'node:timers/promises';
import proto from '@temporalio/proto';
import { describe, expect, test } from 'vitest';
import { eventually, soon } from '../support/eventually.ts';
import {
  changes,
  conditionOf,
  crashing,
  NO_DELAYS,
  neverPolling,
  oldVersion,
  standIn,
  unpullable,
} from '../support/specs.ts';
import { TemporalProxy } from '../support/temporal-proxy.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const flags = (status: any) =>
  ['Ready', 'Progressing', 'Reconciling', 'Stalled'].filter((type) => conditionOf(status, type).status === 'True');

async function proxied(namespace: string) {
  const proxy = await TemporalProxy.start(world);
  return { proxy, tenant: await world.tenant(namespace, { hostPort: proxy.address }) };
}

function rewritingSummaries(change: (summaries: any[]) => any[]) {
  const Response = proto.temporal.api.workflowservice.v1.DescribeWorkerDeploymentResponse;
  const rewrite = (bytes: Buffer) => {
    const response = Response.decode(bytes);
    response.workerDeploymentInfo!.versionSummaries = change(response.workerDeploymentInfo!.versionSummaries!);
    return Response.encode(response).finish();
  };
  return { rewrite };
}

describe.concurrent('a fault', () => {
  test('of a server that hangs shows as Unknown after a minute, retires nothing, and holds up nobody else', async () => {
    const { proxy, tenant } = await proxied('hanging');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.ship(standIn('v2'));
    await tenant.until('v1 to drain', (status) => oldVersion(status, v1)?.status === 'Drained');
    proxy.interfere = (method) => (method.startsWith('Poll') ? undefined : 'hang');
    const hungAt = Date.now();
    await tenant.edit(undefined, { sunset: NO_DELAYS });
    await (await world.tenant('beside-hanging')).ship(standIn('v1'));

    const status = await tenant.until('Unknown', ({ phase }) => phase === 'Unknown', 150_000);
    expect(
      tenant.seen('WorkerDeployment').find(({ object }) => object.status.phase === 'Unknown')!.at - hungAt,
    ).toBeGreaterThan(60_000);
    expect(conditionOf(status, 'ConnectionHealthy').status).toBe('False');
    expect(status).toMatchObject({ readyReplicas: 2, versionCount: 2 });
    expect((await tenant.deployment(v1)).spec.replicas).toBe(1);

    proxy.interfere = () => undefined;
    await tenant.until('v1 to go', (status) => status.phase === 'Running' && !status.deprecatedVersions);
    expect(await tenant.warnings()).toEqual(['TemporalClientCreationFailed']);
  });

  test('that is absent, as in a settled object, costs no write and next to no call', async () => {
    const { proxy, tenant } = await proxied('quiet');
    await tenant.ship(standIn('v1'));
    await tenant.until('its pollers', (status) => conditionOf(status, 'Progressing').reason === 'ActivePollers');
    await eventually('the calls to stop', () => Date.now() - proxy.calls.at(-1)!.at > 5_000);
    const [calls, states] = [proxy.calls.length, tenant.seen('WorkerDeployment').length];
    const lists = proxy.count('ListWorkerDeployments');
    await eventually('two shared Lists', () => proxy.count('ListWorkerDeployments') >= lists + 2);
    const methods = proxy.calls.slice(calls).map(({ method }) => method);
    // The look at the namespace goes with each List, and samples the open workflows of the tests beside this one.
    const shared = ['ListWorkerDeployments', 'ListWorkflowExecutions', 'DescribeWorkflowExecution'];
    expect(methods.filter((method) => method === 'ListWorkflowExecutions').length).toBeLessThanOrEqual(2);
    // The one periodic check may fall in this time: the deployment, the version and its two queues.
    expect([0, 4]).toContain(methods.filter((method) => !shared.includes(method)).length);
    expect(tenant.seen('WorkerDeployment').length).toBe(states);
  });

  test("in a settled object's routing, made by someone else, is found and mended", async () => {
    const tenant = await world.tenant('drift');
    const v1 = await tenant.ship(standIn('v1'));
    await tenant.temporal('setWorkerDeploymentManager');
    await tenant.temporal('setWorkerDeploymentCurrentVersion', { buildId: '', ignoreMissingTaskQueues: true });
    await eventually('the routing to be mended', async () => (await tenant.routing())?.current === v1);
    expect((await tenant.routing())?.manager).toMatch(/^shiftboss\//);
  });

  test('of a missing Connection is named, and ends when it appears', async () => {
    const tenant = await world.tenant('no-connection', false);
    await tenant.edit(standIn('v1'));
    const status = await tenant.untilPhase('Degraded', /Connection temporal does not exist in namespace no-connection/);
    expect(flags(status)).toEqual(['Reconciling']);
    expect(conditionOf(status, 'Ready').reason).toBe('ConnectionNotFound');
    await (await world.tenant('beside-no-connection')).ship(standIn('v1'));

    await tenant.connect();
    expect(flags(await tenant.untilPhase('Running'))).toEqual(['Ready']);
    expect(await tenant.warnings()).toEqual(['ConnectionNotFound']);
  });

  test.for(['corrected', 'created'])(
    'of an unknown Temporal namespace is named, and ends when it is %s',
    async (remedy) => {
      const tenant = await world.tenant(`namespace-${remedy}`);
      await tenant.edit(standIn('v1'), { workerOptions: { temporalNamespace: remedy } });
      expect(flags(await tenant.untilPhase('Degraded', new RegExp(`has no namespace ${remedy}`)))).toEqual(['Stalled']);
      expect(await tenant.deployments()).toEqual([]);

      if (remedy === 'corrected') await tenant.edit(undefined, { workerOptions: { temporalNamespace: 'default' } });
      else
        await tenant.temporal('registerNamespace', {
          namespace: remedy,
          workflowExecutionRetentionPeriod: { seconds: 86_400 },
        });
      await tenant.untilPhase('Running');
      expect(await tenant.warnings()).toEqual(['TemporalStateFetchFailed']);
    },
  );

  test('in a new address restarts no pod; a good one restarts only the current build', async () => {
    const { proxy, tenant } = await proxied('moved');
    const v1 = await tenant.ship(standIn('v1'));
    const v2 = await tenant.ship(standIn('v2'));
    const [v1Pods, v2Pods] = [await tenant.podUIDs(v1), await tenant.podUIDs(v2)];
    const broken = await TemporalProxy.start(world);
    broken.interfere = () => ({ code: 14, message: 'nobody here' });
    await tenant.connect({ hostPort: broken.address });
    await eventually('some attempts', () => broken.count('DescribeWorkerDeployment') >= 3);
    expect(await tenant.podUIDs(v2)).toEqual(v2Pods);

    await tenant.connect();
    const addresses = async (build: string) =>
      (await tenant.pods(build)).map(({ spec }) => spec.containers[0].env[0].value);
    await soon(() => addresses(v2)).toEqual([world.sandbox.temporalAddress]);
    expect([await tenant.podUIDs(v1), await addresses(v1)]).toEqual([v1Pods, [proxy.address]]);
  });

  test('that hides a version, or the whole deployment, from some answers costs nothing', async () => {
    const { proxy, tenant } = await proxied('forgetful');
    const v1 = await tenant.ship(standIn('v1'));
    const v2 = await tenant.ship(standIn('v2'));
    await tenant.until('v1 to drain', (status) => oldVersion(status, v1)?.status === 'Drained');
    const from = tenant.statuses().length;
    for (const interference of [
      rewritingSummaries(() => []),
      { code: 5, message: 'no Worker Deployment found with name' },
    ]) {
      const describes = proxy.count('DescribeWorkerDeployment');
      proxy.interfere = (method) => (method === 'DescribeWorkerDeployment' ? interference : undefined);
      await eventually('three such answers', () => proxy.count('DescribeWorkerDeployment') >= describes + 3);
    }
    proxy.interfere = () => undefined;
    await tenant.ship(undefined, { deploymentLabels: { after: 'wards' } });

    const seen = tenant
      .statuses()
      .slice(from)
      .map((status) => [status.phase, status.currentVersion.buildID, oldVersion(status, v1).status]);
    expect(changes(seen)).toEqual([['Running', v2, 'Drained']]);
    for (const build of [v1, v2])
      expect(changes(tenant.deploymentHistory(build).map(({ object }) => object.spec.replicas))).toEqual([1]);
  });

  test("that leaves a drained version's summary at draining does not keep its workers for ever", async () => {
    const { proxy, tenant } = await proxied('stuck-summary');
    const stuck = rewritingSummaries((summaries) =>
      summaries.map((summary) => (summary.status === 5 ? { ...summary, status: 4 } : summary)),
    );
    proxy.interfere = (method) => (method === 'DescribeWorkerDeployment' ? stuck : undefined);
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    await tenant.ship(standIn('v2'));
    await tenant.until('v1 to go', (status) => !status.deprecatedVersions);
    await tenant.ship(undefined, { deploymentLabels: { after: 'wards' } });
    expect(await tenant.deployments(v1)).toEqual([]);
  });

  test('in counting pinned workflows keeps the build, and says so', async () => {
    const { proxy, tenant } = await proxied('uncounted');
    proxy.interfere = (method) =>
      method === 'CountWorkflowExecutions' ? { code: 14, message: 'visibility is down' } : undefined;
    const v1 = await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
    await tenant.ship(standIn('v2'));
    await tenant.until('the reason', (status) =>
      /count .* fails: visibility is down/.test(oldVersion(status, v1).waitingFor),
    );
    await delay(3_000);
    expect((await tenant.deployment(v1)).spec.replicas).toBe(1);

    proxy.interfere = () => undefined;
    await tenant.until('v1 to go', (status) => !status.deprecatedVersions);
    expect(await tenant.warnings()).toEqual(['PinnedCountFailed']);
  });

  test('in a write that the API server refuses is named', async () => {
    const tenant = await world.tenant('refused');
    await tenant.edit(standIn('v1', {}, { volumeMounts: [{ name: 'absent', mountPath: '/data' }] }));
    const status = await tenant.untilPhase(
      'Degraded',
      /cannot start the workers.*volumeMounts\[0\].name: Not found: "absent"/,
    );
    expect(conditionOf(status, 'Stalled').reason).toBe('PlanExecutionFailed');
    await tenant.ship(standIn('v1'));
    expect(await tenant.warnings()).toEqual(['DeploymentCreateFailed']);
  });
});

describe.concurrent('the progress deadline', () => {
  const unschedulable = { spec: { ...standIn('v1').spec, nodeSelector: { gpu: 'yes' } } };

  test.for<[string, object, RegExp]>([
    ['image', unpullable('v1'), /image registry.invalid\/orders:v1 cannot be pulled/],
    ['crash', crashing('v1'), /container worker is in a crash loop \(exit code 3\)/],
    ['placement', unschedulable, /a pod is unschedulable/],
    [
      'silence',
      neverPolling('v1'),
      /no worker polls as deployment deadline-silence\/orders .* TEMPORAL_WORKER_BUILD_ID/,
    ],
  ])('names the cause: %s', async ([name, template, cause]) => {
    const tenant = await world.tenant(`deadline-${name}`);
    await tenant.deploy({ deployment: { replicas: 1, template, progressDeadlineSeconds: 5 } });
    const status = await tenant.untilPhase('Degraded', cause);
    expect([flags(status), conditionOf(status, 'Stalled').reason]).toEqual([['Stalled'], 'ProgressDeadlineExceeded']);
    expect(await tenant.warnings()).toEqual(['ProgressDeadlineExceeded']);
    await tenant.kubectl('delete', 'wd', 'orders');
  });

  test('covers a build that is scaled up from zero into a quota, and lifts by itself', async () => {
    const tenant = await world.tenant('deadline-quota');
    const v1 = await tenant.ship(standIn('v1'), { sunset: { scaledownDelay: '0s' } });
    await tenant.ship(standIn('v2'));
    await eventually('v1 to have no pod', async () => (await tenant.pods(v1)).length === 0);
    await tenant.kubectl('create', 'quota', 'none', '--hard=pods=1');
    await eventually('the quota to count', () =>
      tenant.kubectl('get', 'quota', 'none', '--output=jsonpath={.status.used.pods}'),
    );

    await tenant.deploy({ deployment: { replicas: 1, template: standIn('v1'), progressDeadlineSeconds: 3 } });
    await tenant.untilPhase('Degraded', /pods cannot be created: .*exceeded quota: none/);
    await tenant.kubectl('delete', 'quota', 'none');
    expect((await tenant.untilPhase('Running')).currentVersion.buildID).toBe(v1);
  });
});
