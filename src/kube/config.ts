import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
// The package's index pulls in every generated API class, which nearly doubles our memory.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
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

type AddCredentials = (options: RequestOptions) => Promise<void>;

/** Reads the given kubeconfig; else `KUBECONFIG`, `~/.kube/config` or the pod's service account. */
export function loadClusterAccess(kubeconfigPath?: string, { context, attended }: AccessOptions = {}): ClusterAccess {
  const files = readKubeconfig(kubeconfigPath);
  const config = new KubeConfig();
  if (!files) {
    if (context || !process.env.KUBERNETES_SERVICE_HOST) {
      const { KUBECONFIG } = process.env;
      const fix = KUBECONFIG
        ? `no file in KUBECONFIG (${KUBECONFIG}) exists`
        : 'pass --kubeconfig FILE or set KUBECONFIG';
      throw new Error(`no cluster to talk to: ${fix}`);
    }
    config.loadFromCluster();
    return accessThrough(config);
  }
  const chosen = chooseContext(files, context);
  const name = 'chosen';
  config.loadFromString(
    JSON.stringify({
      clusters: [{ name, cluster: chosen.cluster }],
      users: [
        {
          name,
          user: { ...chosen.user, exec: undefined, token: chosen.user.tokenFile ? undefined : chosen.user.token },
        },
      ],
      contexts: [{ name, context: { cluster: name, user: name, namespace: chosen.namespace } }],
      'current-context': name,
    }),
  );
  return accessThrough(config, ownCredentials(chosen, attended ?? false));
}

function accessThrough(config: KubeConfig, addCredentials?: AddCredentials): ClusterAccess {
  const { server = '', proxyUrl } = config.getCurrentCluster() ?? {};
  if (!/^https?:\/\//.test(server) || !URL.canParse(server))
    throw new Error(`the kubeconfig's server "${server}" is not a URL such as https://example.com:6443`);
  return {
    server: new URL(server),
    namespace: config.getContextObject(config.getCurrentContext())?.namespace?.trim(),
    async requestOptions() {
      const options: RequestOptions = {};
      await addCredentials?.(options);
      await config.applyToHTTPSOptions(options);
      // The library makes a new agent, and so a new connection, for each request. Only a proxy needs it.
      if (!proxyUrl) delete options.agent;
      return options;
    },
  };
}

/** The parts of a user that the library ignores, or handles unlike kubectl. */
function ownCredentials({ user, cluster }: ChosenContext, attended: boolean): AddCredentials {
  const fromPlugin =
    user.exec && !user.token && !user.tokenFile ? execCredentials(user.exec, cluster, attended) : undefined;
  return async (options) => {
    const credential = await fromPlugin?.();
    const token = user.tokenFile ? (await readFile(user.tokenFile, 'utf8')).trim() : credential?.token;
    options.headers = {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(user['as-groups']?.length && { 'Impersonate-Group': user['as-groups'] }),
    };
    if (credential?.clientCertificateData)
      Object.assign(options, { cert: credential.clientCertificateData, key: credential.clientKeyData });
  };
}
