import type { History, PastRollout } from '../../api/history.ts';

const MOST_ROLLOUTS = 10;
const MOST_COMMANDS = 20;
const MOST_REJECTED = 100;
/** Every status write carries the history, and so does each cached object. */
export const LARGEST_HISTORY_BYTES = 16_000;

const sizeOf = (value: object) => Buffer.byteLength(JSON.stringify(value));

/** The newest part of a history. A mark stays for as long as its build is known, or has a rollout there. */
export function bounded(history: History, isKnown: (buildID: string) => boolean): History {
  const rollouts = history.rollouts.slice(-MOST_ROLLOUTS).map((rollout) => withFewerCommands(rollout, MOST_COMMANDS));
  const rejected = history.rejected
    ?.filter(({ buildID }) => isKnown(buildID) || rollouts.some((rollout) => rollout.buildID === buildID))
    .slice(-MOST_REJECTED);
  return { rollouts: fitting(rollouts, LARGEST_HISTORY_BYTES), rejected: rejected?.length ? rejected : undefined };
}

/** Old rollouts go first, and then the commands of the last. That rollout itself always stays. */
export function fitting(all: PastRollout[], bytes: number): PastRollout[] {
  let rollouts = all;
  while (rollouts.length > 1 && sizeOf(rollouts) > bytes) rollouts = rollouts.slice(1);
  for (let most = MOST_COMMANDS - 1; most > 0 && sizeOf(rollouts) > bytes; most--)
    rollouts = rollouts.map((rollout) => withFewerCommands(rollout, most));
  return rollouts;
}

/** Refused commands go first, so that a flood of them cannot push out who aborted. The newest always stays. */
function withFewerCommands(rollout: PastRollout, most: number): PastRollout {
  const { commands = [], omittedCommands = 0 } = rollout;
  const excess = commands.length - most;
  if (excess <= 0) return rollout;
  const weight = ({ accepted, nonce }: (typeof commands)[number]) =>
    // The record of a freeze would be added again for as long as it lasts.
    Number(accepted) + Number(nonce.startsWith('freeze@'));
  const dropped = commands
    .slice(0, -1)
    .sort((a, b) => weight(a) - weight(b))
    .slice(0, excess);
  const kept = commands.filter((command) => !dropped.includes(command));
  return { ...rollout, commands: kept, omittedCommands: omittedCommands + excess };
}
