import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../support/errors.ts';
import type { ClusterAccess } from './config.ts';
import { errorFromResponse, KubeError } from './errors.ts';

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  /** Covers the whole call: credentials, retries and reading the answer. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

const DEFAULT_TIMEOUT_MS = 15_000;
const MOST_ATTEMPTS = 4;
const IDLE_SOCKET_MS = 30_000;

/** HTTP to one API server, over kept-alive connections. Every failure is a KubeError. */
export class Transport {
  private readonly protocol: typeof http | typeof https;
  private readonly agents = new Map<string, http.Agent>();

  constructor(private readonly access: ClusterAccess) {
    this.protocol = access.server.protocol === 'http:' ? http : https;
  }

  /** Resolves to the parsed JSON answer. */
  json(request: Request): Promise<unknown> {
    return this.stream(request, async (response) => JSON.parse(await text(response)) as unknown);
  }

  /** Hands a successful response to `read`, within the deadline. */
  async stream<T>(request: Request, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const timeoutMs = request.timeoutMs ?? DEFAULT_TIMEOUT_MS;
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
      throw new KubeError(0, `${request.method} ${request.path}: ${reason}`, { cause: error });
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', cancel);
    }
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  private async sendUntilAdmitted(request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.send(request, signal);
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) return response;
      const error = errorFromResponse(status, await text(response));
      const retryAfterSeconds = Number(response.headers['retry-after']);
      // After a 5xx a write may have happened, so only a read is sent again.
      const repeatable = status === 429 || (status >= 500 && request.method === 'GET');
      if (!repeatable || !(retryAfterSeconds >= 0) || attempt === MOST_ATTEMPTS) throw error;
      await delay(Math.min(retryAfterSeconds, 60) * 1000, undefined, { signal });
    }
  }

  private async send(request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    const options = await unlessAborted(this.access.requestOptions(), signal);
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    const headers = {
      ...(options.headers as http.OutgoingHttpHeaders | undefined),
      accept: 'application/json',
      'user-agent': 'shiftboss',
      ...(body && { 'content-type': request.contentType ?? 'application/json', 'content-length': body.length }),
    };
    const agent = this.agentFor(request);
    return new Promise((resolve, reject) => {
      this.protocol
        .request(this.urlOf(request), { agent, ...options, method: request.method, headers, signal }, resolve)
        .on('error', reject)
        .end(body);
    });
  }

  private agentFor(request: Request): http.Agent {
    const { name, maxSockets } = poolOf(request);
    // Every socket is kept for a while, or each burst of passes would pay for its TLS handshakes again.
    const agent =
      this.agents.get(name) ?? new this.protocol.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS, maxSockets });
    this.agents.set(name, agent);
    return agent;
  }

  private urlOf({ path, query = {} }: Request): URL {
    const url = new URL(this.access.server);
    url.pathname = url.pathname.replace(/\/$/, '') + path;
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    return url;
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

/** A credential plugin takes no signal, and may hang. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(new Error('aborted'));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}
