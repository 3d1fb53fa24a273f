import type { Condition } from '../api/fields.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { conditionOf, nextCondition } from '../model/conditions.ts';
import { hasAvailablePods, wantedPods } from '../model/deployments.ts';
import type { Situation } from '../plan/core/context.ts';
import type { ConditionState, Verdict } from '../plan/core/verdict.ts';
import type { Plan } from '../plan/plan.ts';
import { capacityOf, describeSlots } from '../plan/retirement/capacity.ts';
import { counted, listed } from '../support/text.ts';
import { accessFault, describeOutages } from './verdict.ts';

const NEAR_LIMIT = 0.8;
const TYPES = [
  'Ready',
  'Progressing',
  'Reconciling',
  'Stalled',
  'Deleting',
  'PodsAvailable',
  'WorkflowsHealthy',
  'OverridesApplied',
  'ConfigPresent',
  'Autoscaling',
  'ServerSupport',
  'VersionCapacity',
  'NotificationsDelivered',
  'ConnectionHealthy',
  'RolloutComplete',
];

/** By type. A condition with no finding stays as it was. One whose feature is not in use is null, and goes. */
type Findings = Record<string, ConditionState | null | undefined>;

export function conditionsOf(
  { situation, outages, workflows, overrides, config, scaling, serverSupport, podAccessFault }: Plan,
  verdict: Verdict | undefined,
): Condition[] {
  const findings: Findings = {
    ...(verdict && fromVerdict(verdict)),
    PodsAvailable:
      outages.length > 0 ? [false, 'WorkersUnavailable', describeOutages(outages)] : podsAvailable(situation),
    WorkflowsHealthy: workflows.condition,
    OverridesApplied: overrides.condition ?? null,
    ConfigPresent: config.condition ?? null,
    Autoscaling: scaling.condition ?? null,
    ServerSupport: serverSupport,
    VersionCapacity: versionCapacity(situation, verdict),
    ConnectionHealthy: connectionHealthy(situation, podAccessFault),
  };
  return conditionsFrom(findings, situation.snapshot.object, situation.now);
}

export function conditionsFrom(findings: Findings, object: WorkerDeployment, now: number): Condition[] {
  return TYPES.flatMap((type) => {
    const previous = conditionOf(object.status, type);
    const finding = findings[type];
    if (!finding) return (finding === undefined && previous) || [];
    const [holds, reason, message = ''] = finding;
    const { generation } = object.metadata;
    return nextCondition({ type, status: holds ? 'True' : 'False', reason, message }, previous, { generation, now });
  });
}

/** GitOps tools read Progressing=False without Ready=True as a fault, and Stalled=True as one that needs a person. */
export function fromVerdict(verdict: Verdict): Record<string, ConditionState> {
  const { phase, reason, message } = verdict;
  const says = (holds: boolean): ConditionState => [holds, reason, message];
  const complete: ConditionState = [true, 'RolloutComplete', message];
  const notStalled: ConditionState = [false, 'ReconcileSucceeded'];
  const conditions = (
    Ready: ConditionState,
    Progressing: ConditionState,
    Reconciling: ConditionState,
    Stalled: ConditionState,
  ) => ({
    Ready,
    Progressing,
    Reconciling,
    Stalled,
    RolloutComplete: Ready,
    Deleting: phase === 'Deleting' ? says(true) : ([false, 'NotDeleting'] satisfies ConditionState),
  });
  switch (verdict.phase) {
    case 'Deleting': {
      const moving = reason !== 'Blocked';
      return conditions([false, 'Deleting', message], says(moving), says(moving), moving ? notStalled : says(true));
    }
    case 'Degraded':
      return conditions(says(false), says(false), says(!!verdict.mayArrive), says(!verdict.mayArrive));
    case 'Unknown':
      return conditions(says(false), says(false), says(true), says(false));
    case 'Paused':
    case 'RollingOut':
      return conditions(reason === 'RollingPods' ? complete : says(false), says(true), says(true), notStalled);
    case 'Running':
    case 'ScalingUp':
    case 'ScalingDown':
      return conditions(complete, says(reason === 'WaitingForPollers'), [false, 'RolloutComplete'], notStalled);
  }
}

/** Ready speaks of routing. This speaks of the pods behind it. */
function podsAvailable({ current }: Situation): ConditionState {
  if (!current) return [false, 'NoCurrentVersion'];
  const running = current.deployments.filter((deployment) => wantedPods(deployment) > 0);
  if (running.length === 0) return [false, 'NoPods', `current build ${current.buildID} has no pods`];
  const lacking = running.filter((deployment) => !hasAvailablePods(deployment)).map(({ metadata }) => metadata.name);
  return lacking.length > 0
    ? [false, 'PodsUnavailable', `too few pods are available in Deployment ${listed(lacking)}`]
    : [true, 'PodsAvailable'];
}

function versionCapacity(situation: Situation, verdict: Verdict | undefined): ConditionState | undefined {
  if (!situation.temporal) return undefined;
  const { count, limit } = capacityOf(situation);
  const usage = `Temporal holds ${counted(count, 'version record')} of the ${limit} that it allows`;
  if (count < limit * NEAR_LIMIT) return [true, 'RoomAvailable', usage];
  return [
    false,
    count >= limit && verdict?.reason === 'VersionLimitReached' ? 'VersionLimitReached' : 'NearVersionLimit',
    `${usage}: ${describeSlots(situation)}`,
  ];
}

function connectionHealthy({ snapshot }: Situation, podAccessFault: Verdict | undefined): ConditionState | undefined {
  const fault = accessFault(snapshot) ?? podAccessFault;
  if (!fault && snapshot.temporal.outcome === 'read') return [true, 'ConnectionHealthy'];
  return fault && [false, fault.reason, fault.message];
}
