import { type Security, workerSecurity } from '../../api/connection.ts';
import { type LabelSelector, unmetTerms } from '../../api/label-selector.ts';
import { KubeError } from '../../kube/errors.ts';
import { namespaces, secrets } from '../../kube/resources.ts';
import { messageOf } from '../../support/errors.ts';
import { listed } from '../../support/text.ts';
import { Credentials } from '../../temporal/credentials.ts';
import { faultOf, TemporalError } from '../../temporal/errors.ts';
import type { Fault } from '../../temporal/model.ts';
import type { Ports } from '../ports.ts';
import { OwnCredentials } from './own-credentials.ts';
import { parseCredentials, secretNamesOf } from './parse-credentials.ts';

export type Key = { credentials: Credentials; fault?: undefined } | { credentials?: undefined; fault: Fault };

/** What the credentials of one Connection came to, in one namespace. */
export interface Keys {
  controller: Key;
  /** Present when the pods have credentials of their own. */
  workers?: Key;
}

export const NO_KEYS: Keys = { controller: { credentials: Credentials.PLAINTEXT } };

/** How often the Secrets, files and namespace labels in use are read again. */
export const ROTATION_CHECK_MS = 20_000;
const UNUSED_MS = 3 * ROTATION_CHECK_MS;

export function sameKeys(a: Keys, b: Keys): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/**
 * Hands each namespace the credentials that it may use. It reads Secrets and namespaces by name, and keeps only what it
 * made of them. A watch would need the right to list them all.
 */
export class Keyring {
  private readonly held = new Map<string, { key: Promise<Key>; readAt: number }>();
  private readonly own: OwnCredentials;

  constructor(private readonly ports: Pick<Ports, 'kube' | 'clock' | 'files'>) {
    this.own = new OwnCredentials(ports);
  }

  /** Never rejects. */
  async keysFor(namespace: string | undefined, security: Security = {}, maxAgeMs = UNUSED_MS): Promise<Keys> {
    const { workerCredentials, ...controllers } = security;
    const [controller, workers] = await Promise.all([
      this.keyFor(namespace, controllers, maxAgeMs),
      workerCredentials && this.keyFor(namespace, workerSecurity(security), maxAgeMs),
    ]);
    return { controller, workers };
  }

  forgetUnused(): void {
    for (const [id, { readAt }] of this.held) if (this.ports.clock.now() - readAt > UNUSED_MS) this.held.delete(id);
    this.own.forgetUnused(UNUSED_MS);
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
        // An API server that is away says nothing about the Secret or the namespace.
        const known = fault.kind === 'internal' ? await last?.key : undefined;
        return known ?? { fault };
      },
    );
    this.held.set(id, { key, readAt: now });
    return key;
  }

  private async read(namespace: string | undefined, security: Security): Promise<Credentials> {
    const { misplaced, namespaceSelector } = security;
    if (misplaced) {
      const message = `the Connection sets ${listed(misplaced)}, which only a ClusterConnection may, so it is not used. Name a Secret instead, or use a ClusterConnection`;
      throw new TemporalError('notAllowed', message);
    }
    if (namespace && namespaceSelector) await this.checkSelected(namespace, namespaceSelector);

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
    return parseCredentials(security, found, this.ports.clock.now(), await this.own.read(security));
  }

  private async checkSelected(name: string, selector: LabelSelector): Promise<void> {
    const namespace = await this.ports.kube.get(namespaces, { name }).catch((error: unknown) => {
      const unread = `namespace ${name} cannot be read, to test the ClusterConnection's namespaceSelector: ${messageOf(error)}`;
      if (error instanceof KubeError && error.transient) throw new TemporalError('internal', unread);
      throw new TemporalError('notAllowed', `${unread}. Let the controller get namespaces`);
    });
    const unmet = unmetTerms(selector, namespace?.metadata.labels);
    if (unmet.length === 0) return;
    const message = `the ClusterConnection's namespaceSelector leaves out namespace ${name}, which does not match ${listed(unmet)}. Have an administrator change the labels or the selector, or refer to another connection`;
    throw new TemporalError('notAllowed', message);
  }
}
