import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { controllerRevisions, deployments, events, pods } from '../../src/kube/resources.ts';
import { workerDeployments } from '../../src/model/resources.ts';
import { Poller } from '../../src/sandbox/agent/poller.ts';
import { eventually } from './eventually.ts';
import type { World } from './world.ts';

const API_VERSION = 'temporal.io/v1alpha1';

/** One WorkerDeployment in a namespace of its own, used as an operator would: through kubectl and Temporal's API. */
export class Tenant {
  /** Task queues are shared across a Temporal namespace, so each tenant has its own. It is the stand-ins' default. */
  readonly queue: string;
  readonly deploymentName: string;
  private lastSpec: any;

  constructor(
    readonly world: World,
    readonly namespace: string,
    readonly name = 'orders',
  ) {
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

  apply(manifest: object, ...flags: string[]) {
    return this.world.sandbox.kubectl([`--namespace=${this.namespace}`, 'apply', '--filename=-', ...flags], {
      input: JSON.stringify(manifest),
    });
  }

  connect(spec: object = {}, name = 'temporal') {
    return this.apply({
      apiVersion: API_VERSION,
      kind: 'Connection',
      metadata: { name },
      spec: { hostPort: this.world.sandbox.temporalAddress, ...spec },
    });
  }

  manifest({ workerOptions, ...spec }: any) {
    const options = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default', ...workerOptions };
    return {
      apiVersion: API_VERSION,
      kind: 'WorkerDeployment',
      metadata: { name: this.name },
      spec: { workerOptions: options, ...spec },
    };
  }

  /** Applies a spec, and resolves to its build ID once the controller has seen it. */
  async deploy(spec: any): Promise<string> {
    this.lastSpec = spec;
    await this.apply(this.manifest(spec));
    return (await this.until('the edit to be seen', () => true)).targetVersion?.buildID;
  }

  /** The last spec again, with another pod template and other top-level fields. */
  edit(template: object | undefined, fields: object = {}) {
    const sized = { ...this.lastSpec, ...fields }.autoscaling ? {} : { replicas: 1 };
    const deployment = { ...sized, ...this.lastSpec?.deployment, ...(template && { template }) };
    return this.deploy({ ...this.lastSpec, deployment, ...fields });
  }

  /** Like `edit`, and waits until the build is current and running. */
  async ship(template: object | undefined, fields: object = {}) {
    const buildID = await this.edit(template, fields);
    await this.untilPhase('Running');
    return buildID;
  }

  patch(patch: object) {
    return this.kubectl('patch', 'wd', this.name, '--type=merge', `--patch=${JSON.stringify(patch)}`);
  }

  /** Sends an operator's command about the target, and resolves to the controller's answer. */
  async command(verb: string, fields: object = {}) {
    const { targetVersion } = await this.until('the status', () => true);
    const nonce = randomUUID();
    const command = JSON.stringify({ verb, nonce, buildID: targetVersion.buildID, ...fields });
    await this.patch({ metadata: { annotations: { 'shiftboss/command': command } } });
    return (await this.until(`the answer to ${verb}`, (status) => status.lastCommand?.nonce === nonce)).lastCommand;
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

  /** Resolves to the first status of the present generation that passes the test. */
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

  untilPhase(phase: string, message = /./) {
    return this.until(
      `phase ${phase} with ${message}`,
      (status) => status.phase === phase && message.test(status.message),
    );
  }

  untilRamp(percentage: number) {
    return this.until(`${percentage}%`, (status) => status.targetVersion?.rampPercentage === percentage);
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

  /** Every status that the controller has written. */
  statuses(): any[] {
    return this.seen('WorkerDeployment')
      .map(({ object }) => object.status)
      .filter((status) => status?.phase);
  }

  /** Every state of one build's Deployments. */
  deploymentHistory(buildID: string) {
    return this.seen('Deployment').filter(({ object }) => object.metadata.labels['temporal.io/build-id'] === buildID);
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

  /** In the order in which they were written. */
  async events(type?: 'Normal' | 'Warning'): Promise<any[]> {
    const fieldSelector = `involvedObject.kind=WorkerDeployment,involvedObject.name=${this.name}${type ? `,type=${type}` : ''}`;
    const { items } = await this.world.sandbox.kube.list(events, { namespace: this.namespace, fieldSelector });
    return items.sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
  }

  async warnings() {
    return (await this.events('Warning')).map(({ reason }) => reason);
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

  private async children(resource: any, buildID?: string): Promise<any[]> {
    const labelSelector = `temporal.io/deployment-name=${this.name}${buildID ? `,temporal.io/build-id=${buildID}` : ''}`;
    return (await this.world.sandbox.kube.list(resource, { namespace: this.namespace, labelSelector })).items;
  }

  private logTail() {
    const lines = this.world.controllerLog().filter(({ object }) => object === this.deploymentName);
    return lines
      .slice(-25)
      .map(({ time, msg, error }) => `${time} ${msg} ${error ?? ''}`)
      .join('\n');
  }
}
