import { randomUUID } from 'node:crypto';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HttpKubeClient, type KubeClient } from '../kube/client.ts';
import { NodeAgent } from './agent/node-agent.ts';
import { createCredentials, readServerCertificate, writeKubeconfig } from './credentials.ts';
import { applyManifests, type Kubectl, kubectlFor } from './kubectl.ts';
import { LOOPBACK, type Ports, reservePorts } from './ports.ts';
import type { Programs } from './programs/catalog.ts';
import { findPrograms, type VersionChoice } from './programs/find.ts';
import { describeVersions } from './programs/versions.ts';
import { requestToken, serviceAccounts } from './resources.ts';
import { adminTransport, apiServerSpec, apiServerUrl } from './servers/api-server.ts';
import { controllerManagerSpec } from './servers/controller-manager.ts';
import { etcdSpec } from './servers/etcd.ts';
import { Server, type ServerHost } from './servers/server.ts';
import { temporalSpec } from './servers/temporal.ts';
import { type SandboxProcess, Supervisor } from './supervisor.ts';

export { exampleWorkerCommand } from './layout.ts';
export { findPrograms, type Programs, type SandboxProcess, type VersionChoice };

export interface SandboxOptions extends VersionChoice {
  /** Temporal's dynamic config, over the sandbox's fast settings. `undefined` restores the server's default. */
  temporalConfig?: Record<string, unknown>;
  /** Applied before the garbage collector starts, which would otherwise take up to 30 s to notice a new CRD. */
  manifests?: object[];
  /** Appended to kube-apiserver's command line. Relative paths are within the sandbox directory. */
  apiServerFlags?: string[];
  onProgress?: (line: string) => void;
}

/** Comes back on the same port with the same data. `start` resolves when the server is ready. */
export interface Restartable {
  stop(): Promise<void>;
  start(): Promise<void>;
}

export interface Sandbox {
  /** Private and temporary. Logs are under `logs/`. */
  directory: string;
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  temporalAddress: string;
  temporalMetricsUrl: string;
  programs: Programs;
  kube: KubeClient;
  kubectl: Kubectl;
  /** The path of a kubeconfig with the token of a service account, which must exist. */
  kubeconfigFor(namespace: string, serviceAccount: string): Promise<string>;
  /** Its data is under `etcd/`. Stop the API server first. */
  etcd: Restartable;
  apiServer: Restartable;
  temporal: Restartable;
  /**
   * Runs a process that ends with the sandbox. It gets `KUBECONFIG`, and of our environment only `PATH`, `HOME` and
   * the like. Processes of one name append to one log.
   */
  spawn(name: string, command: string[], options?: { env?: Record<string, string> }): SandboxProcess;
  /** Where a container's output goes. The file outlasts the pod. */
  podLogFile(namespace: string, pod: string, container: string): string;
  /** Resolves if one of the servers ends without being asked to. */
  crashed: Promise<Error>;
  /** Ends every process and removes the directory. Safe to repeat. */
  stop(): Promise<void>;
}

interface Site {
  programs: Programs;
  ports: Ports;
  directory: string;
  supervisor: Supervisor;
  /** Adds a step to `stop`. The last one added runs first. */
  onStop(step: () => Promise<unknown> | void): void;
}

/** Starts a Kubernetes control plane with one node, and a Temporal server, all on this machine's loopback. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  if (process.platform === 'win32') throw new Error('the sandbox does not run on Windows itself: use WSL 2');
  const programs = await findPrograms(options);
  const steps: (() => Promise<unknown> | void)[] = [];
  const unwind = async () => {
    for (const step of steps.toReversed()) await step();
  };
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= unwind());
  try {
    const ports = await reservePorts();
    steps.push(() => ports.release());
    const directory = await mkdtemp(join(await realpath(tmpdir()), 'shiftboss-'));
    const supervisor = new Supervisor(directory);
    steps.push(() => supervisor.close());
    const site: Site = { programs, ports, directory, supervisor, onStop: (step) => void steps.push(step) };
    return { ...(await assemble(site, options, () => stopped !== undefined)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(site: Site, options: SandboxOptions, stopping: () => boolean): Promise<Omit<Sandbox, 'stop'>> {
  const { programs, ports, directory, supervisor } = site;
  let reportCrash: (error: Error) => void;
  const crashed = new Promise<Error>((resolve) => {
    reportCrash = resolve;
  });
  const onCrash = (error: Error) => {
    if (!stopping()) reportCrash(error);
  };
  const host: ServerHost = { supervisor, directory, onCrash };

  options.onProgress?.(`Starting ${await describeVersions(programs)}`);
  const temporal = new Server(host, temporalSpec(programs.temporal, ports, options.temporalConfig ?? {}));
  const temporalStarted = temporal.start();
  // Awaited below, so that a failure cannot unwind the sandbox while Kubernetes is still adding to it.
  temporalStarted.catch(() => {});
  const kubernetes = await startKubernetes(site, host, options);
  await temporalStarted;

  const podLogFile = (namespace: string, pod: string, container: string) =>
    join(directory, 'logs', 'pods', namespace, pod, `${container}.log`);
  const agent = new NodeAgent({ kube: kubernetes.kube, supervisor, directory, podLogFile });
  site.onStop(() => agent.stop());
  await agent.start();

  const spawned: SandboxProcess[] = [];
  site.onStop(() => Promise.all(spawned.map((process) => process.stop(3_000))));
  return {
    ...kubernetes,
    directory,
    programs,
    temporal,
    temporalAddress: `${LOOPBACK}:${ports.temporal}`,
    temporalMetricsUrl: `http://${LOOPBACK}:${ports.temporalMetrics}/metrics`,
    podLogFile,
    crashed,
    spawn(name, command, { env } = {}) {
      const launch = { command, env: { KUBECONFIG: kubernetes.kubeconfig, ...env } };
      const process = supervisor.start(launch, join(directory, 'logs', `${name}.log`));
      spawned.push(process);
      return process;
    },
  };
}

async function startKubernetes(site: Site, host: ServerHost, options: SandboxOptions) {
  const { programs, ports, directory, supervisor } = site;
  const credentials = await createCredentials(directory);
  const etcd = new Server(host, etcdSpec(programs.etcd, directory));
  await etcd.start();
  const flags = options.apiServerFlags ?? [];
  const apiServer = new Server(host, apiServerSpec(programs['kube-apiserver'], ports.apiServer, credentials, flags));
  await apiServer.start();

  const cluster = { server: apiServerUrl(ports.apiServer), certificate: await readServerCertificate(credentials) };
  const kubeconfigWith = (file: string, token: string, namespace?: string) =>
    writeKubeconfig(join(directory, file), { ...cluster, token, namespace });
  const kubeconfig = await kubeconfigWith('kubeconfig', credentials.adminToken);
  const kubectl = kubectlFor(supervisor, programs.kubectl, directory, kubeconfig);
  const transport = adminTransport(ports.apiServer, credentials);
  site.onStop(() => transport.close());
  const kube = new HttpKubeClient(transport);

  // Pods among the manifests would be refused without it, and its controller has yet to start.
  await kube.create(serviceAccounts, { namespace: 'default' }, { metadata: { name: 'default' } });
  await applyManifests(kubectl, options.manifests ?? []);
  const managerConfig = await kubeconfigWith('kubeconfig-controller-manager', credentials.controllerManagerToken);
  const manager = new Server(host, controllerManagerSpec(programs['kube-controller-manager'], managerConfig, kube));
  await manager.start();

  const kubeconfigFor = async (namespace: string, name: string) =>
    kubeconfigWith(`kubeconfig-${randomUUID()}`, await requestToken(kube, { namespace, name }), namespace);
  return { etcd, apiServer: restartTogether(apiServer, manager), kube, kubeconfig, kubectl, kubeconfigFor };
}

/**
 * A real controller manager loses its lease in an outage and is restarted. Left running, its watches would back off,
 * and Deployments would stand still for half a minute after the API server was back.
 */
function restartTogether(apiServer: Server, manager: Server): Restartable {
  return {
    async stop() {
      await Promise.all([apiServer.stop(), manager.stop()]);
    },
    async start() {
      await apiServer.start();
      await manager.start();
    },
  };
}
