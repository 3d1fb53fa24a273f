import type { AutoscalingEntry } from '../../api/autoscaling.ts';
import { DEFAULT_GROUP } from '../../api/names.ts';
import type { CopyEntry, ResourceTemplate } from '../../api/resource-template.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { type Build, buildsOf, imagesOf } from '../../model/builds.ts';
import { buildOf, type Deployment, groupOf, isAsleep, wantedPods } from '../../model/deployments.ts';
import { rejectionOf } from '../../model/history.ts';
import { baseTemplateOf } from '../../render/override.ts';
import { counted, listed } from '../../support/text.ts';
import type { View } from '../view.ts';
import { labelled, type Paragraph, type Row } from './layout.ts';
import { nextFor } from './next.ts';
import { type Span, stateWord, styled } from './paint.ts';
import { workflowLines } from './workflows.ts';

const LABEL_WIDTH = 10;

/** One build on the screen, or the unversioned workers. */
interface Branch {
  headline: Span[];
  sections: Record<string, Paragraph[]>;
  /** Whether something is wrong with it, or it is the one that is being rolled out. */
  matters: boolean;
}

/** The lower part of the screen. When `brief`, the branches that matter come first, and the others are one line each. */
export function buildRows(view: View, now: number, brief = false): Row[] {
  const all = [...withLeftovers(view).map((build) => branchOf(view, build, now)), ...unversionedBranch(view.object)];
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

function branchOf(view: View, build: Build, now: number): Branch {
  const { object } = view;
  return {
    headline: headline(object, build),
    matters: matters(object, build),
    sections: {
      pods: pods(view, build),
      scaling: object.status?.autoscaling?.filter(({ buildID }) => buildID === build.buildID).map(scaling) ?? [],
      pinned: [!!build.pinnedWorkflows && [counted(build.pinnedWorkflows, 'open workflow')]],
      workflows: workflowLines(object, build.buildID),
      outage: [!!build.outage && [styled('red', build.outage)]],
      missing: [!!build.missingConfig && [styled('red', listed(build.missingConfig))]],
      override: [!!build.override && [stateWord(build.override), replacedImages(view, build)]],
      attached: view.templates?.flatMap((template) => attached(template, build)) ?? [],
      next: nextFor(object, build, now).map((text) => [text]),
    },
  };
}

function matters({ metadata, status = {} }: WorkerDeployment, build: Build): boolean {
  const { buildID, outage, missingConfig, override = 'Applied', pinnedWorkflows } = build;
  const { targetVersion, rollout, move, restart, workflows = [] } = status;
  const inMotion = [
    targetVersion?.status !== 'Current' && targetVersion?.buildID,
    rollout?.aborted?.heldOn,
    move?.state === 'Moving' && move.from,
    restart?.builds[0],
  ];
  const isStuck = workflows.some((entry) => entry.buildID === buildID && entry.stuck > 0);
  const holdsDeletion = !!metadata.deletionTimestamp && !!pinnedWorkflows;
  return (
    inMotion.includes(buildID) || isStuck || holdsDeletion || !!outage || !!missingConfig || override !== 'Applied'
  );
}

/** While no build is current, unversioned workers get whatever a ramp leaves. */
function unversionedBranch(object: WorkerDeployment): Branch[] {
  const { currentVersion, targetVersion, rollout, workflows } = object.status ?? {};
  const ramp = targetVersion?.rampPercentage;
  const hasShare = !currentVersion && (!!rollout?.replacesUnversioned || ramp !== undefined);
  const entry = workflows?.find(({ buildID }) => buildID === undefined);
  if (!hasShare && !entry) return [];
  const share = hasShare ? `  ${Number((100 - (ramp ?? 0)).toFixed(2))}% of new workflows` : '';
  const sections = { workflows: workflowLines(object, undefined) };
  return [{ headline: [styled('bold', 'unversioned'), share], sections, matters: !!entry?.stuck }];
}

/** A build may have left the status while a copy of its own is still held, perhaps holding up a deletion. */
function withLeftovers({ object, templates = [] }: View): Build[] {
  const builds = buildsOf(object);
  const withCopies = new Set(templates.flatMap(({ status }) => status?.versions ?? []).map(({ buildID }) => buildID));
  const leftovers = [...withCopies].filter((buildID) => !builds.some((build) => build.buildID === buildID));
  return [...builds, ...leftovers.map((buildID) => ({ buildID, status: 'Retired' }))];
}

function headline({ metadata, status }: WorkerDeployment, build: Build): Span[] {
  const isTarget = build.buildID === status?.targetVersion?.buildID && !metadata.deletionTimestamp;
  const rejection = rejectionOf(status?.history, build.buildID)?.outcome.toLowerCase();
  const mark = isTarget && status?.rollout?.aborted ? 'aborted' : rejection;
  const ramp = status?.targetVersion?.rampPercentage;
  // The status gives a ramp's percentage only for the target.
  const rampElsewhere = status?.deprecatedVersions?.some((other) => other.status === 'Ramping');
  const share = build.status === 'Current' && !rampElsewhere ? 100 - (ramp ?? 0) : build.rampPercentage;
  return [
    styled('bold', build.buildID),
    '  ',
    stateWord(build.status),
    isTarget ? ', target' : '',
    mark ? styled('red', `, ${mark}`) : '',
    share === undefined ? '' : `, ${Number(share.toFixed(2))}% of new workflows`,
  ];
}

function pods({ deployments }: View, build: Build): Paragraph[] {
  if (!deployments) return [];
  const own = deployments.filter((deployment) => buildOf(deployment) === build.buildID);
  if (own.length === 0) return [[styled(build.pinnedWorkflows ? 'red' : undefined, 'none: it has no Deployment')]];
  return own.toSorted((a, b) => groupOf(a).localeCompare(groupOf(b))).map((deployment) => podsOf(deployment, build));
}

/** The `pods` line has the images that the Deployment asks for, which an override may have changed. */
function replacedImages({ deployments = [] }: View, { buildID, override }: Build): string {
  const own = deployments.filter((deployment) => buildOf(deployment) === buildID);
  const [built, asked] = [imagesOf(own.map(baseTemplateOf)), imagesOf(own.map(({ spec }) => spec?.template))];
  const replaced = built.filter((image) => !asked.includes(image));
  if (replaced.length === 0) return '';
  const lag = override === 'Applied' ? '' : ', which pods that are not replaced yet may still run';
  return `; the build's own image is ${listed(replaced)}${lag}`;
}

function podsOf(deployment: Deployment, { pinnedWorkflows }: Build): Span[] {
  const { replicas = 0, readyReplicas = 0, updatedReplicas = 0 } = deployment.status ?? {};
  const wanted = wantedPods(deployment);
  const group = groupOf(deployment);
  const starved = readyReplicas === 0 && (wanted > 0 || (!!pinnedWorkflows && !isAsleep(deployment)));
  return [
    group === DEFAULT_GROUP ? '' : `${group}: `,
    styled(starved ? 'red' : readyReplicas < wanted ? 'yellow' : undefined, `${readyReplicas}/${wanted} ready`),
    replicas > updatedReplicas ? `, ${replicas - updatedReplicas} to be replaced` : '',
    deployment.metadata.deletionTimestamp ? ', being deleted' : '',
    styled('dim', `  ${imagesOf([deployment.spec?.template]).join(', ')}`),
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

function attached(template: ResourceTemplate, build: Build): Paragraph[] {
  const copies = template.status?.versions?.filter(({ buildID }) => buildID === build.buildID) ?? [];
  return copies.map((copy) => copyOf(template, copy));
}

function copyOf({ metadata, spec }: ResourceTemplate, copy: CopyEntry): Span[] {
  const {
    kind = spec?.template?.kind,
    resourceName,
    phase,
    replicas,
    readyReplicas = 0,
    finalizers,
    applyError,
  } = copy;
  return [
    `${kind} ${resourceName ?? `from template ${metadata.name}`}`,
    ...(phase ? [', ', stateWord(phase)] : []),
    replicas === undefined ? '' : `, ${readyReplicas}/${replicas} ready`,
    finalizers?.length ? styled('yellow', `, held by ${listed(finalizers)}`) : '',
    applyError ? styled('red', ` failed: ${applyError}`) : '',
  ];
}
