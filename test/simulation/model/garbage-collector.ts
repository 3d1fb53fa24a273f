import { controllerOf, hasFinalizer, isTerminating } from '../../../src/kube/objects.ts';
import type { Clock } from '../../../src/support/clock.ts';
import { between } from '../random.ts';
import type { ApiServer } from './api-server.ts';

const CHILD_KINDS = ['Deployment', 'ControllerRevision'];

/** Carries out the three cascades of a WorkerDeployment's deletion, a little late. */
export function runGarbageCollector(api: ApiServer, clock: Clock) {
  let [anyDeletion, scheduled] = [false, false];
  api.listeners.add(({ kind, after }) => {
    anyDeletion ||= kind === 'WorkerDeployment' && (!after || isTerminating(after));
    if (!anyDeletion || scheduled) return;
    scheduled = true;
    clock.after(between(clock, 5, 400), () => {
      scheduled = false;
      sweep(api);
    });
  });
}

function sweep(api: ApiServer) {
  const children = () => CHILD_KINDS.flatMap((kind) => api.list(kind)).filter(controllerOf);
  const owners = api.list('WorkerDeployment');
  for (const child of children()) {
    const owner = owners.find(({ metadata }) => metadata.uid === controllerOf(child)?.uid);
    // A foreground deletion is handed on to a child that has children of its own.
    const propagationPolicy = owner && child.kind === 'Deployment' ? 'Foreground' : 'Background';
    if (!owner || hasFinalizer(owner, 'foregroundDeletion'))
      api.delete(child.kind, child.metadata, { propagationPolicy });
    else if (hasFinalizer(owner, 'orphan'))
      api.patch(child.kind, child.metadata, { metadata: { ownerReferences: null } });
  }
  for (const owner of owners) {
    const blocked = children()
      .map(controllerOf)
      .some((reference) => reference?.uid === owner.metadata.uid && reference?.blockOwnerDeletion);
    removeFinalizer(api, owner, hasFinalizer(owner, 'orphan') || blocked ? 'orphan' : 'foregroundDeletion');
  }
}

export function removeFinalizer(api: ApiServer, object: any, finalizer: string) {
  if (!hasFinalizer(object, finalizer)) return;
  const finalizers = object.metadata.finalizers.filter((other: string) => other !== finalizer);
  api.patch(object.kind, object.metadata, { metadata: { finalizers } });
}
