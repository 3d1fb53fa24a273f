import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Node, PodStatus } from 'kubernetes-types/core/v1';
import { WatchCache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { isTerminating, keyOf, type Stored } from '../../kube/objects.ts';
import { WorkQueue } from '../../kube/queue.ts';
import { events, resource } from '../../kube/resources.ts';
import { systemClock as clock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import type { Log } from '../../support/log.ts';
import { nodes } from '../resources.ts';
import type { Supervisor } from '../supervisor.ts';
import { fileLog } from './log-file.ts';
import type { LivePod } from './model.ts';
import { bindingOf, nodeObject, warningAbout } from './objects.ts';
import { PodRunner } from './pod-runner.ts';
import { podStatus, unschedulableStatus, withoutNulls } from './pod-status.ts';
import { referencesOf } from './references.ts';
import { NODE_NAME, whyUnschedulable } from './scheduling.ts';
import { StandIns } from './stand-ins.ts';

export interface NodeAgentOptions {
  kube: KubeClient;
  supervisor: Supervisor;
  directory: string;
  podLogFile: (namespace: string, pod: string, container: string) => string;
}

const pods = resource<LivePod>('v1', 'Pod', 'pods');

// What a kubelet allows a pod that was deleted by force.
const SHORTEST_GRACE_MS = 2_000;

/** Stands in for the scheduler and the kubelet. Pods run on their own, so they carry on while the API server is away. */
export class NodeAgent {
  private readonly stopping = new AbortController();
  private readonly standIns = new StandIns();
  /** By pod UID, since a name can be reused while the old pod's processes still run. */
  private readonly runners = new Map<string, PodRunner>();
  private readonly background = new Set<Promise<unknown>>();
  private readonly log: Log;
  private readonly queue: WorkQueue;
  private readonly pods: WatchCache<LivePod>;
  private readonly nodes: WatchCache<Stored<Node>>;

  constructor(private readonly options: NodeAgentOptions) {
    const log = fileLog(join(options.directory, 'logs', 'node-agent.log'));
    this.log = log;
    this.queue = new WorkQueue({
      clock,
      concurrency: 16,
      run: (key) => this.sync(key).then(() => undefined),
      onError(pod, error) {
        if (!hasStatus(error, 409) && !hasStatus(error, 404)) log.warn({ pod, error: messageOf(error) }, 'will retry');
      },
    });
    const shared = { kube: options.kube, clock, log };
    this.pods = new WatchCache({ ...shared, resource: pods, onChange: (before, after) => this.notice(before, after) });
    this.nodes = new WatchCache({ ...shared, resource: nodes, onChange: () => this.retryUnscheduled() });
  }

  async start(): Promise<void> {
    this.nodes.record(await this.options.kube.create(nodes, {}, nodeObject(clock.now())));
    this.inBackground(this.pods.run(this.stopping.signal));
    this.inBackground(this.nodes.run(this.stopping.signal));
    this.queue.start();
  }

  /** Kills every pod at once. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.queue.stop();
    for (const uid of this.runners.keys()) this.discard(uid, 0);
    await Promise.all(this.background);
  }

  private notice(before: LivePod | undefined, after: LivePod | undefined): void {
    if (before && before.metadata.uid !== after?.metadata.uid) this.discard(before.metadata.uid, SHORTEST_GRACE_MS);
    if (after) this.queue.add(keyOf(after.metadata));
  }

  private retryUnscheduled(): void {
    for (const pod of this.pods.all()) if (!pod.spec.nodeName) this.queue.add(keyOf(pod.metadata));
  }

  private async sync(key: string): Promise<void> {
    const pod = this.pods.get(key);
    if (!pod) return;
    if (!pod.spec.nodeName) return this.schedule(pod);
    if (pod.spec.nodeName !== NODE_NAME) return;

    const { uid, deletionGracePeriodSeconds = 0 } = pod.metadata;
    const runner = this.runners.get(uid) ?? this.startPod(pod);
    if (isTerminating(pod)) runner.terminate(Math.max(deletionGracePeriodSeconds * 1000, SHORTEST_GRACE_MS));
    const report = runner.report();
    await this.writeStatus(pod, podStatus(pod, report, clock.now()));
    // With a grace period of 0 the deletion has been confirmed, and only finalizers hold the pod.
    if (report.finished && isTerminating(pod) && deletionGracePeriodSeconds > 0) {
      await this.options.kube.delete(pods, nameOf(pod), { gracePeriodSeconds: 0, preconditions: { uid } });
    }
  }

  private async schedule(pod: LivePod): Promise<void> {
    const node = this.nodes.get(NODE_NAME);
    if (!node || isTerminating(pod) || pod.spec.schedulingGates?.length) return;
    const obstacle = whyUnschedulable(pod.spec, node.metadata.labels);
    if (obstacle) return this.writeStatus(pod, unschedulableStatus(pod, obstacle, clock.now()));
    await this.options.kube.create(pods, { ...nameOf(pod), subresource: 'binding' }, bindingOf(pod));
  }

  private startPod(pod: LivePod): PodRunner {
    const { kube, supervisor, directory, podLogFile } = this.options;
    const { namespace, name, uid } = pod.metadata;
    const runner = new PodRunner({
      pod,
      supervisor,
      standIns: this.standIns,
      directory: join(directory, 'pods', uid),
      references: referencesOf(kube, pod),
      logFile: (container) => podLogFile(namespace, name, container),
      onChange: () => this.queue.add(keyOf(pod.metadata)),
      onFailedMount: (message) =>
        this.inBackground(kube.create(events, { namespace }, warningAbout(pod, 'FailedMount', message, clock.now()))),
    });
    this.runners.set(uid, runner);
    return runner;
  }

  private async writeStatus(pod: LivePod, status: PodStatus): Promise<void> {
    if (isDeepStrictEqual(withoutNulls(status), withoutNulls(pod.status))) return;
    const patch = [
      // Makes the write conflict if the pod has changed, so that nobody else's condition is lost.
      { op: 'replace', path: '/metadata/resourceVersion', value: pod.metadata.resourceVersion },
      { op: 'replace', path: '/status', value: status },
    ];
    this.pods.record(await this.options.kube.patch(pods, { ...nameOf(pod), subresource: 'status' }, patch));
  }

  private discard(uid: string, graceMs: number): void {
    const runner = this.runners.get(uid);
    if (runner) this.inBackground(runner.remove(graceMs).finally(() => this.runners.delete(uid)));
  }

  private inBackground(work: Promise<unknown>): void {
    const tracked = work
      .catch((error: unknown) => this.log.warn({ error: messageOf(error) }, 'background work failed'))
      .finally(() => this.background.delete(tracked));
    this.background.add(tracked);
  }
}

function nameOf({ metadata: { namespace, name } }: LivePod) {
  return { namespace, name };
}
