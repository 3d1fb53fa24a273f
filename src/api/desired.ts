import type { DeploymentStrategy, DeploymentSpec as KubernetesDeploymentSpec } from 'kubernetes-types/apps/v1';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { z } from 'zod';
import { memoised } from '../support/memo.ts';
import type { AnalysisSpec } from './analysis-spec.ts';
import type { AutoscalingSpec } from './autoscaling.ts';
import { DEFAULT_PROGRESS_DEADLINE_SECONDS, type DeploymentSpec } from './deployment-spec.ts';
import { parseDuration } from './duration.ts';
import { ineffectiveFields } from './ineffective.ts';
import { DEFAULT_GROUP, LABEL } from './names.ts';
import type { ReplaySpec } from './replay.ts';
import type { Gate } from './rollout-spec.ts';
import {
  NAME_RULES,
  type WorkerDeployment,
  type WorkerDeploymentSpec,
  workerDeploymentSpec,
} from './worker-deployment.ts';

/** The fields of a Deployment that can change without restarting a pod. */
export type DeploymentSettings = Pick<
  KubernetesDeploymentSpec,
  'strategy' | 'minReadySeconds' | 'progressDeadlineSeconds' | 'revisionHistoryLimit' | 'paused'
>;

export type Autoscaling = Omit<AutoscalingSpec, 'stabilizationWindow'> & { windowMs: number };

export interface Group {
  name: string;
  /** Absent when an autoscaler owns the count. */
  replicas?: number;
  /** Pods of a draining build, where `replicas` is set. */
  drainingReplicas?: number;
  autoscaling?: Autoscaling;
  /** Labels for its Deployments, the top-level ones included. */
  labels: Record<string, string>;
  template: PodTemplateSpec;
  settings: DeploymentSettings;
}

export interface Step {
  percentage: number;
  /** Absent for a step that is held until it is promoted. */
  pauseMs?: number;
  gate?: Gate;
}

export type Analysis = Omit<AnalysisSpec, 'interval' | 'maxWait' | 'watchFor'> & {
  intervalMs: number;
  maxWaitMs: number;
  watchForMs: number;
};

/** A valid spec, in whichever of the three forms it was written: a build is a list of groups. */
export interface Desired {
  groups: Group[];
  temporalNamespace: string;
  customBuildID?: string;
  /** The top-level labels, which are all that a group gets once the spec no longer has it. */
  deploymentLabels: Record<string, string>;
  strategy: WorkerDeploymentSpec['rollout']['strategy'];
  steps: Step[];
  gate?: Gate;
  replay?: ReplaySpec;
  analysis?: Analysis;
  paused: boolean;
  progressDeadlineAbort: boolean;
  rollbackWindowMs: number;
  allowRemovedTaskQueues: boolean;
  minAvailablePercentage: number;
  progressDeadlineMs: number;
  scaledownDelayMs: number;
  deleteDelayMs: number;
  minVersionsToKeep?: number;
  revisionHistoryLimit: number;
  /** Fields that are set but have no effect in this spec, each with the reason. */
  ineffective: string[];
}

export type SpecReading = { desired: Desired; problem?: undefined } | { desired?: undefined; problem: string };

export function readSpec({ metadata, spec }: WorkerDeployment): SpecReading {
  const brokenNameRule = NAME_RULES.find((rule) => !rule.holds(metadata.name));
  if (brokenNameRule) return { problem: `metadata.name: ${brokenNameRule.message}` };
  return spec ? parseSpecOnce(spec) : parseSpec(spec);
}

function parseSpec(spec: unknown): SpecReading {
  const parsed = workerDeploymentSpec.safeParse(spec);
  return parsed.success ? { desired: desiredFrom(parsed.data) } : { problem: describeIssues(parsed.error.issues) };
}

const parseSpecOnce = memoised<object, SpecReading>(parseSpec);

export function describeIssues(issues: z.core.$ZodIssue[]): string {
  const pathOf = (path: PropertyKey[]) => path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return issues.map(({ path, message }) => `spec${pathOf(path).join('')}: ${message}`).join('; ');
}

function desiredFrom(spec: WorkerDeploymentSpec): Desired {
  const { rollout, sunset, workerOptions } = spec;
  const ms = (checked: string) => parseDuration(checked) ?? 0;
  const groups = deploymentsOf(spec).map(([name, deployment]): Group => {
    const { autoscaling, drainingDeployment, deploymentLabels } =
      spec.workerGroups?.find((group) => group.name === name) ?? spec;
    return {
      ...groupFrom(name, deployment),
      drainingReplicas: (drainingDeployment ?? spec.drainingDeployment)?.replicas,
      labels: withoutReserved({ ...spec.deploymentLabels, ...deploymentLabels }),
      autoscaling: autoscaling && { ...autoscaling, windowMs: ms(autoscaling.stabilizationWindow) },
    };
  });
  const deadlines = groups.map(({ settings }) => settings.progressDeadlineSeconds ?? DEFAULT_PROGRESS_DEADLINE_SECONDS);
  return {
    groups,
    temporalNamespace: workerOptions.temporalNamespace,
    customBuildID: workerOptions.unsafeCustomBuildID,
    deploymentLabels: withoutReserved(spec.deploymentLabels ?? {}),
    strategy: rollout.strategy,
    steps: (rollout.steps ?? []).map((step) => ({
      percentage: step.rampPercentage,
      pauseMs: step.pauseDuration === undefined ? undefined : ms(step.pauseDuration),
      gate: step.gate,
    })),
    gate: rollout.gate,
    replay: rollout.replay,
    analysis: rollout.analysis && {
      ...rollout.analysis,
      intervalMs: ms(rollout.analysis.interval),
      maxWaitMs: ms(rollout.analysis.maxWait),
      watchForMs: ms(rollout.analysis.watchFor ?? '0s'),
    },
    paused: rollout.paused ?? false,
    progressDeadlineAbort: rollout.progressDeadlineAbort ?? false,
    rollbackWindowMs: ms(rollout.rollbackWindow),
    allowRemovedTaskQueues: rollout.allowRemovedTaskQueues ?? false,
    minAvailablePercentage: rollout.minAvailablePercentage ?? 100,
    progressDeadlineMs: Math.max(...deadlines) * 1000,
    scaledownDelayMs: ms(sunset.scaledownDelay),
    deleteDelayMs: ms(sunset.deleteDelay),
    minVersionsToKeep: sunset.minVersionsToKeep,
    revisionHistoryLimit: spec.revisionHistoryLimit,
    ineffective: ineffectiveFields(spec).map(({ field, why }) => `${field} ${why}`),
  };
}

function withoutReserved(labels: Record<string, string>): Record<string, string> {
  const reserved: string[] = Object.values(LABEL);
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !reserved.includes(key)));
}

function deploymentsOf(spec: WorkerDeploymentSpec): [name: string, DeploymentSpec][] {
  const { deployment, workerGroups = [], template, replicas, minReadySeconds, progressDeadlineSeconds } = spec;
  if (deployment) return [[DEFAULT_GROUP, deployment]];
  if (template) return [[DEFAULT_GROUP, { template, replicas, minReadySeconds, progressDeadlineSeconds }]];
  return workerGroups.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map((group) => [group.name, group.deployment]);
}

function groupFrom(name: string, { replicas, template, strategy, selector: _, ...settings }: DeploymentSpec) {
  return {
    name,
    replicas,
    template,
    settings: { ...settings, ...(strategy && { strategy: completeStrategy(strategy) }) },
  };
}

/** Fills in Kubernetes' defaults, so that the result equals what the API server stores. */
export function completeStrategy({ type = 'RollingUpdate', rollingUpdate }: DeploymentStrategy): DeploymentStrategy {
  if (type === 'Recreate') return { type };
  return { type, rollingUpdate: { maxUnavailable: '25%', maxSurge: '25%', ...rollingUpdate } };
}
