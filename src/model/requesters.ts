import type { Requester } from '../api/history.ts';

// Commands and their senders, in words.

export function describeUser({ requestedBy, verified }: Requester): string {
  if (!requestedBy) return 'an operator';
  return verified ? requestedBy : `${requestedBy} (unverified)`;
}

/** As in `alice aborted it ("checkout errors")`. */
export function describeDeed(requester: Requester, deed: string): string {
  return `${describeUser(requester)} ${deed}${requester.reason ? ` ("${requester.reason}")` : ''}`;
}

const AS_TYPED = new Map([
  ['cancelMove', 'move --cancel'],
  ['skipReplay', 'skip-replay'],
  ['notifyTest', 'notify test'],
]);

/** A verb as it is written on the command line. */
export const asTyped = (verb: string) => AS_TYPED.get(verb) ?? verb;
