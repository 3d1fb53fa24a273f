import type { TokenReview } from 'kubernetes-types/authentication/v1';
import type { SubjectAccessReview } from 'kubernetes-types/authorization/v1';
import type { KubeClient } from '../kube/client.ts';
import type { Stored } from '../kube/objects.ts';
import { resource } from '../kube/resources.ts';
import type { Clock } from '../support/clock.ts';
import { sha256Hex } from '../support/hash.ts';

const tokenReviews = resource<Stored<TokenReview>>('authentication.k8s.io/v1', 'TokenReview', 'tokenreviews');
const accessReviews = resource<Stored<SubjectAccessReview>>(
  'authorization.k8s.io/v1',
  'SubjectAccessReview',
  'subjectaccessreviews',
);

const REMEMBER_MS = 60_000;
/** Reviews share the controller's connections to the API server, and anyone who reaches the port can cause one. */
const MOST_REVIEWS_AT_ONCE = 4;

/** Lets in those whom the cluster allows to get `/metrics`. */
export class ScrapeGuard {
  private readonly allowedUntil = new Map<string, number>();
  private reviewing = 0;

  constructor(private readonly ports: { kube: KubeClient; clock: Clock }) {}

  /** Resolves to the HTTP status to answer with. */
  async admit(authorization: string | undefined): Promise<200 | 401 | 403 | 429> {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (!token) return 401;
    const now = this.ports.clock.now();
    for (const [id, until] of this.allowedUntil) if (until <= now) this.allowedUntil.delete(id);
    if (this.allowedUntil.has(sha256Hex(token))) return 200;
    if (this.reviewing >= MOST_REVIEWS_AT_ONCE) return 429;
    this.reviewing++;
    const status = await this.review(token).finally(() => this.reviewing--);
    if (status === 200) this.allowedUntil.set(sha256Hex(token), now + REMEMBER_MS);
    return status;
  }

  private async review(token: string): Promise<200 | 401 | 403> {
    const { kube } = this.ports;
    const { status } = await kube.create(tokenReviews, {}, { spec: { token } });
    if (!status?.authenticated) return 401;
    const { username: user, uid, groups, extra } = status.user ?? {};
    const access = await kube.create(
      accessReviews,
      {},
      { spec: { user, uid, groups, extra, nonResourceAttributes: { path: '/metrics', verb: 'get' } } },
    );
    return access.status?.allowed ? 200 : 403;
  }
}
