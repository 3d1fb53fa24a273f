import type { Command } from '../api/command.ts';
import type { Impersonation } from '../kube/impersonation.ts';

// Apart from the commands, so that parsing flags loads none of them.

export interface ClusterOptions extends Impersonation {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
}

export type DataFormat = 'json' | 'yaml';

/** Which WorkerDeployments a command is about. */
export interface FleetOptions {
  allNamespaces?: boolean;
  selector?: string;
  all?: boolean;
}

/** What everything that sends a command takes. */
export interface CommandOptions {
  timeout: number;
  reason?: string;
}

export interface ListOptions extends FleetOptions {
  watch?: boolean;
  attention?: true | 'only';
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

export interface VerbOptions extends CommandOptions {
  yes?: boolean;
  full?: boolean;
  toBuild?: string;
  toUnversioned?: boolean;
  check?: boolean;
  build?: string;
  allVersions?: boolean;
  refreshConnection?: boolean;
}

/** The verbs that print the controller's answer and do no more. */
export type PlainVerb = Exclude<Command['verb'], 'workflows' | 'move' | 'unpin' | 'cancelMove'>;

/** Which of a build's workflows a command is about. */
export interface FilterOptions {
  type?: string;
  id?: string[];
  stuck?: boolean;
}

export interface WorkflowsOptions extends FilterOptions, CommandOptions {
  build: string;
  limit: number;
  output?: DataFormat;
}

/** What `move` and `unpin` share. */
export interface SweepOptions extends FilterOptions, CommandOptions {
  dryRun?: boolean;
  yes?: boolean;
  wait: boolean;
}

export interface MoveOptions extends SweepOptions {
  from?: string;
  to?: string;
  cancel?: boolean;
  check?: boolean;
}

export interface UnpinOptions extends SweepOptions {
  build: string;
}

export interface LintOptions {
  strict?: boolean;
  output?: DataFormat;
}
