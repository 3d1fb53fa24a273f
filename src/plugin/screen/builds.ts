import type { AutoscalingEntry } from '../../api/autoscaling.ts';
import { counted, listed } from '../../support/text.ts';
import type { AttachedView, BuildView, PodsView, UnversionedView } from '../../view/builds.ts';
import type { Next } from '../../view/next.ts';
import { timeLeft } from '../../view/time.ts';
import type { WorkerView } from '../../view/worker.ts';
import { labelled, type Paragraph, type Row } from './layout.ts';
import { type Span, stateWord, styled, toned } from './paint.ts';
import { workflowLines } from './workflows.ts';

const LABEL_WIDTH = 10;

/** One build on the screen, or the unversioned workers. */
interface Branch {
  headline: Span[];
  sections: Record<string, Paragraph[]>;
  matters: boolean;
}

/** The lower part of the screen. When `brief`, the branches that matter come first, and the others are one line each. */
export function buildRows({ builds, unversioned }: WorkerView, now: number, brief = false): Row[] {
  const all = [
    ...builds.map((build) => branchOf(build, now)),
    ...(unversioned ? [unversionedBranch(unversioned)] : []),
  ];
  const branches = brief ? all.toSorted((a, b) => Number(b.matters) - Number(a.matters)) : all;
  const rows = branches.flatMap(({ headline, sections, matters }, index) => {
    const [branch, trunk] = index === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const details = brief && !matters ? [] : Object.entries(sections);
    return [
      { lead: branch, hang: trunk, spans: headline },
      ...details.flatMap(([label, paragraphs]) => labelled(label, LABEL_WIDTH, paragraphs, trunk)),
    ];
  });
  return rows.length > 0 ? [{ lead: 'Builds', hang: '', spans: [] }, ...rows] : [];
}

function branchOf(build: BuildView, now: number): Branch {
  const { buildID, status, isTarget, mark, share, pinnedWorkflows, outage, missingConfig, override } = build;
  return {
    headline: [
      styled('bold', buildID),
      '  ',
      stateWord(status),
      isTarget ? ', target' : '',
      mark ? styled('red', `, ${mark}`) : '',
      share === undefined ? '' : `, ${share}% of new workflows`,
    ],
    matters: build.matters,
    sections: {
      pods: pods(build),
      scaling: build.scaling.map(scaling),
      pinned: [!!pinnedWorkflows && [counted(pinnedWorkflows, 'open workflow')]],
      workflows: workflowLines(build.workflows),
      outage: [!!outage && [styled('red', outage)]],
      missing: [!!missingConfig && [styled('red', listed(missingConfig))]],
      override: [!!override && [stateWord(override.state), override.note ? `; ${override.note}` : '']],
      attached: build.attached.map(attached),
      next: build.next.map((next) => nextLine(next, now)),
    },
  };
}

function unversionedBranch({ share, workflows }: UnversionedView): Branch {
  return {
    headline: [styled('bold', 'unversioned'), share === undefined ? '' : `  ${share}% of new workflows`],
    sections: { workflows: workflowLines(workflows) },
    matters: !!workflows?.stuck,
  };
}

function pods({ pods: groups, pinnedWorkflows }: BuildView): Paragraph[] {
  if (groups?.length === 0) return [[styled(pinnedWorkflows ? 'red' : undefined, 'none: it has no Deployment')]];
  return groups?.map(podsLine) ?? [];
}

function podsLine({ group, ready, wanted, tone, toReplace, isDeleting, images }: PodsView): Span[] {
  return [
    group ? `${group}: ` : '',
    toned(tone, `${ready}/${wanted} ready`),
    toReplace > 0 ? `, ${toReplace} to be replaced` : '',
    isDeleting ? ', being deleted' : '',
    styled('dim', `  ${images.join(', ')}`),
  ];
}

function scaling({ workerGroup, state, replicas, backlog, dispatchRate, message }: AutoscalingEntry): Span[] {
  const figures = backlog === undefined ? '' : `, ${counted(backlog, 'task')} waiting, ${dispatchRate}/s dispatched`;
  return [
    workerGroup ? `${workerGroup}: ` : '',
    stateWord(state),
    ` at ${replicas}${figures}`,
    styled('dim', `  ${message}`),
  ];
}

function attached({ title, phase, replicas, readyReplicas = 0, finalizers, applyError }: AttachedView): Span[] {
  return [
    title,
    ...(phase ? [', ', stateWord(phase)] : []),
    replicas === undefined ? '' : `, ${readyReplicas}/${replicas} ready`,
    finalizers?.length ? styled('yellow', `, held by ${listed(finalizers)}`) : '',
    applyError ? styled('red', ` failed: ${applyError}`) : '',
  ];
}

function nextLine({ text, until, afterwards }: Next, now: number): Span[] {
  return [text, until ? ` (${timeLeft(until, now)})` : '', afterwards ? `, then ${afterwards}` : ''];
}
