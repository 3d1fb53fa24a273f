import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import { execCredentials } from './exec-credential.ts';
import { type ChosenContext, chooseContext, readKubeconfig } from './kubeconfig.ts';

export interface ClusterAccess {
  server: URL;
  /** The context's, or the pod's own. */
  namespace?: string;
  /** Asked for on every request, since tokens expire and are rotated on disk. */
  requestOptions(): Promise<RequestOptions>;
}

export interface AccessOptions {
  /** In place of the current context. */
  context?: string;
  /** Whether a person is there for a credential plugin to talk to. */
  attended?: boolean;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Reads the given kubeconfig; else `KUBECONFIG`, `~/.kube/config` or the pod's service account. */
export function loadClusterAccess(kubeconfigPath?: string, { context, attended }: AccessOptions = {}): ClusterAccess {
  const files = readKubeconfig(kubeconfigPath);
  const chosen = files ? chooseContext(files, context) : podContext(context);
  const { cluster, user, namespace } = chosen;
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    throw new Error(`the kubeconfig's server "${cluster.server}" is not a URL such as https://example.com:6443`);
  const ownOptions = optionsFor(chosen, attended ?? false);
  let library: Promise<(options: RequestOptions) => Promise<void>> | undefined;
  return {
    server: new URL(cluster.server),
    namespace,
    async requestOptions() {
      const options = await ownOptions();
      if (cluster['proxy-url'] || user['auth-provider']) await (await (library ??= loadLibrary(chosen)))(options);
      return options;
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

function optionsFor({ cluster, user }: ChosenContext, attended: boolean): () => Promise<RequestOptions> {
  const fromPlugin =
    user.exec && !user.token && !user.tokenFile ? execCredentials(user.exec, cluster, attended) : undefined;
  const pem = (data: string | undefined, file: string | undefined) =>
    data ? Buffer.from(data, 'base64') : file ? readFileSync(file) : undefined;
  return async () => {
    const credential = await fromPlugin?.();
    const token = user.tokenFile ? readFileSync(user.tokenFile, 'utf8').trim() : user.token || credential?.token;
    return {
      ca: pem(cluster['certificate-authority-data'], cluster['certificate-authority']),
      cert: credential?.clientCertificateData ?? pem(user['client-certificate-data'], user['client-certificate']),
      key: credential?.clientKeyData ?? pem(user['client-key-data'], user['client-key']),
      ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
      ...(cluster['insecure-skip-tls-verify'] === true && { rejectUnauthorized: false }),
      ...(user.username && { auth: `${user.username}:${user.password ?? ''}` }),
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        ...(user.as && { 'Impersonate-User': user.as }),
        ...(user['as-groups']?.length && { 'Impersonate-Group': user['as-groups'] }),
      },
    };
  };
}

/** Proxies and auth providers such as OIDC are left to the client library, which is slow to load, and so loaded late. */
async function loadLibrary({ cluster: { server, 'proxy-url': proxyUrl }, user }: ChosenContext) {
  // The package's index pulls in every generated API class, which nearly doubles our memory.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'chosen', server, proxyUrl, skipTLSVerify: server.startsWith('http:') },
    { name: 'chosen', authProvider: user['auth-provider'] },
  );
  return async (options: RequestOptions) => {
    await config.applyToHTTPSOptions(options);
    // The library makes a new agent, and so a new connection, for each request. Only a proxy needs it.
    if (!proxyUrl) delete options.agent;
  };
}
