import { gateIDPrefix, temporalNameOf } from '../../api/names.ts';
import { listOne } from '../../kube/client.ts';
import { FIELD_MANAGER, FOREGROUND, isTerminating, type KubeObject, managersOf } from '../../kube/objects.ts';
import { controllerRevisions, deployments, namespaces, pods, type Resource, resource } from '../../kube/resources.ts';
import { buildOf, groupOf } from '../../model/deployments.ts';
import { childSelection } from '../../model/resources.ts';
import type { Fact, FactKind, FactTypes, HeldObject, Question } from '../../plan/core/facts.ts';
import { readRevision } from '../../render/revision.ts';
import { faultOf } from '../../temporal/errors.ts';
import type { Priority, TemporalGateway } from '../../temporal/gateway.ts';
import { nameOfQueue } from '../../temporal/model.ts';
import { findWorkflowAtWork } from '../../temporal/workflows/at-work.ts';
import { takeCensus } from '../../temporal/workflows/census.ts';
import { openPinnedTo } from '../../temporal/workflows/model.ts';
import { findOldest } from '../../temporal/workflows/oldest.ts';
import { findQueuesInUse } from '../../temporal/workflows/queues-in-use.ts';
import { latestRunOf, WorkflowReader } from '../../temporal/workflows/reader.ts';
import { findStuck } from '../../temporal/workflows/stuck.ts';
import { surveyWorkflows } from '../../temporal/workflows/survey.ts';
import type { ClusterView } from '../cluster.ts';
import type { Keys } from '../connection/keyring.ts';
import type { Ports } from '../ports.ts';
import { readConfig } from './config.ts';
import { refusalOf } from './dry-run.ts';
import { gatewayOf } from './gateway.ts';
import type { Memory } from './memory.ts';
import { schedulingFailureOf, troubleOf } from './pod-trouble.ts';
import { listReplayPods } from './replay-pods.ts';
import type { TemporalClock } from './temporal-clock.ts';

const replicaSets = resource('apps/v1', 'ReplicaSet', 'replicasets');

const MOST_GATE_RUNS = 50;

type Fetchers = {
  [K in FactKind]: (about: FactTypes[K]['about'], priority: Priority) => Promise<FactTypes[K]['value']>;
};

/** Answers the planner's questions, by key. Never rejects: a failed read is a fact that is not known. */
export async function fetchFacts(
  ports: Ports,
  view: ClusterView,
  memory: Memory,
  questions: Question[],
): Promise<Map<string, Fact<unknown>>> {
  const gateway = (as?: keyof Keys) => gatewayOf(ports, memory, as);
  const fetchers = fetchersFor({ ...ports, clock: memory.clock }, view, gateway, questions);
  const fetch = <K extends FactKind>({ kind, about, essential }: Question<K>) =>
    fetchers[kind](about, essential ? 'rollout' : 'housekeeping');
  const answer = async (question: Question): Promise<[string, Fact<unknown>]> => {
    try {
      return [question.key, { known: true, value: await fetch(question) }];
    } catch (error) {
      return [question.key, { known: false, fault: faultOf(error) }];
    }
  };
  return new Map(await Promise.all(questions.map(answer)));
}

function fetchersFor(
  { kube, prometheus, clock }: Ports & { clock: TemporalClock },
  view: ClusterView,
  gateway: (as?: keyof Keys) => TemporalGateway,
  questions: Question[],
): Fetchers {
  const { metadata } = view.object;
  const deploymentName = temporalNameOf(metadata);
  const likelyZero = questions.flatMap((question) =>
    question.kind === 'pinned' && question.likelyZero ? question.about.buildID : [],
  );
  const reader = (priority: Priority) => new WorkflowReader(gateway(), priority, () => clock.random());
  let jointCount: Promise<number> | undefined;
  const held = async (kind: Resource) => heldAmong(kind, (await kube.list(kind, childSelection(metadata))).items);
  return {
    async pinned({ buildID }, priority) {
      if (likelyZero.length > 0) jointCount ??= gateway().countPinned(deploymentName, likelyZero, priority, true);
      // All wait for it, and exactly once, or some would take the budget ahead of builds that have never been counted.
      const sum = await jointCount?.catch(() => undefined);
      const isAnswered = likelyZero.includes(buildID) && (!sum || likelyZero.length === 1);
      if (isAnswered && jointCount) return jointCount;
      return gateway().countPinned(deploymentName, [buildID], priority);
    },
    version: ({ buildID }, priority) => gateway().describeVersion({ deploymentName, buildID }, priority),
    async pollers(queue, priority) {
      const noteAnswer = clock.beginPollers(nameOfQueue(queue));
      const pollers = await gateway().pollers(queue, priority);
      noteAnswer(pollers);
      return pollers;
    },
    load: ({ buildID }) => gateway().load({ deploymentName, buildID }),
    queuesInUse: ({ buildID, use }) => findQueuesInUse(gateway(), { deploymentName, buildID }, use, clock.now()),
    routing: async (other) => (await gateway().describeDeployment(other.deploymentName)).routing,
    heartbeats: ({ buildID }) => gateway().heartbeats({ deploymentName, buildID }),
    atWork: ({ buildID }) => findWorkflowAtWork(reader('housekeeping'), { deploymentName, buildID }),
    run: ({ workflowID }) => gateway().inspect(latestRunOf(workflowID), 'rollout'),
    count: (selection, priority) => gateway().count(selection, priority),
    async gateRuns({ buildID }, priority) {
      const selection = { ...openPinnedTo({ deploymentName, buildID }), idPrefix: gateIDPrefix(deploymentName) };
      return (await reader(priority).list(selection, { size: MOST_GATE_RUNS })).workflows;
    },
    // A step waits for it. It is no essential fact only because its failure is the measurement's to report.
    survey: (request) => surveyWorkflows(reader('rollout'), deploymentName, request, clock.now()),
    census: (request, priority) => takeCensus(reader(priority), deploymentName, request, clock.now()),
    metric: ({ query }) => prometheus.query(query),
    workerAccess: () => gateway('workers').checkAccess(),
    holders: ({ selection, stuck, most }) =>
      stuck
        ? findStuck(reader('rollout'), selection, most)
        : findOldest(reader('rollout'), selection, most, clock.now()),
    refusal: (write) => refusalOf(kube, view, write),
    config: (ref) => readConfig(kube, metadata.namespace, ref),
    async saved({ name, uid }) {
      const revision = await listOne(kube, controllerRevisions, { namespace: metadata.namespace, name });
      if (revision?.metadata.uid !== uid) throw new Error('it no longer exists');
      return readRevision(revision);
    },
    async fieldManager({ name, path }) {
      const deployment = await kube.get(deployments, { namespace: metadata.namespace, name });
      return deployment && managersOf(deployment, path).find((manager) => manager !== FIELD_MANAGER);
    },
    async pods() {
      const { items } = await kube.list(pods, childSelection(metadata));
      return items
        .filter((pod) => !isTerminating(pod))
        .map((pod) => ({
          name: pod.metadata.name,
          buildID: buildOf(pod),
          group: groupOf(pod),
          unschedulable: !!schedulingFailureOf(pod),
          trouble: troubleOf(pod),
        }));
    },
    replayPods: () => listReplayPods(kube, metadata),
    heldObjects: async () => (await Promise.all([held(pods), held(replicaSets)])).flat(),
    async namespaceTerminating() {
      const namespace = await kube.get(namespaces, { name: metadata.namespace ?? '' });
      return !namespace || isTerminating(namespace);
    },
  };
}

function heldAmong({ kind }: Resource, objects: KubeObject[]): HeldObject[] {
  return objects
    .filter(isTerminating)
    .flatMap(({ metadata: { name, finalizers = [] } }) =>
      finalizers.some((finalizer) => finalizer !== FOREGROUND) ? { kind, name, finalizers } : [],
    );
}
