// Measures the controller's memory before and after the cluster gains Secrets and Deployments that are not its business.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { cpus, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { customResourceDefinitions } from '../src/api/crds.ts';
import { API_VERSION } from '../src/api/names.ts';
import { deployments, secrets } from '../src/kube/resources.ts';
import { type Sandbox, startSandbox } from '../src/sandbox/sandbox.ts';

const UNRELATED = 5_000;
const WORKER_DEPLOYMENTS = 5;
const WRITERS = 8;
// V8 hands back the garbage of start-up at a moment of its own choosing, so one sample says little. The lowest counts.
const SAMPLES = 12;
const SAMPLE_MS = 10_000;
const TOLERANCE = 0.1;

const namespace = 'default';
const pod = (labels?: object) => ({
  metadata: { labels },
  spec: { containers: [{ name: 'worker', image: 'orders:v1' }] },
});

/** With a Secret to read and a template to look after, so that every watch and reader is at work. */
function ownObjects({ temporalAddress }: Sandbox): object[] {
  const object = (kind: string, name: string, spec: object) => ({
    apiVersion: API_VERSION,
    kind,
    metadata: { name },
    spec,
  });
  const template = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    spec: { scaleTargetRef: {}, maxReplicas: 3 },
  };
  const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, stringData: { key: 'unused' } },
    object('Connection', 'temporal', { hostPort: temporalAddress }),
    object('Connection', 'spare', { hostPort: temporalAddress, apiKeySecretRef: { name: 'key', key: 'key' } }),
    ...Array.from({ length: WORKER_DEPLOYMENTS }, (_, index) => `orders-${index}`).flatMap((name) => [
      object('WorkerDeployment', name, { workerOptions, deployment: { template: pod() } }),
      object('WorkerResourceTemplate', name, { workerDeploymentRef: { name }, template }),
    ]),
  ];
}

async function addUnrelated({ kube }: Sandbox): Promise<void> {
  const names = Array.from({ length: UNRELATED }, (_, index) => `unrelated-${index}`).values();
  const write = async () => {
    for (const name of names) {
      await kube.create(
        secrets,
        { namespace },
        { metadata: { name }, data: { value: randomBytes(2048).toString('base64') } },
      );
      // Paused, so that the sandbox makes no ReplicaSets for them.
      const spec = { replicas: 0, paused: true, selector: { matchLabels: { name } }, template: pod({ name }) };
      await kube.create(deployments, { namespace }, { metadata: { name }, spec });
    }
  };
  await Promise.all(Array.from({ length: WRITERS }, write));
}

function startController(sandbox: Sandbox) {
  const controller = sandbox.spawn('controller', [
    process.execPath,
    resolve('dist/shiftboss.js'),
    'run',
    '--health-probe-bind-address=0',
  ]);
  return {
    stop: () => controller.stop(5_000),
    async settledMegabytes() {
      const samples: number[] = [];
      for (let count = 0; count < SAMPLES; count++) {
        await delay(SAMPLE_MS);
        const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', String(controller.pid)], { timeout: 10_000 });
        samples.push(Number(kibibytes) / 1024);
      }
      console.log(`Samples in MiB: ${samples.map((sample) => sample.toFixed(0)).join(' ')}`);
      return Math.min(...samples);
    },
  };
}

const sandbox = await startSandbox({ manifests: customResourceDefinitions() });
try {
  await sandbox.kubectl(['apply', '--filename=-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: ownObjects(sandbox) }),
  });
  // The rollouts are made by a process of their own, so that the measured ones have done the same work.
  const first = startController(sandbox);
  await sandbox.kubectl(['wait', '--for=condition=Ready', '--timeout=120s', 'wd,wrt', '--all'], { timeoutMs: 130_000 });
  await first.stop();

  const running = startController(sandbox);
  const baseline = await running.settledMegabytes();
  await addUnrelated(sandbox);
  const whileRunning = await running.settledMegabytes();
  await running.stop();
  const afterRestart = await startController(sandbox).settledMegabytes();

  console.log(
    `Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`,
  );
  console.log(`Resident memory with ${WORKER_DEPLOYMENTS} WorkerDeployments: ${baseline.toFixed(1)} MiB`);
  for (const [when, megabytes] of Object.entries({
    'added while it runs': whileRunning,
    'present when it starts': afterRestart,
  })) {
    const change = megabytes / baseline - 1;
    console.log(
      `With ${UNRELATED} Secrets and ${UNRELATED} Deployments ${when}: ${megabytes.toFixed(1)} MiB (${(change * 100).toFixed(1)}%)`,
    );
    if (change > TOLERANCE) process.exitCode = 1;
  }
} finally {
  await sandbox.stop();
}
