import type { ControllerRevision, DeploymentSpec, Deployment as KubernetesDeployment } from 'kubernetes-types/apps/v1';
import type { Pod } from 'kubernetes-types/core/v1';
import type { OwnerReference } from 'kubernetes-types/meta/v1';
import { HOLD_METADATA } from '../../api/names.ts';
import type { ConfigRef } from '../../api/old-build-status.ts';
import type { RolloutCommandStatus } from '../../api/rollout-command.ts';
import type { Gate } from '../../api/rollout-spec.ts';
import type { StoredMeta } from '../../kube/objects.ts';
import type { Execution, WorkflowSelection } from '../../temporal/workflows/model.ts';

export type ObjectRef = Pick<StoredMeta, 'name' | 'uid' | 'resourceVersion'>;

export function refTo({ metadata: { name, uid, resourceVersion } }: { metadata: StoredMeta }): ObjectRef {
  return { name, uid, resourceVersion };
}

/** Only what is named changes. Null removes a key. */
export interface DeploymentChange {
  owners?: OwnerReference[];
  labels?: Record<string, string | null>;
  annotations?: Record<string, string | null>;
  spec?: Partial<DeploymentSpec>;
  /** It takes pods, or an owner, away on the strength of what was read. */
  guarded?: boolean;
}

export type KubernetesStep =
  | { kind: 'setFinalizers'; finalizers: string[] }
  /** The ledger, the copy of the history, or both. */
  | { kind: 'setLedger'; annotations: Record<string, string> }
  | { kind: 'answerCommand'; name: string; uid: string; status: RolloutCommandStatus }
  | { kind: 'removeCommandAnnotation' }
  | { kind: 'createDeployment'; deployment: KubernetesDeployment; fallbackNames: string[] }
  | { kind: 'updateDeployment'; ref: ObjectRef; change: DeploymentChange }
  | { kind: 'deleteDeployment'; ref: ObjectRef }
  | { kind: 'createReplayPod'; pod: Pod }
  | { kind: 'deleteReplayPod'; name: string }
  | { kind: 'deleteTemplate'; name: string; uid: string }
  | { kind: 'holdConfig'; config: ConfigRef; finalizer: string; held: boolean }
  | { kind: 'createRevision'; revision: ControllerRevision }
  | { kind: 'updateRevision'; ref: ObjectRef; owners: OwnerReference[]; finalizers: string[]; guarded?: boolean }
  | { kind: 'deleteRevision'; ref: ObjectRef; finalizers: string[] };

export type TemporalStep =
  | { kind: 'route'; buildID: string; percentage?: number; claim: boolean; ignoreMissingTaskQueues: boolean }
  | { kind: 'claim' }
  | {
      kind: 'startGate';
      buildID: string;
      workflowID: string;
      taskQueue: string;
      gate: Gate;
      memo: Record<string, string>;
      replace: boolean;
      timeoutSeconds: number;
    }
  | { kind: 'terminateGate'; run: Execution }
  | {
      kind: 'moveWorkflows';
      nonce: string;
      buildID: string;
      selection: WorkflowSelection;
      onlyStuck?: boolean;
      /** Absent when overrides are removed. `taskQueues` are those that it polls. */
      to?: { buildID: string; taskQueues: string[] };
    }
  | { kind: 'setMetadata'; buildID: string; entries: Record<string, string> }
  | { kind: 'probeRegistration'; buildID: string }
  | { kind: 'deleteVersion'; buildID: string; skipDrainage: boolean }
  | { kind: 'deleteTemporalDeployment' };

export type Action = (KubernetesStep | TemporalStep) & {
  /** What is done and why, as an instruction: "make build v2 current". */
  why: string;
  /** The reason of the Event that tells of it. Bookkeeping has none. */
  event?: string;
};

const TEMPORAL_KINDS: Record<TemporalStep['kind'], true> = {
  route: true,
  claim: true,
  startGate: true,
  terminateGate: true,
  moveWorkflows: true,
  setMetadata: true,
  probeRegistration: true,
  deleteVersion: true,
  deleteTemporalDeployment: true,
};

export function isTemporalStep(action: Action): action is Action & TemporalStep {
  return action.kind in TEMPORAL_KINDS;
}

/** Whether doing this on an outdated view could hurt. Such a plan is made again from live reads before it runs. */
export function needsLiveView(action: Action): boolean {
  if (action.kind === 'updateDeployment')
    return !!action.change.guarded || action.change.spec?.replicas === 0 || action.change.spec?.template !== undefined;
  if (action.kind === 'setMetadata') return HOLD_METADATA in action.entries;
  if (action.kind === 'updateRevision') return !!action.guarded;
  return !['createRevision', 'setLedger', 'answerCommand', 'removeCommandAnnotation'].includes(action.kind);
}
