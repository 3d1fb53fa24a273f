import { setTimeout as delay } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { admissionPolicy } from '../api/admission-policy.ts';
import { customResourceDefinitions } from '../api/crds.ts';
import { LABEL } from '../api/names.ts';
import { deployments, pods } from '../kube/resources.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { NAME, Stage } from './stage.ts';
import { Traffic } from './traffic.ts';

/** Routing takes a moment to reach every partition of a task queue. */
const PROPAGATION_MS = 2_000;

const POLICY = {
  rollout: {
    strategy: 'Progressive' as const,
    gate: { workflowType: 'checkOrders' },
    steps: [
      { rampPercentage: 25, pauseDuration: '6s' },
      { rampPercentage: 75, pauseDuration: '6s' },
    ],
  },
  sunset: { scaledownDelay: '2s', deleteDelay: '2s', minVersionsToKeep: 0 },
};

/** `shiftboss demo`. Rejects if anything that it claims turns out false. */
export async function runDemo(
  controllerCommand: (kubeconfig: string) => string[],
  { dashboard = false, open = false } = {},
): Promise<void> {
  const sandbox = await startSandbox({
    manifests: [...customResourceDefinitions(), ...admissionPolicy({ allowed: [], stripMetricPrefix: false })],
    onProgress: (line) => console.log(line),
  });
  const connection = Connection.lazy({ address: sandbox.temporalAddress });
  try {
    sandbox.spawn('controller', controllerCommand(sandbox.kubeconfig));
    const story = () => tell(new Stage(sandbox), new Client({ connection }));
    await (dashboard ? inDashboard(sandbox.kubeconfig, open, story) : story());
  } finally {
    await connection.close();
    await sandbox.stop();
  }
}

async function inDashboard(kubeconfig: string, open: boolean, story: () => Promise<void>): Promise<void> {
  const { serveDashboard, untilInterrupted } = await import('../dashboard/command.ts');
  await serveDashboard({ kubeconfig, open }, async () => {
    await story();
    console.log('\nThe story is over, and the dashboard stays. Press Ctrl-C to stop it and delete the sandbox.');
    await untilInterrupted();
  });
}

async function tell(stage: Stage, client: Client): Promise<void> {
  stage.say('Deploying orders:v1, a real Temporal worker.');
  await stage.deploy('v1', POLICY);
  const v1 = (await stage.until('v1 to be current', ({ phase }) => phase === 'Running')).currentVersion?.buildID ?? '';
  await stage.kubectl('get', 'workerdeployments');

  const traffic = new Traffic(client);
  try {
    stage.say('Orders arrive five times a second. One more stays open, pinned to v1.');
    const held = await traffic.hold('held-order');
    await stage.until('the first orders', () => (traffic.servedBy(0).get(v1) ?? 0) >= 5);

    const v2 = await rollOut(stage, traffic, v1);

    stage.say('v1 gets no new work, but keeps its worker for the open order.');
    const waiting = await stage.until(
      'v1 to count its workflow',
      ({ deprecatedVersions }) => deprecatedVersions?.[0]?.pinnedWorkflows === 1,
    );
    stage.check(
      waiting.deprecatedVersions?.[0]?.status === 'Draining',
      `v1 is draining, waiting for ${waiting.deprecatedVersions?.[0]?.waitingFor}`,
    );
    await stage.kubectl('get', 'deployments');
    stage.check((await traffic.release(held)) === v1, 'the open order finished on v1');

    await retire(stage, v1);
    await rollBack(stage, traffic, v2);
  } finally {
    await traffic.stop();
  }
  const failures = await traffic.stop();
  const finished = traffic.orders.length - failures.length;
  const byV3 = failures.filter(wasFailedByV3).length;
  stage.check(byV3 === failures.length, `${finished} orders finished, and the only ${byV3} that failed were v3's`);
  await showRecords(stage, client, v1);
}

function wasFailedByV3(error: unknown): boolean {
  return error instanceof Error && (error.message.includes('FAIL_ORDERS_PERCENT') || wasFailedByV3(error.cause));
}

async function rollOut(stage: Stage, traffic: Traffic, v1: string): Promise<string> {
  stage.say('Changing the image to orders:v2. It must pass a gate workflow, then two steps.');
  await stage.deploy('v2', POLICY);
  const atStep = (percentage: number) =>
    stage.until(`${percentage}%`, ({ targetVersion }) => targetVersion?.rampPercentage === percentage);
  const first = await atStep(25);
  const v2 = first.targetVersion?.buildID ?? '';
  const rampedAt = Date.now();
  stage.check(
    first.targetVersion?.testWorkflows?.[0]?.status === 'Completed',
    'the gate completed on v2 before it got traffic',
  );
  await stage.tree();
  stage.say((await atStep(75)).message ?? '');

  await stage.until('v2 to be current', ({ currentVersion }) => currentVersion?.buildID === v2);
  const promotedAt = Date.now();
  stage.say(`Build ${v2} is current.`);
  const shared = traffic.servedBy(rampedAt, promotedAt);
  stage.check(
    shared.has(v1) && shared.has(v2),
    `during the ramp v1 served ${shared.get(v1)} orders and v2 served ${shared.get(v2)}`,
  );
  await delay(PROPAGATION_MS);
  const later = () => traffic.servedBy(promotedAt + PROPAGATION_MS);
  await stage.until('orders on v2', () => (later().get(v2) ?? 0) >= 10);
  stage.check(!later().has(v1), 'new orders all run on v2');
  return v2;
}

async function retire(stage: Stage, v1: string): Promise<void> {
  stage.say('With nothing pinned to it, v1 drains and its pods and Deployment go.');
  await stage.until('v1 to go', ({ deprecatedVersions }) => !deprecatedVersions);
  const selection = { namespace: 'default', labelSelector: `${LABEL.buildID}=${v1}` };
  const left = await Promise.all([
    stage.sandbox.kube.list(deployments, selection),
    stage.sandbox.kube.list(pods, selection),
  ]);
  stage.check(
    left.every(({ items }) => items.length === 0),
    'nothing of v1 runs',
  );
  await stage.kubectl('get', 'deployments');
}

async function rollBack(stage: Stage, traffic: Traffic, v2: string): Promise<void> {
  stage.say('orders:v3 passes the gate, but fails most of its orders. This rollout has an analysis.');
  const analysis = { interval: '2s', failureLimit: 1, workflows: { minSample: 10 } };
  await stage.deploy('v3', { ...POLICY, rollout: { ...POLICY.rollout, analysis } }, [
    { name: 'FAIL_ORDERS_PERCENT', value: '90' },
  ]);
  const { rollout, currentVersion } = await stage.until(
    'the rollback',
    (status) => status.rollout?.aborted && status.targetVersion?.status !== 'Ramping',
  );
  await stage.tree();
  const withinFirstStep = rollout?.analysis?.measurements.every(({ rampPercentage }) => rampPercentage === 25);
  stage.check(
    !!withinFirstStep && currentVersion?.buildID === v2,
    'v3 was rolled back at its first step, with no human action',
  );
}

async function showRecords(stage: Stage, client: Client, v1: string): Promise<void> {
  stage.say("sunset.minVersionsToKeep is 0, so v1's record in Temporal has been pruned too.");
  await stage.until('the record to go', ({ versionCount }) => versionCount === 2);
  const request = { namespace: 'default', deploymentName: `default/${NAME}` };
  const { workerDeploymentInfo } = await client.withDeadline(Date.now() + 15_000, () =>
    client.workflowService.describeWorkerDeployment(request),
  );
  const records = (workerDeploymentInfo?.versionSummaries ?? []).map((summary) => summary.deploymentVersion?.buildId);
  await stage.kubectl('events', `--for=workerdeployment/${NAME}`);
  stage.check(!records.includes(v1), `Temporal lists only ${records.join(' and ')}`);
}
