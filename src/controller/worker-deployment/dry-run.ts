import type { KubeClient } from '../../kube/client.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import { replacing } from '../../kube/merge-patch.ts';
import { deployments } from '../../kube/resources.ts';
import type { FactTypes } from '../../plan/core/facts.ts';
import { printable } from '../../support/text.ts';
import type { ClusterView } from '../cluster.ts';

/** The API server quotes the whole object when it cannot decode one, variables and all. */
const QUOTED_OBJECT = /^.*?Invalid value: "(\\.|[^"\\]){200,}": /s;

/** Resolves to why the API server would refuse the write, or to undefined. */
export async function refusalOf(
  kube: KubeClient,
  view: ClusterView,
  { deployment, uid }: FactTypes['refusal']['about'],
): Promise<string | undefined> {
  const where = { namespace: view.object.metadata.namespace, dryRun: 'All' as const };
  const live = view.deployments.find(({ metadata }) => metadata.uid === uid);
  try {
    if (!live) await kube.create(deployments, where, deployment);
    else {
      const template = replacing(live.spec?.template, deployment.spec?.template);
      await kube.patch(
        deployments,
        { ...where, name: live.metadata.name },
        { metadata: deployment.metadata, spec: { template } },
      );
    }
    return undefined;
  } catch (error) {
    // A name that is taken is the last thing to be checked.
    if (!live && hasStatus(error, 409)) return undefined;
    if (!(error instanceof KubeError) || error.transient) throw error;
    return printable(error.message.replace(QUOTED_OBJECT, ''), 400);
  }
}
