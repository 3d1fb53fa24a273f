import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import type { Security } from '../../api/connection.ts';
import { toTimestamp } from '../../support/time.ts';
import { Credentials, type TlsMaterial } from '../../temporal/credentials.ts';
import { TemporalError } from '../../temporal/errors.ts';

// Messages here name a Secret and a key, or a file. They never quote the content, or a parser's complaint about it.

/** The data of the Secrets that exist, by name, in base64. */
export type SecretData = ReadonlyMap<string, Record<string, string>>;

/** The content of a Secret's key or of a file, and the words for where it is. */
export interface Stored {
  text: string;
  place: string;
}

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export function secretNamesOf({ tls, mutualTLSSecretRef, apiKeySecretRef }: Security): string[] {
  return [tls?.caCertSecretRef, mutualTLSSecretRef, apiKeySecretRef].flatMap((ref) => ref?.name || []);
}

/** Throws a TemporalError that says what to mend. `own` is what the controller has read from its own files. */
export function parseCredentials(security: Security, secrets: SecretData, now: number, own?: TlsMaterial): Credentials {
  const { tls: { serverName, caCertSecretRef } = {}, mutualTLSSecretRef, apiKeySecretRef } = security;
  if (!serverName && !caCertSecretRef && !mutualTLSSecretRef && !apiKeySecretRef && !own) return Credentials.PLAINTEXT;
  const clientSecret = mutualTLSSecretRef?.name;
  const bundlesCA = clientSecret !== undefined && !!secrets.get(clientSecret)?.['ca.crt'];
  const caSecrets = [caCertSecretRef?.name ?? [], bundlesCA ? clientSecret : []].flat();
  return new Credentials({
    serverName,
    client: clientSecret === undefined ? own?.client : clientPairInSecret(secrets, clientSecret, now),
    apiKey: apiKeySecretRef ? apiKeyInSecret(secrets, apiKeySecretRef) : own?.apiKey,
    authorities: [
      ...caSecrets.flatMap((name) => certificatesIn(storedAt(secrets, name, 'ca.crt')).map(String)),
      ...(own?.authorities ?? []),
    ],
  });
}

export const invalid = (message: string) => new TemporalError('secretInvalid', message);

/** Leaves out the white space around the content, such as the newline that ends a file. */
export function stored(content: string, place: string): Stored {
  const text = content.trim();
  if (!text) throw invalid(`${place} is empty. Fill it in`);
  return { text, place };
}

export function apiKeyIn({ text, place }: Stored): string {
  // gRPC would refuse the header, and quote it in the error.
  if (/[^ -~]/.test(text))
    throw invalid(`${place} holds a line break or a character outside ASCII. Store the key alone`);
  return text;
}

export function certificatesIn({ text, place }: Stored): [X509Certificate, ...X509Certificate[]] {
  const blocks = text.match(PEM_CERTIFICATE) ?? [];
  const [first, ...rest] = parsed(() => blocks.map((block) => new X509Certificate(block))) ?? [];
  if (!first) throw invalid(`${place} is not a PEM certificate. Replace it`);
  return [first, ...rest];
}

/** `names` are the words for what holds the certificate, for the key, and for the certificate beside that key. */
export function clientPairIn(
  certificate: Stored,
  key: Stored,
  names: { holder: string; key: string; certificate: string },
  now: number,
): TlsMaterial['client'] {
  const chain = certificatesIn(certificate);
  const [leaf] = chain;
  const privateKey = parsed<KeyObject>(() => createPrivateKey(key.text));
  if (!privateKey) throw invalid(`${key.place} is not an unencrypted PEM private key. Replace it`);
  if (!leaf.checkPrivateKey(privateKey))
    throw invalid(`${names.key} does not belong to ${names.certificate}. Store a matching pair`);
  const expiry = Date.parse(leaf.validTo);
  if (expiry <= now)
    throw invalid(`the client certificate in ${names.holder} expired at ${toTimestamp(expiry)}. Renew it`);
  return { certificate: chain.join(''), key: key.text };
}

export function parsed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

function storedAt(secrets: SecretData, name: string, key: string): Stored {
  const data = secrets.get(name);
  if (!data) throw new TemporalError('secretMissing', `Secret ${name} does not exist. Create it in this namespace`);
  if (!Object.hasOwn(data, key)) throw invalid(`Secret ${name} has no key ${key}. Add it`);
  return stored(Buffer.from(data[key] ?? '', 'base64').toString(), `key ${key} of Secret ${name}`);
}

function apiKeyInSecret(secrets: SecretData, ref: NonNullable<Security['apiKeySecretRef']>): string | undefined {
  const { name, key, optional } = ref;
  if (!name) throw invalid('apiKeySecretRef names no Secret. Set its name');
  if (optional && !Object.hasOwn(secrets.get(name) ?? {}, key)) return undefined;
  return apiKeyIn(storedAt(secrets, name, key));
}

function clientPairInSecret(secrets: SecretData, name: string, now: number): TlsMaterial['client'] {
  const names = { holder: `Secret ${name}`, key: `tls.key of Secret ${name}`, certificate: 'its tls.crt' };
  return clientPairIn(storedAt(secrets, name, 'tls.crt'), storedAt(secrets, name, 'tls.key'), names, now);
}
