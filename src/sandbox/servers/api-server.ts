import { text } from 'node:stream/consumers';
import { Transport } from '../../kube/transport.ts';
import { type Credentials, readServerCertificate } from '../credentials.ts';
import { LOOPBACK } from '../ports.ts';
import { ETCD_URL } from './etcd.ts';
import { COLLECT_LESS_OFTEN, type ServerSpec } from './server.ts';

export function apiServerUrl(port: number): string {
  return `https://${LOOPBACK}:${port}`;
}

export function adminTransport(port: number, credentials: Credentials): Transport {
  let ca: Buffer | undefined;
  return new Transport({
    server: new URL(apiServerUrl(port)),
    async requestOptions() {
      ca ??= await readServerCertificate(credentials);
      return { ca, headers: { authorization: `Bearer ${credentials.adminToken}` } };
    },
  });
}

export function apiServerSpec(program: string, port: number, credentials: Credentials, flags: string[]): ServerSpec {
  return {
    name: 'kube-apiserver',
    command: [
      program,
      `--etcd-servers=${ETCD_URL}`,
      `--bind-address=${LOOPBACK}`,
      `--secure-port=${port}`,
      // A loopback address may only be advertised when nothing publishes it as an endpoint.
      `--advertise-address=${LOOPBACK}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.0.0.0/16',
      `--cert-dir=${credentials.certificateDirectory}`,
      `--token-auth-file=${credentials.tokenFile}`,
      '--anonymous-auth=false',
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${credentials.signingKeyFile}`,
      `--service-account-signing-key-file=${credentials.signingKeyFile}`,
      '--allow-privileged=true',
      // No controller runs that would take the not-ready taint off again.
      '--disable-admission-plugins=TaintNodesByCondition',
      '--shutdown-watch-termination-grace-period=500ms',
      ...flags,
    ],
    env: COLLECT_LESS_OFTEN,
    async check() {
      // A new transport each time, since the last one may have read a half-written certificate.
      const transport = adminTransport(port, credentials);
      try {
        for (const path of ['/readyz', '/api/v1/namespaces/default', '/api/v1/namespaces/kube-system']) {
          await transport.stream({ method: 'GET', path, timeoutMs: 5_000 }, text);
        }
      } finally {
        transport.close();
      }
    },
  };
}
