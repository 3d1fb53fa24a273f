import { setTimeout as delay } from 'node:timers/promises';
import { API_VERSION, LABEL } from '../../src/api/names.ts';
import { WatchCache } from '../../src/kube/cache.ts';
import { type KubeObject, keyOf, parseKey } from '../../src/kube/objects.ts';
import { deployments, events, namespaces, resource } from '../../src/kube/resources.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { systemClock } from '../../src/support/clock.ts';
import { createLog } from '../../src/support/log.ts';
import { type Policy, specOf } from './spec.ts';
import type { Tally } from './tally.ts';

/** The part of the status that every compatible controller writes. */
interface Member extends KubeObject {
  status?: {
    currentVersion?: { buildID?: string };
    targetVersion?: { buildID?: string };
    deprecatedVersions?: unknown[];
    conditions?: { type: string; status: string; observedGeneration?: number }[];
  };
}

const members = resource<Member>(API_VERSION, 'WorkerDeployment', 'workerdeployments');
const connections = resource(API_VERSION, 'Connection', 'connections');
const WRITERS = 4;

/** A build ID begins with its image's tag. */
export const isBuildOf = (tag: string, buildID: string | null | undefined) => !!buildID?.startsWith(`${tag}-`);

const parentOf = ({ metadata: { namespace, labels } }: KubeObject) =>
  keyOf({ namespace, name: labels?.[LABEL.name] ?? '' });

/** The WorkerDeployments, as their owner edits them and sees them in Kubernetes. */
export class Fleet {
  /** As NAMESPACE/NAME, which is also what Temporal calls them. */
  readonly names: string[];
  private readonly members: WatchCache<Member>;
  private readonly deployments;
  /** The image tag of each one's spec. */
  private readonly tags = new Map<string, string>();
  private readonly availableSince = new Map<string, number>();
  private edits = 0;

  constructor(
    private readonly sandbox: Sandbox,
    readonly size: number,
    perNamespace: number,
    private readonly signal: AbortSignal,
  ) {
    this.names = Array.from({ length: size }, (_, index) => `team-${Math.floor(index / perNamespace)}/worker-${index}`);
    const ports = { kube: sandbox.kube, clock: systemClock, log: createLog('silent') };
    this.members = new WatchCache({ ...ports, resource: members, onChange() {} });
    this.deployments = new WatchCache({
      ...ports,
      resource: deployments,
      indexBy: (deployment) => parentOf(deployment),
      onChange: (_, deployment) => {
        if (!deployment) return;
        const [name, buildID] = [parentOf(deployment), deployment.metadata.labels?.[LABEL.buildID]];
        const isNews = isBuildOf(this.tagOf(name), buildID) && !this.availableSince.has(name);
        if (isNews && deployment.status?.availableReplicas) this.availableSince.set(name, Date.now());
      },
    });
  }

  async watch(): Promise<void> {
    await Promise.all([this.members.run(this.signal), this.deployments.run(this.signal)]);
  }

  /** Gives each a build that it has never had. The first edit creates the objects. */
  async edit(names: string[], policy: Policy = {}): Promise<void> {
    const { kube } = this.sandbox;
    const isFirst = this.edits === 0;
    if (isFirst) await this.createNamespaces();
    const tag = `v${++this.edits}`;
    for (const name of names) {
      this.tags.set(name, tag);
      this.availableSince.delete(name);
    }
    // The writers share one iterator, so each object is written once.
    const pending = names.values();
    const write = async () => {
      for (const key of pending) {
        const { namespace, name } = parseKey(key);
        const spec = specOf(name, tag, policy);
        if (isFirst) await kube.create(members, { namespace }, { metadata: { name }, spec });
        else
          await kube.patch(
            members,
            { namespace, name },
            { spec: { ...spec, rollout: { steps: null, ...spec.rollout } } },
          );
      }
    };
    await Promise.all(Array.from({ length: WRITERS }, write));
  }

  tagOf(name: string): string {
    return this.tags.get(name) ?? '';
  }

  /** When the pods of its latest build were first seen to be available. */
  availableAt(name: string): number | undefined {
    return this.availableSince.get(name);
  }

  /** Whether its status says that its latest build is current and ready. */
  readonly isRolledOut = (name: string): boolean => {
    const { metadata, status } = this.members.get(name) ?? {};
    const ready = status?.conditions?.find(({ type }) => type === 'Ready');
    return (
      isBuildOf(this.tagOf(name), status?.currentVersion?.buildID) &&
      ready?.status === 'True' &&
      ready.observedGeneration === metadata?.generation
    );
  };

  readonly hasOnePod = (name: string): boolean =>
    this.isRolledOut(name) && this.deployments.indexed(name).filter(({ spec }) => spec?.replicas !== 0).length === 1;

  readonly isSettled = (name: string): boolean => this.isRolledOut(name) && this.deployments.indexed(name).length === 1;

  /** Whether its status has caught up with that, so that no write is still to come. */
  readonly isReportedSettled = (name: string): boolean =>
    this.isSettled(name) && !this.members.get(name)?.status?.deprecatedVersions?.length;

  currentBuildOf(name: string): string {
    return this.members.get(name)?.status?.currentVersion?.buildID ?? '';
  }

  /** Gives up when no more of them have passed the test for five minutes. */
  async until(what: string, names: string[], passes: (name: string) => boolean): Promise<void> {
    for (let fewest = Infinity, progressAt = Date.now(); ; await this.pause(100)) {
      const left = names.filter((name) => !passes(name));
      if (left.length === 0) return;
      if (left.length < fewest) [fewest, progressAt] = [left.length, Date.now()];
      if (Date.now() - progressAt < 5 * 60_000) continue;
      const status = JSON.stringify(this.members.get(left[0] ?? '')?.status);
      throw new Error(`gave up waiting for ${left.length} of ${names.length} to ${what}. ${left[0]} says ${status}`);
    }
  }

  /** Rejects if the controller or a server has ended. */
  async pause(ms: number): Promise<void> {
    await delay(ms, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** All Warning Events about them so far, by reason. */
  async warnings(): Promise<Tally> {
    const fieldSelector = `involvedObject.kind=${members.kind},type=Warning`;
    const reasons = new Map<string, number>();
    for (const { reason = '', count = 1 } of (await this.sandbox.kube.list(events, { fieldSelector })).items)
      reasons.set(reason, (reasons.get(reason) ?? 0) + count);
    return reasons;
  }

  private async createNamespaces(): Promise<void> {
    const { kube, temporalAddress: hostPort } = this.sandbox;
    for (const namespace of new Set(this.names.map((name) => parseKey(name).namespace))) {
      await kube.create(namespaces, {}, { metadata: { name: namespace } });
      await kube.create(connections, { namespace }, { metadata: { name: 'temporal' }, spec: { hostPort } });
    }
  }
}
