import { viaProxy } from '../support/proxy.ts';

/** A failed call. `status` is the HTTP status, or 0 when no answer came. */
export class KubeError extends Error {
  override readonly name = 'KubeError';

  constructor(
    readonly status: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** Whether the same call may succeed later with nobody mending anything. */
  get transient(): boolean {
    return [0, 404, 408, 409, 410, 429].includes(this.status) || this.status >= 500;
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof KubeError && error.status === status;
}

/** The API server answers with a Status object; a proxy in front of it may answer with anything. */
export function errorFromResponse(status: number, body: string, proxy?: URL): KubeError {
  try {
    const { message } = JSON.parse(body) as { message?: unknown };
    if (typeof message === 'string') return new KubeError(status, message);
  } catch {
    // Falls through to the raw text.
  }
  return new KubeError(status, `HTTP ${status}: ${body.trim().slice(0, 200)}${viaProxy(proxy)}`);
}
