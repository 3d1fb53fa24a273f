import proto, { type temporal } from '@temporalio/proto';
import type { Outcome } from '../model/replay-outcome.ts';
import { valueAt } from '../support/json.ts';
import { FENCE_LENGTH } from './probes.ts';

// No SDK promises its wording. If that changes, good builds stop passing, and bad ones do not start to.

type Failure = temporal.api.failure.v1.IFailure;

/** What a worker did with a probe. */
export interface Answer {
  /** Of the task, of the query, or of the workflow, for a worker that is set to fail workflows. */
  failure?: Failure;
  /** A `WorkflowTaskFailedCause`. */
  cause?: number;
  closesRun?: boolean;
}

const NON_DETERMINISTIC =
  proto.temporal.api.enums.v1.WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR;

// In each list: Go, Java, and the core under Python, TypeScript, .NET and Ruby. The first group is an event's ID.
const NO_COMMAND_FOR = [
  /missing replay command for WorkflowPropertiesModified: \(EventId:(\d+),/,
  /No command scheduled that corresponds to event_id: (\d+)\s/,
  /No command scheduled for event HistoryEvent\(id: (\d+),/,
];
const OTHER_COMMAND_FOR = [
  /history event is WorkflowPropertiesModified: \(EventId:(\d+),/,
  /Event (\d+) of type EVENT_TYPE_WORKFLOW_PROPERTIES_MODIFIED does not/,
  /does not handle this event: HistoryEvent\(id: (\d+),/,
];
const UNKNOWN_TYPE =
  /unable to find workflow type|Unknown workflow type|is not registered on this worker|no such function is exported/;
const MEMO_EVENT = /workflow_?properties_?modified/i;
const ANY_EVENT = /(?:EventId:|event_id: |[Ee]vent |HistoryEvent\(id: |scheduleEventID: |position )(\d+)/;

function idIn(text: string, patterns: RegExp[]): number | undefined {
  const id = patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return id === undefined ? undefined : Number(id);
}

/** Undefined when the worker has encrypted what would tell a pass from a mismatch. */
export function readFencedAnswer(answer: Answer, fenceID: number): Outcome | undefined {
  const { text, isEncrypted } = wordsOf(answer.failure);
  const isFence = (id: number | undefined) => id !== undefined && id >= fenceID && id < fenceID + FENCE_LENGTH;
  const missing = idIn(text, NO_COMMAND_FOR);
  if (missing === fenceID) return { cause: 'replays' };
  if (isEncrypted && (answer.cause === NON_DETERMINISTIC || answer.closesRun)) return undefined;
  if (isFence(missing) || isFence(idIn(text, OTHER_COMMAND_FOR)))
    return { cause: 'extraCommand', eventID: fenceID - 1, text };
  const numbers = text.match(/\d+/g)?.map(Number) ?? [];
  if (MEMO_EVENT.test(text) && numbers.some(isFence)) return { cause: 'unknownWording', text };
  if (answer.closesRun && !isMismatch(answer, text)) return { cause: 'endsEarly', eventID: fenceID - 1, text };
  return answer.failure ? failureIn(answer, text, fenceID - 1) : { cause: 'noCommand' };
}

export function readQueryAnswer(answer: Answer, lastEventID: number): Outcome {
  return answer.failure ? failureIn(answer, wordsOf(answer.failure).text, lastEventID) : { cause: 'replays' };
}

const isMismatch = ({ cause }: Answer, text: string) => cause === NON_DETERMINISTIC || text.includes('TMPRL1100');

function failureIn(answer: Answer, text: string, lastEventID: number): Outcome {
  if (!isMismatch(answer, text)) return { cause: UNKNOWN_TYPE.test(text) ? 'unknownType' : 'throws', text };
  const eventID = idIn(text, [ANY_EVENT]);
  return { cause: 'mismatch', eventID: eventID && eventID <= lastEventID ? eventID : undefined, text };
}

/** The messages of a failure and of its causes. */
function wordsOf(failure: Failure | undefined): { text: string; isEncrypted: boolean } {
  const messages: string[] = [];
  let isEncrypted = false;
  for (let link: Failure | null | undefined = failure; link; link = link.cause) {
    const encoded = link.encodedAttributes && messageIn(link.encodedAttributes);
    isEncrypted ||= !!link.encodedAttributes && encoded === undefined;
    messages.push(encoded ?? link.message ?? '');
  }
  return { text: messages.join('\n'), isEncrypted };
}

function messageIn({ metadata, data }: temporal.api.common.v1.IPayload): string | undefined {
  if (Buffer.from(metadata?.encoding ?? []).toString() !== 'json/plain') return undefined;
  try {
    const message = valueAt(JSON.parse(Buffer.from(data ?? []).toString()), 'message');
    return typeof message === 'string' ? message : undefined;
  } catch {
    return undefined;
  }
}
