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
}

export interface ReleaseHosts {
  kubernetes: string;
  github: string;
}

export const MAKERS: ReleaseHosts = { kubernetes: 'https://dl.k8s.io', github: 'https://github.com' };

const KUBERNETES = '1.34.3';
// These two apply to downloads. conda-forge gives its newest.
const ETCD = '3.6.5';
const TEMPORAL_CLI = '1.7.0';

export function catalog(hosts: ReleaseHosts, os: string, nodeArch: string): Package[] {
  const arch = goArchitecture(nodeArch);
  const published = ['linux', 'darwin'].includes(os) && ['amd64', 'arm64'].includes(arch);
  const fromKubernetes = (program: ProgramName): Download => {
    const url = `${hosts.kubernetes}/release/v${KUBERNETES}/bin/${os}/${arch}/${program}`;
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
  const temporalRelease = `${hosts.github}/temporalio/cli/releases/download/v${TEMPORAL_CLI}`;
  const temporal: Download = {
    program: 'temporal',
    url: `${temporalRelease}/temporal_cli_${TEMPORAL_CLI}_${os}_${arch}.tar.gz`,
    checksumsUrl: `${temporalRelease}/checksums.txt`,
    member: 'temporal',
  };
  const servers: ProgramName[] = ['kube-apiserver', 'kube-controller-manager'];
  return [
    {
      id: `kubernetes-server-${KUBERNETES}`,
      programs: servers,
      condaSpec: `kubernetes-server=${KUBERNETES}`,
      downloads: published && os === 'linux' ? servers.map(fromKubernetes) : [],
    },
    {
      id: `kubernetes-client-${KUBERNETES}`,
      programs: ['kubectl'],
      condaSpec: `kubernetes-client=${KUBERNETES}`,
      downloads: published ? [fromKubernetes('kubectl')] : [],
    },
    { id: 'etcd-3', programs: ['etcd'], condaSpec: 'etcd', downloads: published ? [etcd] : [] },
    {
      id: 'temporal-cli-1',
      programs: ['temporal'],
      condaSpec: 'temporalio-cli',
      downloads: published ? [temporal] : [],
    },
  ];
}

export function goArchitecture(nodeArch: string): string {
  return nodeArch === 'x64' ? 'amd64' : nodeArch;
}
