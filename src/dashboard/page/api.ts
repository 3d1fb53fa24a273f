import { messageOf } from '../../support/errors.ts';

// The token lives in localStorage, which unlike a cookie is kept apart for each port.
const TOKEN_KEY = 'token';
/** Longer than the server waits for the answer to any command. */
const LONGEST_CALL_MS = 16 * 60_000;

export class CallError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const SERVER_GONE = 'The dashboard does not answer. If it has been stopped, run `shiftboss dashboard` again.';

/** Takes the token out of the address, so that it is neither bookmarked nor shared with a link. */
export async function takeToken(): Promise<void> {
  const given = new URLSearchParams(location.hash.slice(1));
  const [token, launchCode] = [given.get('token'), given.get('launch')];
  if (!token && !launchCode) return;
  history.replaceState(null, '', location.pathname + location.search);
  const redeemed = launchCode && (await call<{ token: string }>('/api/launch', {}, launchCode).catch(() => undefined));
  const fresh = token ?? (redeemed ? redeemed.token : undefined);
  if (fresh) localStorage.setItem(TOKEN_KEY, fresh);
}

/** With a body it is a POST. Rejects with a CallError. */
export async function request(
  path: string,
  signal: AbortSignal,
  body?: object,
  key = localStorage.getItem(TOKEN_KEY),
): Promise<Response> {
  const headers = { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }) };
  const sending = body && { method: 'POST', body: JSON.stringify(body) };
  const response = await fetch(path, { headers, signal, ...sending }).catch(() => {
    throw new CallError(0, SERVER_GONE);
  });
  if (response.ok) return response;
  const refusal = (await response.json().catch(messageOf)) as { message?: string };
  throw new CallError(response.status, refusal.message ?? `HTTP ${response.status}`);
}

export async function call<T>(path: string, body?: object, key?: string): Promise<T> {
  return (await (await request(path, AbortSignal.timeout(LONGEST_CALL_MS), body, key)).json()) as T;
}

export const workerPath = (namespace: string, name: string) => `/workers/${namespace}/${name}`;
