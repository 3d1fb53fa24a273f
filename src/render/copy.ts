import type { OwnerReference } from 'kubernetes-types/meta/v1';
import { fillTokens, metricLabels } from '../api/metric-labels.ts';
import { ANNOTATION, API_VERSION, DEFAULT_GROUP, temporalNameOf } from '../api/names.ts';
import type { ResourceTemplateSpec } from '../api/resource-template.ts';
import { couldStrand, metricSelectors, scalesToZero, TRIGGER_KEYS, temporalTriggers } from '../api/template-rules.ts';
import { controllerOf, type KubeObject, type StoredMeta } from '../kube/objects.ts';
import { sha256Hex } from '../support/hash.ts';
import { isEmptyMap, type JsonMap, mapAt, mapStrings, mapsWithin, sortedJson, valueAt } from '../support/json.ts';
import { dnsName } from './names.ts';
import { type Slot, selectorLabels } from './pod-template.ts';

/** What one copy is for. */
export interface CopyTarget {
  slot: Slot;
  name: string;
  deploymentName: string;
  temporalNamespace: string;
  /** The build has yet to earn its traffic, so no backlog would wake it. */
  needsPod: boolean;
  isCurrent: boolean;
}

export interface CopyManifest extends JsonMap {
  apiVersion: string;
  kind: string;
  metadata: JsonMap & { name: string };
}

/** The name that Temporal's Go controller gives it. Only a template that covers several groups needs the group in it. */
export function copyName(templateName: string, { owner, buildID, group }: Slot, onlyGroup: boolean): string {
  const withGroup = group !== DEFAULT_GROUP && !onlyGroup;
  const parts = [owner.name, templateName, ...(withGroup ? [group] : []), buildID];
  const stem = dnsName(parts.join('-')).slice(0, 38).replace(/-+$/, '');
  return `${stem}-${sha256Hex(parts.join(withGroup ? '/' : '')).slice(0, 8)}`;
}

export function renderCopy(
  { name: templateName, uid, namespace }: StoredMeta,
  template: ResourceTemplateSpec['template'],
  target: CopyTarget,
  stripPrefix: boolean,
): CopyManifest {
  const { slot, name, temporalNamespace } = target;
  const labels = metricLabels({ ...slot, temporalNamespace }, stripPrefix);
  const { metadata, status: _, ...copy } = mapStrings(template, (text) => fillTokens(text, labels));
  // A label that is there already came from its own token, in the spelling that the author chose.
  for (const selector of metricSelectors(copy)) Object.assign(selector, { ...labels, ...selector });
  pointAtWorkers(copy, target);
  keepAwake(copy, target);
  const owner: OwnerReference = {
    apiVersion: API_VERSION,
    kind: 'WorkerResourceTemplate',
    name: templateName,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  return {
    ...copy,
    metadata: {
      name,
      namespace,
      labels: { ...mapAt(metadata, 'labels'), ...selectorLabels(slot) },
      annotations: { ...mapAt(metadata, 'annotations'), [ANNOTATION.copyOf]: templateName },
      finalizers: valueAt(metadata, 'finalizers'),
      ownerReferences: [owner],
    },
  };
}

/** Fills in the blanks that the template left, in place. */
function pointAtWorkers(copy: JsonMap, { slot, deploymentName, temporalNamespace }: CopyTarget): void {
  const spec = mapAt(copy, 'spec');
  if (!spec) return;
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', name: deploymentName };
  for (const map of mapsWithin(spec)) if (isEmptyMap(map.scaleTargetRef)) map.scaleTargetRef = deployment;
  if (isEmptyMap(spec.targetRef)) spec.targetRef = deployment;

  const selector = mapAt(spec, 'selector');
  if (selector && isEmptyMap(selector.matchLabels)) {
    selector.matchLabels = selectorLabels(slot);
    // A kind that makes children, as a MachineDeployment does, must select the ones that it makes.
    const child = mapAt(spec, 'template');
    if (child)
      child.metadata = {
        ...mapAt(child, 'metadata'),
        labels: { ...mapAt(child, 'metadata', 'labels'), ...selectorLabels(slot) },
      };
  }

  const values = {
    workerDeploymentName: temporalNameOf(slot.owner),
    workerDeploymentBuildId: slot.buildID,
    namespace: temporalNamespace,
  };
  for (const trigger of temporalTriggers(copy))
    for (const key of TRIGGER_KEYS) if (trigger[key] === '') trigger[key] = values[key];
}

/** Gives the copy a minimum of one pod, in place, unless something will wake its build. */
function keepAwake(copy: JsonMap, { needsPod, isCurrent }: CopyTarget): void {
  const spec = mapAt(copy, 'spec');
  if (!spec || !((needsPod && scalesToZero(copy)) || couldStrand(copy, isCurrent))) return;
  spec.minReplicaCount ||= 1;
  delete spec.idleReplicaCount;
}

export function manifestHash(manifest: CopyManifest): string {
  return sha256Hex(sortedJson(manifest)).slice(0, 16);
}

/** Of what an edit could spoil. Comparing with the manifest would not do, since the server defaults and respells fields. */
export function resultHash(live: KubeObject, manifest: CopyManifest): string {
  const { metadata, status: _, ...content } = live as KubeObject & JsonMap;
  const ours = (field: 'labels' | 'annotations') =>
    Object.keys(mapAt(manifest.metadata, field) ?? {})
      .sort()
      .map((key) => metadata[field]?.[key]);
  return sha256Hex(sortedJson([content, ours('labels'), ours('annotations'), controllerOf(live)?.uid])).slice(0, 16);
}
