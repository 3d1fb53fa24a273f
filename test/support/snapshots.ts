import { answerFrom, type Question } from '../../src/plan/core/facts.ts';
import type { Snapshot } from '../../src/plan/core/snapshot.ts';
import { nextQuestions, plan } from '../../src/plan/plan.ts';
import { renderDeployment } from '../../src/render/deployment.ts';
import { workerTemplate } from '../../src/render/pod-template.ts';
import { renderRevision } from '../../src/render/revision.ts';
import { statusOf } from '../../src/status/status.ts';
import { type Failure, overallVerdict } from '../../src/status/verdict.ts';
import { toTimestamp } from '../../src/support/time.ts';
import { standIn } from './specs.ts';

// Plain data for the pure planner. Build IDs are custom ones, so that a test can name them.

export const NOW = Date.parse('2026-01-01T12:00:00Z');
export const [MINUTE, HOUR] = [60_000, 3_600_000];
export const IDENTITY = 'shiftboss/home';
const endpoint = { hostPort: 'temporal:7233', namespace: 'default' };
const owner = { namespace: 'shop', name: 'orders', uid: 'wd', resourceVersion: '1', generation: 1 };

export interface Build {
  id: string;
  /** Absent when Temporal has no record. */
  status?: string;
  /** Absent when it has no Deployment. */
  pods?: number;
  available?: number;
  /** A count, or the fault of counting. */
  pinned?: number | 'fails';
  polling?: boolean;
  /** A queue that its pods leave out. */
  unpolled?: string;
  queues?: string[];
  saved?: boolean;
  load?: object[] | 'fails';
  heartbeats?: object[] | 'fails';
  atWork?: object | 'fails';
  /** How long ago it was retired. */
  age?: number;
  record?: object;
  deployment?(deployment: any): void;
}

export interface Scene {
  target: string;
  builds: Build[];
  spec?: any;
  metadata?: object;
  status?: object;
  ramp?: { percentage: number; changedAt?: number };
  manager?: string;
  now?: number;
  failure?: Failure;
  snapshot?: Partial<Snapshot>;
  namespaceTerminating?: boolean;
  run?: object;
  /** What every ConfigMap and Secret is like. */
  config?: object | 'fails';
  /** What Prometheus returns. */
  metric?: number[];
  serverBefore130?: boolean;
  /** The queues that workflows use. */
  queuesInUse?: string[] | 'fails';
  /** Pollers of every queue, besides the builds' own. */
  otherPollers?: object[];
  /** The current build of every other deployment. */
  currentElsewhere?: string;
  pods?: object[];
  /** How many auto-upgrade workflows are open. */
  autoUpgrade?: number | 'fails';
}

function deploymentOf(build: Build) {
  const { id, pods = 1, available = pods } = build;
  const slot = { owner, buildID: id, group: 'default' };
  const owners = [
    { apiVersion: 'temporal.io/v1alpha1', kind: 'WorkerDeployment', name: 'orders', uid: 'wd', controller: true },
  ];
  const deployment: any = renderDeployment(slot, {
    template: workerTemplate(slot, standIn('v1'), endpoint),
    replicas: pods,
    settings: {},
    labels: {},
    owners,
  });
  Object.assign(deployment.metadata, { uid: `deployment-${id}`, resourceVersion: '1', generation: 1 });
  if (pods === 0) deployment.metadata.annotations['shiftboss/scaled-down'] = 'true';
  const conditions = [
    {
      type: 'Available',
      status: available >= pods ? 'True' : 'False',
      lastTransitionTime: toTimestamp(NOW - 5 * MINUTE),
    },
  ];
  deployment.status = {
    observedGeneration: 1,
    replicas: pods,
    updatedReplicas: pods,
    readyReplicas: available,
    availableReplicas: available,
    conditions,
  };
  build.deployment?.(deployment);
  return deployment;
}

function revisionOf(build: Build, index: number) {
  const revision: any = renderRevision(
    owner,
    build.id,
    new Map([['default', deploymentOf(build).spec.template]]),
    index + 1,
  );
  Object.assign(revision.metadata, { uid: `revision-${build.id}`, resourceVersion: '1' });
  return revision;
}

function recordOf({ id, status, age = 48 * HOUR, record }: Build) {
  const retired = status === 'Draining' || status === 'Drained';
  return {
    buildID: id,
    status,
    createdAt: NOW - age - HOUR,
    firstActivatedAt: status === 'Inactive' || status === 'Created' ? undefined : NOW - age - HOUR,
    deactivatedAt: retired ? NOW - age : undefined,
    drainedAt: status === 'Drained' ? NOW - age : undefined,
    ...record,
  };
}

export function snapshotOf({
  target,
  builds,
  spec,
  metadata,
  status,
  ramp,
  manager = IDENTITY,
  now = NOW,
  snapshot,
  serverBefore130,
}: Scene): Snapshot {
  const withStatus = (wanted: string) => builds.find((build) => build.status === wanted)?.id;
  const ramping = withStatus('Ramping');
  const versions: any[] = builds.filter((build) => build.status).map(recordOf);
  const routing = {
    current: withStatus('Current'),
    ramp: ramping ? { buildID: ramping, percentage: 10, changedAt: NOW, ...ramp } : undefined,
  };
  const current = versions.find((record) => record.status === 'Current');
  const currentChangedAt = current && (current.lastCurrentAt ?? current.createdAt);
  const since = toTimestamp(currentChangedAt);
  const ledger = { of: 'shop/orders', uid: owner.uid, current: { buildID: current?.buildID, since } };
  const annotations = current && { 'shiftboss/ledger': JSON.stringify(ledger) };
  const workerOptions = {
    connectionRef: { name: 'temporal' },
    temporalNamespace: 'default',
    unsafeCustomBuildID: target,
  };
  return {
    now,
    settings: { identity: IDENTITY, predecessors: ['shiftboss'], version: 'test', settledIntervalMs: 384_000 },
    object: {
      metadata: { ...owner, annotations, finalizers: ['temporal.io/delete-protection'], ...metadata },
      spec: { workerOptions, deployment: { replicas: 1, template: standIn('v1') }, ...spec },
      status,
    },
    connection: { endpoint, maxVersions: 100 },
    deployments: builds.filter(({ pods }) => pods !== undefined).map(deploymentOf),
    revisions: builds.filter(({ pods, saved }) => saved ?? pods !== undefined).map(revisionOf),
    temporal: {
      outcome: 'read',
      serial: 1,
      state: {
        exists: versions.length > 0,
        routing,
        currentChangedAt,
        routingChangedAt: routing.ramp?.changedAt ?? now,
        versions,
        manager,
        lastModifier: '',
        conflictToken: 'dA==',
        serverBefore130,
      },
    },
    answers: new Map(),
    refusals: new Map(),
    ...snapshot,
  };
}

/** The value of each kind of fact in a scene. `build` is the one that the question names, if any. */
const FACTS: Record<string, (scene: Scene, build: Build | undefined, about: any) => unknown> = {
  pinned: (_, build) => build?.pinned ?? 0,
  load: (_, build) => build?.load,
  heartbeats: (_, build) => build?.heartbeats ?? [],
  atWork: (_, build) => build?.atWork ?? {},
  holders: ({ builds }, _, { selection }) => ({
    total: builds.find(({ id }) => id === selection.version.buildID)?.pinned ?? 0,
    oldest: [],
  }),
  count: ({ autoUpgrade = 0 }) => (autoUpgrade === 'fails' ? 'fails' : { started: autoUpgrade, open: autoUpgrade }),
  version: (_, build) =>
    build?.status && {
      record: recordOf(build),
      metadata: {},
      taskQueues: (build.queues ?? ['orders']).map((name) => ({ name, type: 'workflow' })),
    },
  pollers({ builds, now = NOW, otherPollers = [] }, _, queue) {
    const own = builds
      .filter(({ polling, pods = 0, unpolled }) => (polling ?? pods > 0) && unpolled !== queue.name)
      .map(({ id }) => ({ identity: id, lastSeenAt: now, version: { deploymentName: 'shop/orders', buildID: id } }));
    return [...own, ...otherPollers];
  },
  refusal: () => undefined,
  config: ({ config }) => config,
  queuesInUse: ({ queuesInUse = [] }) => queuesInUse,
  routing: ({ currentElsewhere }) => ({ current: currentElsewhere }),
  pods: ({ pods = [] }) => pods,
  metric: ({ metric = [] }) => metric,
  run: ({ run }) => run && { taskAttempt: 0, ...run },
  namespaceTerminating: ({ namespaceTerminating = false }) => namespaceTerminating,
};

function answer(scene: Scene, { kind, about }: Question) {
  const build = scene.builds.find(({ id }) => id === (about as any)?.buildID);
  const value = kind in FACTS ? FACTS[kind]!(scene, build, about) : [];
  if (value === 'fails') return { known: false as const, fault: { kind: 'unavailable' as const, message: 'down' } };
  return { known: true as const, value };
}

/** Plans as a pass does: answering the planner's questions until it has none. */
export function decide(scene: Scene) {
  const snapshot = snapshotOf(scene);
  const answers = new Map(snapshot.answers);
  const asked: Question[] = [];
  for (;;) {
    const result = plan({ ...snapshot, answers });
    const questions = nextQuestions(result, !!scene.failure);
    if (questions.length === 0) {
      const verdict = overallVerdict(result, scene.failure);
      const status: any = statusOf(result, verdict);
      return {
        ...result,
        asked,
        verdict,
        status,
        actions: result.actions as any[],
      };
    }
    asked.push(...questions);
    const serial = snapshot.temporal.outcome === 'read' ? snapshot.temporal.serial : undefined;
    for (const question of questions)
      answers.set(question.key, answerFrom(answer(scene, question), answers.get(question.key), snapshot.now, serial));
  }
}

/** The actions in short, as `scale v1 0` or `route v2 10`. Bookkeeping is left out. */
export function summarised(actions: any[]): string[] {
  return actions.flatMap((action) => {
    const build = action.ref?.uid.replace('deployment-', '');
    switch (action.kind) {
      case 'updateDeployment':
        return action.change.spec.replicas === undefined ? [] : `scale ${build} ${action.change.spec.replicas}`;
      case 'deleteDeployment':
        return `delete ${build}`;
      case 'createDeployment':
        return `create ${action.deployment.metadata.labels['temporal.io/build-id']}`;
      case 'route':
        return `route ${action.buildID || 'none'} ${action.percentage ?? 'current'}`;
      case 'deleteVersion':
        return `prune ${action.buildID}`;
      case 'setLedger':
      case 'createRevision':
      case 'updateRevision':
      case 'deleteRevision':
        return [];
      default:
        return action.kind;
    }
  });
}

export const stepsOf = (scene: Scene) => summarised(decide(scene).actions);
