import { temporalNameOf } from '../api/names.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { Culprit } from '../api/workflow-status.ts';
import { commandToSee, deploymentURL, describeFailure, workflowURL } from '../model/culprit.ts';
import type { Tone } from './tone.ts';

export interface WorkflowLink {
  id: string;
  /** Its page in Temporal's UI. */
  url?: string;
}

/** What broke, the workflows that show it, and the command that shows the failure itself. */
export interface CulpritView {
  failure: string;
  tone: Tone;
  workflows: WorkflowLink[];
  command?: string;
}

export interface OpenWorkflows {
  open: number;
  autoUpgrade: number;
  stuck: number;
  culprit?: CulpritView;
}

/** A tenant gives this address, and a link to it must not run anything. */
function temporalURLOf({ status }: WorkerDeployment): string | undefined {
  return /^https?:\/\//i.test(status?.temporalURL ?? '') ? status?.temporalURL : undefined;
}

export function linkToDeployment(object: WorkerDeployment): string | undefined {
  const base = temporalURLOf(object);
  return base && deploymentURL(base, temporalNameOf(object.metadata));
}

export function linkToWorkflow(object: WorkerDeployment, id: string): WorkflowLink {
  const base = temporalURLOf(object);
  return { id, url: base && workflowURL(base, id) };
}

export function culpritView(object: WorkerDeployment, culprit: Culprit | undefined): CulpritView | undefined {
  if (!culprit) return undefined;
  return {
    failure: describeFailure(culprit),
    tone: culprit.kind === 'Slow' || culprit.kind === 'Unfinished' ? 'warning' : 'bad',
    workflows: culprit.workflowIDs.map((id) => linkToWorkflow(object, id)),
    command: commandToSee(culprit, object.spec?.workerOptions?.temporalNamespace ?? ''),
  };
}

/** Those of a build, or with no build ID those that have no version. */
export function openWorkflowsOf(object: WorkerDeployment, buildID: string | undefined): OpenWorkflows | undefined {
  const entry = object.status?.workflows?.find((one) => one.buildID === buildID);
  if (!entry) return undefined;
  const { open, autoUpgrade, stuck, culprit } = entry;
  return { open, autoUpgrade, stuck, culprit: culpritView(object, culprit) };
}
