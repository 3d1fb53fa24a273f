import type { Destination } from '../../api/notifications.ts';
import { secrets } from '../../kube/resources.ts';
import type { Message } from '../../notify/message.ts';
import type { Response } from '../../notify/post.ts';
import { type Request, requestFor } from '../../notify/request.ts';
import { jitteredBackoff } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import type { Ports } from '../ports.ts';

const FIRST_RETRY_MS = 1_000;
const LONGEST_RETRY_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 15 * 60_000;
/** A blip is not worth a condition. */
const FAILURES_BEFORE_TELLING = 3;
/** Slack takes one message a second, and Teams four. */
const PAUSE_MS: Record<Destination['type'], number> = { slack: 1_000, teams: 250, webhook: 0 };

interface Failure {
  problem: string;
  retryAfterMs?: number;
}

/** Posts to one destination, and knows how it has been answering. */
export class Sender {
  /** Nothing is due before then. */
  readyAt = 0;
  /** Set while it keeps failing. */
  problem?: string;
  private failures = 0;
  /** The URL that has answered 410, which asks to be left alone. */
  private goneURL?: string;

  constructor(
    private readonly ports: Ports,
    readonly destination: Destination,
    private readonly homeNamespace: string,
  ) {}

  /** Makes one attempt. Resolves to what went wrong, if anything did. */
  async send(message: Message): Promise<string | undefined> {
    const { clock, log, telemetry } = this.ports;
    const { name, type } = this.destination;
    const failure = await this.attempt(message).catch((error: unknown): Failure => ({ problem: messageOf(error) }));
    telemetry.notification(name, !failure);
    if (!failure) {
      [this.failures, this.problem] = [0, undefined];
      this.readyAt = clock.now() + PAUSE_MS[type];
      return undefined;
    }
    this.failures++;
    const backoff = jitteredBackoff(clock, this.failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);
    const waitMs = Math.max(backoff, failure.retryAfterMs ?? 0);
    this.readyAt = clock.now() + waitMs;
    const problem = `destination ${name} fails: ${failure.problem}`;
    if (this.failures >= FAILURES_BEFORE_TELLING || waitMs >= LONGEST_RETRY_MS) this.problem = problem;
    log.warn({ destination: name, notification: message.id, error: failure.problem }, 'cannot deliver a notification');
    return problem;
  }

  private async attempt(message: Message): Promise<Failure | undefined> {
    const request = await this.requestFor(message);
    const response = request.url.href === this.goneURL ? { status: 410 } : await this.ports.post(request);
    if (response.status >= 200 && response.status < 300) return undefined;
    if (response.status === 410) this.goneURL = request.url.href;
    const problem = `it answers HTTP ${response.status}${adviceFor(response.status, this.destination)}`;
    return { problem, retryAfterMs: retryAfterMs(response, this.ports.clock.now()) };
  }

  /** The Secret is read for each attempt, so that a correction needs no restart. */
  private async requestFor(message: Message): Promise<Request> {
    const { kube, clock } = this.ports;
    const { secret: name, type } = this.destination;
    try {
      const secret = await kube.get(secrets, { namespace: this.homeNamespace, name });
      if (!secret) throw new Error('it does not exist');
      const valueOf = (key: string) => Buffer.from(secret.data?.[key] ?? '', 'base64').toString();
      return requestFor(type, { url: valueOf('url'), signingSecret: valueOf('signingSecret') }, message, clock.now());
    } catch (error) {
      throw new Error(`Secret ${name} in namespace ${this.homeNamespace} cannot be used: ${messageOf(error)}`);
    }
  }
}

function adviceFor(status: number, { secret }: Destination): string {
  if (status === 410) return `, so nothing more is sent until Secret ${secret} has another url`;
  if (status >= 300 && status < 400) return `, and redirects are not followed. Put the final URL in Secret ${secret}`;
  return status < 500 && status !== 429 ? `. Check Secret ${secret}` : '';
}

/** The header holds either seconds or a date. */
function retryAfterMs({ retryAfter = '' }: Response, now: number): number {
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now;
  return Math.min(ms || 0, LONGEST_RETRY_AFTER_MS);
}
