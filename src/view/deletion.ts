import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { conditionOf } from '../model/conditions.ts';

export interface DeletionView {
  requestedAt: string;
  policy: string;
  finalizers: string[];
  stages: { title: string; isPresent: boolean }[];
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
  return {
    requestedAt: metadata.deletionTimestamp,
    policy: spec?.deletionPolicy ?? 'Drain',
    finalizers: metadata.finalizers ?? [],
    stages: STAGES.map(([stage, title]) => ({ title, isPresent: stage === reason })),
    isBlocked: reason === 'Blocked',
  };
}
