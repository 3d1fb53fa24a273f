import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../../api/worker-deployment-status.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import { changing } from '../../kube/merge-patch.ts';
import { isTerminating, type KubeObject } from '../../kube/objects.ts';
import type { Notice } from '../../model/notice.ts';
import { workerDeployments } from '../../model/resources.ts';
import type { Plan } from '../../plan/plan.ts';
import { EXCEPTION_REASON, statusAfterException } from '../../status/exception.ts';
import { aboutRollout } from '../../status/notifications.ts';
import { withOutbox } from '../../status/outbox.ts';
import { statusOf } from '../../status/status.ts';
import { transitions } from '../../status/transitions.ts';
import { differsOnlyInProgress } from '../../status/urgency.ts';
import { overallVerdict } from '../../status/verdict.ts';
import { messageOf } from '../../support/errors.ts';
import { isSameJson } from '../../support/json.ts';
import { announce } from '../announce.ts';
import type { Outcome } from './act.ts';
import type { Pass } from './observe.ts';

const CHANGED_MEANWHILE = 'it changed before its status was written';

interface Report {
  /** Set when the status could not be stored. */
  whyNotStored?: string;
  /** Set when the status is kept back, to the time by which another pass must write it. */
  dueAt?: number;
}

/** Writes the Events, and the status if it changed. In a crowd, a change that shows mere progress waits for the next. */
export async function report(pass: Pass, plan: Plan, { view: { object }, notices, failure }: Outcome): Promise<Report> {
  const { ports, cluster, notifier, memory, key } = pass;
  const { reported, now, rolloutStartedAt } = plan.situation;
  const verdict = overallVerdict(plan, failure);
  const { status, warnings } = withOutbox(plan.situation, statusOf(plan, verdict), notifier.deliveriesOf(key));

  const standing = plan.notices.map((notice) => ({ notice, id: `${notice.reason} ${notice.occurrence}` }));
  const untold = standing.filter(({ id }) => !memory.noticesTold.has(id)).map(({ notice }) => notice);
  memory.noticesTold = new Set(standing.map(({ id }) => id));
  // Events first: a crash in between then repeats one, under the same name, instead of losing it.
  const aboutStatus = [...untold, ...transitions(reported, status, verdict), ...warnings];
  for (const notice of [...notices, ...aboutStatus])
    await announce(ports, object, { ...notice, about: notice.about ?? aboutRollout(status) }, now - rolloutStartedAt);

  const heldSince = memory.statusHeldSince ?? now;
  memory.statusHeldSince = undefined;
  if (isSameJson(status, reported)) return {};
  ports.crowd.noteChange(key);
  const dueAt = heldSince + ports.crowd.patienceMs();
  const isAllWell = !failure && aboutStatus.length === 0 && plan.asides.length === 0;
  if (isAllWell && now < dueAt && differsOnlyInProgress(reported, status)) {
    memory.statusHeldSince = heldSince;
    return { dueAt };
  }
  return { whyNotStored: await writeStatus({ ports, cluster }, object, reported, status) };
}

/** Tells of an exception that ended a pass before its report. One that comes from an outage or a race passes by itself. */
export async function reportException(
  { ports, cluster, key }: Pick<Pass, 'ports' | 'cluster' | 'key'>,
  error: unknown,
): Promise<void> {
  const object = cluster.workerDeployments.get(key);
  const isTransient = error instanceof KubeError && error.transient;
  // A status that is refused has had its Warning.
  if (!object || isTransient || hasStatus(error, 422)) return;
  const status = statusAfterException(object, messageOf(error), ports.clock.now());
  if (status.message === object.status?.message) return;
  await announce(ports, object, {
    type: 'Warning',
    reason: EXCEPTION_REASON,
    message: status.message,
    occurrence: `${object.metadata.generation} ${status.message}`,
  });
  await writeStatus({ ports, cluster }, object, object.status ?? {}, status);
}

async function writeStatus(
  { ports, cluster }: Pick<Pass, 'ports' | 'cluster'>,
  object: WorkerDeployment,
  reported: WorkerDeploymentStatus,
  status: WorkerDeploymentStatus,
): Promise<string | undefined> {
  const { namespace, name, resourceVersion, finalizers } = object.metadata;
  if (isTerminating(object) && !finalizers?.length) return undefined;
  if (await isOfLostTime({ ports, cluster }, object)) return CHANGED_MEANWHILE;
  try {
    const patch = { metadata: { resourceVersion }, status: changing(reported, status) };
    const stored = await ports.kube.patch(workerDeployments, { namespace, name, subresource: 'status' }, patch);
    cluster.workerDeployments.record(stored);
    const kept = stored.status ?? status;
    const dropped = Object.entries(status).find(([field, value]) => value !== undefined && !(field in kept))?.[0];
    if (!dropped) return undefined;
    const message = `Kubernetes drops status.${dropped}, so the CRDs are older than the controller. Apply those of this release`;
    await announce(ports, object, { type: 'Warning', reason: 'StatusRefused', message, occurrence: dropped });
    return message;
  } catch (error) {
    if (hasStatus(error, 409) || hasStatus(error, 404)) return CHANGED_MEANWHILE;
    if (hasStatus(error, 422)) await announce(ports, object, statusRefused(object, error));
    throw error;
  }
}

/** Whether a restore of etcd has given the object's resource version to another state of it, which no precondition catches. */
async function isOfLostTime(
  { ports, cluster }: Pick<Pass, 'ports' | 'cluster'>,
  object: WorkerDeployment,
): Promise<boolean> {
  const { namespace, name, resourceVersion } = object.metadata;
  if (cluster.workerDeployments.isFollowing(namespace)) {
    // The cache may have caught up with the restore only since this pass began.
    const held = cluster.workerDeployments.heldVersion(object.metadata);
    return !!held && !isSameState(held, object);
  }
  const live = await ports.kube.get(workerDeployments, { namespace, name });
  if (!live || live.metadata.resourceVersion !== resourceVersion) return true;
  return !isSameState(live, object);
}

function isSameState(one: WorkerDeployment, other: WorkerDeployment): boolean {
  const stateOf = ({ metadata, spec, status }: WorkerDeployment) => [
    metadata.uid,
    metadata.deletionTimestamp,
    spec,
    status,
  ];
  return isSameJson(stateOf(one), stateOf(other));
}

/** Before 1.33 the API server refuses the status of an object whose stored spec breaks a rule of the CRD. */
function statusRefused({ metadata }: KubeObject, error: unknown): Notice {
  const message = `the status is out of date, because Kubernetes refuses to store it. Mend what it names: ${messageOf(error)}`;
  return {
    type: 'Warning',
    reason: 'StatusRefused',
    message,
    occurrence: `${metadata.generation}`,
  };
}
