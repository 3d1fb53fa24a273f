import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { conditionOf } from '../model/conditions.ts';
import type { Stage } from './timeline.ts';

export interface DeletionView {
  requestedAt: string;
  policy: string;
  finalizers: string[];
  /** Empty under Orphan, which goes through none. */
  stages: Pick<Stage, 'title' | 'state'>[];
  isBlocked: boolean;
}

/** By the reason of the `Deleting` condition, in the order in which they come. */
const STAGES = [
  ['ResettingRouting', 'Stop new workflows'],
  ['WaitingForWorkflows', 'Workflows close'],
  ['WaitingForPods', 'Pods stop'],
  ['WaitingForPollerExpiry', 'Temporal forgets the pollers'],
  ['DeletingVersions', 'Records are deleted'],
  ['WaitingForFinalizers', 'Finalizers go'],
] as const;

export function deletionView({ metadata, spec, status }: WorkerDeployment): DeletionView | undefined {
  if (!metadata.deletionTimestamp) return undefined;
  const reason = conditionOf(status, 'Deleting')?.reason;
  const policy = spec?.deletionPolicy ?? 'Drain';
  const stages =
    policy === 'Orphan' ? [] : STAGES.filter(([stage]) => policy !== 'Immediate' || stage !== 'WaitingForWorkflows');
  const present = stages.findIndex(([stage]) => stage === reason);
  const stateOf = (index: number): Stage['state'] => {
    if (index === present) return 'active';
    // A build stays current for as long as auto-upgrade workflows need it.
    return index > present || status?.currentVersion ? 'planned' : 'done';
  };
  return {
    requestedAt: metadata.deletionTimestamp,
    policy,
    finalizers: metadata.finalizers ?? [],
    stages: stages.map(([, title], index) => ({ title, state: stateOf(index) })),
    isBlocked: reason === 'Blocked',
  };
}
