import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { rejectionOf } from '../../model/history.ts';
import { troublesOf } from '../../model/troubles.ts';
import { type Span, stateWord, styled } from './paint.ts';
import { renderTable } from './table.ts';
import { since } from './time.ts';

export interface ListLayout {
  now: number;
  colour: boolean;
  withNamespace: boolean;
  wide: boolean;
  /** Adds what each needs a person for. */
  withNeeds?: boolean;
  /** Keeps the column of marks while it is empty, for a table whose rows come later. */
  alwaysMarks?: boolean;
}

type Column = [heading: string, cell: (object: WorkerDeployment) => Span | undefined];

export function renderList(objects: WorkerDeployment[], layout: ListLayout): string {
  const { now, colour, withNamespace, wide, withNeeds = false, alwaysMarks } = layout;
  const withMarks = alwaysMarks || objects.some((object) => marksOf(object).length > 0);
  const wanted: (Column | false)[] = [
    withNamespace && ['NAMESPACE', ({ metadata }) => metadata.namespace],
    ['NAME', ({ metadata }) => metadata.name],
    ['PHASE', ({ status }) => status?.phase && stateWord(status.phase)],
    ['CURRENT', ({ status }) => status?.currentVersion?.buildID],
    ['TARGET', ({ status }) => status?.targetVersion?.buildID],
    ['RAMP', ({ status }) => (status?.targetVersion?.rampPercentage ? `${status.targetVersion.rampPercentage}%` : '-')],
    ['PODS', ({ status }) => status?.pods],
    ['OLD', ({ status }) => String(status?.deprecatedVersions?.length ?? 0)],
    ['AGE', ({ metadata }) => since(metadata.creationTimestamp, now)],
    withMarks && ['MARKS', (object) => styled('red', marksOf(object).join(',') || '-')],
    withNeeds && ['NEEDS', ({ status }) => troublesOf(status)[0]?.kind ?? '-'],
    (wide || withNeeds) && [
      'MESSAGE',
      ({ status }) => (withNeeds && troublesOf(status)[0]?.message) || status?.message,
    ],
  ];
  const columns = wanted.filter((column) => column !== false);
  const rows = objects.map((object) => columns.map(([, cell]) => cell(object)));
  return renderTable(
    columns.map(([heading]) => heading),
    rows,
    colour,
  );
}

/** As in `target:aborted`, for each of the two builds in the row that was judged bad. */
function marksOf({ status }: WorkerDeployment): string[] {
  const builds = { current: status?.currentVersion, target: status?.targetVersion };
  return Object.entries(builds).flatMap(([role, build]) => {
    const rejection = rejectionOf(status?.history, build?.buildID);
    return rejection ? `${role}:${rejection.outcome.toLowerCase()}` : [];
  });
}
