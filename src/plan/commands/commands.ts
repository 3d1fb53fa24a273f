import type { CommandRecord } from '../../api/history.ts';
import type { RolloutCommand } from '../../api/rollout-command.ts';
import { type Answer, answerTo, describeExpiry, isChecked, onlyReads, statusWith } from '../../model/commands.ts';
import { describeDeed } from '../../model/requesters.ts';
import { printable } from '../../support/text.ts';
import { fromTimestamp, toTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import { commandInAnnotation, commandInObject, type Received } from './inbox.ts';
import type { Reply } from './reply.ts';
import { runCommand, unmetNeed } from './verbs.ts';

/** Each asks Temporal something, and the pass waits for that. */
const MOST_READS_AT_ONCE = 3;

const isRead = ({ reading: { command } }: Received) => !!command && onlyReads(command);

/** Runs the commands that wait, up to the first that steers. Returns the record of that one, once it has its answer. */
export function planCommands(context: Context): CommandRecord | undefined {
  const { lastCommand, answeredAnnotation } = context.reported;
  const annotation = commandInAnnotation(context);
  const isAnswered = !!annotation && [lastCommand?.nonce, answeredAnnotation].includes(annotation.nonce);
  const objects = (context.snapshot.commands ?? []).map(commandInObject);
  const unanswered = objects.filter((received) => !handOnStoredAnswer(context, received, annotation));
  const waiting = annotation && !isAnswered ? [annotation, ...unanswered] : unanswered;

  const turn = nextTurn(
    context,
    waiting.filter((received) => !isRead(received)),
  );
  if (turn?.reply) {
    if (turn.received.object && isAnswered) context.answeredAnnotation = annotation.nonce;
    return storeAnswer(context, turn.received, turn.reply);
  }
  for (const received of waiting.filter(isRead).slice(0, MOST_READS_AT_ONCE)) {
    const reply = replyTo(context, received);
    if (!reply) continue;
    if (received.object) planAnswer(context, received.object, announced(context, received, reply));
    else storeAnswer(context, received, reply);
  }
  return undefined;
}

/** The steering command that this pass deals with. One that waits for a replay check must not keep an abort waiting. */
function nextTurn(context: Context, [first, second]: Received[]): { received: Received; reply?: Reply } | undefined {
  if (!first) return undefined;
  if (!second || !isChecked(first.reading.command)) return { received: first, reply: replyTo(context, first) };
  const { command, problem } = second.reading;
  const refused = command ? unmetNeed(context, command) : problem;
  if (refused) return { received: second, reply: { refused } };
  return { received: first, reply: { refused: 'it gave way to a later command' } };
}

/** Returns nothing while the command is still being carried out. */
function replyTo(context: Context, { reading, requester, object }: Received): Reply | undefined {
  if (!reading.command) return { refused: reading.problem };
  const expiresAt = context.fromClusterTime(fromTimestamp(object?.spec.expiresAt));
  if (object && expiresAt !== undefined && context.reached(expiresAt)) return { refused: describeExpiry(object) };
  return runCommand(context, { ...reading.command, ...requester });
}

/** The answer goes into the status in the same write as what was decided. That is what makes a command run once. */
function storeAnswer(context: Context, received: Received, reply: Reply): CommandRecord {
  const { nonce, reading, requester, object } = received;
  const answer = announced(context, received, reply);
  const verb = reading.command?.verb ?? object?.spec.verb;
  context.lastCommand = { nonce, verb, ...requester, ...answer };
  if (object) context.wakeAt(context.now + 1);
  else context.answeredAnnotation = undefined;
  const { accepted, message, time } = answer;
  return { nonce, verb: verb ?? 'unreadable', time, ...requester, accepted, message };
}

function announced(context: Context, { nonce, reading, requester }: Received, reply: Reply): Answer {
  const accepted = !('refused' in reply);
  const message = printable(accepted ? reply.message : reply.refused, 1000);
  const { pinned, workflows } = accepted ? reply : {};
  const [type, reason] = accepted ? (['Normal', 'CommandAccepted'] as const) : (['Warning', 'CommandRefused'] as const);
  const sender = requester.requestedBy || requester.reason ? `; ${describeDeed(requester, 'sent it')}` : '';
  const told = `${reading.command?.verb ?? 'command'}: ${message}${sender}`;
  context.notices.push({ type, reason, message: told, occurrence: nonce });
  return { accepted, message, time: toTimestamp(context.now), pinned, workflows };
}

/** Copies the answer to a RolloutCommand that has run already. Returns whether it has. */
function handOnStoredAnswer(context: Context, { nonce, object }: Received, annotation: Received | undefined): boolean {
  const stored = answerTo(nonce, context.reported);
  if (!object || !stored) return false;
  // An earlier release of the plugin would wait for ever on an annotation that `lastCommand` does not answer.
  if (annotation && annotation.nonce === context.reported.answeredAnnotation)
    context.act({ kind: 'removeCommandAnnotation', why: 'remove the annotation of a command that has been answered' });
  planAnswer(context, object, stored);
  return true;
}

function planAnswer(context: Context, { metadata: { name, uid } }: RolloutCommand, answer: Answer): void {
  context.act({ kind: 'answerCommand', name, uid, status: statusWith(answer), why: `answer RolloutCommand ${name}` });
}
