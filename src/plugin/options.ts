import type { Command } from '../api/command.ts';
import type { Impersonation } from '../kube/impersonation.ts';

// Apart from the commands, so that parsing flags loads none of them.

export interface ClusterOptions extends Impersonation {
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
  build?: string;
  allVersions?: boolean;
  refreshConnection?: boolean;
}

/** The verbs that print the controller's answer and do no more. */
export type PlainVerb = Exclude<Command['verb'], 'workflows' | 'move' | 'cancelMove'>;

export interface WorkflowsOptions {
  timeout: number;
  build: string;
  limit: number;
  output?: DataFormat;
}

export interface MoveOptions {
  timeout: number;
  from?: string;
  to?: string;
  dryRun?: boolean;
  yes?: boolean;
  wait: boolean;
  cancel?: boolean;
}

export interface LintOptions {
  strict?: boolean;
  output?: DataFormat;
}
