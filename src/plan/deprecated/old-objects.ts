import { MIGRATED_LABEL, MIGRATION_GUARD } from '../../api/deprecated.ts';
import { FINALIZER } from '../../api/names.ts';
import { isTerminating, type KubeObject } from '../../kube/objects.ts';
import { listed } from '../../support/text.ts';

/** What an object of a deprecated kind should look like. The reasons are those of Temporal's Go controller. */
export interface Handover {
  finalizers: string[];
  /** Null removes a label. */
  labels: Record<string, string | null>;
  reason: string;
  message: string;
}

/** `dependents` name what the garbage collector would delete with it. They decide, since the label outlives a downgrade. */
export function handOverWorker(old: KubeObject, hasSuccessor: boolean, dependents: string[]): Handover {
  const { name, labels } = old.metadata;
  const needed = dependents.length > 0;
  const migrated = !needed && (hasSuccessor || labels?.[MIGRATED_LABEL] === 'true');
  const common = { finalizers: finalizersOf(old, needed), labels: { [MIGRATED_LABEL]: migrated ? 'true' : null } };
  if (migrated) {
    const message = `WorkerDeployment ${name} has taken over; delete this object`;
    return { ...common, reason: 'MigratedToWorkerDeployment', message };
  }
  if (hasSuccessor) {
    const message = `waiting for WorkerDeployment ${name} to take over ${listed(dependents)}`;
    return { ...common, reason: 'WorkerDeploymentExists', message };
  }
  return { ...common, ...awaitingSuccessor(old, 'WorkerDeployment') };
}

export function handOverConnection(old: KubeObject, hasSuccessor: boolean, inUse: boolean): Handover {
  const common = { finalizers: finalizersOf(old, inUse && !hasSuccessor), labels: {} };
  if (!hasSuccessor) return { ...common, ...awaitingSuccessor(old, 'Connection') };
  const message = `Connection ${old.metadata.name} has taken over; delete this object`;
  return { ...common, reason: 'MigratedToConnection', message };
}

function awaitingSuccessor(old: KubeObject, kind: string): Pick<Handover, 'reason' | 'message'> {
  const advice = `apply a ${kind} with the same name and spec, which \`shiftboss convert\` writes`;
  return isTerminating(old)
    ? { reason: 'DeletingPendingMigration', message: `kept so that its workers go on running; ${advice}` }
    : { reason: 'Deprecated', message: `this kind is deprecated, and edits have no effect; ${advice}` };
}

function finalizersOf(old: KubeObject, needed: boolean): string[] {
  const { finalizers = [] } = old.metadata;
  if (!isTerminating(old)) return finalizers.includes(MIGRATION_GUARD) ? finalizers : [...finalizers, MIGRATION_GUARD];
  // v1.6 put its own finalizer on both kinds. Its clean-up of Temporal would now hit the successor.
  return needed ? finalizers : finalizers.filter((name) => name !== MIGRATION_GUARD && name !== FINALIZER);
}
