import { controllerRevisions } from '../../kube/resources.ts';
import { childSelection } from '../../model/resources.ts';
import { renderData } from '../data.ts';
import { type HistoryEntry, historyOf } from '../history.ts';
import { readWorkerDeployment } from '../lookup.ts';
import type { DataFormat } from '../options.ts';
import { stateWord } from '../screen/paint.ts';
import { renderRollouts } from '../screen/rollouts.ts';
import { renderTable } from '../screen/table.ts';
import { since } from '../../view/time.ts';
import type { Session } from '../session.ts';
import { screenWidth, wantsColour, warn } from '../terminal.ts';
import { listIfAllowed } from '../sources.ts';

const HEADINGS = ['REVISION', 'BUILD', 'STATUS', 'PINNED', 'AGE', 'IMAGES'];

export async function history(
  { kube, namespace }: Session,
  name: string,
  output: DataFormat | undefined,
): Promise<boolean> {
  const [object, revisions] = await Promise.all([
    readWorkerDeployment(kube, { namespace, name }),
    listIfAllowed(kube, controllerRevisions, childSelection({ namespace, name })),
  ]);
  if (!revisions) warn('You may not list ControllerRevisions, so retired builds and images are left out.');
  const entries = historyOf(object, revisions ?? []);
  const rows = entries.map((entry) => rowOf(entry, Date.now()));
  const screen = { now: Date.now(), width: screenWidth(), colour: wantsColour() };
  process.stdout.write(
    output ? renderData(entries, output) : renderTable(HEADINGS, rows, screen.colour) + renderRollouts(object, screen),
  );
  return true;
}

function rowOf(
  { revision, buildID, status, target, aborted, rejected, pinnedWorkflows, savedAt, images, override }: HistoryEntry,
  now: number,
) {
  const mark = aborted ? 'aborted' : rejected?.toLowerCase();
  return [
    revision?.toString(),
    buildID,
    stateWord(mark ? 'Failed' : status, `${status}${target ? ',target' : ''}${mark ? `,${mark}` : ''}`),
    pinnedWorkflows?.toString() ?? '-',
    savedAt && since(savedAt, now),
    `${images.join(',')}${override ? ' (before its override)' : ''}`,
  ];
}
