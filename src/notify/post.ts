import { systemCodeOf } from '../support/errors.ts';
import { send } from '../support/http.ts';
import { proxyFor, viaProxy } from '../support/proxy.ts';
import type { Request } from './request.ts';

/** Nothing of the body is read, since it is a stranger's text. */
export interface Response {
  status: number;
  retryAfter?: string;
}

/** The port to the destinations. It follows no redirect, and rejects when no answer comes. */
export type Post = (request: Request) => Promise<Response>;

const TIMEOUT_SECONDS = 15;

export const post: Post = async ({ url, headers, body }) => {
  const proxy = proxyFor(url);
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const allHeaders = { ...headers, 'user-agent': 'shiftboss', 'content-length': Buffer.byteLength(body) };
    const response = await send(url, { method: 'POST', headers: allHeaders, body, proxy, signal });
    response.destroy();
    return { status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'] };
  } catch (error) {
    // Node's messages name the host, which tenants are not meant to learn.
    const why = signal.aborted ? `no reply in ${TIMEOUT_SECONDS}s` : (systemCodeOf(error) ?? 'the connection failed');
    throw new Error(`it does not answer${viaProxy(proxy)}: ${why}`);
  }
};
