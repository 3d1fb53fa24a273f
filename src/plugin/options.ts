// Apart from the commands, so that parsing flags loads none of them.

export interface ClusterOptions {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
}

export type DataFormat = 'json' | 'yaml';

export interface ListOptions {
  allNamespaces?: boolean;
  selector?: string;
  output?: DataFormat | 'wide' | 'name';
}

export interface GetOptions {
  watch?: boolean;
  output?: DataFormat;
}

export interface StatusOptions {
  timeout: number;
  image?: string;
  build?: string;
}

export interface VerbOptions {
  timeout: number;
  full?: boolean;
  toBuild?: string;
}

export interface LintOptions {
  strict?: boolean;
  output?: DataFormat;
}
