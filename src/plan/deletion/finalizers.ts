import { FINALIZER, REVISION_FINALIZER } from '../../api/names.ts';
import { controllerOf, FOREGROUND, hasFinalizer, isTerminating, type KubeObject } from '../../kube/objects.ts';
import { holdFinalizer } from '../../render/names.ts';
import { listed } from '../../support/text.ts';
import { heldCopies } from '../core/attachments.ts';
import type { Context } from '../core/context.ts';
import type { HeldObject } from '../core/facts.ts';
import type { DeletionStage, Verdict } from '../core/verdict.ts';
import { holdOnly, lookUpConfig, nameOfConfig } from '../workers/held-config.ts';
import { deletionOf, releaseOf } from '../workers/revisions.ts';

export const WAY_OUT = 'set spec.deletionPolicy to Orphan to let go and leave everything as it is';

export const deleting = (reason: DeletionStage, message: string): Verdict => ({ phase: 'Deleting', reason, message });
export const blocked = (message: string) => deleting('Blocked', message);

export function planOwnFinalizer(context: Context): void {
  const { object } = context.snapshot;
  if (hasFinalizer(object, FINALIZER)) return;
  context.act({
    kind: 'setFinalizers',
    finalizers: [...(object.metadata.finalizers ?? []), FINALIZER],
    why: `add finalizer ${FINALIZER}`,
  });
}

export function planFinalizerRemoval(context: Context, without: string, why: string): void {
  const finalizers = (context.snapshot.object.metadata.finalizers ?? []).filter((finalizer) => finalizer !== without);
  context.act({ kind: 'setFinalizers', finalizers, why });
}

/** The last step. Our finalizer goes in a pass of its own, once nothing else is left to do. */
export function planRelease(context: Context, revisions: 'delete' | 'orphan'): Verdict {
  const { object } = context.snapshot;
  for (const revision of context.snapshot.revisions) {
    const holding = hasFinalizer(revision, REVISION_FINALIZER);
    if (revisions === 'delete' && (holding || !isTerminating(revision))) context.act(deletionOf(revision));
    if (revisions === 'orphan' && (holding || controllerOf(revision)))
      context.act(releaseOf(revision, object.metadata.uid));
  }
  const held = releaseConfig(context);
  if (held) return held;
  if (!context.hasActions()) planFinalizerRemoval(context, FINALIZER, `remove finalizer ${FINALIZER}`);
  return waitingForFinalizers(context);
}

/** Names each finalizer that is not ours, and the object that it holds. */
export function waitingForFinalizers({ snapshot }: Context, heldPods: HeldObject[] = []): Verdict {
  const holding = (kind: string, { metadata }: KubeObject): HeldObject => ({
    kind,
    name: metadata.name,
    finalizers: metadata.finalizers ?? [],
  });
  const children = [
    ...heldPods,
    ...heldCopies(snapshot),
    ...snapshot.deployments.filter(isTerminating).map((deployment) => holding('Deployment', deployment)),
    ...snapshot.revisions.filter(isTerminating).map((revision) => holding('ControllerRevision', revision)),
  ];
  const ours = [FINALIZER, REVISION_FINALIZER, FOREGROUND];
  const waits = [...children, holding('WorkerDeployment', snapshot.object)].flatMap(({ kind, name, finalizers }) =>
    finalizers.filter((finalizer) => !ours.includes(finalizer)).map((finalizer) => `${finalizer} on ${kind} ${name}`),
  );
  const message =
    waits.length > 0 ? `waiting for finalizer ${listed(waits)}; whoever added it must remove it` : 'clean-up is done';
  return deleting('WaitingForFinalizers', message);
}

/** The wait for what `sunset.holdConfig` holds. Undefined once there is nothing more to wait for. */
function releaseConfig(context: Context): Verdict | undefined {
  holdOnly(context, []);
  if (context.heldConfig.length === 0) return undefined;
  const releasing = `releasing ${listed(context.heldConfig.map(nameOfConfig))}, which sunset.holdConfig holds`;
  const unreadable = context.heldConfig.flatMap((ref) => {
    const { fault } = lookUpConfig(context, ref);
    // An API server that has just started refuses everybody for a moment.
    const lasts = fault && !context.facts.hasJustFailed('config', ref);
    return lasts ? `${nameOfConfig(ref)} cannot be read: ${fault.message}` : [];
  });
  if (unreadable.length < context.heldConfig.length) return deleting('WaitingForFinalizers', releasing);

  const cause = listed(unreadable, 2, '; ');
  if (context.deletion !== 'Orphan')
    return blocked(`${releasing}, but ${cause}. Give the controller that right, or ${WAY_OUT}`);
  const message = `${cause}. Remove finalizer ${holdFinalizer(context.snapshot.object.metadata.name)} from it yourself`;
  context.notices.push({ type: 'Warning', reason: 'ConfigNotReleased', message, occurrence: '' });
  return undefined;
}
