import { KubeError } from '../../kube/errors.ts';
import type { Notice, RolloutLabels } from '../../model/notice.ts';
import { type Action, isTemporalStep } from '../../plan/core/actions.ts';
import type { Situation } from '../../plan/core/context.ts';
import { factKey } from '../../plan/core/facts.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Failure } from '../../status/verdict.ts';
import { messageOf } from '../../support/errors.ts';
import { isFault, TemporalError } from '../../temporal/errors.ts';
import { needsPerson } from '../../temporal/model.ts';
import type { ClusterView } from '../cluster.ts';
import { actOnKubernetes } from './act-kubernetes.ts';
import { actOnTemporal } from './act-temporal.ts';
import { GateInputError } from './gate-input.ts';
import type { Pass } from './observe.ts';

export interface Outcome {
  /** With the object as our own writes left it. */
  view: ClusterView;
  notices: Notice[];
  /** The first action that failed. */
  failure?: Failure;
}

/** The reasons of the Events for failed actions. Alerts written for Temporal's Go controller match on them. */
const FAILURE_EVENT: Partial<Record<Action['kind'], string>> = {
  createDeployment: 'DeploymentCreateFailed',
  updateDeployment: 'DeploymentUpdateFailed',
  deleteDeployment: 'DeploymentDeleteFailed',
  startGate: 'TestWorkflowStartFailed',
  claim: 'ManagerIdentityClaimFailed',
  route: 'VersionPromotionFailed',
};

/** Runs the plan. One action's failure does not stop the others, since the planner never relies on one within a pass. */
export async function act(pass: Pass, { actions, situation }: Plan): Promise<Outcome> {
  const { ports, cluster, memory, key } = pass;
  const outcome: Outcome = { view: { ...situation.snapshot }, notices: [] };
  for (const action of actions) {
    // Even a write that fails may have happened.
    if (action.kind === 'holdConfig') memory.answers.delete(factKey('config', action.config));
    if (action.kind === 'createReplayPod' || action.kind === 'deleteReplayPod')
      memory.answers.delete(factKey('replayPods', null));
    try {
      const fault = isTemporalStep(action)
        ? await actOnTemporal(pass, situation, action)
        : await actOnKubernetes({ ports, cluster, memory, view: outcome.view }, action);
      if (fault) ports.log.info({ object: key, error: fault.message }, `cannot ${action.why}`);
      else if (action.event)
        outcome.notices.push({
          type: 'Normal',
          reason: action.event,
          message: action.why,
          occurrence: `${situation.now} ${action.why}`,
          about: aboutRouting(action, situation),
        });
      else ports.log.debug({ object: key }, action.why);
      if (fault && (action.kind === 'setMetadata' || action.kind === 'setLedger')) {
        outcome.notices.push({
          type: 'Warning',
          reason: 'MetadataUpdateFailed',
          message: `cannot ${action.why}: ${fault.message}`,
          occurrence: action.why,
        });
      }
    } catch (error) {
      const failure = failureOf(action, error, memory.failure?.since ?? situation.now);
      ports.log[failure.transient ? 'debug' : 'warn']({ object: key }, failure.message);
      outcome.failure ??= failure;
      // Nothing may be created before our finalizer is in place.
      if (action.kind === 'setFinalizers') break;
    }
  }
  return outcome;
}

/** A change of routing is told by what it brings about, which the status shows only a pass later. */
function aboutRouting(action: Action, { current, target }: Situation): RolloutLabels | undefined {
  if (action.kind !== 'route') return undefined;
  const previousBuildID = current?.buildID;
  if (action.buildID) return { buildID: action.buildID, previousBuildID, percentage: action.percentage ?? 100 };
  return { buildID: target?.buildID, previousBuildID, percentage: 0 };
}

function failureOf(action: Action, error: unknown, since: number): Failure {
  const message = `cannot ${action.why}: ${messageOf(error)}`;
  if (error instanceof GateInputError) {
    return {
      reason: 'PlanGenerationFailed',
      event: 'PlanGenerationFailed',
      message,
      since,
      transient: false,
      mayArrive: error.missing,
    };
  }
  if (isFault(error, 'queuesMissing')) {
    const advice = 'It goes on once the queues that it lacks are idle, or with rollout.allowRemovedTaskQueues';
    const reason = 'TaskQueuesMissing';
    return { reason, event: reason, message: `${message}. ${advice}`, since, transient: false };
  }
  const transient =
    error instanceof KubeError ? error.transient : error instanceof TemporalError && !needsPerson(error);
  const event =
    action.event === 'DeploymentScaled'
      ? 'DeploymentScaleFailed'
      : (FAILURE_EVENT[action.kind] ?? 'PlanExecutionFailed');
  return { reason: 'PlanExecutionFailed', event, message, since, transient };
}
