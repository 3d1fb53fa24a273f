import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { byAttention, troublesOf } from '../../model/troubles.ts';
import { renderData, withoutManagedFields } from '../data.ts';
import { listWorkerDeployments, noneFound, selectionOf } from '../lookup.ts';
import type { ListOptions } from '../options.ts';
import { type ListLayout, renderList } from '../screen/list.ts';
import type { Session } from '../session.ts';
import { say, wantsColour, warn } from '../terminal.ts';

export async function list(session: Session, options: ListOptions): Promise<boolean> {
  const { output, watch } = options;
  const selection = selectionOf(session, options);
  const all = await listWorkerDeployments(session.kube, selection);
  const items = chosenAmong(all, options);
  if (watch) {
    await (await import('./watch-list.ts')).watchList(session, options);
  } else if (output === 'json' || output === 'yaml') {
    process.stdout.write(
      renderData({ apiVersion: 'v1', kind: 'List', items: items.map(withoutManagedFields) }, output),
    );
  } else if (output === 'name') {
    for (const object of items) say(qualifiedName(object));
  } else if (items.length === 0) {
    warn(all.length === 0 ? noneFound(selection) : NOBODY_NEEDED);
  } else {
    process.stdout.write(renderList(items, layoutFor(options)));
  }
  return true;
}

export const NOBODY_NEEDED = 'Nothing needs a person.';

export const qualifiedName = ({ metadata }: WorkerDeployment) => `workerdeployment.temporal.io/${metadata.name}`;

export function chosenAmong(objects: WorkerDeployment[], { attention }: ListOptions): WorkerDeployment[] {
  if (!attention) return objects;
  return byAttention(objects).filter(({ status }) => attention !== 'only' || troublesOf(status).length > 0);
}

export function layoutFor({ allNamespaces, output, attention, watch }: ListOptions): ListLayout {
  return {
    now: Date.now(),
    colour: wantsColour(),
    withNamespace: !!allNamespaces,
    wide: output === 'wide',
    withNeeds: !!attention,
    alwaysMarks: !!watch,
  };
}
