import type { Culprit } from '../api/workflow-status.ts';
import { shellWord } from '../support/text.ts';

// A culprit in words, and the ways to see the failure itself, which never leaves Temporal.

/** As in "activity charge of placeOrder keeps failing with AuthError". */
export function describeFailure({ kind, workflowType = 'several types', activityType, errorType }: Culprit): string {
  const withError = errorType ? ` with ${errorType}` : '';
  switch (kind) {
    case 'NonDeterministic':
      return `the history of ${workflowType} cannot be replayed (non-determinism)`;
    case 'TaskFailing':
      return `the workflow task of ${workflowType} keeps failing${withError}`;
    case 'ActivityFailing':
      return `activity ${activityType} of ${workflowType} keeps failing${withError}`;
    case 'ActivityTimingOut':
      return `activity ${activityType} of ${workflowType} keeps timing out`;
    case 'TimedOut':
      return `${workflowType} times out`;
    case 'Slow':
      return `${workflowType} is slow`;
    case 'Unfinished':
      return `${workflowType} does not finish`;
    default:
      return `${workflowType} fails${activityType ? ` in activity ${activityType}` : ''}${withError}`;
  }
}

export function describeCulprit(culprit: Culprit): string {
  const { workflowIDs } = culprit;
  return `${describeFailure(culprit)}${workflowIDs.length > 0 ? `, as in ${workflowIDs.join(', ')}` : ''}`;
}

/** An activity's failure is in no event while it retries, so only `describe` shows it. */
export function commandToSee({ kind, workflowIDs: [first] }: Culprit, temporalNamespace: string): string | undefined {
  const verb = kind.startsWith('Activity') || kind === 'Unfinished' ? 'describe' : 'show --detailed';
  return (
    first && `temporal workflow ${verb} --namespace=${shellWord(temporalNamespace)} --workflow-id=${shellWord(first)}`
  );
}

/** What the links below begin with. */
export const namespaceURL = (uiURL: string, temporalNamespace: string) =>
  `${uiURL.replace(/\/+$/, '')}/namespaces/${encodeURIComponent(temporalNamespace)}`;

export const workflowURL = (temporalURL: string, workflowID: string) =>
  `${temporalURL}/workflows/${encodeURIComponent(workflowID)}`;

export const deploymentURL = (temporalURL: string, deploymentName: string) =>
  `${temporalURL}/worker-deployments/${encodeURIComponent(deploymentName)}`;
