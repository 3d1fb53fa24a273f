import type { VersionName, WorkflowFilter } from './gateway.ts';
import type { WorkflowScope } from './model.ts';

export const PROBLEMS_ATTRIBUTE = 'TemporalReportedProblems';
const VERSION = 'TemporalWorkerDeploymentVersion';
const RUNNING = "ExecutionStatus = 'Running'";
const PINNED = "TemporalWorkflowVersioningBehavior = 'Pinned'";

function openOn(versions: VersionName[]): string {
  // Workflows that an older server last touched still carry the dotted form.
  const names = versions.flatMap(({ deploymentName, buildID }) => [
    `${deploymentName}:${buildID}`,
    `${deploymentName}.${buildID}`,
  ]);
  return `${VERSION} IN ${quotedList(names)} AND ${RUNNING}`;
}

export function pinnedQuery(versions: VersionName[]): string {
  return `${openOn(versions)} AND ${PINNED}`;
}

export function openQuery({ version, startedBy, withUnpinned }: WorkflowFilter): string {
  const query = (withUnpinned ? openOn : pinnedQuery)([version]);
  return startedBy === undefined ? query : `${query} AND StartTime <= ${time(startedBy)}`;
}

export function workersQuery({ deploymentName, buildID }: VersionName): string {
  return `DeploymentName = ${quoted(deploymentName)} AND BuildId = ${quoted(buildID)}`;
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
    stuck: `${filter} AND ${RUNNING} AND ${PROBLEMS_ATTRIBUTE} IS NOT NULL`,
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
