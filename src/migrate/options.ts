import type { AllowedResource } from '../api/allowed-resources.ts';
import type { ClusterOptions, DataFormat } from '../plugin/options.ts';

// Apart from the commands, so that parsing flags loads neither.

export interface PreflightOptions extends ClusterOptions {
  defaultMinVersionsToKeep?: number;
  /** False when the operator has decided against it. */
  pruning: boolean;
  allowedResources: AllowedResource[];
  output?: DataFormat;
}

export const TARGETS = ['shiftboss', 'go', 'go-1.14'] as const;
export type Target = (typeof TARGETS)[number];

export interface ConvertOptions {
  to: Target;
  /** Renames the deprecated kinds, and moves no field. */
  kindsOnly?: boolean;
  /** The plain Deployments to turn into WorkerDeployments. */
  deployment?: string[];
  connection?: string;
  temporalNamespace?: string;
  inPlace?: boolean;
}
