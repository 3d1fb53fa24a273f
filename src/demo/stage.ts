import { setTimeout as delay } from 'node:timers/promises';
import type { EnvVar } from 'kubernetes-types/core/v1';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../api/worker-deployment-status.ts';
import { workerDeployments } from '../model/resources.ts';
import { renderTree } from '../plugin/screen/tree.ts';
import { loadSources } from '../plugin/sources.ts';
import { exampleWorkerCommand, type Sandbox } from '../sandbox/sandbox.ts';

export const NAME = 'orders';
const PATIENCE_MS = 60_000;

/** What the demo's story is told with: applying manifests, waiting, narrating and checking. */
export class Stage {
  private readonly startedAt = Date.now();

  constructor(readonly sandbox: Sandbox) {}

  say(line: string): void {
    console.log(`\n[${((Date.now() - this.startedAt) / 1000).toFixed(0).padStart(2)}s] ${line}`);
  }

  check(holds: boolean, claim: string): void {
    if (!holds) throw new Error(`the demo's check failed: ${claim}`);
    console.log(`      ok: ${claim}`);
  }

  /** Runs kubectl as a user would, and shows what it prints. */
  async kubectl(...args: string[]): Promise<void> {
    show(`kubectl ${args.join(' ')}`, await this.sandbox.kubectl(args));
  }

  /** Shows the screen of `shiftboss get`. */
  async tree(): Promise<void> {
    const sources = await loadSources(this.sandbox.kube, { namespace: 'default', name: NAME });
    show(
      `shiftboss get ${NAME}`,
      renderTree(sources, { now: Date.now(), width: 100, colour: process.stdout.isTTY && !process.env.NO_COLOR }),
    );
  }

  async deploy(
    tag: string,
    policy: Pick<NonNullable<WorkerDeployment['spec']>, 'rollout' | 'sunset' | 'autoscaling'>,
    env: EnvVar[] = [],
  ): Promise<void> {
    const apiVersion = 'temporal.io/v1alpha1';
    const container = { name: 'worker', image: `orders:${tag}`, command: exampleWorkerCommand(), env };
    const spec = {
      workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' },
      deployment: { replicas: policy.autoscaling ? undefined : 1, template: { spec: { containers: [container] } } },
      ...policy,
    };
    const items = [
      {
        apiVersion,
        kind: 'Connection',
        metadata: { name: 'temporal' },
        spec: { hostPort: this.sandbox.temporalAddress },
      },
      { apiVersion, kind: 'WorkerDeployment', metadata: { name: NAME }, spec },
    ];
    await this.sandbox.kubectl(['apply', '--filename=-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  }

  /** Resolves to the first status of the present spec that passes the test. */
  async until(what: string, test: (status: WorkerDeploymentStatus) => unknown): Promise<WorkerDeploymentStatus> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await delay(100)) {
      const { metadata, status } =
        (await this.sandbox.kube.get(workerDeployments, { namespace: 'default', name: NAME })) ?? {};
      if (status && status.observedGeneration === metadata?.generation && test(status)) return status;
      if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}; the status says: ${status?.message}`);
    }
  }
}

function show(command: string, output: string): void {
  console.log([`$ ${command}`, ...output.trimEnd().split('\n')].map((line) => `      ${line}`.trimEnd()).join('\n'));
}
