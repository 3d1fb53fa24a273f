import { DEFAULT_GROUP, TEMPLATE_FINALIZER } from '../../api/names.ts';
import type { ResourceTemplate } from '../../api/resource-template.ts';
import { isAutoscaler, scalesToZero } from '../../api/template-rules.ts';
import { hasFinalizer, isTerminating } from '../../kube/objects.ts';
import { foreignOwnersOf, isOwnedByWorkers } from '../../model/template-owners.ts';
import { groupsOf } from '../../model/templates.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { HeldObject } from './facts.ts';

export interface AttachedCopy extends HeldObject {
  buildID: string;
  group: string;
  /** Set when it owns the replica count of its Deployment. */
  scaler?: { toZero: boolean };
  /** `finalizers` then says what holds it up. */
  deleting: boolean;
  /** The controller cannot get at it. That is its template's trouble, and holds up nothing else. */
  faulty: boolean;
}

/** What a WorkerDeployment's pass knows of one of its WorkerResourceTemplates. */
export interface Attachment {
  name: string;
  autoscaler: boolean;
  /** Its autoscaler, as written, may take a build to zero pods. */
  scalesToZero: boolean;
  /** Every group when absent. */
  groups?: string[];
  /** Its copies would go with the WorkerDeployment, or with itself. */
  bound: boolean;
  /** Absent when the template is already being deleted, or has an owner that decides when it goes. */
  deletable?: { uid: string; createdAt: number };
  copies: AttachedCopy[];
}

interface WithAttachments {
  attachments?: Attachment[];
}

export function attachmentOf(template: ResourceTemplate): Attachment {
  const { metadata, spec, status } = template;
  const copies = (status?.versions ?? []).flatMap((entry): AttachedCopy | [] => {
    const deleting = entry.phase === 'Deleting';
    if (!entry.resourceName) return [];
    return {
      kind: entry.kind ?? spec?.template?.kind ?? '',
      name: entry.resourceName,
      buildID: entry.buildID,
      group: entry.workerGroup ?? DEFAULT_GROUP,
      // An entry that Temporal's Go controller wrote does not say, and names no kind.
      scaler:
        !deleting && (entry.autoscaler || (!entry.kind && isAutoscaler(spec?.template ?? {})))
          ? { toZero: entry.autoscaler === 'ScalesToZero' }
          : undefined,
      deleting,
      finalizers: entry.finalizers ?? [],
      faulty: entry.applyError !== undefined,
    };
  });
  return {
    name: metadata.name,
    autoscaler: isAutoscaler(spec?.template ?? {}),
    scalesToZero: isAutoscaler(spec?.template ?? {}) && scalesToZero(spec?.template ?? {}),
    groups: groupsOf(template),
    bound: isTerminating(template) ? hasFinalizer(template, TEMPLATE_FINALIZER) : isOwnedByWorkers(template),
    deletable:
      isTerminating(template) || foreignOwnersOf(template).length > 0
        ? undefined
        : { uid: metadata.uid, createdAt: fromTimestamp(metadata.creationTimestamp) ?? 0 },
    copies,
  };
}

export function copiesOf({ attachments = [] }: WithAttachments): AttachedCopy[] {
  return attachments.flatMap(({ copies }) => copies);
}

/** Whether a template would give this group an autoscaler, also for a build that has none yet. */
export function hasScalerTemplate({ attachments = [] }: WithAttachments, group: string): boolean {
  return attachments.some(({ autoscaler, groups }) => autoscaler && (groups?.includes(group) ?? true));
}

/** The autoscaler that owns a Deployment's replica count now. */
export function scalerOf(snapshot: WithAttachments, buildID: string, group: string): AttachedCopy | undefined {
  return copiesOf(snapshot).find((copy) => copy.scaler && copy.buildID === buildID && copy.group === group);
}

/** Copies whose deletion waits for a finalizer. */
export function heldCopies(snapshot: WithAttachments): AttachedCopy[] {
  return copiesOf(snapshot).filter(({ deleting, finalizers }) => deleting && finalizers.length > 0);
}
