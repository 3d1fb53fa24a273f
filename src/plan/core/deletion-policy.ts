import type { DeletionPolicy } from '../../api/worker-deployment.ts';
import { controllerOf, hasFinalizer } from '../../kube/objects.ts';
import { conditionOf } from '../../model/conditions.ts';
import type { Snapshot } from './snapshot.ts';

export function deletionPolicyOf({
  object,
  deployments,
  revisions,
}: Pick<Snapshot, 'object' | 'deployments' | 'revisions'>): DeletionPolicy {
  const children = [...deployments, ...revisions];
  const owned = children.filter(controllerOf);
  // The garbage collector may finish `--cascade=orphan`, and drop its finalizer, before we see it. Its work still shows.
  // Once a drain is waiting, a single child without an owner is one that somebody has restored by hand.
  const stage = conditionOf(object.status, 'Deleting')?.reason;
  const released = owned.length < children.length && (stage !== 'WaitingForWorkflows' || owned.length === 0);
  return hasFinalizer(object, 'orphan') || released ? 'Orphan' : (object.spec?.deletionPolicy ?? 'Drain');
}
