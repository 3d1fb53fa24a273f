import type { ControllerRevision } from 'kubernetes-types/apps/v1';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import * as z from 'zod';
import { podTemplate } from '../api/fields.ts';
import { ANNOTATION, LABEL, REVISION_FINALIZER } from '../api/names.ts';
import type { StoredMeta } from '../kube/objects.ts';
import { sha256Hex } from '../support/hash.ts';
import { sortedJson } from '../support/json.ts';
import { memoised } from '../support/memo.ts';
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
const revisionData = z.object({ groups: z.string() });

export function readRevision(revision: ControllerRevision): BuildTemplates {
  try {
    const { groups } = revisionData.parse(revision.data);
    return new Map(
      groupList
        .parse(JSON.parse(Buffer.from(groups, 'base64').toString()))
        .map(({ name, template }) => [name, template]),
    );
  } catch {
    // Somebody else's, with our labels. It is as good as none.
    return new Map();
  }
}

/** As much of a saved pod template as a pass needs, unless it has to bring the workers back. */
export interface SavedGroup {
  name: string;
  templateHash?: string;
  digest: string;
}

/** A revision from the controller's cache has `outline` in place of `data`. */
type MaybeOutlined = ControllerRevision & { outline?: SavedGroup[] };

export const digestOf = (template: PodTemplateSpec) => sha256Hex(sortedJson(template));

export const outlineOf = memoised(
  (revision: MaybeOutlined): SavedGroup[] =>
    revision.outline ??
    [...readRevision(revision)].map(([name, template]) => ({
      name,
      templateHash: template.metadata?.annotations?.[ANNOTATION.templateHash],
      digest: digestOf(template),
    })),
);

/** A history of large templates would otherwise fill the controller's memory. */
export function withoutData<T extends MaybeOutlined>(revision: T): T {
  return { ...revision, data: undefined, outline: outlineOf(revision) };
}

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
