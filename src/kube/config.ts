import { existsSync, readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import type { SecureContext, SecureContextOptions } from 'node:tls';
import { messageOf } from '../support/errors.ts';
import { parseProxy, proxyFor } from '../support/proxy.ts';
import { contextTrusting, usualAuthorities } from '../support/trust.ts';
import { providedTokens } from './auth-provider.ts';
import { type ExecCredential, execCredentials } from './exec-credential.ts';
import { type Impersonation, impersonationHeaders } from './impersonation.ts';
import { type ChosenContext, chooseContext, readKubeconfig } from './kubeconfig.ts';

export interface ClusterAccess {
  server: URL;
  proxy?: URL;
  /** Its name. Absent in a pod. */
  context?: string;
  /** The context's, or the pod's own. */
  namespace?: string;
  /** Asked for on every request, since tokens expire and are rotated on disk. */
  requestOptions(): Promise<AuthorizedOptions>;
}

export interface AuthorizedOptions extends RequestOptions {
  headers?: OutgoingHttpHeaders;
  secureContext?: SecureContext;
  /** Present when other credentials can be had. Call it when the server refuses these. */
  discardCredentials?: () => void;
}

export interface AccessOptions extends Impersonation {
  /** In place of the current context. */
  context?: string;
  /** Whether a person is there for a credential plugin to talk to. */
  attended?: boolean;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Reads the given kubeconfig; else `KUBECONFIG`, `~/.kube/config` or the pod's service account. */
export function loadClusterAccess(kubeconfigPath?: string, options: AccessOptions = {}): ClusterAccess {
  const files = readKubeconfig(kubeconfigPath);
  const chosen = files ? chooseContext(files, options.context) : podContext(options.context);
  const { cluster, user, namespace } = chosen;
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    throw new Error(`the kubeconfig's server "${cluster.server}" is not a URL such as https://example.com:6443`);
  const server = new URL(cluster.server);
  const impersonation = impersonationHeaders(user, options);
  const tlsOptions = tlsOptionsFor(chosen);
  const fromPlugin =
    user.exec && !user.token && !user.tokenFile
      ? execCredentials(user.exec, cluster, options.attended ?? false)
      : undefined;
  const rereadProvider = () => {
    const latest = readKubeconfig(kubeconfigPath);
    // The current context may have been switched since, to another cluster's.
    return latest && chooseContext(latest, options.context ?? files?.currentContext).user['auth-provider'];
  };
  const fromProvider = user['auth-provider'] && providedTokens(user['auth-provider'], rereadProvider);
  return {
    server,
    proxy: cluster['proxy-url'] ? parseProxy(cluster['proxy-url'], "the kubeconfig's proxy-url") : proxyFor(server),
    context: options.context ?? files?.currentContext,
    namespace,
    async requestOptions() {
      const credential = await fromPlugin?.();
      const ownToken = user.tokenFile ? readFileSync(user.tokenFile, 'utf8').trim() : user.token;
      const token = ownToken || credential?.token || (await fromProvider?.());
      return {
        ...tlsOptions(credential),
        ...(user.username && { auth: `${user.username}:${user.password ?? ''}` }),
        headers: { ...(token && { Authorization: `Bearer ${token}` }), ...impersonation },
        discardCredentials: credential?.discard,
      };
    },
  };
}

function podContext(wantedContext: string | undefined): ChosenContext {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (wantedContext || !host) {
    const fix = KUBECONFIG
      ? `no file in KUBECONFIG (${KUBECONFIG}) exists`
      : 'pass --kubeconfig FILE or set KUBECONFIG';
    throw new Error(`no cluster to talk to: ${fix}`);
  }
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
  };
}

function tlsOptionsFor({ cluster, user }: ChosenContext): (credential?: ExecCredential) => AuthorizedOptions {
  if (cluster.server.startsWith('http:')) return () => ({});
  const pem = (data: string | undefined, file: string | undefined) =>
    data ? Buffer.from(data, 'base64') : file ? readFileSync(file) : undefined;
  let last: { content: string; secureContext: SecureContext } | undefined;
  return (credential) => {
    const ca = pem(cluster['certificate-authority-data'], cluster['certificate-authority']);
    const cert = credential?.clientCertificateData ?? pem(user['client-certificate-data'], user['client-certificate']);
    const key = credential?.clientKeyData ?? pem(user['client-key-data'], user['client-key']);
    // Parsing hundreds of roots for each new socket would be slow, so the context is kept until a file changes.
    const content = [ca, cert, key].join('\n');
    if (last?.content !== content) last = { content, secureContext: secureContextOf({ ca, cert, key }) };
    return {
      secureContext: last.secureContext,
      // An agent tells its sockets apart by these three, so that none is used again after a rotation.
      ca,
      cert,
      key,
      ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
      ...(cluster['insecure-skip-tls-verify'] === true && { rejectUnauthorized: false }),
    };
  };
}

function secureContextOf({ ca, cert, key }: SecureContextOptions): SecureContext {
  try {
    return contextTrusting({ ca: ca ?? usualAuthorities(), cert, key });
  } catch (error) {
    throw new Error(`the kubeconfig's client certificate and key are not a matching PEM pair: ${messageOf(error)}`);
  }
}
