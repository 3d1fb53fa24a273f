import type { Check } from '../../api/rollout-status.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { isObserved } from '../../model/builds.ts';
import { describeDeed } from '../../model/commands.ts';
import { conditionOf } from '../../model/conditions.ts';
import { counted, listed } from '../../support/text.ts';
import type { View } from '../view.ts';
import { labelled, type Paragraph, type Row } from './layout.ts';
import { moveLines, restartLines } from './old-builds.ts';
import { type Span, stateWord, styled } from './paint.ts';
import { since, timeLeft } from './time.ts';
import { culpritLines, linkLines } from './workflows.ts';

export const SUMMARY_LABEL_WIDTH = 10;
const BAR_WIDTH = 20;
const MOST_HELD_RECORDS = 3;

/** The other conditions repeat the phase. */
const SIDE_CONDITIONS = [
  'ConnectionHealthy',
  'PodsAvailable',
  'OverridesApplied',
  'ConfigPresent',
  'Autoscaling',
  'VersionCapacity',
  'NotificationsDelivered',
];

const MARKS = new Map([
  ['Passed', '✓'],
  ['Failed', '✗'],
]);

/** These give way first on a short screen. */
const BACKGROUND = ['Strategy', 'Records', 'Temporal', 'Hidden'];

/** The top of the screen: what is going on, and why. */
export function summaryRows(view: View, now: number, brief = false): Row[] {
  const { object } = view;
  const sections: Record<string, Paragraph[]> = {
    Name: [[styled('bold', object.metadata.name), ` in namespace ${object.metadata.namespace}`]],
    Phase: phase(object),
    Deletion: deletion(object, now),
    Frozen: frozen(object, now),
    Aborted: abortion(object, now),
    Warning: warnings(view),
    Strategy: strategy(object),
    Ramp: ramp(object, now),
    Replay: replay(object),
    Gate: gate(object),
    Analysis: analysis(object, now),
    Culprit: isAnalysisOver(object) ? [] : culpritLines(object, object.status?.rollout?.analysis?.culprit),
    Restart: restartLines(object),
    Move: moveLines(object, now),
    Records: records(object),
    Temporal: linkLines(object),
    Hidden: hidden(view),
  };
  return Object.entries(sections)
    .filter(([label]) => !brief || !BACKGROUND.includes(label))
    .flatMap(([label, paragraphs]) => labelled(label, SUMMARY_LABEL_WIDTH, paragraphs));
}

function phase(object: WorkerDeployment): Paragraph[] {
  const { phase, message } = object.status ?? {};
  if (!phase) return [[styled('yellow', 'none yet: the controller has not seen this object. Is it running?')]];
  return [
    [stateWord(phase), message ? `: ${message}` : ''],
    !isObserved(object) && [styled('yellow', 'This is out of date: the controller has not seen the last edit yet.')],
  ];
}

function deletion({ metadata, spec }: WorkerDeployment, now: number): Paragraph[] {
  if (!metadata.deletionTimestamp) return [];
  return [
    [
      `requested ${since(metadata.deletionTimestamp, now)} ago, under deletionPolicy ${spec?.deletionPolicy ?? 'Drain'}`,
    ],
    !!metadata.finalizers?.length && [`held by ${listed(metadata.finalizers)}`],
  ];
}

function frozen({ status }: WorkerDeployment, now: number): Paragraph[] {
  const freeze = status?.freeze;
  return [!!freeze && [styled('yellow', describeDeed(freeze, `froze the namespace ${since(freeze.since, now)} ago`))]];
}

function abortion({ metadata, status }: WorkerDeployment, now: number): Paragraph[] {
  const aborted = status?.rollout?.aborted;
  if (!aborted || metadata.deletionTimestamp) return [];
  const { by, time, message, heldOn = aborted.toUnversioned && 'unversioned workers' } = aborted;
  return [
    [styled('red', `${since(time, now)} ago, by ${by.toLowerCase()}`), heldOn ? `; routing is held on ${heldOn}` : ''],
    !status.message?.includes(message) && [message],
  ];
}

function warnings({ object, templates = [] }: View): Paragraph[] {
  const ours = SIDE_CONDITIONS.map((type) => conditionOf(object.status, type)).flatMap((condition) =>
    condition?.status === 'False' && condition.message ? condition.message : [],
  );
  // One that failed for a build is shown under that build.
  const attached = templates.flatMap((template) => {
    const ready = conditionOf(template.status, 'Ready');
    const shown = template.status?.versions?.some(({ applyError }) => applyError);
    return ready?.status === 'False' && !shown
      ? `WorkerResourceTemplate ${template.metadata.name}: ${ready.message || ready.reason}`
      : [];
  });
  const fresh = ours.filter((message) => !object.status?.message?.includes(message));
  return [...fresh, ...attached].map((message) => [styled('yellow', message)]);
}

function strategy({ metadata, spec, status }: WorkerDeployment): Paragraph[] {
  if (metadata.deletionTimestamp) return [];
  const { strategy = 'AllAtOnce', steps = [] } = spec?.rollout ?? {};
  if (strategy !== 'Progressive') return [[strategy]];
  const spans = steps.flatMap(({ rampPercentage, pauseDuration, gate }, index): Span[] => {
    const text = `${rampPercentage}% ${pauseDuration ? `for ${pauseDuration}` : 'until promoted'}${gate ? ' with gate' : ''}`;
    return [index + 1 === status?.rollout?.step?.number ? styled('bold', `[${text}]`) : text, ' → '];
  });
  return [['Progressive: ', ...spans, '100%']];
}

function ramp({ status }: WorkerDeployment, now: number): Paragraph[] {
  const percentage = status?.targetVersion?.rampPercentage;
  if (percentage === undefined) return [];
  // A small ramp must not look like none, nor a large one like all.
  const filled = Math.min(Math.max(Math.round((percentage / 100) * BAR_WIDTH), 1), BAR_WIDTH - 1);
  const bar = [styled('cyan', '█'.repeat(filled)), styled('dim', '░'.repeat(BAR_WIDTH - filled))];
  const { step, pausedSince } = status?.rollout ?? {};
  const clock = pausedSince
    ? `paused for ${since(pausedSince, now)}`
    : step && (step.endsAt ? timeLeft(step.endsAt, now) : 'until promoted');
  const details = [step && `step ${step.number} of ${step.of}`, clock].flatMap((text) => (text ? `, ${text}` : []));
  return [[...bar, ' ', styled('bold', `${percentage}%`), ...details]];
}

function replay({ status }: WorkerDeployment): Paragraph[] {
  return (status?.replay?.checks ?? []).map(({ state, purpose, buildID, message }) => [
    state === 'Running' ? styled('cyan', state) : stateWord(state),
    ` for the ${purpose.toLowerCase()}, on build ${buildID}${status?.message?.includes(message) ? '' : `: ${message}`}`,
  ]);
}

function gate({ status }: WorkerDeployment): Paragraph[] {
  return (status?.targetVersion?.testWorkflows ?? []).map((run) => [
    run.status === 'Running' ? styled('cyan', run.status) : stateWord(run.status),
    ` on queue ${run.taskQueue}`,
    run.status === 'Completed' ? '' : `, workflow ${run.workflowID}`,
  ]);
}

/** The last measurements stay in the status. Beside a build that is simply current they would read as news of it. */
function isAnalysisOver({ status }: WorkerDeployment): boolean {
  const { aborted, watch } = status?.rollout ?? {};
  if (aborted) return aborted.by !== 'Analysis';
  return status?.targetVersion?.status !== 'Ramping' && !watch;
}

function analysis(object: WorkerDeployment, now: number): Paragraph[] {
  if (isAnalysisOver(object)) return [];
  const { spec, status } = object;
  const { failures = 0, measurements = [] } = status?.rollout?.analysis ?? {};
  const settings = spec?.rollout?.analysis;
  const last = measurements.at(-1);
  if (!last) return [!!settings && status?.targetVersion?.rampPercentage !== undefined && ['no measurement yet']];
  const mark = ({ result }: Pick<Check, 'result'>) => stateWord(result, MARKS.get(result) ?? '?');
  const tolerated = settings?.failureLimit === undefined ? '' : `, ${settings.failureLimit} tolerated`;
  const when = ` ${since(last.time, now)} ago at ${last.rampPercentage}%`;
  return [
    [...measurements.map(mark), ' ', stateWord(last.result), `${when}; ${counted(failures, 'failure')}${tolerated}`],
    ...last.checks.map((check) => [mark(check), ` ${check.name}: ${check.message}`]),
  ];
}

function records({ status }: WorkerDeployment): Paragraph[] {
  const { limit, held = [] } = status?.versionRecords ?? {};
  if (limit === undefined) return [];
  const more = held.length - MOST_HELD_RECORDS;
  return [
    [`${status?.versionCount ?? 0} of ${limit} in Temporal`],
    ...held.slice(0, MOST_HELD_RECORDS).map(({ buildID, message }) => [`${buildID} cannot go yet: ${message}`]),
    more > 0 && [`and ${more} more, in status.versionRecords.held`],
  ];
}

function hidden({ deployments, templates }: View): Paragraph[] {
  return [
    !deployments && ['pods and images: you may not list Deployments'],
    !templates && ['attached resources: you may not list WorkerResourceTemplates'],
  ];
}
