import { isDeepStrictEqual } from 'node:util';
import type { Deployment } from 'kubernetes-types/apps/v1';
import type { Container, PodTemplateSpec } from 'kubernetes-types/core/v1';
import * as z from 'zod';
import { podTemplate } from '../api/fields.ts';
import { excessOfPatch } from '../api/limits.ts';
import { ANNOTATION, ENV, LABEL } from '../api/names.ts';
import { type JsonMap, mapsAt, valueAt } from '../support/json.ts';
import { memoised } from '../support/memo.ts';
import { listed } from '../support/text.ts';
import { connectedLike } from './connection.ts';
import { PatchError, strategicMerge } from './strategic-merge.ts';

/** The stored format of the annotation, as JSON. It changes in the same write as the template, so the two always agree. */
const appliedOverride = z.object({ patches: z.array(z.record(z.string(), z.unknown())), base: podTemplate() });
export type AppliedOverride = z.output<typeof appliedOverride>;

export const overrideOn = memoised(({ metadata }: Deployment): AppliedOverride | undefined => {
  const annotation = metadata?.annotations?.[ANNOTATION.override];
  try {
    return annotation === undefined ? undefined : appliedOverride.parse(JSON.parse(annotation));
  } catch {
    // Edited by hand. The live template is then all that is known.
    return undefined;
  }
});

/** A Deployment's pod template as it would be without overrides. */
export function baseTemplateOf(deployment: Deployment): PodTemplateSpec | undefined {
  return overrideOn(deployment)?.base ?? deployment.spec?.template;
}

const IDENTITY = [ENV.namespace, ENV.deploymentName, ENV.buildID];
const OUR_MARKS = [
  ...Object.values(LABEL).map((key) => ['labels', key]),
  ...[ANNOTATION.templateHash, ANNOTATION.connectionHash, ANNOTATION.usersOwn, ANNOTATION.restartedAt].map((key) => [
    'annotations',
    key,
  ]),
];

/** Applies the patches in order. Throws a PatchError when one is malformed, or changes which build the pods are. */
export function overridden(base: PodTemplateSpec, patches: JsonMap[]): PodTemplateSpec {
  const excess = patches.map(excessOfPatch).find((problem) => problem !== undefined);
  if (excess) throw new PatchError(`patch: it ${excess}`);
  const merged = patches.reduce<object>(strategicMerge, base);
  for (const path of OUR_MARKS) {
    if (valueAt(merged, 'metadata', ...path) !== valueAt(base, 'metadata', ...path))
      throw new PatchError(`patch.metadata.${path[0]}: ${path[1]} is set by the controller; leave it as it is`);
  }
  if (mapsAt(merged, 'spec', 'containers').length === 0)
    throw new PatchError('patch.spec.containers: at least one container must stay');
  // The merge has checked the shape of the lists that are read here. The API server checks the rest.
  const { spec, ...template } = merged as Required<PodTemplateSpec>;
  const originals = base.spec?.containers ?? [];
  const containers = spec.containers.map((container) => {
    const original = originals.find(({ name }) => name === container.name);
    const checked = original ? container : added(container, base);
    checkIdentity(checked, original ?? originals[0]);
    return checked;
  });
  return { ...template, spec: { ...spec, containers } };
}

/** A new container gets what every other has, or a worker in it would poll as no build at all. */
function added(container: Container, base: PodTemplateSpec): Container {
  const names = base.spec?.containers.map(({ name }) => name) ?? [];
  if (!container.image) {
    throw new PatchError(
      `patch.spec.containers: the build has no container ${container.name}, only ${listed(names)}; correct the name, or give an image to add it`,
    );
  }
  return connectedLike(base, container, IDENTITY);
}

function checkIdentity(container: Container, original: Container | undefined): void {
  for (const variable of IDENTITY) {
    const entryIn = (holder: Container | undefined) => holder?.env?.findLast(({ name }) => name === variable);
    if (!isDeepStrictEqual(entryIn(container), entryIn(original))) {
      throw new PatchError(
        `patch.spec.containers: ${variable} of container ${container.name} is set by the controller; leave it as it is`,
      );
    }
  }
}
