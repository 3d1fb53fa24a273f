// The library throws unless this is loaded first.
import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { X509CertificateGenerator } from '@peculiar/x509';

const TEN_YEARS_MS = 10 * 365 * 86_400_000;

/** It only keeps scrapers' tokens off the wire. Nobody can verify it, so it need not name a host. */
export async function selfSignedCertificate(): Promise<{ cert: string; key: string }> {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: 'CN=shiftboss',
    notAfter: new Date(Date.now() + TEN_YEARS_MS),
    signingAlgorithm: algorithm,
    keys,
  });
  return {
    cert: certificate.toString('pem'),
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
