import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { promisify } from 'node:util';

/** The Kubernetes releases that are tested, oldest first: the last of each minor version on conda-forge. */
export const KUBERNETES_RELEASES = ['1.30.3', '1.31.4', '1.32.3', '1.33.4', '1.34.3'] as const;
export const OLDEST_KUBERNETES = KUBERNETES_RELEASES[0];
export const DEFAULT_KUBERNETES = KUBERNETES_RELEASES[4];

const KUBERNETES_FLOOR = '1.30.0';
const TEMPORAL_SERVER_FLOOR = '1.29.1';
const ETCD_FLOOR = '3.4.0';

/** Says why the program at a path does not fit, or nothing if it does. Rejects if it does not tell its version. */
export type Misfit = (path: string) => Promise<string | undefined>;

/** Takes `1.30`, `1.30.3` or `v1.30.3`, and gives the full version. */
export function parseKubernetesVersion(text: string): string {
  const given = text.replace(/^v/, '');
  const version = KUBERNETES_RELEASES.find((release) => release.startsWith(`${given}.`) && given !== '1') ?? given;
  if (!/^1\.\d+\.\d+$/.test(version) || isOlder(version, KUBERNETES_FLOOR)) {
    const fix = `give a full version from ${KUBERNETES_FLOOR} on, such as ${KUBERNETES_RELEASES.join(', ')}`;
    throw new Error(`the sandbox cannot run Kubernetes version ${JSON.stringify(text)}: ${fix}`);
  }
  return version;
}

export const supportedServerMisfit: Misfit = async (path) => {
  const found = await kubernetesServerVersion(path);
  return isOlder(found, KUBERNETES_FLOOR) ? `it is ${found}, older than ${KUBERNETES_FLOOR}` : undefined;
};

export function serverMisfit(kubernetes: string): Misfit {
  return async (path) => {
    const found = await kubernetesServerVersion(path);
    return found === kubernetes ? undefined : `it is ${found}, and the sandbox runs Kubernetes ${kubernetes}`;
  };
}

/** Kubernetes supports a kubectl that is within one minor version of the API server. */
export function kubectlMisfit(kubernetes: string): Misfit {
  return async (path) => {
    const found = await kubectlVersion(path);
    const fits = Math.abs(minorOf(found) - minorOf(kubernetes)) <= 1;
    return fits ? undefined : `it is ${found}, more than one minor version from Kubernetes ${kubernetes}`;
  };
}

export const etcdMisfit: Misfit = async (path) => {
  const found = await etcdVersion(path);
  return isOlder(found, ETCD_FLOOR) ? `it is ${found}, and Kubernetes needs ${ETCD_FLOOR} or later` : undefined;
};

export function temporalMisfit(wantedCli?: string): Misfit {
  return async (path) => {
    const server = await temporalServerVersion(path);
    if (isOlder(server, TEMPORAL_SERVER_FLOOR))
      return `its server is ${server}, and Shiftboss needs ${TEMPORAL_SERVER_FLOOR} or later`;
    if (!wantedCli) return undefined;
    const cli = await askVersion(path, ['--version'], /^temporal version (\S+)/m);
    return cli === wantedCli ? undefined : `it is ${cli}, and Temporal CLI ${wantedCli} was asked for`;
  };
}

/** What each program says of itself, as one phrase. */
export async function describeVersions(programs: Record<'kube-apiserver' | 'temporal' | 'etcd' | 'kubectl', string>) {
  const [kubernetes, temporal, etcd, kubectl] = await Promise.all([
    kubernetesServerVersion(programs['kube-apiserver']),
    temporalServerVersion(programs.temporal),
    etcdVersion(programs.etcd),
    kubectlVersion(programs.kubectl),
  ]);
  return `Kubernetes ${kubernetes} and Temporal ${temporal}, with etcd ${etcd} and kubectl ${kubectl}`;
}

export const kubernetesServerVersion = (path: string) => askVersion(path, ['--version'], /Kubernetes v(\d+\.\d+\.\d+)/);
export const temporalServerVersion = (path: string) =>
  askVersion(path, ['--version'], /\(server (\d+\.\d+\.\d+[^\s,)]*)/i);
const etcdVersion = (path: string) => askVersion(path, ['--version'], /etcd Version: (\d+\.\d+\.\d+)/);
const kubectlVersion = (path: string) =>
  askVersion(path, ['version', '--client', '--output=json'], /"gitVersion": *"v(\d+\.\d+\.\d+)/);

async function askVersion(path: string, args: string[], pattern: RegExp): Promise<string> {
  // Some wrappers of kubectl ask the current cluster which version to be, so it is given no cluster.
  const env = { ...process.env, KUBECONFIG: devNull };
  const { stdout } = await promisify(execFile)(path, args, { env, timeout: 30_000 });
  const version = pattern.exec(stdout)?.[1];
  if (!version) throw new Error(`\`${[path, ...args].join(' ')}\` prints no version that the sandbox knows`);
  return version;
}

const minorOf = (version: string) => Number(version.split('.')[1]);
const isOlder = (version: string, than: string) => version.localeCompare(than, 'en', { numeric: true }) < 0;
