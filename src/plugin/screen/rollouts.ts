import type { CommandRecord, PastRollout } from '../../api/history.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { asTyped, describeUser } from '../../model/requesters.ts';
import { isInPlace } from '../../model/history.ts';
import { counted } from '../../support/text.ts';
import { labelled, layOut, type Row } from './layout.ts';
import { type Span, stateWord, styled } from './paint.ts';
import { lasted } from '../../view/time.ts';
import type { Screen } from './tree.ts';

const LABEL_WIDTH = 10;

/** The lower part of `shiftboss history`: each rollout with its commands, oldest first. */
export function renderRollouts({ status }: WorkerDeployment, { width, colour }: Screen): string {
  const rollouts = status?.history?.rollouts ?? [];
  const rows = rollouts.flatMap((rollout, index) => rowsOf(rollout, index === rollouts.length - 1));
  return rows.length > 0 ? `\n${layOut([{ lead: 'Rollouts', hang: '', spans: [] }, ...rows], width, colour)}` : '';
}

function rowsOf(rollout: PastRollout, isLast: boolean): Row[] {
  const { buildID, outcome, previousBuildID, images, evidence, commands = [], omittedCommands } = rollout;
  const [branch, trunk] = isLast ? ['└─ ', '   '] : ['├─ ', '│  '];
  const replacing = previousBuildID ? `, ${isInPlace(rollout) ? 'in place' : `from ${previousBuildID}`}` : '';
  const sections = {
    time: [[timeSpan(rollout)]],
    images: [images.length > 0 && [images.join(', ')]],
    evidence: [!!evidence && [evidence]],
    commands: [
      !!omittedCommands && [`${counted(omittedCommands, 'more command')} not kept`],
      ...commands.map(commandLine),
    ],
  };
  return [
    { lead: branch, hang: trunk, spans: [styled('bold', buildID), '  ', stateWord(outcome), replacing] },
    ...Object.entries(sections).flatMap(([label, paragraphs]) => labelled(label, LABEL_WIDTH, paragraphs, trunk)),
  ];
}

function timeSpan({ startedAt, endedAt }: PastRollout): string {
  if (!endedAt) return `since ${startedAt}`;
  return `${startedAt} to ${endedAt} (${lasted(startedAt, endedAt)})`;
}

function commandLine(command: CommandRecord): Span[] {
  const { time, verb, reason, accepted, message } = command;
  return [
    styled('dim', `${time} `),
    styled('bold', asTyped(verb)),
    ` by ${describeUser(command)}`,
    reason ? `: "${reason}"` : '',
    accepted ? '' : styled('red', ` (refused: ${message})`),
  ];
}
