import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { readSpec } from '../../api/desired.ts';
import { DEFAULT_GROUP } from '../../api/names.ts';
import { groupsOf, type ResourceTemplate, workerNameOf } from '../../api/resource-template.ts';
import { isAutoscaler } from '../../api/template-rules.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { parseImage } from '../../render/image.ts';
import { type Path, type Remark, warningAt } from './finding.ts';

interface Pods {
  group: string;
  path: Path;
  replicas?: number;
  template?: PodTemplateSpec;
}

/** Warnings about a valid WorkerDeployment. `templates` are those in any of the files. */
export function adviceFor(object: WorkerDeployment, templates: ResourceTemplate[]): Remark[] {
  const autoscalers = templates.filter(
    (template) => attachesTo(template, object) && isAutoscaler(template.spec?.template ?? {}),
  );
  return [
    ...podsOf(object).flatMap((pods) => [...floatingImages(pods), ...contestedReplicas(pods, autoscalers)]),
    ...noRetention(object),
    ...ineffective(object),
  ];
}

function podsOf({ spec }: WorkerDeployment): Pods[] {
  if (spec?.workerGroups)
    return spec.workerGroups.map(({ name, deployment }, index) => ({
      ...deployment,
      group: name,
      path: ['spec', 'workerGroups', index, 'deployment'],
    }));
  return [
    { ...(spec?.deployment ?? spec), group: DEFAULT_GROUP, path: spec?.deployment ? ['spec', 'deployment'] : ['spec'] },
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

function contestedReplicas({ group, replicas, path }: Pods, autoscalers: ResourceTemplate[]): Remark[] {
  const rival = autoscalers.find((template) => groupsOf(template)?.includes(group) ?? true);
  if (replicas === undefined || !rival) return [];
  const message = `WorkerResourceTemplate ${rival.metadata.name} attaches an autoscaler, and both would set the number of pods; remove replicas`;
  return [warningAt([...path, 'replicas'], message)];
}

function attachesTo(template: ResourceTemplate, { metadata }: WorkerDeployment): boolean {
  // One with no namespace gets it when it is applied, perhaps the same one.
  const [ours, theirs] = [metadata.namespace, template.metadata.namespace];
  return workerNameOf(template) === metadata.name && (!ours || !theirs || ours === theirs);
}

function noRetention({ spec }: WorkerDeployment): Remark[] {
  if (spec?.sunset?.minVersionsToKeep !== undefined) return [];
  const message =
    "not set, so old version records pile up towards Temporal's limit; set it, or run the controller with --default-min-versions-to-keep";
  return [warningAt(['spec', 'sunset', 'minVersionsToKeep'], message)];
}

/** Each of the controller's own notes begins with the field that it is about. */
function ineffective(object: WorkerDeployment): Remark[] {
  // With generateName there is no name yet.
  const named = { ...object, metadata: { ...object.metadata, name: 'any' } };
  return (readSpec(named).desired?.ineffective ?? []).map((note) => {
    const [field = '', ...words] = note.split(' ');
    return warningAt(['spec', ...field.replace(/^spec\./, '').split('.')], words.join(' '));
  });
}
