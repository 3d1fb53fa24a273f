import type { LastCommand, RolloutStatus } from '../../api/rollout-status.ts';
import type { Context } from '../core/context.ts';

/** An accepted command says what happens now, and how it changes the rollout's state. */
export type Reply =
  { refused: string } | ({ state?: RolloutStatus } & Pick<LastCommand, 'message' | 'pinned' | 'workflows'>);

export function unknownBuild(buildID: string): Reply {
  return { refused: `there is no build ${buildID}; \`shiftboss history\` lists those that are known` };
}

export function withoutTemporal({ snapshot: { temporal } }: Context): Reply {
  return { refused: `Temporal cannot be read${temporal.outcome === 'failed' ? `: ${temporal.fault.message}` : ''}` };
}
