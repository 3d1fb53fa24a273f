import { hasStatus } from '../../kube/errors.ts';
import { workerDeployments } from '../../model/resources.ts';
import { renderData, withoutManagedFields } from '../data.ts';
import type { ListOptions } from '../options.ts';
import { renderList } from '../screen/list.ts';
import type { Session } from '../session.ts';
import { say, wantsColour, warn } from '../terminal.ts';

export async function list(
  session: Session,
  { allNamespaces = false, selector, output }: ListOptions,
): Promise<boolean> {
  const namespace = allNamespaces ? undefined : session.namespace;
  const { items } = await session.kube
    .list(workerDeployments, { namespace, labelSelector: selector })
    .catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
      throw new Error('the cluster has no WorkerDeployment CRD. Install it: shiftboss crds | kubectl apply -f -');
    });
  if (output === 'json' || output === 'yaml') {
    process.stdout.write(
      renderData({ apiVersion: 'v1', kind: 'List', items: items.map(withoutManagedFields) }, output),
    );
  } else if (output === 'name') {
    for (const { metadata } of items) say(`workerdeployment.temporal.io/${metadata.name}`);
  } else if (items.length === 0) {
    warn(`No WorkerDeployments found${namespace ? ` in namespace ${namespace}` : ''}.`);
  } else {
    const layout = { now: Date.now(), colour: wantsColour(), withNamespace: allNamespaces, wide: output === 'wide' };
    process.stdout.write(renderList(items, layout));
  }
  return true;
}
