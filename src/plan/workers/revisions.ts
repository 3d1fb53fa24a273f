import { isDeepStrictEqual } from 'node:util';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { REVISION_FINALIZER } from '../../api/names.ts';
import { controllerOf, isTerminating } from '../../kube/objects.ts';
import { type Deployment, groupOf, type Revision } from '../../model/deployments.ts';
import { baseTemplateOf } from '../../render/override.ts';
import { withRestartMark } from '../../render/pod-template.ts';
import { type BuildTemplates, digestOf, outlineOf, renderRevision } from '../../render/revision.ts';
import { memoised } from '../../support/memo.ts';
import { type Action, refTo } from '../core/actions.ts';
import type { Context } from '../core/context.ts';
import { templatesOfLostGroups } from '../core/saved-templates.ts';
import { hasDeployments, retiredAt, type Version } from '../core/versions.ts';
import type { Fate } from '../retirement/sunset.ts';

/** Keeps a copy of each build's live pod templates, without overrides, so that its workers can be brought back. */
export function planRevisions(context: Context, fates: Map<Version, Fate>, mayCreate: boolean): void {
  const { snapshot } = context;
  const expired = expiredHistory(context, fates);
  // One a pass, since each is read whole.
  const doomed = context.versions.find((version) => isDoomed(context, version) && !expired.has(version));
  let lastNumber = Math.max(0, ...snapshot.revisions.map(({ revision }) => revision));
  for (const version of context.versions) {
    const [newest, ...outdated] = version.revisions;
    for (const revision of expired.has(version) ? version.revisions : outdated) context.act(deletionOf(revision));
    if (expired.has(version)) continue;
    if (newest) planOwnership(context, newest);

    // Nothing can change what a retired build has saved.
    const mayDiffer = hasDeployments(version) || version === context.target;
    const templates = mayCreate && (mayDiffer || version === doomed) && templatesToSave(context, version, doomed);
    if (!templates) continue;
    const revision = renderRevision(snapshot.object.metadata, version.buildID, templates, ++lastNumber);
    context.act({ kind: 'createRevision', revision, why: `save the pod templates of build ${version.buildID}` });
  }
}

/** One that comes back with an owner that is gone is deleted at once. Our finalizer holds it until it has been copied. */
function isDoomed({ snapshot, deletion }: Context, { revisions: [newest], savedGroups }: Version): boolean {
  if (!newest || deletion || savedGroups.length === 0) return false;
  return isTerminating(newest) && controllerOf(newest)?.uid !== snapshot.object.metadata.uid;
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
    guarded: !!controllerOf(revision),
    why: `adopt ControllerRevision ${revision.metadata.name}`,
  });
}

/** A Deployment's pod template as it is saved. */
function savedFormOf(deployment: Deployment) {
  const base = baseTemplateOf(deployment);
  return base ? [{ name: groupOf(deployment), ...withoutRestartMark(base) }] : [];
}

const withoutRestartMark = memoised((base: PodTemplateSpec) => {
  const template = withRestartMark(base, undefined);
  return { template, digest: digestOf(template) };
});

/** Undefined when the newest revision will do, or has yet to be read. */
function templatesToSave(context: Context, version: Version, doomed: Version | undefined): BuildTemplates | undefined {
  const { target, desired, specProblem } = context;
  // A group whose Deployment is gone keeps its saved template, unless the spec itself dropped the group.
  const isStillWanted = ({ name }: { name: string }) =>
    version !== target || !!specProblem || !!desired?.groups.some((group) => group.name === name);
  const live = version.deployments.flatMap(savedFormOf);
  const leaving = version.leaving.flatMap(savedFormOf).filter(isStillWanted);
  const saved = version.revisions[0] ? outlineOf(version.revisions[0]) : [];
  const digests = new Map(
    [...leaving, ...saved.filter(isStillWanted), ...live].map(({ name, digest }) => [name, digest]),
  );
  const isSaved = digests.size === saved.length && saved.every(({ name, digest }) => digests.get(name) === digest);
  if (digests.size === 0 || (isSaved && version !== doomed)) return undefined;

  const lost = templatesOfLostGroups(context, version);
  const entries = (groups: typeof live) => groups.map(({ name, template }) => [name, template] as const);
  return lost && new Map([...entries(leaving), ...lost, ...entries(live)].filter(([name]) => digests.has(name)));
}

/** Builds that have no workers, are known to need none, and are beyond the history limit. */
function expiredHistory({ desired, deletion, temporal }: Context, fates: Map<Version, Fate>): Set<Version> {
  // They may be the only sign that a deletion has something to remove from Temporal.
  if (deletion && !temporal) return new Set();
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
