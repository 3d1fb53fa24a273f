import type { TestWorkflow } from '../../api/worker-deployment-status.ts';
import type { TaskQueue } from '../../temporal/model.ts';

export type DeletionStage =
  | 'ResettingRouting'
  | 'WaitingForWorkflows'
  | 'WaitingForPods'
  | 'WaitingForPollerExpiry'
  | 'DeletingVersions'
  | 'WaitingForFinalizers'
  | 'Blocked';

export type FaultReason =
  | 'InvalidSpec'
  | 'ConnectionNotFound'
  | 'ConnectionNotAllowed'
  | 'ClusterConnectionUnsupported'
  | 'AuthSecretInvalid'
  | 'TemporalClientCreationFailed'
  | 'TemporalStateFetchFailed'
  | 'PlanGenerationFailed'
  | 'PlanExecutionFailed'
  | 'GateFailed'
  | 'ReplayFailed'
  | 'RolloutAborted'
  | 'TaskQueuesMissing'
  | 'ProgressDeadlineExceeded'
  | 'VersionLimitReached';

export type PollerState = 'ActivePollers' | 'PollerStatusUnknown' | 'WaitingForPollers';

/** The one answer to "what is going on?", from which the phase and the conditions both follow. */
export type Verdict = { message: string } & (
  | { phase: 'Deleting'; reason: DeletionStage }
  /** `mayArrive`: the missing object may be next in the same apply. `event` replaces the reason on the Event. */
  | { phase: 'Degraded'; reason: FaultReason; mayArrive?: boolean; event?: string }
  | { phase: 'Unknown'; reason: 'TemporalStateFetchFailed' | 'TemporalClientCreationFailed' }
  | {
      phase: 'Paused';
      reason:
        | 'WaitingForPromotion'
        | 'Ramping'
        | 'ManagedElsewhere'
        | 'RolloutPaused'
        | 'RolloutFrozen'
        | 'AnalysisInconclusive'
        | 'ReplayInconclusive';
    }
  | {
      phase: 'RollingOut';
      reason: 'WaitingForPollers' | 'WaitingForPromotion' | 'Ramping' | 'RollingPods' | 'Watching' | 'Replaying';
    }
  | { phase: 'Running' | 'ScalingUp' | 'ScalingDown'; reason: PollerState }
);

/** A condition that stands beside the phase. */
export type ConditionState = [holds: boolean, reason: string, message?: string];

export function degraded(reason: FaultReason, message: string): Verdict & { phase: 'Degraded' } {
  return { phase: 'Degraded', reason, message };
}

export function rollingOut(reason: (Verdict & { phase: 'RollingOut' })['reason'], message: string): Verdict {
  return { phase: 'RollingOut', reason, message };
}

/** Where the target stands. */
export interface Progress {
  verdict: Verdict;
  queues?: TaskQueue[];
  gateRuns?: TestWorkflow[];
  /** What the pods of a current build fail to poll. */
  pollerTrouble?: string;
  /** Set while the progress deadline is running. */
  waitingSince?: number;
  /** When the routing is next due to change. */
  nextRouteChangeAt?: number;
}
