import type { Clock } from '../support/clock.ts';
import { boundsOf, correctedSkew, fits } from '../support/skew.ts';

/** One API server among several may be the one that is wrong. A pass reads this often before it does what could hurt. */
const ANSWERS_TO_AGREE = 3;

/** Tells the time by the API server, so that it does not depend on the node that the controller happens to run on. */
export class ClusterClock implements Clock {
  /** How far the API server is ahead of this process. */
  skewMs = 0;
  private contradictions = 0;

  constructor(
    private readonly own: Clock,
    private readonly answersToAgree = ANSWERS_TO_AGREE,
  ) {}

  now = () => this.own.now() + this.skewMs;
  after: Clock['after'] = (delayMs, callback) => this.own.after(delayMs, callback);
  random = () => this.own.random();

  /** Returns the function that takes the `Date` header of the call's answer. */
  beginCall(): (date: string | undefined) => void {
    const sentAt = this.own.now();
    return (date) => {
      const theirs = Date.parse(date ?? '');
      if (Number.isNaN(theirs)) return;
      // The header is cut to whole seconds.
      const bounds = boundsOf(theirs, sentAt - 1000, this.own.now());
      this.contradictions = fits(this.skewMs, bounds) ? 0 : this.contradictions + 1;
      if (this.contradictions >= this.answersToAgree) this.skewMs = correctedSkew(this.skewMs, bounds);
    };
  }
}
