import type { Agent, IncomingMessage } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf, systemCodeOf } from '../support/errors.ts';
import { agentFor, send, textOf, unlessAborted } from '../support/http.ts';
import { viaProxy } from '../support/proxy.ts';
import type { ClusterClock } from './cluster-clock.ts';
import type { AuthorizedOptions, ClusterAccess } from './config.ts';
import { errorFromResponse, KubeError } from './errors.ts';
import { FIELD_MANAGER } from './objects.ts';

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** Covers the whole call: credentials, retries and reading the answer. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

const DEFAULT_TIMEOUT_MS = 15_000;
const MOST_ATTEMPTS = 4;
const AFTER_RESET_MS = 100;
const IDLE_SOCKET_MS = 30_000;
/** A starting API server forbids everything until it has read its Roles, which this long is ample for. */
const WARM_UP_MS = 10_000;

/** HTTP to one API server, over kept-alive connections. Every failure is a KubeError. */
export class Transport {
  private readonly agents = new Map<string, Agent>();
  /** When the server first answered after it had refused connections. Undefined while it refuses them. */
  private backAt: number | undefined = -Infinity;

  constructor(
    private readonly access: ClusterAccess,
    private readonly defaultTimeoutMs = DEFAULT_TIMEOUT_MS,
    /** Is shown the time on each answer. */
    private readonly clock?: ClusterClock,
  ) {}

  /** Resolves to the parsed JSON answer. */
  json(request: Request): Promise<unknown> {
    return this.stream(request, async (response) => JSON.parse(await textOf(response)) as unknown);
  }

  /** Hands a successful response to `read`, within the deadline. */
  async stream<T>(request: Request, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const timeoutMs = request.timeoutMs ?? this.defaultTimeoutMs;
    const call = new AbortController();
    const timer = setTimeout(() => call.abort(new Error(`no answer within ${timeoutMs / 1000}s`)), timeoutMs);
    const cancel = () => call.abort(new Error('cancelled'));
    if (request.signal?.aborted) cancel();
    request.signal?.addEventListener('abort', cancel);
    try {
      return await read(await this.sendUntilAdmitted(request, call.signal));
    } catch (error) {
      if (error instanceof KubeError) throw error;
      const reason = messageOf(call.signal.aborted ? call.signal.reason : error);
      throw new KubeError(0, `${request.method} ${request.path}: ${reason}${viaProxy(this.access.proxy)}`, {
        cause: error,
      });
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', cancel);
    }
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  private async sendUntilAdmitted(request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    let renewed = false;
    for (let attempt = 1; ; attempt++) {
      const isLast = attempt === MOST_ATTEMPTS;
      // A credential plugin takes no signal, and may hang.
      const { discardCredentials, ...options } = await unlessAborted(this.access.requestOptions(), signal);
      const response = await this.send(request, options, signal).catch((error: unknown) => {
        if (systemCodeOf(error) === 'ECONNREFUSED') this.backAt = undefined;
        // A kept-alive socket may have been closed at the other end. A write may have happened before that.
        if (isLast || request.method !== 'GET' || !isReset(error)) throw error;
      });
      if (!response) {
        await delay(AFTER_RESET_MS, undefined, { signal });
        continue;
      }
      this.backAt ??= performance.now();
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) return response;
      const error = errorFromResponse(status, await textOf(response), this.access.proxy);
      if (status === 403 && this.isWarmingUp())
        throw new KubeError(503, `the API server is starting: ${error.message}`);
      if (status === 401 && discardCredentials && !renewed && !isLast) {
        discardCredentials();
        renewed = true;
        continue;
      }
      const waitMs = retryAfterMs(request, response);
      if (waitMs === undefined || isLast) throw error;
      await delay(waitMs, undefined, { signal });
    }
  }

  private isWarmingUp(): boolean {
    return this.backAt === undefined || performance.now() - this.backAt < WARM_UP_MS;
  }

  private async send(request: Request, options: AuthorizedOptions, signal: AbortSignal): Promise<IncomingMessage> {
    const body = request.body === undefined ? undefined : Buffer.from(toJson(request.body));
    const headers = {
      ...options.headers,
      accept: request.accept ?? 'application/json',
      'user-agent': FIELD_MANAGER,
      ...(body && { 'content-type': request.contentType ?? 'application/json', 'content-length': body.length }),
    };
    const { proxy } = this.access;
    const agent = await this.agentFor(request);
    const noteAnswer = this.clock?.beginCall();
    const { method } = request;
    const response = await send(this.urlOf(request), { ...options, method, headers, body, proxy, agent, signal });
    noteAnswer?.(response.headers.date);
    return response;
  }

  private async agentFor(request: Request): Promise<Agent> {
    const { name, maxSockets } = poolOf(request);
    const known = this.agents.get(name);
    if (known) return known;
    const { server, proxy } = this.access;
    // Every socket is kept for a while, or each burst of passes would pay for its TLS handshakes again.
    const made = await agentFor(server, proxy, { keepAlive: true, timeout: IDLE_SOCKET_MS, maxSockets });
    // Another request may have made one meanwhile.
    const agent = this.agents.get(name) ?? made;
    this.agents.set(name, agent);
    return agent;
  }

  private urlOf({ path, query = {} }: Request): URL {
    const root = this.access.server.href.replace(/\/?([?#].*)?$/, '');
    const pairs = Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined);
    const search = pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : '';
    return new URL(root + path + search);
  }
}

/** Requests wait only for others of their own pool. */
function poolOf({ path, query }: Request): { name: string; maxSockets: number } {
  // A watch holds its socket, and each watched namespace needs several.
  if (query?.watch) return { name: 'watch', maxSockets: Infinity };
  // The server may read a whole namespace to answer a list, and dozens at once can stall it until our Lease runs out.
  if (query?.limit) return { name: `list ${path.split('/').at(-1)}`, maxSockets: 4 };
  return { name: 'other', maxSockets: 64 };
}

function isReset(error: unknown): boolean {
  return ['ECONNRESET', 'EPIPE'].includes(systemCodeOf(error) ?? '');
}

/** How long the server asks us to wait before sending the request again. Undefined when it must not be sent again. */
function retryAfterMs({ method }: Request, { statusCode = 0, headers }: IncomingMessage): number | undefined {
  // After a 5xx a write may have happened, so only a read is sent again.
  const repeatable = statusCode === 429 || (statusCode >= 500 && method === 'GET');
  const seconds = Number(headers['retry-after']);
  return repeatable && seconds >= 0 ? Math.min(seconds, 60) * 1000 : undefined;
}

/** The API server reads the body of an apply as YAML, which refuses these characters or takes them for line breaks. */
function toJson(body: unknown): string {
  return JSON.stringify(body).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
