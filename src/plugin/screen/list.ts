import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { type Span, stateWord } from './paint.ts';
import { renderTable } from './table.ts';
import { since } from './time.ts';

export interface ListLayout {
  now: number;
  colour: boolean;
  withNamespace: boolean;
  wide: boolean;
}

type Column = [heading: string, cell: (object: WorkerDeployment) => Span | undefined];

export function renderList(objects: WorkerDeployment[], { now, colour, withNamespace, wide }: ListLayout): string {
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
    wide && ['MESSAGE', ({ status }) => status?.message],
  ];
  const columns = wanted.filter((column) => column !== false);
  const rows = objects.map((object) => columns.map(([, cell]) => cell(object)));
  return renderTable(
    columns.map(([heading]) => heading),
    rows,
    colour,
  );
}
