import type { MoveStatus } from '../api/old-build-status.ts';
import { counted } from '../support/text.ts';

export function nameOfMove({ from, to, unpin }: MoveStatus): string {
  return unpin ? `the unpinning of build ${from}'s workflows` : `the move from build ${from} to build ${to}`;
}

/** What a move that looked at each workflow has done, with the colon before it. Empty for any other. */
export function describeChanges({ unpin, only, changed, notYetRun }: MoveStatus): string {
  if (changed === undefined) return '';
  if (!unpin) return `: it moved ${counted(changed, only?.stuck ? 'stuck workflow' : 'workflow')}`;
  const left = `, and left ${notYetRun} on workflows that have not run on the build yet and would return to their old one`;
  return `: it removed ${counted(changed, 'override')}${notYetRun ? left : ''}`;
}
