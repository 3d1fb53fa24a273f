import type { EnvVar, PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { Security } from '../api/connection.ts';
import { ANNOTATION, DEFAULT_GROUP, ENV, LABEL, temporalNameOf } from '../api/names.ts';
import type { ObjectName } from '../kube/objects.ts';
import { mapStrings } from '../support/json.ts';
import type { Endpoint } from '../temporal/model.ts';
import { templateHash } from './build-id.ts';
import { connected } from './connection.ts';
import { nameLabelValue } from './names.ts';

const BUILD_ID_TOKEN = /\{\{(temporal_)?worker_build_id\}\}/g;

/** One group of one build of one WorkerDeployment: what a Deployment runs. */
export interface Slot {
  owner: ObjectName;
  buildID: string;
  group: string;
}

export function selectorLabels({ owner, buildID, group }: Slot): Record<string, string> {
  return {
    [LABEL.name]: nameLabelValue(owner.name),
    [LABEL.buildID]: buildID,
    ...(group !== DEFAULT_GROUP && { [LABEL.group]: group }),
  };
}

export function identityVariables(owner: ObjectName, buildID: string, temporalNamespace: string): EnvVar[] {
  return [
    { name: ENV.namespace, value: temporalNamespace },
    { name: ENV.deploymentName, value: temporalNameOf(owner) },
    { name: ENV.buildID, value: buildID },
  ];
}

/** The user's template, plus what a worker needs to poll as this build. */
export function workerTemplate(
  slot: Slot,
  template: PodTemplateSpec,
  endpoint: Endpoint,
  security: Security = {},
): PodTemplateSpec {
  const annotations = { ...template.metadata?.annotations, [ANNOTATION.templateHash]: templateHash(template) };
  const labels = { ...template.metadata?.labels, ...selectorLabels(slot) };
  const identity = identityVariables(slot.owner, slot.buildID, endpoint.namespace);
  return connected(
    { ...placed(template, slot.buildID), metadata: { ...template.metadata, labels, annotations } },
    endpoint,
    security,
    identity,
  );
}

/** Lets pods ask for their own build's machines. The build ID is a hash of the template, so it cannot be written there. */
function placed(template: PodTemplateSpec, buildID: string): PodTemplateSpec {
  if (!template.spec) return template;
  const { nodeSelector, affinity, tolerations } = template.spec;
  const placement = mapStrings({ nodeSelector, affinity, tolerations }, (text) =>
    text.replace(BUILD_ID_TOKEN, buildID),
  );
  return { ...template, spec: { ...template.spec, ...placement } };
}

export const restartMarkOf = (template: PodTemplateSpec | undefined) =>
  template?.metadata?.annotations?.[ANNOTATION.restartedAt];

/** Sets or removes the annotation by which `kubectl rollout restart` replaces pods. */
export function withRestartMark(template: PodTemplateSpec, mark: string | undefined): PodTemplateSpec {
  const { [ANNOTATION.restartedAt]: present, ...others } = template.metadata?.annotations ?? {};
  if (present === mark) return template;
  const annotations = mark === undefined ? others : { ...others, [ANNOTATION.restartedAt]: mark };
  return { ...template, metadata: { ...template.metadata, annotations } };
}

/** Of two entries with one name the later wins, and ours come last. */
export function injectedValue(template: PodTemplateSpec | undefined, variable: string): string | undefined {
  const env = template?.spec?.containers.flatMap((container) => container.env ?? []);
  return env?.findLast(({ name }) => name === variable)?.value;
}
