import { DEFAULT_GROUP } from '../api/names.ts';
import type { CopyEntry, ResourceTemplateStatus } from '../api/resource-template.ts';
import { couldStrand, isAutoscaler, scalesToZero } from '../api/template-rules.ts';
import { isTerminating } from '../kube/objects.ts';
import { conditionOf, nextCondition } from '../model/conditions.ts';
import type { Notice } from '../model/notice.ts';
import { workerNameOf } from '../model/templates.ts';
import type { Copy, CopyFault, CopyPlan, TemplatePlan, TemplateSnapshot } from '../plan/templates/model.ts';
import { manifestHash, resultHash } from '../render/copy.ts';
import { type JsonMap, valueAt } from '../support/json.ts';
import { listed, printable } from '../support/text.ts';
import { toTimestamp } from '../support/time.ts';

/** A copy after its action. `live` is as that left it. */
export type CopyOutcome = CopyPlan & { fault?: CopyFault };

interface Finding {
  state: 'ready' | 'waiting' | 'stalled';
  reason: string;
  message: string;
}

/** What any kind may say about itself, and we repeat. */
export function progressOf(copy: Copy): Pick<CopyEntry, 'phase' | 'replicas' | 'readyReplicas' | 'finalizers'> {
  const phase = valueAt(copy.status, 'phase');
  const count = (field: string) => {
    const value = valueAt(copy.status, field);
    return Number.isSafeInteger(value) ? Number(value) : undefined;
  };
  const counts = { replicas: count('replicas'), readyReplicas: count('readyReplicas') };
  // Its own phase may well say ScalingDown, even when only a finalizer is left.
  if (isTerminating(copy)) return { ...counts, phase: 'Deleting', finalizers: copy.metadata.finalizers };
  return { ...counts, phase: typeof phase === 'string' ? printable(phase, 64) : undefined };
}

export function templateStatus(plan: TemplatePlan, outcomes: CopyOutcome[]): ResourceTemplateStatus {
  const { template, now } = plan.snapshot;
  const { generation } = template.metadata;
  const order = (entry: CopyEntry) => [entry.buildID, entry.workerGroup, entry.kind, entry.resourceName].join(' ');
  const versions = outcomes
    .map((outcome) => entryOf(outcome, plan.snapshot))
    .sort((a, b) => (order(a) < order(b) ? -1 : 1));
  const { state, reason, message } = findingOf(plan, outcomes, versions);
  const condition = (type: string, holds: boolean) =>
    nextCondition(
      { type, status: holds ? 'True' : 'False', reason, message: holds || type === 'Ready' ? message : '' },
      conditionOf(template.status, type),
      { generation, now },
    );
  const status: ResourceTemplateStatus = {
    observedGeneration: generation,
    conditions: [
      condition('Ready', state === 'ready'),
      condition('Reconciling', state === 'waiting'),
      condition('Stalled', state === 'stalled'),
    ],
    workerDeployment: workerNameOf(template),
    versions: versions.length > 0 ? versions : undefined,
  };
  // Drops what is undefined, so that the result can be compared with what is stored.
  return JSON.parse(JSON.stringify(status)) as ResourceTemplateStatus;
}

function entryOf(outcome: CopyOutcome, { template, workers, now }: TemplateSnapshot): CopyEntry {
  const { type, name, buildID, group, live, reported, action, fault, unreadable } = outcome;
  const error = fault ?? unreadable;
  const entry: Omit<CopyEntry, 'lastTransitionTime'> = {
    ...(unreadable && reported),
    buildID,
    workerGroup: group === DEFAULT_GROUP ? undefined : group,
    ...type,
    resourceName: live || unreadable ? name : undefined,
    ...lastApplied(outcome, template.metadata.generation),
    applyError: error && printable(error.message, 1000),
    deletionRefused: error?.deletionRefused || undefined,
  };
  if (live) {
    const isCurrent = workers.object?.status?.currentVersion?.buildID === buildID;
    Object.assign(entry, progressOf(live), { autoscaler: scalingOf({ ...live }, isCurrent) });
  }
  const wasWritten = action && !error;
  const isUnchanged = reported && !wasWritten && hasSameState(reported, entry);
  return { ...entry, lastTransitionTime: isUnchanged ? reported.lastTransitionTime : toTimestamp(now) };
}

/** What the copy was like when it last matched its template, which may be now. */
function lastApplied({ live, manifest, reported, fault, unreadable }: CopyOutcome, generation: number | undefined) {
  if (live && manifest && !fault && !unreadable && !isTerminating(live))
    return {
      lastAppliedGeneration: generation,
      lastAppliedHash: manifestHash(manifest),
      resultHash: resultHash(live, manifest),
    };
  return {
    lastAppliedGeneration: reported?.lastAppliedGeneration,
    lastAppliedHash: reported?.lastAppliedHash,
    resultHash: reported?.resultHash,
  };
}

function hasSameState(before: Partial<CopyEntry>, after: Partial<CopyEntry>): boolean {
  return before.applyError === after.applyError && (before.phase === 'Deleting') === (after.phase === 'Deleting');
}

/** The WorkerDeployment leaves a build at zero pods only if this says ScalesToZero. */
function scalingOf(copy: JsonMap, isCurrent: boolean): CopyEntry['autoscaler'] {
  if (!isAutoscaler(copy)) return undefined;
  // An old build's copy gets a minimum of one pod, but not while the template is invalid or the write is refused.
  return scalesToZero(copy) && !couldStrand(copy, isCurrent) ? 'ScalesToZero' : 'KeepsPods';
}

function findingOf(
  { snapshot, problem, remarks, keptFor }: TemplatePlan,
  outcomes: CopyOutcome[],
  versions: CopyEntry[],
): Finding {
  const faults = outcomes.flatMap(({ fault, unreadable }) => fault ?? unreadable ?? []);
  const fault = faults.find(({ lasting }) => lasting) ?? faults[0];
  const deletions = versions
    .filter(({ phase }) => phase === 'Deleting')
    .map(
      ({ kind, resourceName, finalizers }) =>
        `${kind} ${resourceName} is Deleting${finalizers ? `, behind finalizer ${listed(finalizers)}` : ''}`,
    );
  const saying = (...parts: (string | undefined)[]) =>
    [...parts, listed(deletions, 3, '; ')].filter(Boolean).join('. ');

  if (isTerminating(snapshot.template)) {
    const doing = keptFor ? `copies stay for as long as their builds do, for ${keptFor}` : 'removing the copies';
    return { state: 'waiting', reason: 'Deleting', message: saying(doing, problem?.message ?? fault?.message) };
  }
  if (problem)
    return { state: problem.mayPass ? 'waiting' : 'stalled', reason: problem.reason, message: saying(problem.message) };
  if (fault)
    return { state: fault.lasting ? 'stalled' : 'waiting', reason: 'ApplyFailed', message: saying(fault.message) };
  if (outcomes.some(({ manifest, live }) => manifest && live && isTerminating(live)))
    return {
      state: 'waiting',
      reason: 'WaitingForDeletion',
      message: saying('a copy is made again once the old one has gone'),
    };
  return { state: 'ready', reason: 'AllVersionsApplied', message: saying(...remarks.map(({ message }) => message)) };
}

/** One Event for each new fault or remark. */
export function templateNotices({ snapshot, remarks }: TemplatePlan, after: ResourceTemplateStatus): Notice[] {
  const [was, is] = [conditionOf(snapshot.template.status, 'Ready'), conditionOf(after, 'Ready')];
  if (!is) return [];
  const occurrence = JSON.stringify([after.observedGeneration, was]);
  const untold = is.status === 'True' ? remarks.filter(({ message }) => !was?.message.includes(message)) : [];
  const isNewFault = is.status === 'False' && is.reason !== was?.reason && is.reason !== 'Deleting';
  return [...untold, ...(isNewFault ? [is] : [])].map(({ reason, message }) => ({
    type: 'Warning',
    reason,
    message,
    occurrence,
  }));
}
