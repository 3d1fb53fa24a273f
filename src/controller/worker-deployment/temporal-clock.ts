import type { Clock } from '../../support/clock.ts';
import { boundsOf, correctedSkew } from '../../support/skew.ts';
import type { DeploymentState, Poller } from '../../temporal/model.ts';

/** Queues that are named after pods come and go. */
const MOST_QUEUES = 200;

/**
 * Tells the time by one object's Temporal server, since steps, sunsets and pollers are all timed there. No call asks for
 * that time, so it is inferred from the times in answers. Each `begin` method returns the function that takes the answer.
 */
export class TemporalClock implements Clock {
  private readonly lastPolls = new Map<string, { polledAt: number; askedAt: number }>();
  private routingChangedAt = 0;
  private ownRouteSentAt?: number;
  /** When we first tried to change the routing, since its last change. */
  private firstTryAt?: number;

  constructor(
    private readonly cluster: Clock,
    /** How far Temporal is ahead of the cluster. The status keeps it. */
    public skewMs: number,
  ) {}

  now = () => this.cluster.now() + this.skewMs;
  after: Clock['after'] = (delayMs, callback) => this.cluster.after(delayMs, callback);
  random = () => this.cluster.random();

  /** A change of routing that we make is timed after we sent it. Nothing as sure can be said of somebody else's. */
  beginRoute(): () => void {
    // A try that timed out may still go through, and the next then succeeds without changing anything.
    this.firstTryAt ??= this.cluster.now();
    return () => {
      this.ownRouteSentAt = this.firstTryAt;
    };
  }

  noteDeployment({ routingChangedAt = 0, versions }: DeploymentState): void {
    if (routingChangedAt > this.routingChangedAt) {
      this.note(routingChangedAt, this.ownRouteSentAt);
      this.firstTryAt = undefined;
    }
    this.note(Math.max(0, ...versions.map(({ createdAt }) => createdAt)));
    this.routingChangedAt = routingChangedAt;
    this.ownRouteSentAt = undefined;
  }

  /** A poll that the last look at the queue did not show came after that look. */
  beginPollers(queue: string): (pollers: Poller[]) => void {
    const askedAt = this.cluster.now();
    return (pollers) => {
      const polledAt = Math.max(0, ...pollers.map(({ lastSeenAt }) => lastSeenAt));
      const last = this.lastPolls.get(queue);
      this.note(polledAt, last && polledAt > last.polledAt ? last.askedAt : undefined);
      if (this.lastPolls.size >= MOST_QUEUES) this.lastPolls.clear();
      this.lastPolls.set(queue, { polledAt, askedAt });
    };
  }

  private note(theirs: number, notBefore = -Infinity): void {
    this.skewMs = correctedSkew(this.skewMs, boundsOf(theirs, notBefore, this.cluster.now()));
  }
}
