import type { AutoscalingEntry } from '../api/autoscaling.ts';
import { DEFAULT_GROUP } from '../api/names.ts';
import type { CopyEntry, ResourceTemplate } from '../api/resource-template.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { type Build, buildsOf, imagesOf } from '../model/builds.ts';
import { buildOf, type Deployment, groupOf, isAsleep, wantedPods } from '../model/deployments.ts';
import { baseTemplateOf } from '../render/override.ts';
import { listed } from '../support/text.ts';
import { type Next, nextFor } from './next.ts';
import { markOf, type NamedBuild } from './row.ts';
import type { Sources } from './sources.ts';
import type { Tone } from './tone.ts';
import { trafficOf } from './traffic.ts';
import { type OpenWorkflows, openWorkflowsOf } from './workflows.ts';

export interface BuildView extends NamedBuild {
  /** Temporal's word, or Retired. */
  status: string;
  isTarget: boolean;
  /** Whether something is wrong with it, or it is the one that is being rolled out. */
  matters: boolean;
  /** Its percentage of new workflows. */
  share?: number;
  /** One for each Deployment. Absent when the user may not read those. */
  pods?: PodsView[];
  scaling: AutoscalingEntry[];
  pinnedWorkflows?: number;
  workflows?: OpenWorkflows;
  outage?: string;
  missingConfig?: string[];
  override?: { state: string; note?: string };
  attached: AttachedView[];
  next: Next[];
}

export interface PodsView {
  /** Absent when the spec has no groups. */
  group?: string;
  ready: number;
  wanted: number;
  tone: Tone;
  toReplace: number;
  isDeleting: boolean;
  images: string[];
}

/** A build's copy of a resource template. */
export interface AttachedView
  extends Pick<CopyEntry, 'phase' | 'replicas' | 'readyReplicas' | 'finalizers' | 'applyError'> {
  title: string;
}

export interface UnversionedView {
  share?: number;
  workflows?: OpenWorkflows;
}

export function buildViews(sources: Sources): BuildView[] {
  const { object, deployments, templates = [] } = sources;
  const { metadata, status } = object;
  const traffic = trafficOf(object);
  return withLeftovers(sources).map((build) => {
    const { buildID, pinnedWorkflows, outage, missingConfig, override } = build;
    const own = deployments?.filter((deployment) => buildOf(deployment) === buildID);
    return {
      buildID,
      mark: markOf(status, buildID),
      status: build.status,
      isTarget: buildID === status?.targetVersion?.buildID && !metadata.deletionTimestamp,
      matters: matters(object, build),
      share: traffic.find((share) => share.buildID === buildID)?.percentage,
      pods: own
        ?.toSorted((a, b) => groupOf(a).localeCompare(groupOf(b)))
        .map((deployment) => podsOf(deployment, build)),
      scaling: status?.autoscaling?.filter((entry) => entry.buildID === buildID) ?? [],
      pinnedWorkflows,
      workflows: openWorkflowsOf(object, buildID),
      outage,
      missingConfig,
      override: override ? { state: override, note: replacedImages(own ?? [], override) } : undefined,
      attached: templates.flatMap((template) => attachedTo(buildID, template)),
      next: nextFor(object, build),
    };
  });
}

export function unversionedView(object: WorkerDeployment): UnversionedView | undefined {
  const share = trafficOf(object).find(({ buildID }) => buildID === undefined)?.percentage;
  const workflows = openWorkflowsOf(object, undefined);
  return share === undefined && !workflows ? undefined : { share, workflows };
}

/** A build may have left the status while a copy of its own is still held, perhaps holding up a deletion. */
function withLeftovers({ object, templates = [] }: Sources): Build[] {
  const builds = buildsOf(object);
  const withCopies = new Set(templates.flatMap(({ status }) => status?.versions ?? []).map(({ buildID }) => buildID));
  const leftovers = [...withCopies].filter((buildID) => !builds.some((build) => build.buildID === buildID));
  return [...builds, ...leftovers.map((buildID) => ({ buildID, status: 'Retired' }))];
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

function podsOf(deployment: Deployment, { pinnedWorkflows }: Build): PodsView {
  const { replicas = 0, readyReplicas: ready = 0, updatedReplicas = 0 } = deployment.status ?? {};
  const wanted = wantedPods(deployment);
  const group = groupOf(deployment);
  const isStarved = ready === 0 && (wanted > 0 || (!!pinnedWorkflows && !isAsleep(deployment)));
  const tone = ready < wanted ? 'warning' : 'neutral';
  return {
    group: group === DEFAULT_GROUP ? undefined : group,
    ready,
    wanted,
    tone: isStarved ? 'bad' : tone,
    toReplace: Math.max(replicas - updatedReplicas, 0),
    isDeleting: !!deployment.metadata.deletionTimestamp,
    images: imagesOf([deployment.spec?.template]),
  };
}

/** The pods show the images that the Deployment asks for, which an override may have changed. */
function replacedImages(deployments: Deployment[], override: string): string | undefined {
  const asked = imagesOf(deployments.map(({ spec }) => spec?.template));
  const replaced = imagesOf(deployments.map(baseTemplateOf)).filter((image) => !asked.includes(image));
  if (replaced.length === 0) return undefined;
  const lag = override === 'Applied' ? '' : ', which pods that are not replaced yet may still run';
  return `the build's own image is ${listed(replaced)}${lag}`;
}

function attachedTo(buildID: string, { metadata, spec, status }: ResourceTemplate): AttachedView[] {
  const copies = status?.versions?.filter((copy) => copy.buildID === buildID) ?? [];
  return copies.map(
    ({ kind = spec?.template?.kind, resourceName, phase, replicas, readyReplicas, finalizers, applyError }) => ({
      title: `${kind} ${resourceName ?? `from template ${metadata.name}`}`,
      phase,
      replicas,
      readyReplicas,
      finalizers,
      applyError,
    }),
  );
}
