import { createHash } from 'node:crypto';

export interface TlsMaterial {
  serverName?: string;
  /** PEM certificates, each trusted as it is, beside the public roots and `NODE_EXTRA_CA_CERTS`. */
  authorities: string[];
  client?: { certificate: string; key: string };
  apiKey?: string;
}

/** What it takes to be let in. The content is in a private field, so that logging or serialising this shows none of it. */
export class Credentials {
  static readonly PLAINTEXT = new Credentials(undefined);

  /** Equal exactly when the content is. */
  readonly id: string;
  readonly #material: TlsMaterial | undefined;

  constructor(material: TlsMaterial | undefined) {
    this.#material = material;
    this.id = createHash('sha256')
      .update(JSON.stringify(material ?? null))
      .digest('hex');
  }

  /** Undefined for a connection without TLS. */
  reveal(): TlsMaterial | undefined {
    return this.#material;
  }

  /** A server or proxy may quote the key that it refuses. */
  redact(text: string): string {
    const apiKey = this.#material?.apiKey;
    return apiKey ? text.replaceAll(apiKey, '[API key]') : text;
  }
}
