import { isDeepStrictEqual } from 'node:util';
import { REVISION_FINALIZER } from '../../api/names.ts';
import { isTerminating } from '../../kube/objects.ts';
import { groupOf, type Revision } from '../../model/deployments.ts';
import { baseTemplateOf } from '../../render/override.ts';
import { withRestartMark } from '../../render/pod-template.ts';
import { type BuildTemplates, renderRevision } from '../../render/revision.ts';
import { isSameJson } from '../../support/json.ts';
import { type Action, refTo } from '../core/actions.ts';
import type { Context } from '../core/context.ts';
import { hasDeployments, retiredAt, savedTemplates, type Version } from '../core/versions.ts';
import type { Fate } from '../retirement/sunset.ts';

/** Keeps a copy of each build's live pod templates, without overrides, so that its workers can be brought back. */
export function planRevisions(context: Context, fates: Map<Version, Fate>, mayCreate: boolean): void {
  const { snapshot } = context;
  const expired = expiredHistory(context, fates);
  let lastNumber = Math.max(0, ...snapshot.revisions.map(({ revision }) => revision));
  for (const version of context.versions) {
    const [newest, ...outdated] = version.revisions;
    for (const revision of expired.has(version) ? version.revisions : outdated) context.act(deletionOf(revision));
    if (expired.has(version)) continue;
    if (newest) planOwnership(context, newest);

    // Nothing can change what a retired build has saved.
    if (!mayCreate || (!hasDeployments(version) && version !== context.target)) continue;
    const templates = templatesToSave(context, version);
    if (templates.size === 0 || areSameTemplates(templates, savedTemplates(version))) continue;
    const revision = renderRevision(snapshot.object.metadata, version.buildID, templates, ++lastNumber);
    context.act({ kind: 'createRevision', revision, why: `save the pod templates of build ${version.buildID}` });
  }
}

function areSameTemplates(a: BuildTemplates, b: BuildTemplates): boolean {
  return a.size === b.size && [...a].every(([group, template]) => isSameJson(template, b.get(group)));
}

export function deletionOf(revision: Revision): Action {
  return {
    kind: 'deleteRevision',
    ref: refTo(revision),
    finalizers: otherFinalizers(revision),
    why: `delete ControllerRevision ${revision.metadata.name}`,
  };
}

/** Nothing would remove our finalizer from an orphan, so it goes with the owner. Re-creating the object restores both. */
export function releaseOf(revision: Revision, ownerUID: string | undefined): Action & { kind: 'updateRevision' } {
  const owners = (revision.metadata.ownerReferences ?? []).filter(({ uid }) => uid !== ownerUID);
  return {
    kind: 'updateRevision',
    ref: refTo(revision),
    owners,
    finalizers: otherFinalizers(revision),
    why: `release ControllerRevision ${revision.metadata.name}`,
  };
}

function otherFinalizers({ metadata }: Revision): string[] {
  return (metadata.finalizers ?? []).filter((finalizer) => finalizer !== REVISION_FINALIZER);
}

function planOwnership(context: Context, revision: Revision): void {
  if (context.deletion || isTerminating(revision)) return;
  const owners = context.ownersFor(revision, false);
  if (
    isDeepStrictEqual(owners, revision.metadata.ownerReferences) &&
    revision.metadata.finalizers?.includes(REVISION_FINALIZER)
  )
    return;
  const finalizers = [...otherFinalizers(revision), REVISION_FINALIZER];
  context.act({
    kind: 'updateRevision',
    ref: refTo(revision),
    owners,
    finalizers,
    why: `adopt ControllerRevision ${revision.metadata.name}`,
  });
}

function templatesToSave({ target, desired, specProblem }: Context, version: Version): BuildTemplates {
  const templatesOf = (deployments: Version['deployments']): BuildTemplates =>
    new Map(
      deployments.flatMap((deployment) => {
        const template = baseTemplateOf(deployment);
        return template ? [[groupOf(deployment), withRestartMark(template, undefined)]] : [];
      }),
    );
  // A group whose Deployment is gone keeps its saved template, unless the spec itself dropped the group.
  const stillWanted = ([name]: [string, unknown]) =>
    version !== target || !!specProblem || !!desired?.groups.some((group) => group.name === name);
  const remembered = [...templatesOf(version.leaving), ...savedTemplates(version)].filter(stillWanted);
  return new Map([...remembered, ...templatesOf(version.deployments)]);
}

/** Builds that have no workers, are known to need none, and are beyond the history limit. */
function expiredHistory({ desired, deletion }: Context, fates: Map<Version, Fate>): Set<Version> {
  const limit = deletion === 'Immediate' ? 0 : (desired?.revisionHistoryLimit ?? Infinity);
  const unneeded = [...fates].filter(([version, { workers, pinned }]) => {
    if (version.revisions.length === 0 || hasDeployments(version)) return false;
    return workers === 'delete' || (workers === 'leave' && pinned === 0);
  });
  const age = (version: Version) => version.revisions[0]?.revision ?? 0;
  const newestFirst = unneeded
    .map(([version]) => version)
    .sort((a, b) => retiredAt(b) - retiredAt(a) || age(b) - age(a));
  return new Set(newestFirst.slice(limit));
}
