import type { LastCommand, RolloutStatus } from '../api/rollout-status.ts';
import type { Context } from './context.ts';

/** An accepted command says what happens now, and how it changes the rollout's state. */
export type Answer =
  { refused: string } | ({ state?: RolloutStatus } & Pick<LastCommand, 'message' | 'pinned' | 'workflows'>);

export function unknownBuild(buildID: string): Answer {
  return { refused: `there is no build ${buildID}; \`shiftboss history\` lists those that are known` };
}

export function withoutTemporal({ snapshot: { temporal } }: Context): Answer {
  return { refused: `Temporal cannot be read${temporal.outcome === 'failed' ? `: ${temporal.fault.message}` : ''}` };
}
