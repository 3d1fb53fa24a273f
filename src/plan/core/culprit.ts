import { type Culprit, MOST_EXAMPLES } from '../../api/workflow-status.ts';
import { commandToSee, namespaceURL, workflowURL } from '../../model/culprit.ts';
import { printable } from '../../support/text.ts';
import { type Inspection, type Patience, stuckOn } from '../../temporal/workflows/model.ts';
import type { Snapshot } from './snapshot.ts';

const LONGEST_NAME = 100;

/** What most of these stuck or failed workflows have in common. Undefined when there are none. */
export function culpritAmong(troubled: Inspection[], patience: Patience): Culprit | undefined {
  const groups = new Map<string, Inspection[]>();
  for (const one of troubled) {
    const key = JSON.stringify([one.type, one.status, stuckOn(one, patience)]);
    groups.set(key, [...(groups.get(key) ?? []), one]);
  }
  const [largest = []] = [...groups.values()].sort((a, b) => b.length - a.length);
  // Only a few have had their history read.
  const example = largest.find(({ failure }) => failure) ?? largest[0];
  if (!example) return undefined;
  const ids = new Set([example, ...largest].map(({ workflowID }) => workflowID));
  return { ...culpritIn(example, patience), workflowIDs: [...ids].slice(0, MOST_EXAMPLES) };
}

export function culpritIn(workflow: Inspection, patience: Patience): Culprit {
  const { kind, activityType, errorType } = failureOf(workflow, patience);
  const named = (name: string | undefined) => name && printable(name, LONGEST_NAME);
  return {
    kind,
    workflowType: named(workflow.type),
    activityType: named(activityType),
    errorType: named(errorType),
    workflowIDs: [workflow.workflowID],
    movingTo: workflow.movingTo?.buildID,
  };
}

function failureOf(workflow: Inspection, patience: Patience): Pick<Culprit, 'kind' | 'activityType' | 'errorType'> {
  const { status, failure, retrying } = workflow;
  if (status === 'TimedOut') return { kind: 'TimedOut' };
  if (status !== 'Running')
    return { kind: 'Failed', activityType: failure?.activityType, errorType: failure?.errorType };
  if (retrying && stuckOn(workflow, patience) === 'activity') {
    const kind = retrying.timedOut ? 'ActivityTimingOut' : 'ActivityFailing';
    return { kind, activityType: retrying.type, errorType: retrying.errorType };
  }
  if (failure?.nonDeterministic) return { kind: 'NonDeterministic' };
  return { kind: 'TaskFailing', errorType: failure?.errorType };
}

export function temporalURLOf({ connection }: Snapshot): string | undefined {
  return connection?.uiURL && namespaceURL(connection.uiURL, connection.endpoint.namespace);
}

/** A sentence, with the stop before it, on how to see the failure itself. Empty when there is no example. */
export function howToSee(snapshot: Snapshot, culprit: Culprit | undefined): string {
  const command = culprit && commandToSee(culprit, snapshot.object.spec?.workerOptions.temporalNamespace ?? '');
  if (!command) return '';
  const temporalURL = temporalURLOf(snapshot);
  const link = temporalURL && `open ${workflowURL(temporalURL, culprit.workflowIDs[0] ?? '')} or `;
  return `. To see the failure, ${link ?? ''}run \`${command}\``;
}
