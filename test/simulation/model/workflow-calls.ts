import type { Clock } from '../../../src/support/clock.ts';
import type { TemporalGateway } from '../../../src/temporal/gateway.ts';
import type {
  Execution,
  Inspection,
  ListedWorkflow,
  WorkflowSelection,
  WorkflowState,
} from '../../../src/temporal/workflows/model.ts';
import { WORKFLOW_QUEUE } from './pod.ts';
import { countsOf, matches } from './selection.ts';
import type { Link } from './temporal-gateway.ts';
import type { TemporalServer } from './temporal-server.ts';
import type { Workflow } from './workflows.ts';

/** Five attempts, at the server's pace. */
const MARKED_AFTER_MS = 55_000;
const STATES: Record<Workflow['status'], WorkflowState> = {
  Running: 'open',
  Completed: 'completed',
  Failed: 'failed',
  TimedOut: 'failed',
  Canceled: 'stopped',
  Terminated: 'stopped',
};

type WorkflowCalls = Pick<TemporalGateway, 'count' | 'list' | 'inspect' | 'lastFailure' | 'repin' | 'terminate'>;

/** The port's calls about workflows, answered by the model. */
export function workflowCalls(server: TemporalServer, clock: Clock, link: Link): WorkflowCalls {
  const { workflows } = server;
  const runOf = ({ workflowID, runID }: Execution) =>
    runID ? workflows.all.find((workflow) => workflow.runID === runID) : workflows.latest(workflowID);
  const stuckForMs = ({ stuck }: Workflow) => (stuck ? clock.now() - stuck.since : -1);

  function shown(workflow: Workflow): ListedWorkflow {
    const { workflowID, runID, type, startedAt, deploymentName, pinnedBy, taskQueue = WORKFLOW_QUEUE.name } = workflow;
    const buildID = workflows.shownBuildOf(workflow);
    const closedAt = workflows.hasShown(workflow.closedAt) ? workflow.closedAt : undefined;
    return {
      workflowID,
      runID,
      type,
      taskQueue,
      startedAt,
      closedAt,
      state: closedAt === undefined ? 'open' : STATES[workflow.status],
      version: buildID ? { deploymentName, buildID } : undefined,
      autoUpgrade: !!buildID && !pinnedBy,
      marked: server.config.release !== '1.29' && stuckForMs(workflow) >= MARKED_AFTER_MS,
    };
  }
  const select = (selection: WorkflowSelection) =>
    workflows.all
      .filter(({ startedAt }) => workflows.hasShown(startedAt))
      .map(shown)
      .filter((workflow) => matches(workflow, selection));

  function inspection(workflow: Workflow): Inspection {
    const { workflowID, runID, type, status, memo, deploymentName, buildID, pinnedBy, ranOn, stuck } = workflow;
    const hasOverride = ranOn !== undefined || (!!pinnedBy && pinnedBy !== 'routing');
    const atWork = workflows.isAtWork(workflow);
    return {
      workflowID,
      runID,
      type,
      status,
      memo,
      ranOn: ranOn ?? (buildID || undefined),
      autoUpgrade: !!buildID && !pinnedBy,
      pinnedTo: hasOverride ? buildID : undefined,
      movingTo: stuck && { deploymentName, buildID: stuck.on },
      taskAttempt: stuck ? 2 + Math.floor(stuckForMs(workflow) / 10_000) : 0,
      retrying: workflow.retrying,
      atWork,
      activityQueues: atWork ? [WORKFLOW_QUEUE.name] : [],
    };
  }

  /** Lower comes first: open ones, and among equals the newest. */
  const placeOf = ({ runID, state }: ListedWorkflow) => (state === 'open' ? 0 : 1e9) - Number(runID.slice(4));

  return {
    count: (selection) => link({ name: 'count' }, () => countsOf(select(selection))),
    list: (selection, { size, token }) =>
      link(
        { name: selection.version || selection.deploymentName || selection.versionlessOn ? 'list' : 'listNamespace' },
        () => {
          const rest = select(selection).filter((workflow) => !token || placeOf(workflow) > Number(token));
          const page = rest.sort((a, b) => placeOf(a) - placeOf(b)).slice(0, size);
          return { workflows: page, next: page.length === size ? String(placeOf(page.at(-1)!)) : undefined };
        },
      ),
    inspect: (execution) =>
      link({ name: 'inspect' }, () => {
        const run = runOf(execution);
        return run && inspection(run);
      }),
    lastFailure: (execution) =>
      link({ name: 'lastFailure' }, () => {
        const run = runOf(execution);
        return run && { since: run.stuck?.since, nonDeterministic: !!run.stuck };
      }),
    repin: (execution, version) =>
      link({ name: 'repin', writes: true }, () => {
        workflows.repin(runOf(execution)!, version?.buildID);
        if (version) server.noteOverride(version);
      }),
    terminate: (execution) =>
      link({ name: 'terminate', writes: true }, () => workflows.close(runOf(execution)!, 'Terminated')),
  };
}
