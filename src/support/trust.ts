import { existsSync, readFileSync } from 'node:fs';
import tls, { type SecureContext, type SecureContextOptions } from 'node:tls';

/** Where Debian, Fedora, openSUSE, RHEL and Alpine keep their roots, in the order in which Go looks. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Trusts every certificate in `ca`, as Go does. Node would otherwise insist on a chain to a self-signed root. */
export function contextTrusting(options: Pick<SecureContextOptions, 'ca' | 'cert' | 'key'>): SecureContext {
  return tls.createSecureContext({ ...options, allowPartialTrustChain: true });
}

/** What Node trusts by default, and forgets as soon as it is given any other authority. */
export function nodeAuthorities(): string[] {
  return [...tls.rootCertificates, ...contentOf(process.env.NODE_EXTRA_CA_CERTS)];
}

/** Node's authorities, and the system's, which are what a Go program such as kubectl trusts by default. */
export function usualAuthorities(): string[] {
  // Node has this from 22.15. Only it can read the stores of macOS and Windows.
  const { getCACertificates } = tls as { getCACertificates?: (type: 'system') => string[] };
  const bundle = process.env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((path) => existsSync(path));
  const all = [...nodeAuthorities(), ...contentOf(bundle), ...(getCACertificates?.('system') ?? [])];
  // The lists mostly hold the same roots, and parsing one is slow.
  const certificates =
    all.join('\n').match(/-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END [A-Z ]*CERTIFICATE-----/g) ?? [];
  return [...new Map(certificates.map((pem) => [pem.replace(/\s/g, ''), pem])).values()];
}

/** Node and Go both carry on without a file that they cannot read. */
function contentOf(path: string | undefined): string[] {
  try {
    return path ? [readFileSync(path, 'utf8')] : [];
  } catch {
    return [];
  }
}
