import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { WatchCache } from '../../kube/cache.ts';
import { keyOf } from '../../kube/objects.ts';
import { workerDeployments } from '../../model/resources.ts';
import { SILENT_LOG } from '../../support/log-levels.ts';
import { renderDocument } from '../data.ts';
import { isLiveTerminal, liveDisplay } from '../display.ts';
import { noneFound, selectionOf } from '../lookup.ts';
import type { ListOptions } from '../options.ts';
import { renderListFrame } from '../screen/frame.ts';
import { renderList } from '../screen/list.ts';
import { withoutRepeats } from '../sending/send.ts';
import type { Session } from '../session.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';
import { chosenAmong, layoutFor, NOBODY_NEEDED, qualifiedName } from './list.ts';

const FRAME_MS = 250;

interface Viewer {
  show(objects: WorkerDeployment[], trouble: string | undefined): void;
  close(): void;
}

/** `list -w`, until the user interrupts it. */
export async function watchList(session: Session, options: ListOptions): Promise<void> {
  const selection = selectionOf(session, options);
  const cache = new WatchCache({ ...session, log: SILENT_LOG, resource: workerDeployments, selection, onChange() {} });
  const isTable = !options.output || options.output === 'wide';
  const viewer = isTable && isLiveTerminal() ? liveTable(options, noneFound(selection)) : changeLog(options);
  const inOrder = () => cache.all().sort((a, b) => keyOf(a.metadata).localeCompare(keyOf(b.metadata)));
  const drawing = setInterval(
    () => cache.stateIn(selection.namespace) && viewer.show(inOrder(), cache.trouble),
    FRAME_MS,
  );
  await withPatience(0, (signal) => cache.run(signal)).finally(() => {
    clearInterval(drawing);
    viewer.close();
  });
}

function liveTable(options: ListOptions, whenEmpty: string): Viewer {
  const display = liveDisplay();
  return {
    show(all, trouble) {
      const objects = chosenAmong(all, options);
      const empty = all.length === 0 ? whenEmpty : NOBODY_NEEDED;
      const table = objects.length > 0 ? renderList(objects, layoutFor(options)) : `${empty}\n`;
      display.show((screen) => renderListFrame(table, trouble, screen));
    },
    close: () => display.close(),
  };
}

/** For a pipe, as kubectl does it: each object at first, and again when it has changed. */
function changeLog(options: ListOptions): Viewer {
  const { output } = options;
  const printed = new Map<string, string>();
  const complain = withoutRepeats((trouble) => trouble && warn(`cannot read them, and will keep trying: ${trouble}`));
  let hasHeadings = false;
  const signatureOf = (object: WorkerDeployment) =>
    output && output !== 'wide'
      ? object.metadata.resourceVersion
      : renderList([object], { ...layoutFor(options), now: 0 });
  return {
    show(all, trouble) {
      complain(trouble ?? '');
      const chosen = chosenAmong(all, options);
      // One that no longer needs a person is printed once more, so that its last line is true.
      const leaving = all.filter((object) => printed.has(keyOf(object.metadata)) && !chosen.includes(object));
      const changed = [...chosen, ...leaving].filter(
        (object) => printed.get(keyOf(object.metadata)) !== signatureOf(object),
      );
      const existing = new Set(all.map(({ metadata }) => keyOf(metadata)));
      for (const key of printed.keys()) if (!existing.has(key) && printed.delete(key)) warn(`${key} is gone.`);
      for (const object of changed) printed.set(keyOf(object.metadata), signatureOf(object));
      for (const { metadata } of leaving) printed.delete(keyOf(metadata));
      if (changed.length === 0) return;

      if (output === 'json' || output === 'yaml')
        for (const object of changed) process.stdout.write(renderDocument(object, output));
      else if (output === 'name') for (const object of changed) say(qualifiedName(object));
      else process.stdout.write(rowsOf(changed, all, options, !hasHeadings));
      hasHeadings = true;
    },
    close() {},
  };
}

/** Laid out among all objects, so that the columns stay in line. */
function rowsOf(
  changed: WorkerDeployment[],
  all: WorkerDeployment[],
  options: ListOptions,
  withHeadings: boolean,
): string {
  const lines = renderList([...changed, ...all], layoutFor(options)).split('\n');
  return `${lines.slice(withHeadings ? 0 : 1, changed.length + 1).join('\n')}\n`;
}
