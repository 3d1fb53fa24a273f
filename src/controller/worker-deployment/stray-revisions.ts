import { REVISION_FINALIZER } from '../../api/names.ts';
import { controllerOf, hasFinalizer, parseKey } from '../../kube/objects.ts';
import type { Revision } from '../../model/deployments.ts';
import { workerDeployments } from '../../model/resources.ts';
import { RESTORE_MS } from '../../plan/core/loss.ts';
import { releaseOf } from '../../plan/workers/revisions.ts';
import { fromTimestamp } from '../../support/time.ts';
import { changeRevision } from './act-kubernetes.ts';
import type { Pass } from './observe.ts';

/**
 * Lets go of the revisions of an object that does not exist. When somebody forces its deletion, nothing else would take
 * our finalizer off them. `goneUID` is the object that this process saw go. Resolves to when more are due, if any.
 */
export async function releaseStrayRevisions(
  { ports, cluster, key }: Pick<Pass, 'ports' | 'cluster' | 'key'>,
  goneUID: string | undefined,
): Promise<number | undefined> {
  const strays = cluster.revisions.indexed(key).filter((revision) => hasFinalizer(revision, REVISION_FINALIZER));
  const name = parseKey(key);
  // The cache may be behind, and the object may be another shard's.
  if (strays.length === 0 || (await ports.kube.get(workerDeployments, name))) return undefined;

  const dueAt = (revision: Revision) => {
    const owner = controllerOf(revision);
    // With no owner, nothing deletes it when the finalizer goes.
    if (!owner || owner.uid === goneUID) return 0;
    return (fromTimestamp(revision.metadata.creationTimestamp) ?? 0) + RESTORE_MS;
  };
  const now = ports.clock.now();
  for (const revision of strays.filter((stray) => dueAt(stray) <= now))
    await changeRevision({ ports, cluster }, name.namespace, releaseOf(revision, undefined));
  const later = strays.map(dueAt).filter((at) => at > now);
  return later.length > 0 ? Math.min(...later) : undefined;
}
