import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isSocks } from './proxy.ts';

export interface HttpRequest extends Omit<https.RequestOptions, 'headers'> {
  headers?: http.OutgoingHttpHeaders;
  body?: string | Buffer;
  /** From `proxyFor`. Any `agent` must have been made for the same proxy. */
  proxy: URL | undefined;
  /** Carries the deadline, which also covers reading the answer. */
  signal: AbortSignal;
}

/** An agent for URLs of that scheme. The code for proxies is loaded only when there is one. */
export async function agentFor(url: URL, proxy: URL | undefined, options: http.AgentOptions = {}): Promise<http.Agent> {
  if (!proxy) return new (moduleFor(url).Agent)(options);
  const { ProxyAgent } = await import('./proxy-agent.ts');
  return new ProxyAgent(proxy, options);
}

/** Sends one request, and resolves to its answer whatever the status. It follows no redirect. */
export async function send(url: URL, { proxy, body, signal, ...request }: HttpRequest): Promise<IncomingMessage> {
  const options = { ...request, agent: request.agent ?? (await agentFor(url, proxy)) };
  if (proxy && !isSocks(proxy) && url.protocol === 'http:') {
    const { proxyAuthorization } = await import('./tunnel.ts');
    options.path = url.origin + url.pathname + url.search;
    options.headers = { ...options.headers, ...proxyAuthorization(proxy) };
  }
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const call = moduleFor(url).request(url, options, resolve);
    // Node would report an abort only once the request has a socket, which a full pool or a silent proxy holds back.
    const abort = () => {
      reject(signal.reason as Error);
      call.destroy(signal.reason as Error);
    };
    signal.addEventListener('abort', abort);
    call.on('close', () => signal.removeEventListener('abort', abort));
    call.on('error', reject).end(body);
  });
}

/** Rejects with the signal's reason as soon as it aborts, for work that would not notice. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}

function moduleFor(url: URL): typeof http | typeof https {
  return url.protocol === 'http:' ? http : https;
}

/** Reads an answer to its end. Node's own `text` iterates the stream, which takes several times the CPU. */
export function textOf(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = '';
    response.setEncoding('utf8');
    response.on('data', (chunk: string) => (text += chunk));
    response.on('end', () => resolve(text)).on('error', reject);
  });
}
