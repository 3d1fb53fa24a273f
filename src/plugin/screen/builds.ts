import type { AutoscalingEntry } from '../../api/autoscaling.ts';
import { DEFAULT_GROUP } from '../../api/names.ts';
import type { CopyEntry, ResourceTemplate } from '../../api/resource-template.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { type Build, buildsOf, imagesOf } from '../../model/builds.ts';
import { buildOf, type Deployment, groupOf, isAsleep, wantedPods } from '../../model/deployments.ts';
import { counted, listed } from '../../support/text.ts';
import type { View } from '../view.ts';
import { labelled, type Paragraph, type Row } from './layout.ts';
import { nextFor } from './next.ts';
import { type Span, stateWord, styled } from './paint.ts';

const LABEL_WIDTH = 10;

/** The lower part of the screen: a branch for each build. */
export function buildRows(view: View, now: number): Row[] {
  const builds = withLeftovers(view);
  const branches = builds.flatMap((build, index) => {
    const [branch, trunk] = index === builds.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const sections: Record<string, Paragraph[]> = {
      pods: pods(view, build),
      scaling: view.object.status?.autoscaling?.filter(({ buildID }) => buildID === build.buildID).map(scaling) ?? [],
      pinned: [!!build.pinnedWorkflows && [counted(build.pinnedWorkflows, 'open workflow')]],
      outage: [!!build.outage && [styled('red', build.outage)]],
      missing: [!!build.missingConfig && [styled('red', listed(build.missingConfig))]],
      override: [!!build.override && [stateWord(build.override)]],
      attached: view.templates?.flatMap((template) => attached(template, build)) ?? [],
      next: nextFor(view.object, build, now).map((text) => [text]),
    };
    return [
      { lead: branch, hang: trunk, spans: headline(view.object, build) },
      ...Object.entries(sections).flatMap(([label, paragraphs]) => labelled(label, LABEL_WIDTH, paragraphs, trunk)),
    ];
  });
  return branches.length > 0 ? [{ lead: 'Builds', hang: '', spans: [] }, ...branches] : [];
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
  const ramp = status?.targetVersion?.rampPercentage;
  // The status gives a ramp's percentage only for the target.
  const rampElsewhere = status?.deprecatedVersions?.some((other) => other.status === 'Ramping');
  const share = build.status === 'Current' && !rampElsewhere ? 100 - (ramp ?? 0) : build.rampPercentage;
  return [
    styled('bold', build.buildID),
    '  ',
    stateWord(build.status),
    isTarget ? ', target' : '',
    isTarget && status?.rollout?.aborted ? styled('red', ', aborted') : '',
    share === undefined ? '' : `, ${Number(share.toFixed(2))}% of new workflows`,
  ];
}

function pods({ deployments }: View, build: Build): Paragraph[] {
  if (!deployments) return [];
  const own = deployments.filter((deployment) => buildOf(deployment) === build.buildID);
  if (own.length === 0) return [[styled(build.pinnedWorkflows ? 'red' : undefined, 'none: it has no Deployment')]];
  return own.toSorted((a, b) => groupOf(a).localeCompare(groupOf(b))).map((deployment) => podsOf(deployment, build));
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
