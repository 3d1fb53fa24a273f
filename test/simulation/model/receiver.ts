import type { Destination } from '../../../src/api/notifications.ts';
import type { Request } from '../../../src/notify/request.ts';
import type { Clock } from '../../../src/support/clock.ts';

export const HOME_NAMESPACE = 'ops';
export const DESTINATION: Destination = { name: 'team', type: 'webhook', secret: 'team' };
export const DESTINATION_SECRET = {
  metadata: { namespace: HOME_NAMESPACE, name: 'team' },
  data: { url: btoa('https://hooks.example/team'), signingSecret: btoa(`whsec_${btoa('k'.repeat(32))}`) },
};

/** The other end of the one destination. */
export class Receiver {
  /** The CloudEvents that it has accepted, with repeats. */
  readonly events: any[] = [];
  readonly attempts: number[] = [];
  downUntil = 0;
  /** How it answers while it is down. */
  refusal: { status: number; retryAfter?: string } = { status: 503 };

  constructor(private readonly clock: Clock) {}

  async take({ body }: Request) {
    this.attempts.push(this.clock.now());
    if (this.clock.now() < this.downUntil) return this.refusal;
    this.events.push(JSON.parse(body));
    return { status: 204 };
  }

  /** Without repeats, as a receiver that goes by the ID sees them. */
  get distinct() {
    return [...new Map(this.events.map((event) => [event.id, event])).values()];
  }
}
