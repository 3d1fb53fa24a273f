import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { sha256Hex } from '../support/hash.ts';
import { Refusal } from './http.ts';

// The server acts with the user's rights, so it must answer nobody else: no other site in their browser, and no other
// user of their machine.

export const SECURITY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

/** Any port will do, so that a tunnel may have another. A name that a stranger points at loopback will not. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

export function checkOrigin(method: string | undefined, { host = '', origin }: IncomingHttpHeaders): void {
  if (!LOOPBACK_HOST.test(host)) throw new Refusal(403, 'the dashboard answers only at 127.0.0.1 and localhost');
  // A browser names the origin of every POST, and of any request by another site's script.
  const isOwn = origin === `http://${host}` || (origin === undefined && method === 'GET');
  if (!isOwn) throw new Refusal(403, "the Origin must be the dashboard's own");
}

const secret = () => randomBytes(24).toString('base64url');

/** The token is sent in a header, since a cookie would also go to every other port of this machine. */
export class Keys {
  readonly token = secret();
  /** Stands in for the token on the browser's command line, which other users can read. It works once. */
  launchCode: string | undefined = secret();

  check({ authorization }: IncomingHttpHeaders): void {
    if (!matches(authorization, this.token))
      throw new Refusal(401, 'open the address that `shiftboss dashboard` printed. Each start has a new one');
  }

  redeem({ authorization }: IncomingHttpHeaders): string {
    if (!matches(authorization, this.launchCode)) throw new Refusal(401, 'this address has been used already');
    this.launchCode = undefined;
    return this.token;
  }
}

function matches(authorization: string | undefined, key: string | undefined): boolean {
  const digestOf = (text: string) => Buffer.from(sha256Hex(text));
  return !!key && timingSafeEqual(digestOf(authorization ?? ''), digestOf(`Bearer ${key}`));
}
