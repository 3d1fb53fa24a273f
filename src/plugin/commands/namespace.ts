import { unlessRefused } from '../ask.ts';
import type { CommandOptions } from '../options.ts';
import { type NamespaceRequest, sendNamespaceCommand } from '../sending/send.ts';
import type { Session } from '../session.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';

/** `freeze`, `thaw` and `notify test`. */
export async function sendToNamespace(
  session: Session,
  request: NamespaceRequest,
  { timeout, reason }: CommandOptions,
): Promise<boolean> {
  const onWait = (obstacle: string) => warn(`waiting: ${obstacle}`);
  const answer = await withPatience(timeout, (signal) =>
    sendNamespaceCommand(session, { ...request, reason }, { signal, timeoutMs: timeout, onWait }),
  );
  say(unlessRefused(answer).message);
  return true;
}
