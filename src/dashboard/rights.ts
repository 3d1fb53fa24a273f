import type { SelfSubjectAccessReview } from 'kubernetes-types/authorization/v1';
import type { KubeClient } from '../kube/client.ts';
import type { ObjectName, Stored } from '../kube/objects.ts';
import { type Resource, resource } from '../kube/resources.ts';

const accessReviews = resource<Stored<SelfSubjectAccessReview>>(
  'authorization.k8s.io/v1',
  'SelfSubjectAccessReview',
  'selfsubjectaccessreviews',
);

/** Only for what the page shows. The API server judges each real call by itself. */
export async function mayI(
  kube: KubeClient,
  verb: string,
  kind: Resource,
  where: Partial<ObjectName> = {},
): Promise<boolean> {
  const resourceAttributes = { verb, group: kind.apiVersion.split('/')[0], resource: kind.plural, ...where };
  const { status } = await kube.create(accessReviews, {}, { spec: { resourceAttributes } });
  return !!status?.allowed;
}
