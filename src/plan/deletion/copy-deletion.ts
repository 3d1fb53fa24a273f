import { listed } from '../../support/text.ts';
import { copiesOf, heldCopies } from '../core/attachments.ts';
import type { Context } from '../core/context.ts';
import type { Verdict } from '../core/verdict.ts';
import { deleting, waitingForFinalizers } from './finalizers.ts';

// Each template removes or releases its own copies. The deletion of a WorkerDeployment waits for that, and
// then deletes the templates.

export function awaitCopies(context: Context): Verdict | undefined {
  const left = copiesOf(context.snapshot).filter(({ faulty }) => !faulty);
  if (left.length === 0) return undefined;
  if (heldCopies(context.snapshot).length > 0) return waitingForFinalizers(context);
  return deleting(
    'WaitingForFinalizers',
    `waiting for ${listed(left.map(({ kind, name }) => `${kind} ${name}`))} to be deleted`,
  );
}

/** The last stage, so that a change to the Orphan policy saves the templates at any time before it. */
export function deleteTemplates(context: Context, requestedAt: number): Verdict | undefined {
  // An object with no workers gets here in its first pass. It has no child that would show `--cascade=orphan`.
  if (context.reported.phase !== 'Deleting') return undefined;
  const doomed = (context.snapshot.attachments ?? []).flatMap(({ name, deletable }) =>
    // A younger one was applied for a successor, or put back by a GitOps tool that would do so again and again.
    deletable && (context.fromClusterTime(deletable.createdAt) ?? 0) <= requestedAt ? { name, uid: deletable.uid } : [],
  );
  if (doomed.length === 0) return undefined;
  for (const { name, uid } of doomed)
    context.act({
      kind: 'deleteTemplate',
      name,
      uid,
      why: `delete WorkerResourceTemplate ${name}`,
      event: 'TemplateDeleted',
    });
  return deleting('WaitingForFinalizers', `deleting WorkerResourceTemplate ${listed(doomed.map(({ name }) => name))}`);
}

export function awaitReleaseOfCopies({ snapshot }: Context): Verdict | undefined {
  const bound = snapshot.attachments?.filter((attachment) => attachment.bound).map(({ name }) => name) ?? [];
  if (bound.length === 0) return undefined;
  return deleting(
    'WaitingForFinalizers',
    `waiting for WorkerResourceTemplate ${listed(bound)} to release its copies, which keep running`,
  );
}

/** So that a stuck copy shows at once, and not only after the minutes that an earlier stage may take. */
export function mentioningCopies({ snapshot }: Context, verdict: Verdict | undefined): Verdict | undefined {
  const held = heldCopies(snapshot).map(
    ({ kind, name, finalizers }) => `${kind} ${name} is Deleting, behind finalizer ${listed(finalizers)}`,
  );
  if (!verdict || held.length === 0 || verdict.reason === 'WaitingForFinalizers') return verdict;
  return { ...verdict, message: `${verdict.message}. ${listed(held, 3, '; ')}` };
}
