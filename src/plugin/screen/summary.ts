import type { Check } from '../../api/rollout-status.ts';
import { describeDeed } from '../../model/requesters.ts';
import { counted, listed } from '../../support/text.ts';
import { since, timeLeft } from '../../view/time.ts';
import { toneOfRun } from '../../view/tone.ts';
import type { WorkerView } from '../../view/worker.ts';
import { labelled, type Paragraph, type Row } from './layout.ts';
import { type Span, stateWord, styled, toned } from './paint.ts';
import { culpritLines } from './workflows.ts';

export const SUMMARY_LABEL_WIDTH = 10;
const BAR_WIDTH = 20;
const MOST_HELD_RECORDS = 3;

const MARKS = new Map([
  ['Passed', '✓'],
  ['Failed', '✗'],
]);

/** These give way first on a short screen. */
const BACKGROUND = ['Strategy', 'Records', 'Temporal', 'Hidden'];

/** The top of the screen: what is going on, and why. */
export function summaryRows(view: WorkerView, now: number, brief = false): Row[] {
  const { freeze, move, temporalURL } = view;
  const sections: Record<string, Paragraph[]> = {
    Name: [[styled('bold', view.name), ` in namespace ${view.namespace}`]],
    Phase: phase(view),
    Deletion: deletion(view, now),
    Frozen: [freeze && [styled('yellow', describeDeed(freeze, `froze the namespace ${since(freeze.since, now)} ago`))]],
    Aborted: abortion(view, now),
    Warning: view.warnings.map((message) => [styled('yellow', message)]),
    Strategy: strategy(view),
    Ramp: ramp(view, now),
    Replay: replay(view),
    Gate: gate(view),
    Analysis: analysis(view, now),
    Culprit: culpritLines(view.analysis?.culprit),
    Restart: view.restart.map((line) => [line]),
    Move: [
      move && [
        styled(move.hasTrouble ? 'yellow' : undefined, move.text),
        move.endedAt ? ` (${since(move.endedAt, now)} ago)` : '',
      ],
    ],
    Records: records(view),
    Temporal: [!!temporalURL && [temporalURL]],
    Hidden: view.hidden.map((line) => [line]),
  };
  return Object.entries(sections)
    .filter(([label]) => !brief || !BACKGROUND.includes(label))
    .flatMap(([label, paragraphs]) => labelled(label, SUMMARY_LABEL_WIDTH, paragraphs));
}

function phase({ phase, message, isObserved }: WorkerView): Paragraph[] {
  if (!phase) return [[styled('yellow', 'none yet: the controller has not seen this object. Is it running?')]];
  return [
    [stateWord(phase), message ? `: ${message}` : ''],
    !isObserved && [styled('yellow', 'This is out of date: the controller has not seen the last edit yet.')],
  ];
}

function deletion({ deletion }: WorkerView, now: number): Paragraph[] {
  if (!deletion) return [];
  const { requestedAt, policy, finalizers } = deletion;
  return [
    [`requested ${since(requestedAt, now)} ago, under deletionPolicy ${policy}`],
    finalizers.length > 0 && [`held by ${listed(finalizers)}`],
  ];
}

function abortion({ aborted }: WorkerView, now: number): Paragraph[] {
  if (!aborted) return [];
  const { by, time, evidence, heldOn } = aborted;
  return [
    [styled('red', `${since(time, now)} ago, by ${by}`), heldOn ? `; routing is held on ${heldOn}` : ''],
    !!evidence && [evidence],
  ];
}

function strategy({ deletion, strategy, timeline, step }: WorkerView): Paragraph[] {
  if (deletion) return [];
  if (strategy !== 'Progressive') return [[strategy]];
  const steps = timeline.filter(({ kind }) => kind === 'step');
  const spans = steps.flatMap(({ title, detail }, index): Span[] => {
    const text = `${title} ${detail}`;
    return [index + 1 === step?.number ? styled('bold', `[${text}]`) : text, ' → '];
  });
  return [['Progressive: ', ...spans, '100%']];
}

function ramp({ ramp: percentage, step, pausedSince }: WorkerView, now: number): Paragraph[] {
  if (percentage === undefined) return [];
  // A small ramp must not look like none, nor a large one like all.
  const filled = Math.min(Math.max(Math.round((percentage / 100) * BAR_WIDTH), 1), BAR_WIDTH - 1);
  const bar = [styled('cyan', '█'.repeat(filled)), styled('dim', '░'.repeat(BAR_WIDTH - filled))];
  const clock = pausedSince
    ? `paused for ${since(pausedSince, now)}`
    : step && (step.endsAt ? timeLeft(step.endsAt, now) : 'until promoted');
  const details = [step && `step ${step.number} of ${step.of}`, clock].flatMap((text) => (text ? `, ${text}` : []));
  return [[...bar, ' ', styled('bold', `${percentage}%`), ...details]];
}

function replay(view: WorkerView): Paragraph[] {
  return view.replays.map(({ state, purpose, buildID, message }) => [
    toned(toneOfRun(state), state),
    ` for the ${purpose}, on build ${buildID}${view.message?.includes(message) ? '' : `: ${message}`}`,
  ]);
}

function gate({ gates }: WorkerView): Paragraph[] {
  return gates.map(({ status, taskQueue, workflow }) => [
    toned(toneOfRun(status), status),
    ` on queue ${taskQueue}`,
    status === 'Completed' ? '' : `, workflow ${workflow.id}`,
  ]);
}

function analysis({ analysis, ramp }: WorkerView, now: number): Paragraph[] {
  if (!analysis) return [];
  const { failures, tolerated, measurements } = analysis;
  const last = measurements.at(-1);
  if (!last) return [ramp !== undefined && ['no measurement yet']];
  const mark = ({ result }: Pick<Check, 'result'>) => stateWord(result, MARKS.get(result) ?? '?');
  const when = ` ${since(last.time, now)} ago at ${last.rampPercentage}%`;
  const count = `${counted(failures, 'failure')}${tolerated === undefined ? '' : `, ${tolerated} tolerated`}`;
  return [
    [...measurements.map(mark), ' ', stateWord(last.result), `${when}; ${count}`],
    ...last.checks.map((check) => [mark(check), ` ${check.name}: ${check.message}`]),
  ];
}

function records({ records }: WorkerView): Paragraph[] {
  if (!records) return [];
  const { count, limit, held } = records;
  const more = held.length - MOST_HELD_RECORDS;
  return [
    [`${count} of ${limit} in Temporal`],
    ...held.slice(0, MOST_HELD_RECORDS).map(({ buildID, message }) => [`${buildID} cannot go yet: ${message}`]),
    more > 0 && [`and ${more} more, in status.versionRecords.held`],
  ];
}
