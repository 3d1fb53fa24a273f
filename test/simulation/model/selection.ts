import type { ListedWorkflow, WorkflowCounts, WorkflowSelection } from '../../../src/temporal/workflows/model.ts';

/** What a visibility query means. */
export function matches(workflow: ListedWorkflow, selection: WorkflowSelection) {
  const { version, queues, behavior, state, marked, startedFrom = 0, startedBy = Infinity } = selection;
  const behaviorOf = () => workflow.version && (workflow.autoUpgrade ? 'AutoUpgrade' : 'Pinned');
  return (
    (!version ||
      (version.buildID === workflow.version?.buildID && version.deploymentName === workflow.version.deploymentName)) &&
    hasOwner(workflow, selection) &&
    (!queues || queues.includes(workflow.taskQueue)) &&
    (!behavior || behavior === behaviorOf()) &&
    (!state || state === workflow.state) &&
    (!marked || workflow.marked) &&
    workflow.startedAt >= startedFrom &&
    workflow.startedAt <= startedBy &&
    hasName(workflow, selection)
  );
}

function hasOwner({ version, taskQueue }: ListedWorkflow, { deploymentName, versionlessOn }: WorkflowSelection) {
  if (!deploymentName && !versionlessOn) return true;
  return version ? version.deploymentName === deploymentName : !!versionlessOn?.includes(taskQueue);
}

function hasName({ type, workflowID }: ListedWorkflow, selection: WorkflowSelection) {
  const { types, exceptTypes, workflowIDs, idPrefix = '', exceptIDPrefix } = selection;
  return (
    (!types || types.includes(type)) &&
    !exceptTypes?.includes(type) &&
    (!workflowIDs || workflowIDs.includes(workflowID)) &&
    workflowID.startsWith(idPrefix) &&
    !(exceptIDPrefix && workflowID.startsWith(exceptIDPrefix))
  );
}

export function countsOf(workflows: ListedWorkflow[]): WorkflowCounts {
  const counts = { started: workflows.length, open: 0, completed: 0, failed: 0 };
  for (const { state } of workflows) if (state !== 'stopped') counts[state]++;
  return counts;
}
