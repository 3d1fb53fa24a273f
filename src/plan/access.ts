import type { Security } from '../api/connection.ts';
import type { Fault } from '../temporal/model.ts';
import type { Snapshot } from './snapshot.ts';
import { degraded, type Verdict } from './verdict.ts';

/** Explains a fault of credentials or TLS, naming the Secret to mend. Undefined for any other fault. */
export function credentialFault(
  { kind, message }: Fault,
  hostPort: string,
  security: Security = {},
): Verdict | undefined {
  const server = `Temporal at ${hostPort}`;
  const unreachable = (text: string) => degraded('TemporalClientCreationFailed', text);
  const presented = presentedCredentials(security);
  switch (kind) {
    case 'secretMissing':
    case 'secretInvalid':
      return { ...degraded('AuthSecretInvalid', message), mayArrive: kind === 'secretMissing' };
    case 'untrustedServer': {
      const holder = (security.tls?.caCertSecretRef ?? security.mutualTLSSecretRef)?.name;
      const fix = holder
        ? `Put the server's CA under ca.crt in Secret ${holder}`
        : "Name a Secret with the server's CA in the Connection's tls.caCertSecretRef";
      return unreachable(`the certificate of ${server} is not signed by a trusted CA (${message}). ${fix}`);
    }
    case 'badServerCertificate':
      return unreachable(
        `the certificate of ${server} is not valid (${message}). Replace it, or correct the Connection's tls.serverName`,
      );
    case 'clientCertificateRefused':
      return unreachable(
        security.mutualTLSSecretRef
          ? `${server} refuses ${presented} (${message}). Store one that the server trusts`
          : `${server} asks for a client certificate (${message}). Set the Connection's mutualTLSSecretRef`,
      );
    case 'denied':
      return presented
        ? unreachable(`${server} refuses ${presented}: ${message}. Replace it, or grant it the Temporal namespace`)
        : undefined;
    default:
      return undefined;
  }
}

export function presentedCredentials({ mutualTLSSecretRef, apiKeySecretRef }: Security = {}): string | undefined {
  if (mutualTLSSecretRef) return `the client certificate in Secret ${mutualTLSSecretRef.name}`;
  return apiKeySecretRef && `the API key under ${apiKeySecretRef.key} in Secret ${apiKeySecretRef.name}`;
}

/** The Secret that only the pods use is missing or unusable. */
export function workerSecretFault({ connection }: Snapshot): Verdict | undefined {
  const verdict = connection?.workerFault && credentialFault(connection.workerFault, connection.endpoint.hostPort);
  return verdict && { ...verdict, message: `workerCredentials: ${verdict.message}` };
}
