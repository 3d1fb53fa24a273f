import { readFileSync } from 'node:fs';
import type { NativeConnectionOptions, WorkerDeploymentOptions } from '@temporalio/worker';

// Shiftboss sets the variables read here on every container, from the WorkerDeployment and its Connection.

export function connectionOptions(env: NodeJS.ProcessEnv): NativeConnectionOptions {
  const apiKey = currentApiKey(env);
  return { address: env.TEMPORAL_ADDRESS || 'localhost:7233', apiKey, tls: tlsOptions(env, apiKey !== undefined) };
}

/** The key, or the pod's ServiceAccount token, which Kubernetes keeps renewing in its file. */
export function currentApiKey(env: NodeJS.ProcessEnv): string | undefined {
  const key = env.TEMPORAL_API_KEY_FILE ? readFileSync(env.TEMPORAL_API_KEY_FILE, 'utf8') : env.TEMPORAL_API_KEY;
  // A key that was saved from a file often ends in a newline, which a header cannot hold.
  return key?.trim() || undefined;
}

/** Undefined without a build ID, which makes the worker unversioned. */
export function deploymentOptions(env: NodeJS.ProcessEnv): WorkerDeploymentOptions | undefined {
  const { TEMPORAL_DEPLOYMENT_NAME: deploymentName, TEMPORAL_WORKER_BUILD_ID: buildId } = env;
  if (!buildId) return undefined;
  if (!deploymentName) throw new Error('TEMPORAL_WORKER_BUILD_ID is set, so TEMPORAL_DEPLOYMENT_NAME must be too');
  return {
    useWorkerVersioning: true,
    version: { deploymentName, buildId },
    // A workflow finishes on the build that started it, so workflow code can change freely between builds.
    defaultVersioningBehavior: 'PINNED',
  };
}

function tlsOptions(env: NodeJS.ProcessEnv, hasApiKey: boolean): NativeConnectionOptions['tls'] {
  const read = (path: string | undefined) => (path ? readFileSync(path) : undefined);
  const crt = read(env.TEMPORAL_TLS_CLIENT_CERT_PATH);
  const key = read(env.TEMPORAL_TLS_CLIENT_KEY_PATH);
  const serverRootCACertificate = read(env.TEMPORAL_TLS_SERVER_CA_CERT_PATH);
  const serverNameOverride = env.TEMPORAL_TLS_SERVER_NAME || undefined;
  // An API key or a server name comes without TEMPORAL_TLS, and implies it.
  const implied = hasApiKey || Boolean(crt ?? serverRootCACertificate ?? serverNameOverride);
  const enabled = env.TEMPORAL_TLS ? env.TEMPORAL_TLS !== 'false' : implied;
  if (!enabled) return false;
  return { serverNameOverride, serverRootCACertificate, clientCertPair: crt && key ? { crt, key } : undefined };
}
