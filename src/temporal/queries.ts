import type { QueueUse, VersionName } from './model.ts';
import type { WorkflowSelection } from './workflows/model.ts';

export const ATTRIBUTE = {
  deployment: 'TemporalWorkerDeployment',
  version: 'TemporalWorkerDeploymentVersion',
  behavior: 'TemporalWorkflowVersioningBehavior',
  problems: 'TemporalReportedProblems',
};

/** A paused workflow is open, but not Running. Its status cannot be named, since servers before 1.30 refuse the word. */
const OPEN = "ExecutionStatus NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut')";
const STATE = {
  open: OPEN,
  completed: "ExecutionStatus IN ('Completed', 'ContinuedAsNew')",
  failed: "ExecutionStatus IN ('Failed', 'TimedOut')",
};

function onAnyOf(versions: VersionName[]): string {
  // Workflows that an older server last touched still carry the dotted form.
  const names = versions.flatMap(({ deploymentName, buildID }) => [
    `${deploymentName}:${buildID}`,
    `${deploymentName}.${buildID}`,
  ]);
  return `${ATTRIBUTE.version} IN ${quotedList(names)}`;
}

export function pinnedQuery(versions: VersionName[]): string {
  return `${onAnyOf(versions)} AND ${selectionQuery({ state: 'open', behavior: 'Pinned' })}`;
}

export function selectionQuery(selection: WorkflowSelection): string {
  const { version, queues, behavior, state, marked, startedFrom, startedBy } = selection;
  const { types, exceptTypes = [], workflowIDs, runIDs, idPrefix, exceptIDPrefix, query } = selection;
  const clauses = [
    version && onAnyOf([version]),
    ownerClause(selection),
    queues && `TaskQueue IN ${quotedList(queues)}`,
    state && STATE[state],
    behavior && `${ATTRIBUTE.behavior} = ${quoted(behavior)}`,
    marked && `${ATTRIBUTE.problems} IS NOT NULL`,
    startedFrom !== undefined && `StartTime >= ${time(startedFrom)}`,
    startedBy !== undefined && `StartTime <= ${time(startedBy)}`,
    types && `WorkflowType IN ${quotedList(types)}`,
    exceptTypes.length > 0 && `WorkflowType NOT IN ${quotedList(exceptTypes)}`,
    workflowIDs && `WorkflowId IN ${quotedList(workflowIDs)}`,
    runIDs && `RunId IN ${quotedList(runIDs)}`,
    query && `(${query})`,
    idPrefix && `WorkflowId STARTS_WITH ${quoted(idPrefix)}`,
    exceptIDPrefix && `WorkflowId NOT STARTS_WITH ${quoted(exceptIDPrefix)}`,
  ];
  return clauses.filter(Boolean).join(' AND ');
}

function ownerClause({ deploymentName, versionlessOn }: WorkflowSelection): string | undefined {
  const versioned = deploymentName && `${ATTRIBUTE.deployment} = ${quoted(deploymentName)}`;
  const versionless = versionlessOn && `TaskQueue IN ${quotedList(versionlessOn)} AND ${ATTRIBUTE.version} IS NULL`;
  return versioned && versionless ? `(${versioned} OR (${versionless}))` : (versioned ?? versionless);
}

/** Names no build, because before 1.31 the server lacks that column and then matches no worker. */
export function workersQuery(deploymentName: string): string {
  return `DeploymentName = ${quoted(deploymentName)}`;
}

export function queueUseQuery({ names, withinMs, exceptIDPrefix }: QueueUse, now: number): string {
  return [
    `TaskQueue IN ${quotedList(names)}`,
    `(${OPEN} OR CloseTime >= ${time(now - withinMs)})`,
    `WorkflowId NOT STARTS_WITH ${quoted(exceptIDPrefix)}`,
  ].join(' AND ');
}

function time(ms: number): string {
  return quoted(new Date(ms).toISOString());
}

function quotedList(texts: string[]): string {
  return `(${texts.map(quoted).join(', ')})`;
}

/** Anyone with a worker can name a build ID or a task queue, quotes and all. */
function quoted(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`;
}
