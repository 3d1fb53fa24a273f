import { etcdMisfit, kubectlMisfit, type Misfit, serverMisfit, temporalMisfit } from './versions.ts';

export type ProgramName = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kubectl' | 'temporal';

/** The absolute path of each program. */
export type Programs = Record<ProgramName, string>;

/** One file of a maker's release. */
export interface Download {
  url: string;
  /** A lone SHA-256 digest, or lines of digest and file name. */
  checksumsUrl: string;
  program: ProgramName;
  /** The program's path within the archive. Absent when the file is the program itself. */
  member?: string;
}

/** Programs that are installed together. */
export interface Package {
  /** Its directory in the cache. Changing a version changes this, so that the old install is not reused. */
  id: string;
  programs: ProgramName[];
  condaSpec: string;
  /** Empty when the maker publishes nothing for the platform. */
  downloads: Download[];
  /** Judges a copy that is on PATH. Without it, any copy is taken. */
  misfit?: Misfit;
  /** What to do when it cannot be installed, where the usual advice to use conda-forge would not work. */
  advice?: string;
}

export interface Platform {
  os: string;
  /** As Node names it. */
  arch: string;
}

export interface Releases {
  kubernetes: string;
  /** The newest on conda-forge, unless given. */
  temporalCli?: string;
}

export interface ReleaseHosts {
  kubernetes: string;
  github: string;
}

export const MAKERS: ReleaseHosts = { kubernetes: 'https://dl.k8s.io', github: 'https://github.com' };

// These two apply to downloads. conda-forge gives its newest.
const ETCD = '3.6.5';
const TEMPORAL_CLI = '1.7.0';

export function catalog(hosts: ReleaseHosts, platform: Platform, { kubernetes, temporalCli }: Releases): Package[] {
  const { os } = platform;
  const arch = goArchitecture(platform.arch);
  const published = ['linux', 'darwin'].includes(os) && ['amd64', 'arm64'].includes(arch);
  const fromKubernetes = (program: ProgramName): Download => {
    const url = `${hosts.kubernetes}/release/v${kubernetes}/bin/${os}/${arch}/${program}`;
    return { program, url, checksumsUrl: `${url}.sha256` };
  };
  const etcdRelease = `${hosts.github}/etcd-io/etcd/releases/download/v${ETCD}`;
  const etcdArchive = `etcd-v${ETCD}-${os}-${arch}`;
  const etcd: Download = {
    program: 'etcd',
    url: `${etcdRelease}/${etcdArchive}.${os === 'darwin' ? 'zip' : 'tar.gz'}`,
    checksumsUrl: `${etcdRelease}/SHA256SUMS`,
    member: `${etcdArchive}/etcd`,
  };
  const temporalVersion = temporalCli ?? TEMPORAL_CLI;
  const temporalRelease = `${hosts.github}/temporalio/cli/releases/download/v${temporalVersion}`;
  const temporal: Download = {
    program: 'temporal',
    url: `${temporalRelease}/temporal_cli_${temporalVersion}_${os}_${arch}.tar.gz`,
    checksumsUrl: `${temporalRelease}/checksums.txt`,
    member: 'temporal',
  };
  const servers: ProgramName[] = ['kube-apiserver', 'kube-controller-manager'];
  return [
    {
      id: `kubernetes-server-${kubernetes}`,
      programs: servers,
      condaSpec: `kubernetes-server=${kubernetes}`,
      downloads: published && os === 'linux' ? servers.map(fromKubernetes) : [],
      misfit: serverMisfit(kubernetes),
      advice: adviceOnServers(`${os}/${arch}`, kubernetes),
    },
    {
      id: `kubernetes-client-${kubernetes}`,
      programs: ['kubectl'],
      condaSpec: `kubernetes-client=${kubernetes}`,
      downloads: published ? [fromKubernetes('kubectl')] : [],
      misfit: kubectlMisfit(kubernetes),
    },
    { id: 'etcd-3', programs: ['etcd'], condaSpec: 'etcd', downloads: published ? [etcd] : [], misfit: etcdMisfit },
    {
      id: `temporal-cli-${temporalCli ?? 1}`,
      programs: ['temporal'],
      condaSpec: temporalCli ? `temporalio-cli==${temporalCli}` : 'temporalio-cli',
      downloads: published ? [temporal] : [],
      misfit: temporalMisfit(temporalCli),
      advice: temporalCli && `Get Temporal CLI ${temporalCli} yourself, and give its path in place of the version.`,
    },
  ];
}

/** conda-forge builds the servers for two platforms only, and Kubernetes publishes them for Linux only. */
function adviceOnServers(platform: string, version: string): string | undefined {
  if (platform === 'linux/amd64') return undefined;
  if (platform === 'darwin/arm64')
    return 'On macOS the Kubernetes servers come only from conda-forge. Run `brew install micromamba`, then try again.';
  return [
    platform === 'darwin/amd64'
      ? 'Nobody publishes the Kubernetes servers for Intel Macs. Run the sandbox in a Linux container or virtual machine.'
      : `conda-forge has no Kubernetes servers for ${platform}. Put kube-apiserver and kube-controller-manager ${version} on PATH.`,
    'Or build the two, with Go and Bash 4.2 or later:',
    `  git clone --depth 1 --branch v${version} https://github.com/kubernetes/kubernetes`,
    '  make -C kubernetes WHAT="cmd/kube-apiserver cmd/kube-controller-manager"',
    '  export PATH=$PWD/kubernetes/_output/bin:$PATH',
  ].join('\n');
}

export function goArchitecture(nodeArch: string): string {
  return nodeArch === 'x64' ? 'amd64' : nodeArch;
}
