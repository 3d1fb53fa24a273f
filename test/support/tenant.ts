import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { controllerRevisions, deployments, events, pods, resource } from '../../src/kube/resources.ts';
import { workerDeployments } from '../../src/model/resources.ts';
import { Poller } from '../../src/sandbox/agent/poller.ts';
import { eventually } from './eventually.ts';
import { Operator } from './operator.ts';
import type { World } from './world.ts';

const API_VERSION = 'temporal.io/v1alpha1';

/** One WorkerDeployment in a namespace of its own, on real servers. */
export class Tenant extends Operator {
  /** Task queues are shared across a Temporal namespace, so each tenant has its own. It is the stand-ins' default. */
  readonly queue: string;
  readonly deploymentName: string;

  constructor(
    readonly world: World,
    readonly namespace: string,
    readonly name = 'orders',
  ) {
    super();
    this.queue = this.deploymentName = `${namespace}/${name}`;
  }

  kubectl(...args: string[]) {
    return this.world.sandbox.kubectl([`--namespace=${this.namespace}`, ...args], { timeoutMs: 120_000 });
  }

  /** Runs one of the operator's commands on this object, to its end. */
  async shiftboss(verb: string, flags: string[] = [], input = '') {
    const args = [resolve('dist/shiftboss.js'), verb, this.name, `--namespace=${this.namespace}`, ...flags];
    const child = spawn(process.execPath, args, { env: { KUBECONFIG: this.world.sandbox.kubeconfig } });
    this.world.onStop(() => child.kill('SIGKILL'));
    child.stdin.on('error', () => {}).end(input);
    const [out, err, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { out, err, code };
  }

  /** kubectl costs more than the write itself, so it is run only where a test gives it flags. */
  async apply(manifest: any, ...flags: string[]): Promise<any> {
    const { kube, kubectl } = this.world.sandbox;
    if (flags.length > 0) {
      const args = [`--namespace=${this.namespace}`, 'apply', '--filename=-', ...flags];
      return kubectl(args, { input: JSON.stringify(manifest) });
    }
    for (const object of manifest.items ?? [manifest]) {
      const { apiVersion, kind, metadata } = object;
      const name = { namespace: kind.startsWith('Cluster') ? undefined : this.namespace, name: metadata.name };
      await kube.apply(resource(apiVersion, kind, `${kind.toLowerCase()}s`), name, object, 'kubectl');
    }
  }

  connect(spec: object = {}, name = 'temporal') {
    return this.apply({
      apiVersion: API_VERSION,
      kind: 'Connection',
      metadata: { name },
      spec: { hostPort: this.world.sandbox.temporalAddress, ...spec },
    });
  }

  patch(patch: object) {
    return this.world.sandbox.kube.patch(workerDeployments, { namespace: this.namespace, name: this.name }, patch);
  }

  /** Removes the object and its workers, and leaves Temporal as it is. */
  async abandon() {
    const { kube } = this.world.sandbox;
    const name = { namespace: this.namespace, name: this.name };
    // Best effort: the object may be gone, or invalid on purpose.
    await kube.patch(workerDeployments, name, { spec: { deletionPolicy: 'Orphan' } }).catch(() => {});
    await kube.delete(workerDeployments, name).catch(() => {});
    await eventually('the object to go', async () => !(await this.object()), 3_000).catch(() => {});
    for (const { metadata } of await this.deployments()) await kube.delete(deployments, metadata);
  }

  object(): Promise<any> {
    return this.world.sandbox.kube.get(workerDeployments, { namespace: this.namespace, name: this.name });
  }

  async until(what: string, test: (status: any) => unknown, timeoutMs?: number): Promise<any> {
    const { metadata } = await eventually('the object', () => this.object());
    let status: any;
    const describe = () => `${what}. Status: ${JSON.stringify(status, null, 1)}\nLog:\n${this.logTail()}`;
    const passes = () => {
      const { object } = this.seen('WorkerDeployment').at(-1)!;
      status = object.status;
      const fresh =
        object.metadata.uid === metadata.uid &&
        Number(object.metadata.resourceVersion) >= Number(metadata.resourceVersion);
      return fresh && status.observedGeneration === object.metadata.generation && test(status) && status;
    };
    return eventually(describe, passes, timeoutMs);
  }

  untilGone() {
    const describe = () =>
      `deletion. Status: ${JSON.stringify(this.statuses().at(-1), null, 1)}\nLog:\n${this.logTail()}`;
    return eventually(describe, async () => !(await this.object()) && this.seen('WorkerDeployment').at(-1)?.deleted);
  }

  seen(kind: string) {
    const ours = ({ metadata }: any) =>
      metadata.namespace === this.namespace &&
      (metadata.labels?.['temporal.io/deployment-name'] ?? metadata.name) === this.name;
    return this.world.history.filter(({ object }) => object.kind === kind && ours(object));
  }

  deployments = (buildID?: string) => this.children(deployments, buildID);
  pods = (buildID?: string) => this.children(pods, buildID);
  revisions = (buildID?: string) => this.children(controllerRevisions, buildID);
  podUIDs = async (buildID?: string) =>
    (await this.pods(buildID)).map(({ metadata }) => metadata.uid).sort((a, b) => a.localeCompare(b));

  async deployment(buildID: string) {
    return eventually(`a Deployment of ${buildID}`, async () =>
      (await this.deployments(buildID)).find(({ metadata }) => !metadata.deletionTimestamp),
    );
  }

  async events(type?: 'Normal' | 'Warning'): Promise<any[]> {
    const fieldSelector = `involvedObject.kind=WorkerDeployment,involvedObject.name=${this.name}${type ? `,type=${type}` : ''}`;
    const { items } = await this.world.sandbox.kube.list(events, { namespace: this.namespace, fieldSelector });
    return items.sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
  }

  /** Calls Temporal's API about this deployment. */
  async temporal(method: string, request: object = {}): Promise<any> {
    const { client } = this.world;
    const full = { namespace: 'default', deploymentName: this.deploymentName, identity: 'tester', ...request };
    for (let attempt = 1; ; attempt++) {
      try {
        return await client.withDeadline(Date.now() + 30_000, () => (client.workflowService as any)[method](full));
      } catch (error: any) {
        // The deployment's workflow restarts after each write, and turns callers away meanwhile.
        if (!/too many requests/.test(error.details) || attempt === 50) throw error;
        await delay(200);
      }
    }
  }

  /** Straight from Temporal. Undefined when it has no such deployment. */
  async routing() {
    const response = await this.temporal('describeWorkerDeployment').catch((error) =>
      error.code === 5 ? undefined : Promise.reject(error),
    );
    if (!response) return undefined;
    const { routingConfig, versionSummaries, managerIdentity } = response.workerDeploymentInfo;
    const ms = (time: any) => (time ? Number(time.seconds) * 1000 + time.nanos / 1e6 : 0);
    return {
      current: routingConfig.currentDeploymentVersion?.buildId,
      ramping: routingConfig.rampingDeploymentVersion?.buildId,
      percentage: routingConfig.rampingVersionPercentage,
      percentageChangedAt: ms(routingConfig.rampingVersionPercentageChangedTime),
      currentChangedAt: ms(routingConfig.currentVersionChangedTime),
      records: versionSummaries
        .map((summary: any) => summary.deploymentVersion.buildId)
        .sort((a: string, b: string) => a.localeCompare(b)),
      manager: managerIdentity,
    };
  }

  start(workflowType: string, pinnedTo?: string, taskQueue = this.queue, options: object = {}) {
    const versioningOverride = pinnedTo
      ? { pinnedTo: { deploymentName: this.deploymentName, buildId: pinnedTo } }
      : undefined;
    // The queue learns of a version a moment after the version learns of the queue.
    return eventually(`${workflowType} to start`, () =>
      this.world.client.workflow.start(workflowType, {
        taskQueue,
        workflowId: randomUUID(),
        versioningOverride,
        ...options,
      }),
    );
  }

  /** Pins an open workflow to a build of stand-ins, which would finish one that had begun. */
  park(buildID: string, taskQueue = this.queue) {
    return this.hold(buildID, { byOverride: true, taskQueue, startDelay: '1h' });
  }

  /** Starts a workflow that stays open, and waits until it is pinned to the build. */
  async hold(buildID: string, { byOverride = false, taskQueue = this.queue, ...options }: any = {}) {
    const handle = await this.start('holdOrder', byOverride ? buildID : undefined, taskQueue, options);
    const query = `WorkflowId = '${handle.workflowId}' AND TemporalWorkerDeploymentVersion = '${this.deploymentName}:${buildID}'`;
    await eventually(
      `a workflow pinned to ${buildID}`,
      async () => (await this.world.client.workflow.count(query)).count > 0,
    );
    return {
      handle,
      /** Resolves to the build that finished it. */
      async release() {
        await handle.signal('release');
        return handle.result();
      },
    };
  }

  /** Routing reaches task queues a moment after it is written, so this tries until a workflow runs there. */
  untilNewWorkflowsRunOn(build: string) {
    return eventually(
      `new workflows to run on ${build}`,
      async () => (await (await this.start('placeOrder')).result()) === build,
    );
  }

  /** A worker outside Kubernetes. With no build ID it is unversioned. */
  pollFromOutside(buildId?: string, taskQueue = this.queue) {
    const version = buildId ? { deploymentName: this.deploymentName, buildId } : undefined;
    const target = { address: this.world.sandbox.temporalAddress, namespace: 'default', taskQueue, version };
    const poller = new Poller(this.world.client.connection as any, target, () => {});
    this.world.onStop(() => poller.stop());
    return poller;
  }

  private async children(kind: any, buildID?: string): Promise<any[]> {
    const labelSelector = `temporal.io/deployment-name=${this.name}${buildID ? `,temporal.io/build-id=${buildID}` : ''}`;
    return (await this.world.sandbox.kube.list(kind, { namespace: this.namespace, labelSelector })).items;
  }

  private logTail() {
    const lines = this.world.controllerLog().filter(({ object }) => object === this.deploymentName);
    return lines
      .slice(-25)
      .map(({ time, msg, error }) => `${time} ${msg} ${error ?? ''}`)
      .join('\n');
  }
}
