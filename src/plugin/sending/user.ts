import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { resource } from '../../kube/resources.ts';

interface SelfReview extends KubeObject {
  status?: { userInfo?: { username?: string } };
}

const selfReviews = resource<SelfReview>('authentication.k8s.io/v1', 'SelfSubjectReview', 'selfsubjectreviews');

/** The name that the API server knows the user by, as `kubectl auth whoami` prints it. */
export async function userName(kube: KubeClient): Promise<string> {
  const name = (await kube.create(selfReviews, {}, {})).status?.userInfo?.username;
  if (!name) throw new Error('the API server knows you by no name; check the kubeconfig');
  return name;
}
