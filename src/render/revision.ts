import type { ControllerRevision } from 'kubernetes-types/apps/v1';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { z } from 'zod';
import { podTemplate } from '../api/fields.ts';
import { LABEL, REVISION_FINALIZER } from '../api/names.ts';
import type { StoredMeta } from '../kube/objects.ts';
import { sha256Hex } from '../support/hash.ts';
import { memoised, memoisedLoosely } from '../support/memo.ts';
import { ownerReference } from './deployment.ts';
import { nameLabelValue } from './names.ts';

/** A build's pod templates by group name, as they run: with everything injected. */
export type BuildTemplates = Map<string, PodTemplateSpec>;

/**
 * The stored format, which every later release must be able to read: `data.groups` is this list as JSON, in base64.
 * The API server re-encodes `&`, `<` and `>` on a patch and then refuses it, since `data` is immutable. With plain
 * JSON, such a revision could never lose its finalizer.
 */
const groupList = z.array(z.object({ name: z.string(), template: podTemplate() }));

export const readRevision = memoisedLoosely((revision: ControllerRevision): BuildTemplates => {
  try {
    const { groups } = z.object({ groups: z.string() }).parse(revision.data);
    return new Map(
      groupList
        .parse(JSON.parse(Buffer.from(groups, 'base64').toString()))
        .map(({ name, template }) => [name, template]),
    );
  } catch {
    // Somebody else's, with our labels. It is as good as none.
    return new Map();
  }
});

/** Most revisions are of retired builds, of which a pass needs no more than this. */
export const groupsIn = memoised((revision: ControllerRevision): string[] => [...readRevision(revision).keys()]);

export function renderRevision(
  owner: StoredMeta,
  buildID: string,
  templates: BuildTemplates,
  revision: number,
): ControllerRevision {
  const groups = [...templates].map(([name, template]) => ({ name, template }));
  const data = { groups: Buffer.from(JSON.stringify(groups)).toString('base64') };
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
