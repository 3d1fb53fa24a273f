import type { VersionName, WorkflowFilter } from './gateway.ts';
import type { QueueUse, WorkflowScope } from './model.ts';

export const PROBLEMS_ATTRIBUTE = 'TemporalReportedProblems';
const VERSION = 'TemporalWorkerDeploymentVersion';
/** A paused workflow is open, but not Running. Its status cannot be named, since servers before 1.30 refuse the word. */
const OPEN = "ExecutionStatus NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut')";
const PINNED = "TemporalWorkflowVersioningBehavior = 'Pinned'";

function openOn(versions: VersionName[]): string {
  // Workflows that an older server last touched still carry the dotted form.
  const names = versions.flatMap(({ deploymentName, buildID }) => [
    `${deploymentName}:${buildID}`,
    `${deploymentName}.${buildID}`,
  ]);
  return `${VERSION} IN ${quotedList(names)} AND ${OPEN}`;
}

export function pinnedQuery(versions: VersionName[]): string {
  return `${openOn(versions)} AND ${PINNED}`;
}

export function openQuery({ version, startedBy, withUnpinned }: WorkflowFilter): string {
  const query = (withUnpinned ? openOn : pinnedQuery)([version]);
  return startedBy === undefined ? query : `${query} AND StartTime <= ${time(startedBy)}`;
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

export function workflowQueries(deploymentName: string, scope: WorkflowScope): { byStatus: string; stuck: string } {
  const filter = [
    'buildID' in scope
      ? `${VERSION} = ${quoted(`${deploymentName}:${scope.buildID}`)}`
      : `TaskQueue IN ${quotedList(scope.queues)} AND ${VERSION} IS NULL`,
    `StartTime >= ${time(scope.since)}`,
    ...(scope.until === undefined ? [] : [`StartTime < ${time(scope.until)}`]),
  ].join(' AND ');
  return {
    byStatus: `${filter} GROUP BY ExecutionStatus`,
    stuck: `${filter} AND ${OPEN} AND ${PROBLEMS_ATTRIBUTE} IS NOT NULL`,
  };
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
