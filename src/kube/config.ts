import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { join } from 'node:path';
// The package's index pulls in every generated API class, which nearly doubles our memory.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { messageOf } from '../support/errors.ts';

export interface ClusterAccess {
  server: URL;
  /** Asked for on every request, since tokens expire and are rotated on disk. */
  requestOptions(): Promise<RequestOptions>;
}

/** Reads the given kubeconfig; else `KUBECONFIG`, `~/.kube/config` or the pod's service account. */
export function loadClusterAccess(kubeconfigPath?: string): ClusterAccess {
  const config = readKubeConfig(kubeconfigPath);
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error('the kubeconfig has no current context: choose one with `kubectl config use-context`');
  const server = new URL(cluster.server);
  return {
    server,
    async requestOptions() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      // The library makes a new agent, and so a new connection, for each request. Only a proxy needs it.
      if (!cluster.proxyUrl) delete options.agent;
      return options;
    },
  };
}

function readKubeConfig(path: string | undefined): KubeConfig {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  // With nothing to load, the library would try localhost:8080.
  if (!path && !KUBECONFIG && !KUBERNETES_SERVICE_HOST && !existsSync(join(homedir(), '.kube', 'config'))) {
    throw new Error('no cluster to talk to: pass --kubeconfig FILE or set KUBECONFIG');
  }
  const config = new KubeConfig();
  try {
    if (path) config.loadFromFile(path);
    else config.loadFromDefault();
  } catch (error) {
    // A YAML error goes on to quote the file, credentials included.
    throw new Error(`cannot read the kubeconfig: ${messageOf(error).split('\n')[0]}`);
  }
  return config;
}
