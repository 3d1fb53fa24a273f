import { type Security, workerSecurity } from '../api/connection.ts';
import { KubeError } from '../kube/errors.ts';
import { secrets } from '../kube/resources.ts';
import { messageOf } from '../support/errors.ts';
import { Credentials } from '../temporal/credentials.ts';
import { faultOf, TemporalError } from '../temporal/errors.ts';
import type { Fault } from '../temporal/model.ts';
import { parseCredentials, secretNamesOf } from './parse-credentials.ts';
import type { Ports } from './ports.ts';

export type Key = { credentials: Credentials; fault?: undefined } | { credentials?: undefined; fault: Fault };

/** What the Secrets of one Connection came to, in one namespace. */
export interface Keys {
  controller: Key;
  /** Present when the pods have credentials of their own. */
  workers?: Key;
}

export const NO_KEYS: Keys = { controller: { credentials: Credentials.PLAINTEXT } };

/** How often the Secrets in use are read again. */
export const ROTATION_CHECK_MS = 20_000;
const UNUSED_MS = 3 * ROTATION_CHECK_MS;

export function sameKeys(a: Keys, b: Keys): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Reads Secrets by name, and keeps only what it parsed from them. A watch would need the right to list them all. */
export class Keyring {
  private readonly held = new Map<string, { key: Promise<Key>; readAt: number }>();

  constructor(private readonly ports: Pick<Ports, 'kube' | 'clock'>) {}

  /** Never rejects. */
  async keysFor(namespace: string | undefined, security: Security = {}, maxAgeMs = UNUSED_MS): Promise<Keys> {
    const { tls, mutualTLSSecretRef, apiKeySecretRef, workerCredentials } = security;
    const [controller, workers] = await Promise.all([
      this.keyFor(namespace, { tls, mutualTLSSecretRef, apiKeySecretRef }, maxAgeMs),
      workerCredentials && this.keyFor(namespace, workerSecurity(security), maxAgeMs),
    ]);
    return { controller, workers };
  }

  forgetUnused(): void {
    for (const [id, { readAt }] of this.held) if (this.ports.clock.now() - readAt > UNUSED_MS) this.held.delete(id);
  }

  private keyFor(namespace: string | undefined, security: Security, maxAgeMs: number): Promise<Key> {
    const id = JSON.stringify([namespace, security]);
    const last = this.held.get(id);
    const now = this.ports.clock.now();
    if (last && now - last.readAt < maxAgeMs) return last.key;
    const key = this.read(namespace, security).then(
      (credentials): Key => ({ credentials }),
      async (error: unknown): Promise<Key> => {
        const fault = faultOf(error);
        // An API server that is away says nothing about the Secret.
        const known = fault.kind === 'internal' ? await last?.key : undefined;
        return known ?? { fault };
      },
    );
    this.held.set(id, { key, readAt: now });
    return key;
  }

  private async read(namespace: string | undefined, security: Security): Promise<Credentials> {
    const found = new Map<string, Record<string, string>>();
    for (const name of new Set(secretNamesOf(security))) {
      try {
        const secret = await this.ports.kube.get(secrets, { namespace, name });
        if (secret) found.set(name, secret.data ?? {});
      } catch (error) {
        const kind = error instanceof KubeError && error.transient ? 'internal' : 'secretInvalid';
        throw new TemporalError(kind, `Secret ${name} cannot be read: ${messageOf(error)}`);
      }
    }
    return parseCredentials(security, found, this.ports.clock.now());
  }
}
