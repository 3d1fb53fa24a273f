import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import type { Security } from '../api/connection.ts';
import { toTimestamp } from '../support/time.ts';
import { Credentials, type TlsMaterial } from '../temporal/credentials.ts';
import { TemporalError } from '../temporal/errors.ts';

// Messages here name a Secret and a key. They never quote the content, or a parser's complaint about it.

/** The data of the Secrets that exist, by name, in base64. */
export type SecretData = ReadonlyMap<string, Record<string, string>>;

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export function secretNamesOf({ tls, mutualTLSSecretRef, apiKeySecretRef }: Security): string[] {
  return [tls?.caCertSecretRef, mutualTLSSecretRef, apiKeySecretRef].flatMap((ref) => ref?.name || []);
}

/** Throws a TemporalError that says what to mend. */
export function parseCredentials(security: Security, secrets: SecretData, now: number): Credentials {
  const { tls: { serverName, caCertSecretRef } = {}, mutualTLSSecretRef, apiKeySecretRef } = security;
  if (!serverName && !caCertSecretRef && !mutualTLSSecretRef && !apiKeySecretRef) return Credentials.PLAINTEXT;
  const clientSecret = mutualTLSSecretRef?.name;
  const bundlesCA = clientSecret !== undefined && !!secrets.get(clientSecret)?.['ca.crt'];
  const caSecrets = [caCertSecretRef?.name ?? [], bundlesCA ? clientSecret : []].flat();
  return new Credentials({
    serverName,
    client: clientSecret === undefined ? undefined : clientPair(secrets, clientSecret, now),
    apiKey: apiKeySecretRef && apiKey(secrets, apiKeySecretRef),
    authorities: caSecrets.flatMap((name) => certificatesAt(secrets, name, 'ca.crt').map(String)),
  });
}

const invalid = (message: string) => new TemporalError('secretInvalid', message);

function textAt(secrets: SecretData, name: string, key: string): string {
  const data = secrets.get(name);
  if (!data) throw new TemporalError('secretMissing', `Secret ${name} does not exist. Create it in this namespace`);
  if (!Object.hasOwn(data, key)) throw invalid(`Secret ${name} has no key ${key}. Add it`);
  const text = Buffer.from(data[key] ?? '', 'base64')
    .toString()
    .trim();
  if (!text) throw invalid(`key ${key} of Secret ${name} is empty. Fill it in`);
  return text;
}

function apiKey(secrets: SecretData, ref: NonNullable<Security['apiKeySecretRef']>): string | undefined {
  const { name, key, optional } = ref;
  if (!name) throw invalid('apiKeySecretRef names no Secret. Set its name');
  if (optional && !Object.hasOwn(secrets.get(name) ?? {}, key)) return undefined;
  const text = textAt(secrets, name, key);
  // gRPC would refuse the header, and quote it in the error.
  if (/[^ -~]/.test(text))
    throw invalid(`key ${key} of Secret ${name} holds a line break or a character outside ASCII. Store the key alone`);
  return text;
}

function certificatesAt(secrets: SecretData, name: string, key: string): [X509Certificate, ...X509Certificate[]] {
  const blocks = textAt(secrets, name, key).match(PEM_CERTIFICATE) ?? [];
  const [first, ...rest] = parsed(() => blocks.map((block) => new X509Certificate(block))) ?? [];
  if (!first) throw invalid(`key ${key} of Secret ${name} is not a PEM certificate. Replace it`);
  return [first, ...rest];
}

function clientPair(secrets: SecretData, name: string, now: number): TlsMaterial['client'] {
  const chain = certificatesAt(secrets, name, 'tls.crt');
  const [leaf] = chain;
  const key = textAt(secrets, name, 'tls.key');
  const privateKey = parsed<KeyObject>(() => createPrivateKey(key));
  if (!privateKey) throw invalid(`key tls.key of Secret ${name} is not an unencrypted PEM private key. Replace it`);
  if (!leaf.checkPrivateKey(privateKey))
    throw invalid(`tls.key of Secret ${name} does not belong to its tls.crt. Store a matching pair`);
  const expiry = Date.parse(leaf.validTo);
  if (expiry <= now)
    throw invalid(`the client certificate in Secret ${name} expired at ${toTimestamp(expiry)}. Renew it`);
  return { certificate: chain.join(''), key };
}

function parsed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}
