import { DEFAULT_PROGRESS_DEADLINE_SECONDS } from './deployment-spec.ts';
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
  const found: IneffectiveField[] = [];
  const note = (why: string, ...within: (string | number)[]) => {
    const steps = within.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
    found.push({ path: ['spec', ...within], field: `spec${steps.join('')}`, why });
  };

  if (!spec.template) {
    const misplaced = 'applies only beside spec.template; move it under deployment';
    if (spec.replicas !== undefined) note(misplaced, 'replicas');
    if (spec.minReadySeconds !== 0) note(misplaced, 'minReadySeconds');
    if (spec.progressDeadlineSeconds !== DEFAULT_PROGRESS_DEADLINE_SECONDS) note(misplaced, 'progressDeadlineSeconds');
  }

  const groups = spec.workerGroups ?? [];
  const replaced = 'is replaced by a selector for each build; remove it';
  const needsReplicas = 'applies only where replicas is set';
  if (spec.deployment?.selector) note(replaced, 'deployment', 'selector');
  const pods = spec.workerGroups?.map(({ deployment }) => deployment) ?? [spec.deployment ?? spec];
  if (spec.drainingDeployment?.replicas !== undefined && pods.every(({ replicas }) => replicas === undefined))
    note(needsReplicas, 'drainingDeployment', 'replicas');
  for (const [index, { deployment, drainingDeployment }] of groups.entries()) {
    if (deployment.selector) note(replaced, 'workerGroups', index, 'deployment', 'selector');
    if (drainingDeployment?.replicas !== undefined && deployment.replicas === undefined)
      note(needsReplicas, 'workerGroups', index, 'drainingDeployment', 'replicas');
  }

  const { strategy, steps = [], analysis } = spec.rollout;
  if (strategy !== 'Progressive') {
    if (steps.length > 0) note('apply only to strategy Progressive', 'rollout', 'steps');
    if (analysis) note('applies only to strategy Progressive', 'rollout', 'analysis');
  }
  return found;
}
