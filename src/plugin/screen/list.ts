import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { type Row, rowOf } from '../../view/row.ts';
import { since } from '../../view/time.ts';
import { type Span, stateWord, styled } from './paint.ts';
import { renderTable } from './table.ts';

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

type Column = [heading: string, cell: (row: Row) => Span | undefined];

export function renderList(objects: WorkerDeployment[], layout: ListLayout): string {
  const { now, colour, withNamespace, wide, withNeeds = false, alwaysMarks } = layout;
  const rows = objects.map(rowOf);
  const withMarks = alwaysMarks || rows.some((row) => marksOf(row).length > 0);
  const wanted: (Column | false)[] = [
    withNamespace && ['NAMESPACE', ({ namespace }) => namespace],
    ['NAME', ({ name }) => name],
    ['PHASE', ({ phase }) => phase && stateWord(phase)],
    ['CURRENT', ({ current }) => current?.buildID],
    ['TARGET', ({ target }) => target?.buildID],
    ['RAMP', ({ ramp }) => (ramp ? `${ramp}%` : '-')],
    ['PODS', ({ pods }) => pods],
    ['OLD', ({ oldBuilds }) => String(oldBuilds)],
    ['AGE', ({ createdAt }) => since(createdAt, now)],
    withMarks && ['MARKS', (row) => (marksOf(row).length > 0 ? styled('red', marksOf(row).join(',')) : '-')],
    withNeeds && ['NEEDS', ({ needs }) => needs?.kind ?? '-'],
    (wide || withNeeds) && ['MESSAGE', ({ needs, message }) => (withNeeds && needs?.message) || message],
  ];
  const columns = wanted.filter((column) => column !== false);
  const cells = rows.map((row) => columns.map(([, cell]) => cell(row)));
  return renderTable(
    columns.map(([heading]) => heading),
    cells,
    colour,
  );
}

/** As in `target:aborted`. */
function marksOf({ current, target }: Row): string[] {
  return Object.entries({ current, target }).flatMap(([role, build]) => (build?.mark ? `${role}:${build.mark}` : []));
}
