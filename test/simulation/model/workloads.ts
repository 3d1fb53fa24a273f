import { isTerminating } from '../../../src/kube/objects.ts';
import type { Clock } from '../../../src/support/clock.ts';
import { isSameJson } from '../../../src/support/json.ts';
import { toTimestamp } from '../../../src/support/time.ts';
import { between } from '../random.ts';
import type { ApiServer } from './api-server.ts';
import { removeFinalizer } from './garbage-collector.ts';
import { Pod } from './pod.ts';
import type { TemporalServer } from './temporal-server.ts';

interface Workload {
  name: { namespace: string; name: string };
  uid: string;
  pods: Pod[];
  syncIsDue?: boolean;
  rollingSince?: number;
}

/** Kubernetes' Deployment controller: starts, replaces and stops pods, and reports on them a little late. */
export class Workloads {
  private readonly workloads = new Map<string, Workload>();
  private podsMade = 0;

  constructor(
    private readonly api: ApiServer,
    private readonly temporalAt: (address: string) => TemporalServer,
    private readonly clock: Clock,
  ) {
    api.listeners.add(({ kind, before, after }) => {
      if (kind !== 'Deployment' || before?.metadata.generation === after?.metadata.generation) return;
      const { namespace, name, uid } = (after ?? before).metadata;
      if (!before) this.workloads.set(uid, { name: { namespace, name }, uid, pods: [] });
      this.syncSoon(this.workloads.get(uid)!);
    });
  }

  get pods() {
    return [...this.workloads.values()].flatMap(({ pods }) => pods.filter(({ state }) => state !== 'gone'));
  }

  /** After a restore of etcd, any Deployment may be other than it was. */
  syncAll() {
    for (const workload of this.workloads.values()) this.syncSoon(workload);
  }

  private syncSoon(workload: Workload) {
    if (workload.syncIsDue) return;
    workload.syncIsDue = true;
    this.clock.after(between(this.clock, 5, 150), () => {
      workload.syncIsDue = false;
      this.sync(workload);
    });
  }

  private sync(workload: Workload) {
    const found = this.api.get('Deployment', workload.name);
    const deployment = found?.metadata.uid === workload.uid ? found : undefined;
    workload.pods = workload.pods.filter(({ state }) => state !== 'gone');
    if (deployment && !isTerminating(deployment))
      return this.report(workload, deployment, this.roll(workload, deployment));
    for (const pod of workload.pods) pod.stop();
    if (deployment && workload.pods.length === 0) removeFinalizer(this.api, deployment, 'foregroundDeletion');
  }

  /** An old pod goes only once a new one is ready in its place. Returns the pods of the present template. */
  private roll(workload: Workload, { metadata, spec: { replicas, template } }: any) {
    const running = workload.pods.filter((pod) => pod.isRunning);
    const updated = running.filter((pod) => isSameJson(pod.template, template));
    const outdated = running.filter((pod) => !updated.includes(pod));
    for (const pod of updated.splice(replicas)) pod.stop();
    for (const pod of outdated.slice(replicas - updated.filter(({ state }) => state === 'ready').length)) pod.stop();
    const startupMs = between(this.clock, 200, 2_500);
    while (updated.length < replicas) {
      const name = { namespace: metadata.namespace, name: `${metadata.name}-${++this.podsMade}` };
      const pod = new Pod(name, template, this.temporalAt, this.clock, () => this.syncSoon(workload));
      pod.start(startupMs + (this.clock.random() < 0.2 ? 1_000 : 0));
      updated.push(pod);
      workload.pods.push(pod);
    }
    return updated;
  }

  private report(workload: Workload, { metadata, spec, status }: any, updated: Pod[]) {
    const now = this.clock.now();
    const running = workload.pods.filter((pod) => pod.isRunning);
    const ready = running.filter(({ state }) => state === 'ready').length;
    const deadlineMs = (spec.progressDeadlineSeconds ?? 600) * 1000;
    if (updated.every(({ state }) => state === 'ready')) workload.rollingSince = undefined;
    else if (workload.rollingSince === undefined || status?.observedGeneration !== metadata.generation) {
      workload.rollingSince = now;
      this.clock.after(deadlineMs, () => workload.rollingSince === now && this.syncSoon(workload));
    }
    const stalled = now - (workload.rollingSince ?? now) >= deadlineMs;
    const condition = (type: string, holds: boolean, reason: string) => {
      const last = status?.conditions.find((found: any) => found.type === type);
      const value = holds ? 'True' : 'False';
      return last?.status === value ? last : { type, status: value, reason, lastTransitionTime: toTimestamp(now) };
    };
    const next = {
      observedGeneration: metadata.generation,
      replicas: running.length,
      updatedReplicas: updated.length,
      readyReplicas: ready,
      availableReplicas: ready,
      conditions: [
        condition('Available', ready >= spec.replicas - Math.floor(spec.replicas / 4), 'MinimumReplicas'),
        condition('Progressing', !stalled, stalled ? 'ProgressDeadlineExceeded' : 'ReplicaSetUpdated'),
      ],
    };
    this.api.patch('Deployment', { ...workload.name, subresource: 'status' }, { status: next });
  }
}
