import type { Command } from '../../api/command.ts';
import type { Requester } from '../../api/history.ts';
import type { LastCommand } from '../../api/rollout-status.ts';
import type { Context } from '../core/context.ts';

/** A command, with what the controller knows of its sender. */
export type Order = Command & Requester;

/** A command is refused, or says what happens now. */
export type Reply = { refused: string } | Pick<LastCommand, 'message' | 'pinned' | 'workflows'>;

export function unknownBuild(buildID: string): Reply {
  return { refused: `there is no build ${buildID}; \`shiftboss history\` lists those that are known` };
}

export function whyUnreadable({ snapshot: { temporal } }: Context): string {
  return `Temporal cannot be read${temporal.outcome === 'failed' ? `: ${temporal.fault.message}` : ''}`;
}
