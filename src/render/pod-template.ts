import type { EnvVar, PodTemplateSpec } from 'kubernetes-types/core/v1';
import { ANNOTATION, DEFAULT_GROUP, ENV, LABEL, temporalNameOf } from '../api/names.ts';
import type { ObjectName } from '../kube/objects.ts';
import type { Endpoint } from '../temporal/model.ts';
import { templateHash } from './build-id.ts';
import { sha256Hex } from './hash.ts';
import { nameLabelValue } from './names.ts';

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

export function connectionHash(endpoint: Endpoint): string {
  return sha256Hex(endpoint.hostPort);
}

/** The user's template, plus what a worker needs to poll as this build. */
export function workerTemplate(slot: Slot, template: PodTemplateSpec, endpoint: Endpoint): PodTemplateSpec {
  const injected: EnvVar[] = [
    { name: ENV.address, value: endpoint.hostPort },
    { name: ENV.namespace, value: endpoint.namespace },
    { name: ENV.deploymentName, value: temporalNameOf(slot.owner) },
    { name: ENV.buildID, value: slot.buildID },
  ];
  const annotations = {
    ...template.metadata?.annotations,
    [ANNOTATION.connectionHash]: connectionHash(endpoint),
    [ANNOTATION.templateHash]: templateHash(template),
  };
  const labels = { ...template.metadata?.labels, ...selectorLabels(slot) };
  return withEnv({ ...template, metadata: { ...template.metadata, labels, annotations } }, (env) => [
    ...env,
    ...injected,
  ]);
}

/** Points a live template at another address and keeps the rest, hand edits included. */
export function reconnected(template: PodTemplateSpec, endpoint: Endpoint): PodTemplateSpec {
  const annotations = { ...template.metadata?.annotations, [ANNOTATION.connectionHash]: connectionHash(endpoint) };
  return withEnv({ ...template, metadata: { ...template.metadata, annotations } }, (env) => {
    const address = { name: ENV.address, value: endpoint.hostPort };
    const injectedAt = env.findLastIndex(({ name }) => name === ENV.address);
    return injectedAt < 0 ? [...env, address] : env.with(injectedAt, address);
  });
}

/** Of two entries with one name the later wins, and ours come last. */
export function injectedValue(template: PodTemplateSpec | undefined, variable: string): string | undefined {
  const env = template?.spec?.containers.flatMap((container) => container.env ?? []);
  return env?.findLast(({ name }) => name === variable)?.value;
}

function withEnv(template: PodTemplateSpec, change: (env: EnvVar[]) => EnvVar[]): PodTemplateSpec {
  const containers = (template.spec?.containers ?? []).map((container) => ({
    ...container,
    env: change(container.env ?? []),
  }));
  return { ...template, spec: { ...template.spec, containers } };
}
