import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { Connection } from '../../api/connection.ts';
import { referredConnection } from '../../api/connection-ref.ts';
import { readSpec } from '../../api/desired.ts';
import { formatDuration } from '../../api/duration.ts';
import { ineffectiveFields } from '../../api/ineffective.ts';
import { excessOfPatch } from '../../api/limits.ts';
import { DEFAULT_GROUP } from '../../api/names.ts';
import type { ResourceTemplate } from '../../api/resource-template.ts';
import { isAutoscaler, TEMPLATE_WARNINGS } from '../../api/template-rules.ts';
import { type WorkerDeployment, workerDeploymentSpec } from '../../api/worker-deployment.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { groupsOf, workerNameOf } from '../../model/templates.ts';
import { parseImage } from '../../render/image.ts';
import { type Given, ownVariables } from '../../render/own-variables.ts';
import { identityVariables } from '../../render/pod-template.ts';
import { strategicMerge } from '../../render/strategic-merge.ts';
import { messageOf } from '../../support/errors.ts';
import type { JsonMap } from '../../support/json.ts';
import { type Path, type Remark, warningAt } from './finding.ts';
import { brokenRules } from './object.ts';

interface Pods {
  group: string;
  path: Path;
  replicas?: number;
  autoscaling?: object;
  /** Of what holds `autoscaling`. */
  parent: Path;
  template?: PodTemplateSpec;
}

/** The valid objects in any of the files. */
export interface Neighbours {
  templates: ResourceTemplate[];
  /** Both kinds. */
  connections: Connection[];
}

/** Warnings about a valid object. */
export function adviceFor(kind: string | undefined, object: object, neighbours: Neighbours): Remark[] {
  if (kind === 'WorkerDeployment') return adviceForWorker(object as WorkerDeployment, neighbours);
  if (kind !== 'WorkerResourceTemplate') return [];
  return brokenRules(TEMPLATE_WARNINGS, (object as ResourceTemplate).spec?.template ?? {}, warningAt);
}

function adviceForWorker(object: WorkerDeployment, { templates, connections }: Neighbours): Remark[] {
  const given = givenTo(object, connections);
  const autoscalers = templates.filter(
    (template) => attachesTo(template, object) && isAutoscaler(template.spec?.template ?? {}),
  );
  return [
    ...podsOf(object).flatMap((pods) => [
      ...floatingImages(pods),
      ...contestedReplicas(pods, autoscalers),
      ...contestedVariables(pods, given),
    ]),
    ...unusablePatches(object),
    ...noRetention(object),
    ...tooShortToJudge(object),
    ...ineffective(object),
  ];
}

function podsOf({ spec }: WorkerDeployment): Pods[] {
  if (spec?.workerGroups)
    return spec.workerGroups.map(({ name, deployment, autoscaling }, index) => ({
      ...deployment,
      autoscaling,
      parent: ['spec', 'workerGroups', index],
      group: name,
      path: ['spec', 'workerGroups', index, 'deployment'],
    }));
  return [
    {
      ...(spec?.deployment ?? spec),
      autoscaling: spec?.autoscaling,
      parent: ['spec'],
      group: DEFAULT_GROUP,
      path: spec?.deployment ? ['spec', 'deployment'] : ['spec'],
    },
  ];
}

function floatingImages({ template, path }: Pods): Remark[] {
  return (['initContainers', 'containers'] as const).flatMap((list) =>
    (template?.spec?.[list] ?? []).flatMap(({ image = '' }, index) => {
      const reference = parseImage(image);
      if (!reference || reference.digestHex || (reference.tag ?? 'latest') !== 'latest') return [];
      return warningAt(
        [...path, 'template', 'spec', list, index, 'image'],
        `${reference.tag ? ':latest' : 'an image with no tag is :latest, which'} can change without making a new build, so pinned workflows may meet other code; use a fixed tag or a digest`,
      );
    }),
  );
}

function contestedReplicas(
  { group, replicas, autoscaling, path, parent }: Pods,
  autoscalers: ResourceTemplate[],
): Remark[] {
  const rival = autoscalers.find((template) => groupsOf(template)?.includes(group) ?? true);
  if (!rival) return [];
  const attaches = `WorkerResourceTemplate ${rival.metadata.name} attaches an autoscaler`;
  if (autoscaling)
    return [warningAt([...parent, 'autoscaling'], `${attaches}, so this stands down; remove one of the two`)];
  const message = `${attaches}, and both would set the number of pods; remove replicas`;
  return replicas === undefined ? [] : [warningAt([...path, 'replicas'], message)];
}

function contestedVariables({ template = {}, path }: Pods, given: Given): Remark[] {
  return ownVariables(template, given).map(({ winner, path: within, message }) =>
    warningAt(
      [...path, 'template', ...within],
      winner === 'template' ? `${message}; remove it, unless the pods are meant to connect another way` : message,
    ),
  );
}

function givenTo({ metadata, spec }: WorkerDeployment, connections: Connection[]): Given {
  const { connectionRef = {}, temporalNamespace = '', unsafeCustomBuildID = '' } = spec?.workerOptions ?? {};
  const { name } = referredConnection(connectionRef, metadata.namespace);
  const kind = connectionRef.objectRef?.kind ?? 'Connection';
  const candidates = connections.filter(
    (one) => one.kind === kind && one.metadata.name === name && mayShareNamespace(one.metadata, metadata),
  );
  // Several are those of different environments, and none of them is sure to be the one.
  const security = candidates.length === 1 ? candidates[0]?.spec : undefined;
  return {
    identity: identityVariables(metadata, unsafeCustomBuildID, temporalNamespace),
    connection: security && { hostPort: security.hostPort, security },
  };
}

/** Whether a patch suits a build depends on that build's pod template, which only the cluster has. */
function unusablePatches({ spec }: WorkerDeployment): Remark[] {
  return (spec?.versionOverrides ?? []).flatMap(({ patch }, index) => {
    const problem = excessOfPatch(patch) ?? malformation(patch);
    return problem ? warningAt(['spec', 'versionOverrides', index, 'patch'], `will be refused: ${problem}`) : [];
  });
}

function malformation(patch: JsonMap): string | undefined {
  const stray = Object.keys(patch).find((key) => !['metadata', 'spec'].includes(key) && !key.startsWith('$'));
  if (stray) return `a pod template has no field ${stray}; begin with spec or metadata`;
  try {
    strategicMerge({}, patch);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function attachesTo(template: ResourceTemplate, { metadata }: WorkerDeployment): boolean {
  return workerNameOf(template) === metadata.name && mayShareNamespace(template.metadata, metadata);
}

/** An object with no namespace gets one when it is applied, perhaps the other's. */
function mayShareNamespace(one: ObjectName, other: ObjectName): boolean {
  return !one.namespace || !other.namespace || one.namespace === other.namespace;
}

function noRetention({ spec }: WorkerDeployment): Remark[] {
  if (spec?.sunset?.minVersionsToKeep !== undefined) return [];
  const message =
    "not set, so old version records pile up towards Temporal's limit; set it, or run the controller with --default-min-versions-to-keep";
  return [warningAt(['spec', 'sunset', 'minVersionsToKeep'], message)];
}

/** An abort takes one failed measurement more than is tolerated, and an activity takes a while to show as retrying. */
function tooShortToJudge(object: WorkerDeployment): Remark[] {
  const { strategy, steps = [], analysis } = readSpec(object).desired ?? {};
  if (!analysis) return [];
  const neededMs = Math.max((analysis.failureLimit + 1) * analysis.intervalMs, analysis.workflows ? 60_000 : 0);
  const warning = (path: Path, ms: number | undefined) =>
    ms && ms < neededMs
      ? warningAt(
          ['spec', 'rollout', ...path],
          `${formatDuration(ms)} is too short for the analysis to judge by, so a bad build may get past; use at least ${formatDuration(neededMs)}`,
        )
      : [];
  const ramp = strategy === 'Progressive' ? steps : [];
  return [
    ...ramp.flatMap(({ pauseMs }, index) => warning(['steps', index, 'pauseDuration'], pauseMs)),
    warning(['analysis', 'watchFor'], analysis.watchForMs),
  ].flat();
}

/** The controller's own notes on fields that have no effect. */
function ineffective({ spec }: WorkerDeployment): Remark[] {
  const { data } = workerDeploymentSpec.safeParse(spec);
  return data ? ineffectiveFields(data).map(({ path, why }) => warningAt(path, why)) : [];
}
