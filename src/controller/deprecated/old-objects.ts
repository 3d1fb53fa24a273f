import { isDeepStrictEqual } from 'node:util';
import type { OldConnection, OldWorker } from '../../api/deprecated.ts';
import { hasStatus } from '../../kube/errors.ts';
import { isTerminating, type KubeObject, parseKey } from '../../kube/objects.ts';
import type { Resource } from '../../kube/resources.ts';
import { connections, workerDeployments } from '../../model/resources.ts';
import { type Handover, handOverConnection, handOverWorker } from '../../plan/deprecated/old-objects.ts';
import { conditionsWith } from '../../status/deprecated.ts';
import { announce } from '../announce.ts';
import type { Ports } from '../ports.ts';
import { oldConnections, oldWorkers, possibleChildren } from './resources.ts';

// These passes read live: they are rare, and a finalizer released on an outdated view would take the pods with it.

export async function reconcileOldWorker(ports: Ports, key: string): Promise<number | undefined> {
  const { kube } = ports;
  const name = parseKey(key);
  const old = await kube.get(oldWorkers, name);
  if (!old) return undefined;
  const successor = await kube.get(workerDeployments, name);
  const { running, templates } = await possibleChildren(kube, name);
  const dependents = [...running, ...templates]
    .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === old.metadata.uid))
    .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  // Its schema requires a target in any status.
  const required = old.status?.targetVersion ? {} : { targetVersion: { buildID: '', status: '' } };
  return carryOut(ports, oldWorkers, old, handOverWorker(old, !!successor, dependents), required);
}

export async function reconcileOldConnection(ports: Ports, key: string): Promise<number | undefined> {
  const { kube } = ports;
  const name = parseKey(key);
  const old = await kube.get(oldConnections, name);
  if (!old) return undefined;
  const successor = await kube.get(connections, name);
  const users = successor || !isTerminating(old) ? [] : await oldWorkersIn(ports, name.namespace);
  const inUse = users.some(({ spec }) => spec?.workerOptions.connectionRef.name === name.name);
  return carryOut(ports, oldConnections, old, handOverConnection(old, !!successor, inUse));
}

async function oldWorkersIn({ kube }: Ports, namespace: string | undefined): Promise<OldWorker[]> {
  try {
    return (await kube.list(oldWorkers, { namespace })).items;
  } catch (error) {
    if (hasStatus(error, 404)) return [];
    throw error;
  }
}

async function carryOut(...task: Parameters<typeof write>): Promise<number | undefined> {
  try {
    await write(...task);
  } catch (error) {
    // Either way the watch brings the change, and with it another pass.
    if (!hasStatus(error, 409) && !hasStatus(error, 404)) throw error;
  }
  return undefined;
}

async function write(
  ports: Ports,
  kind: Resource<KubeObject>,
  old: OldWorker | OldConnection,
  { finalizers, labels, ...cause }: Handover,
  requiredStatus: object = {},
): Promise<void> {
  const { kube, clock } = ports;
  const { namespace, name, resourceVersion } = old.metadata;
  const inPlace =
    isDeepStrictEqual(finalizers, old.metadata.finalizers ?? []) &&
    Object.entries(labels).every(([key, value]) => value === (old.metadata.labels?.[key] ?? null));
  // The watch brings this write back, and with it the pass that reports.
  if (!inPlace) {
    await kube.patch(kind, old.metadata, { metadata: { resourceVersion, finalizers, labels } });
    return;
  }

  const conditions = conditionsWith(old, { Ready: 'False' }, cause, clock.now());
  if (isDeepStrictEqual(conditions, old.status?.conditions)) return;
  const type = cause.reason.startsWith('Migrated') || cause.reason.endsWith('Exists') ? 'Normal' : 'Warning';
  await announce(ports, old, { type, ...cause, occurrence: '' });
  try {
    const patch = { metadata: { resourceVersion }, status: { ...requiredStatus, conditions } };
    await kube.patch(kind, { namespace, name, subresource: 'status' }, patch);
  } catch (error) {
    // A CRD from before the rename may have no conditions. The Event has said the same.
    if (!hasStatus(error, 400) && !hasStatus(error, 422)) throw error;
  }
}
