import type { Deployment as DeploymentManifest } from 'kubernetes-types/apps/v1';
import { COMMAND_ANNOTATION } from '../../api/command.ts';
import { LABEL } from '../../api/names.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import { replacing } from '../../kube/merge-patch.ts';
import { controllerOf, isTerminating } from '../../kube/objects.ts';
import { controllerRevisions, deployments, pods } from '../../kube/resources.ts';
import { resourceTemplates, workerDeployments } from '../../model/resources.ts';
import type { DeploymentChange, KubernetesStep, ObjectRef } from '../../plan/core/actions.ts';
import { WRITES_BEFORE_DISPUTE, withWrite } from '../../plan/core/field-writes.ts';
import { sha256Hex } from '../../support/hash.ts';
import { faultOf } from '../../temporal/errors.ts';
import type { Fault } from '../../temporal/model.ts';
import type { Cluster, ClusterView } from '../cluster.ts';
import { writeCommandStatus } from '../commands/status.ts';
import type { Ports } from '../ports.ts';
import { holdConfig } from './config.ts';
import type { Memory } from './memory.ts';

export interface KubernetesActor {
  ports: Ports;
  cluster: Cluster;
  memory: Memory;
  /** Its `object` is replaced when an action changes it. */
  view: ClusterView;
}

/** Resolves to the fault of a write that the object can do without. Any other failure rejects. */
export async function actOnKubernetes(actor: KubernetesActor, step: KubernetesStep): Promise<Fault | void> {
  const { ports, cluster, view } = actor;
  const { kube } = ports;
  const { namespace, name, resourceVersion } = view.object.metadata;
  switch (step.kind) {
    case 'setFinalizers':
      // A merge patch replaces the whole list, so it must fail if somebody else has changed it.
      view.object = await kube.patch(
        workerDeployments,
        { namespace, name },
        { metadata: { resourceVersion, finalizers: step.finalizers } },
      );
      return cluster.workerDeployments.record(view.object);
    case 'setLedger':
      return setLedger(actor, step.annotations);
    case 'answerCommand':
      await writeCommandStatus(actor, { namespace, name: step.name, uid: step.uid }, step.status);
      return;
    case 'removeCommandAnnotation':
      return annotate(actor, { [COMMAND_ANNOTATION]: null });
    case 'createDeployment':
      return createDeployment(actor, step.deployment, step.fallbackNames);
    case 'updateDeployment':
      return updateDeployment(actor, step.ref, step.change);
    case 'deleteDeployment':
      // In the foreground, so that the Deployment stays for as long as a pod does.
      return kube.delete(
        deployments,
        { namespace, name: step.ref.name },
        { propagationPolicy: 'Foreground', preconditions: preconditionsOf(step.ref) },
      );
    case 'createReplayPod':
      await kube.create(pods, { namespace }, step.pod);
      return;
    case 'deleteReplayPod':
      return kube.delete(pods, { namespace, name: step.name });
    case 'deleteTemplate':
      return kube.delete(resourceTemplates, { namespace, name: step.name }, { preconditions: { uid: step.uid } });
    case 'holdConfig':
      return holdConfig(kube, namespace, step);
    case 'createRevision':
      return cluster.revisions.record(await kube.create(controllerRevisions, { namespace }, step.revision));
    case 'updateRevision':
    case 'deleteRevision':
      return changeRevision({ ports, cluster }, namespace, step);
  }
}

/** Resolves to the fault of a write that is refused. */
async function annotate(
  { ports, cluster, view }: KubernetesActor,
  annotations: Record<string, string | null>,
): Promise<Fault | undefined> {
  const { namespace, name, resourceVersion } = view.object.metadata;
  // The status is written on the version that this returns, so nothing may have come between.
  const metadata = { resourceVersion, annotations };
  try {
    view.object = await ports.kube.patch(workerDeployments, { namespace, name }, { metadata });
    cluster.workerDeployments.record(view.object);
    return undefined;
  } catch (error) {
    if (!(error instanceof KubeError) || hasStatus(error, 404) || hasStatus(error, 409)) throw error;
    return faultOf(error);
  }
}

async function setLedger(actor: KubernetesActor, annotations: Record<string, string>): Promise<Fault | undefined> {
  const { memory } = actor;
  const fault = (await annotate(actor, annotations)) ?? noteLedger(memory, annotations);
  if (fault) memory.ledgerFailedAt = memory.clock.now();
  return fault;
}

/** Returns a fault once the same has had to be written too often. */
function noteLedger(memory: Memory, annotations: Record<string, string>): Fault | undefined {
  const digest = sha256Hex(JSON.stringify(annotations));
  const times = memory.lastLedger?.digest === digest ? memory.lastLedger.times + 1 : 1;
  memory.lastLedger = { digest, times };
  if (times < WRITES_BEFORE_DISPUTE) return undefined;
  const names = Object.keys(annotations).join(' or ');
  return {
    kind: 'refused',
    message: `something keeps changing the annotation ${names}. If it is in Git, remove it there`,
  };
}

export async function changeRevision(
  { ports: { kube }, cluster }: Pick<KubernetesActor, 'ports' | 'cluster'>,
  namespace: string | undefined,
  step: KubernetesStep & { kind: 'updateRevision' | 'deleteRevision' },
): Promise<void> {
  const target = { namespace, name: step.ref.name };
  const metadata = {
    ...preconditionsOf(step.ref),
    finalizers: step.finalizers,
    ownerReferences: step.kind === 'updateRevision' ? step.owners : undefined,
  };
  const patched = await kube.patch(controllerRevisions, target, { metadata });
  if (step.kind === 'updateRevision') cluster.revisions.record(patched);
  else await kube.delete(controllerRevisions, target, { preconditions: { uid: step.ref.uid } });
}

function preconditionsOf({ uid, resourceVersion }: ObjectRef) {
  return { uid, resourceVersion };
}

/** Different builds, and different WorkerDeployments, can come to the same name. */
async function createDeployment(
  { ports: { kube }, cluster, view }: KubernetesActor,
  manifest: DeploymentManifest,
  fallbackNames: string[],
): Promise<void> {
  const { namespace, uid } = view.object.metadata;
  const names = [manifest.metadata?.name ?? '', ...fallbackNames];
  for (const name of names) {
    try {
      return cluster.deployments.record(
        await kube.create(deployments, { namespace }, { ...manifest, metadata: { ...manifest.metadata, name } }),
      );
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const holder = await kube.get(deployments, { namespace, name });
      if (!holder) throw error;
      const sameSlot = Object.values(LABEL).every(
        (label) => holder.metadata.labels?.[label] === manifest.metadata?.labels?.[label],
      );
      // An earlier attempt of ours, whose answer was lost.
      if (sameSlot && !isTerminating(holder) && controllerOf(holder)?.uid === uid)
        return cluster.deployments.record(holder);
    }
  }
  throw new Error(`other Deployments have taken the names ${names.join(', ')}; delete one of them`);
}

async function updateDeployment(
  { ports: { kube }, cluster, memory, view }: KubernetesActor,
  ref: ObjectRef,
  change: DeploymentChange,
): Promise<void> {
  const { owners, labels, annotations, spec = {} } = change;
  const present: Record<string, unknown> = {
    ...view.deployments.find(({ metadata }) => metadata.uid === ref.uid)?.spec,
  };
  // The status of a rolling Deployment changes all the time, so only a change that depends on what we read insists on it.
  const dependsOnRead = owners !== undefined || spec.template !== undefined || spec.replicas === 0;
  const patch = {
    metadata: {
      uid: ref.uid,
      resourceVersion: dependsOnRead ? ref.resourceVersion : undefined,
      ownerReferences: owners,
      labels,
      annotations,
    },
    spec: Object.fromEntries(Object.entries(spec).map(([field, value]) => [field, replacing(present[field], value)])),
  };
  const result = await kube.patch(deployments, { namespace: view.object.metadata.namespace, name: ref.name }, patch);
  cluster.deployments.record(result);
  memory.fieldWrites = withWrite(memory.fieldWrites, change, result, memory.clock.now());
}
