import { temporalNameOf } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { Culprit } from '../../api/workflow-status.ts';
import { commandToSee, deploymentURL, describeFailure, workflowURL } from '../../model/culprit.ts';
import type { Paragraph } from './layout.ts';
import { styled } from './paint.ts';

/** What broke, the workflows that show it, and the command that shows the failure itself. */
export function culpritLines({ spec, status }: WorkerDeployment, culprit: Culprit | undefined): Paragraph[] {
  if (!culprit) return [];
  const temporalURL = status?.temporalURL;
  const command = commandToSee(culprit, spec?.workerOptions?.temporalNamespace ?? '');
  return [
    [styled(culprit.kind === 'Slow' || culprit.kind === 'Unfinished' ? 'yellow' : 'red', describeFailure(culprit))],
    ...culprit.workflowIDs.map((id) => [temporalURL ? workflowURL(temporalURL, id) : id]),
    !!command && [styled('dim', command)],
  ];
}

/** The open workflows of a build, or with no build ID those that have no version. */
export function workflowLines(object: WorkerDeployment, buildID: string | undefined): Paragraph[] {
  const entry = object.status?.workflows?.find((one) => one.buildID === buildID);
  if (!entry) return [];
  const { open, autoUpgrade, stuck, culprit } = entry;
  return [
    [
      `${open} open`,
      autoUpgrade > 0 ? `, ${autoUpgrade} auto-upgrade` : '',
      stuck > 0 ? styled('red', `, ${stuck} stuck`) : '',
    ],
    ...culpritLines(object, culprit),
  ];
}

export function linkLines({ metadata, status }: WorkerDeployment): Paragraph[] {
  return [!!status?.temporalURL && [deploymentURL(status.temporalURL, temporalNameOf(metadata))]];
}
