import { messageOf } from '../support/errors.ts';
import { readMountedFile } from '../support/files.ts';
import { Credentials } from '../temporal/credentials.ts';
import type { Endpoint } from '../temporal/model.ts';
import type { AccessOptions } from './options.ts';

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export const endpointOf = ({ address, namespace }: AccessOptions): Endpoint => ({ hostPort: address, namespace });

/** As in Temporal's CLI, a key, a certificate or a server name implies TLS, unless that is turned off. */
export async function credentialsOf(options: AccessOptions): Promise<Credentials> {
  const apiKey = await apiKeyOf(options);
  const certificate = await read('--tls-cert-path', options.tlsCertPath, options.tlsCertData);
  const key = await read('--tls-key-path', options.tlsKeyPath, options.tlsKeyData);
  const ca = await read('--tls-ca-path', options.tlsCaPath, options.tlsCaData);
  if (!certificate !== !key) throw new Error('--tls-cert-path and --tls-key-path go together. Give both, or neither');
  const serverName = options.tlsServerName || undefined;
  if (!(options.tls ?? !!(apiKey ?? certificate ?? ca ?? serverName))) {
    if (apiKey) throw new Error('an API key is never sent without TLS. Unset TEMPORAL_API_KEY, or TEMPORAL_TLS');
    return Credentials.PLAINTEXT;
  }
  const authorities = ca?.match(PEM_CERTIFICATE) ?? [];
  if (ca && authorities.length === 0) throw new Error('--tls-ca-path holds no PEM certificate');
  return new Credentials({
    apiKey,
    serverName,
    authorities,
    client: certificate && key ? { certificate, key } : undefined,
  });
}

async function apiKeyOf(options: AccessOptions): Promise<string | undefined> {
  const apiKey = (await read('--api-key-file', options.apiKeyFile, options.apiKey))?.trim();
  // gRPC would refuse the header, and quote it in the error.
  if (apiKey && /[^ -~]/.test(apiKey))
    throw new Error('--api-key holds a line break or a character outside ASCII. Give the key alone');
  return apiKey || undefined;
}

/** What is given as text wins over a file. */
async function read(flag: string, path: string | undefined, given: string | undefined): Promise<string | undefined> {
  if (given) return given;
  try {
    return path ? await readMountedFile(path) : undefined;
  } catch (error) {
    throw new Error(`${flag}: cannot read ${path}: ${messageOf(error)}`);
  }
}
