import { DEFAULT_PROGRESS_DEADLINE_SECONDS } from './deployment-spec.ts';
import { parseDuration } from './duration.ts';
import type { WorkerDeploymentSpec } from './worker-deployment.ts';

/** A field that is set and does nothing. */
export interface IneffectiveField {
  path: (string | number)[];
  /** The path as text. */
  field: string;
  /** The rest of a sentence that begins with the field. */
  why: string;
}

/** Manifests written for Temporal's Go controller may hold such fields, so they are reported and not refused. */
export function ineffectiveFields(spec: WorkerDeploymentSpec): IneffectiveField[] {
  return [...misplaced(spec), ...ofPods(spec), ...ofRollout(spec)];
}

function at(within: (string | number)[], why: string): IneffectiveField {
  const steps = within.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return { path: ['spec', ...within], field: `spec${steps.join('')}`, why };
}

function misplaced({ template, replicas, minReadySeconds, progressDeadlineSeconds }: WorkerDeploymentSpec) {
  if (template) return [];
  const set = [];
  if (replicas !== undefined) set.push('replicas');
  if (minReadySeconds !== 0) set.push('minReadySeconds');
  if (progressDeadlineSeconds !== DEFAULT_PROGRESS_DEADLINE_SECONDS) set.push('progressDeadlineSeconds');
  return set.map((field) => at([field], 'applies only beside spec.template; move it under deployment'));
}

function ofPods(spec: WorkerDeploymentSpec): IneffectiveField[] {
  const replaced = 'is replaced by a selector for each build; remove it';
  const needsReplicas = 'applies only where replicas is set';
  const found = [];
  if (spec.deployment?.selector) found.push(at(['deployment', 'selector'], replaced));
  const pods = spec.workerGroups?.map(({ deployment }) => deployment) ?? [spec.deployment ?? spec];
  if (spec.drainingDeployment?.replicas !== undefined && pods.every(({ replicas }) => replicas === undefined))
    found.push(at(['drainingDeployment', 'replicas'], needsReplicas));
  for (const [index, { deployment, drainingDeployment }] of (spec.workerGroups ?? []).entries()) {
    if (deployment.selector) found.push(at(['workerGroups', index, 'deployment', 'selector'], replaced));
    if (drainingDeployment?.replicas !== undefined && deployment.replicas === undefined)
      found.push(at(['workerGroups', index, 'drainingDeployment', 'replicas'], needsReplicas));
  }
  return found;
}

function ofRollout({ rollout: { strategy, steps = [], analysis } }: WorkerDeploymentSpec): IneffectiveField[] {
  if (strategy === 'Progressive') return [];
  const found = [];
  if (steps.length > 0) found.push(at(['rollout', 'steps'], 'apply only to strategy Progressive'));
  const isWatched = strategy === 'AllAtOnce' && !!parseDuration(analysis?.watchFor ?? '0s');
  if (analysis && !isWatched)
    found.push(at(['rollout', 'analysis'], 'applies only to strategy Progressive, or with watchFor to AllAtOnce'));
  return found;
}
