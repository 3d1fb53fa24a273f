import type { ControllerRevision } from 'kubernetes-types/apps/v1';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { z } from 'zod';
import { podTemplate } from '../api/fields.ts';
import { LABEL, REVISION_FINALIZER } from '../api/names.ts';
import type { StoredMeta } from '../kube/objects.ts';
import { ownerReference } from './deployment.ts';
import { sha256Hex } from './hash.ts';
import { nameLabelValue } from './names.ts';

/** A build's pod templates by group name, as they run: with everything injected. */
export type BuildTemplates = Map<string, PodTemplateSpec>;

/** The stored format. Every later release must be able to read it. */
const revisionData = z.object({ groups: z.array(z.object({ name: z.string(), template: podTemplate() })) });

export function readRevision(revision: ControllerRevision | undefined): BuildTemplates {
  const groups = revisionData.safeParse(revision?.data).data?.groups ?? [];
  return new Map(groups.map(({ name, template }) => [name, template]));
}

export function renderRevision(
  owner: StoredMeta,
  buildID: string,
  templates: BuildTemplates,
  revision: number,
): ControllerRevision {
  const data = { groups: [...templates].map(([name, template]) => ({ name, template })) };
  const suffix = sha256Hex(JSON.stringify([owner.uid, revision, data])).slice(0, 10);
  return {
    metadata: {
      name: `${nameLabelValue(owner.name)}-${suffix}`,
      namespace: owner.namespace,
      labels: { [LABEL.name]: nameLabelValue(owner.name), [LABEL.buildID]: buildID },
      // A foreground deletion of the owner removes the Deployments at once. These must stay, to bring them back.
      finalizers: [REVISION_FINALIZER],
      ownerReferences: [ownerReference(owner, false)],
    },
    revision,
    data,
  };
}
