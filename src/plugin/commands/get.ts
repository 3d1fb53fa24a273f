import { renderData, withoutManagedFields } from '../data.ts';
import { readWorkerDeployment } from '../lookup.ts';
import type { GetOptions } from '../options.ts';
import { renderTree } from '../screen/tree.ts';
import type { Session } from '../session.ts';
import { screenWidth, wantsColour } from '../terminal.ts';
import { loadSources } from '../sources.ts';

export async function get({ kube, namespace }: Session, name: string, { watch, output }: GetOptions): Promise<boolean> {
  const where = { namespace, name };
  if (watch) {
    const { watchData, watchTree } = await import('./watch.ts');
    await (output ? watchData(kube, where, output) : watchTree(kube, where));
  } else if (output) {
    process.stdout.write(renderData(withoutManagedFields(await readWorkerDeployment(kube, where)), output));
  } else {
    const sources = await loadSources(kube, where);
    process.stdout.write(renderTree(sources, { now: Date.now(), width: screenWidth(), colour: wantsColour() }));
  }
  return true;
}
