import type { Security } from '../../api/connection.ts';
import type { Fault } from '../../temporal/model.ts';
import type { Snapshot } from './snapshot.ts';
import { degraded, type Verdict } from './verdict.ts';

/** Explains a fault of credentials or TLS, naming the Secret or file to mend. Undefined for any other fault. */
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
    case 'notAllowed':
      return degraded(
        'ConnectionNotAllowed',
        `${message}. Meanwhile running workers and any ramp stay as they are, and no build is started or retired`,
      );
    case 'untrustedServer':
      return unreachable(
        `the certificate of ${server} is not signed by a trusted CA (${message}). ${howToTrust(security)}`,
      );
    case 'badServerCertificate':
      return unreachable(
        `the certificate of ${server} is not valid (${message}). Replace it, or correct the Connection's tls.serverName`,
      );
    case 'clientCertificateRefused':
      return unreachable(
        (security.mutualTLSSecretRef ?? security.mutualTLSFilePaths)
          ? `${server} refuses ${presented} (${message}). Store one that the server trusts`
          : `${server} asks for a client certificate (${message}). Set the Connection's mutualTLSSecretRef`,
      );
    case 'denied': {
      const fix = security.serviceAccountToken ? "Have the server trust the cluster's tokens, and" : 'Replace it, or';
      return presented
        ? unreachable(`${server} refuses ${presented}: ${message}. ${fix} grant it the Temporal namespace`)
        : undefined;
    }
    default:
      return undefined;
  }
}

function howToTrust({ tls, mutualTLSSecretRef, mutualTLSFilePaths }: Security): string {
  if (mutualTLSFilePaths) return "Put the server's CA in a file, and name that in mutualTLSFilePaths.caPath";
  const holder = (tls?.caCertSecretRef ?? mutualTLSSecretRef)?.name;
  return holder
    ? `Put the server's CA under ca.crt in Secret ${holder}`
    : "Name a Secret with the server's CA in the Connection's tls.caCertSecretRef";
}

export function presentedCredentials(security: Security = {}): string | undefined {
  const { mutualTLSSecretRef, apiKeySecretRef, mutualTLSFilePaths, apiKeyFile, serviceAccountToken } = security;
  if (serviceAccountToken) return `the controller's ServiceAccount token for audience ${serviceAccountToken.audience}`;
  if (mutualTLSFilePaths) return `the client certificate in file ${mutualTLSFilePaths.certPath}`;
  if (apiKeyFile) return `the API key in file ${apiKeyFile}`;
  if (mutualTLSSecretRef) return `the client certificate in Secret ${mutualTLSSecretRef.name}`;
  return apiKeySecretRef && `the API key under ${apiKeySecretRef.key} in Secret ${apiKeySecretRef.name}`;
}

/** Whether the object may not use its connection. Unlike an outage, that does not pass by itself. */
export function isShutOut({ temporal }: Snapshot): boolean {
  return temporal.outcome === 'failed' && temporal.fault.kind === 'notAllowed';
}

/** The Secret that only the pods use is missing or unusable. */
export function workerSecretFault({ connection }: Snapshot): Verdict | undefined {
  const verdict = connection?.workerFault && credentialFault(connection.workerFault, connection.endpoint.hostPort);
  return verdict && { ...verdict, message: `workerCredentials: ${verdict.message}` };
}
