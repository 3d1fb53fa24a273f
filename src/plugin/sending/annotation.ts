import { COMMAND_ANNOTATION, readCommand } from '../../api/command.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { isObserved } from '../../model/builds.ts';
import { isChecked, unansweredAnnotation } from '../../model/commands.ts';

// The command annotation holds one command at a time.

export const NOT_OBSERVED = 'the controller has not seen the latest spec';

/** Why a command cannot be sent yet. */
export function obstacleTo(object: WorkerDeployment): string | undefined {
  if (!isObserved(object)) return NOT_OBSERVED;
  const other = unansweredAnnotation(object);
  // One that waits for a replay check can take minutes, and must not keep an abort waiting. It gives way.
  if (
    object.status?.replay?.checks?.some(({ purpose }) => purpose === 'Undo' || purpose === 'Move') &&
    isChecked(readCommand(object.metadata.annotations?.[COMMAND_ANNOTATION] ?? '').command)
  )
    return undefined;
  return other && `the controller has not answered an earlier ${other.verb ?? 'unreadable'} command`;
}

/** Fails with a conflict unless the object is still as it was read. `null` removes the command. */
export function patchOf({ metadata: { resourceVersion } }: WorkerDeployment, annotation: string | null): object {
  return { metadata: { resourceVersion, annotations: { [COMMAND_ANNOTATION]: annotation } } };
}
