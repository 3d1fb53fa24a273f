import {
  DEFAULT_KUBERNETES,
  KUBERNETES_RELEASES,
  parseKubernetesVersion,
} from '../../src/sandbox/programs/versions.ts';

/** The oldest on conda-forge. Its server is an early build of 1.31, without the calls that create a version. */
export const OLDER_TEMPORAL_CLI = '1.6.1.server.1.31.0.150.0';

/** The core of the end-to-end suite. The slowest come first, so that no lane is left with a long file at the end. */
export const CORE = ['retention', 'autoscaling', 'deletion', 'analysis', 'rollout', 'temporal-contract'];

/** These start no Kubernetes, so one run for each Temporal CLI tells all. */
const TEMPORAL_ONLY = new Set(['temporal-contract']);

/** One pair of servers. An empty `temporalCli` is the sandbox's default. */
export interface Row {
  kubernetesVersion: string;
  temporalCli: string;
}

/** One test file on one row. */
export interface Job {
  row: Row;
  file: string;
}

export interface Selection {
  kubernetes?: string[];
  temporal?: string[];
  /** The standard rows, besides those that are named. */
  all?: boolean;
}

export function rowsFor({ kubernetes = [], temporal = [], all = false }: Selection): Row[] {
  const standard = all || kubernetes.length + temporal.length === 0;
  const versions = [...(standard ? KUBERNETES_RELEASES : []), ...kubernetes.map(parseKubernetesVersion)];
  const named = temporal.map((cli) => (cli === 'older' ? OLDER_TEMPORAL_CLI : cli));
  const clis = [...(standard ? [OLDER_TEMPORAL_CLI] : []), ...named];
  return [
    ...[...new Set(versions)].map((kubernetesVersion) => ({ kubernetesVersion, temporalCli: '' })),
    ...[...new Set(clis)].map((temporalCli) => ({ kubernetesVersion: DEFAULT_KUBERNETES, temporalCli })),
  ];
}

export function jobsFor(rows: Row[], files: string[]): Job[] {
  const isFirstOfItsTemporal = (row: Row) => rows.find(({ temporalCli }) => temporalCli === row.temporalCli) === row;
  return [...new Set(files)].flatMap((file) =>
    rows.filter((row) => !TEMPORAL_ONLY.has(file) || isFirstOfItsTemporal(row)).map((row) => ({ row, file })),
  );
}
