import * as z from 'zod';
import { parseCommand } from '../api/command.ts';
import { LONGEST_REASON } from '../api/names.ts';
import { isChecked } from '../model/commands.ts';
import type { Waiting } from '../plugin/sending/by-object.ts';
import { sendCommand, sendNamespaceCommand } from '../plugin/sending/send.ts';
import type { Session } from '../plugin/session.ts';
import { systemClock } from '../support/clock.ts';
import { Refusal } from './http.ts';
import type { CommandAnswer } from './protocol.ts';

const ANSWER_MS = 30_000;
const CHECKED_ANSWER_MS = 15 * 60_000;

/** The page must name the object that it shows, or a command could reach a later one of the same name. */
const bound = z.looseObject({ uid: z.string() });
const aboutNamespace = z.strictObject({
  verb: z.enum(['freeze', 'thaw']),
  reason: z.string().max(LONGEST_REASON).optional(),
});

/** Sends a command just as the page composed it, in the same way as the plugin. Closing the page does not withdraw it. */
export async function runCommand(session: Session, name: string, body: unknown): Promise<CommandAnswer> {
  const forNamespace = aboutNamespace.safeParse(body).data;
  if (forNamespace) return within(ANSWER_MS, (waiting) => sendNamespaceCommand(session, forNamespace, waiting));

  const fields = bound.safeParse(body).data;
  if (!fields) throw new Refusal(400, 'the command must be a JSON object with a verb, a buildID and a uid');
  const { command, problem } = parseCommand({ ...fields, nonce: 'none', requestedBy: undefined }, 'the command');
  if (!command) throw new Refusal(400, problem);
  const { nonce: _, ...request } = command;
  const timeoutMs = isChecked(command) ? CHECKED_ANSWER_MS : ANSWER_MS;
  return within(timeoutMs, (waiting) => sendCommand(session, name, { ...waiting, compose: () => request }));
}

async function within(timeoutMs: number, send: (waiting: Waiting) => Promise<CommandAnswer>): Promise<CommandAnswer> {
  const patience = new AbortController();
  const cancel = systemClock.after(timeoutMs, () => patience.abort('timed out'));
  const { accepted, message } = await send({ signal: patience.signal, timeoutMs, onWait() {} }).finally(cancel);
  return { accepted, message };
}
