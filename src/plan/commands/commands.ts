import { COMMAND_ANNOTATION, readCommand } from '../../api/command.ts';
import { sha256Hex } from '../../support/hash.ts';
import { printable } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { runCommand } from './verbs.ts';

/** Runs the operator's command, if there is one that has not been answered. */
export function planCommand(context: Context): void {
  const annotation = context.snapshot.object.metadata.annotations?.[COMMAND_ANNOTATION];
  if (annotation === undefined) return;
  const reading = readCommand(annotation);
  const { command } = reading;
  const nonce = command ? command.nonce : (reading.nonce ?? sha256Hex(annotation).slice(0, 16));
  if (nonce === context.reported.lastCommand?.nonce) return;

  const reply = command ? runCommand(context, command) : { refused: reading.problem };
  if (!reply) return;
  const accepted = !('refused' in reply);
  const message = printable(accepted ? reply.message : reply.refused, 1000);
  const { pinned, workflows } = accepted ? reply : {};
  context.lastCommand = {
    nonce,
    verb: command?.verb,
    accepted,
    message,
    time: toTimestamp(context.now),
    pinned,
    workflows,
  };
  const [type, reason] = accepted ? (['Normal', 'CommandAccepted'] as const) : (['Warning', 'CommandRefused'] as const);
  context.notices.push({ type, reason, message: `${command?.verb ?? 'command'}: ${message}`, occurrence: nonce });
}
