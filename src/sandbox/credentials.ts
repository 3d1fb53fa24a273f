import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export interface Credentials {
  adminToken: string;
  controllerManagerToken: string;
  tokenFile: string;
  /** Signs service account tokens. */
  signingKeyFile: string;
  /** The API server writes a self-signed certificate here on its first start. */
  certificateDirectory: string;
}

const PRIVATE = { mode: 0o600 };

export async function createCredentials(directory: string): Promise<Credentials> {
  const credentials = {
    adminToken: randomBytes(32).toString('hex'),
    controllerManagerToken: randomBytes(32).toString('hex'),
    tokenFile: join(directory, 'tokens.csv'),
    signingKeyFile: join(directory, 'service-accounts.key'),
    certificateDirectory: join(directory, 'certificates'),
  };
  const users = [
    `${credentials.adminToken},admin,admin,system:masters`,
    `${credentials.controllerManagerToken},system:kube-controller-manager,kube-controller-manager`,
  ];
  await writeFile(credentials.tokenFile, `${users.join('\n')}\n`, PRIVATE);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(credentials.signingKeyFile, privateKey.export({ type: 'sec1', format: 'pem' }), PRIVATE);
  return credentials;
}

export function readServerCertificate({ certificateDirectory }: Credentials): Promise<Buffer> {
  return readFile(join(certificateDirectory, 'apiserver.crt'));
}

export async function writeKubeconfig(
  path: string,
  access: { server: string; certificate: Buffer; token: string; namespace?: string },
): Promise<string> {
  const { server, certificate, token, namespace = 'default' } = access;
  const name = 'shiftboss-sandbox';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': certificate.toString('base64') } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  };
  await writeFile(path, JSON.stringify(config, undefined, 2), PRIVATE);
  return path;
}
