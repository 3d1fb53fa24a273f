import { nameOfType } from '../../api/allowed-resources.ts';
import { DEFAULT_GROUP, FINALIZER, TEMPLATE_FINALIZER } from '../../api/names.ts';
import type { ResourceTemplate, ResourceTemplateSpec } from '../../api/resource-template.ts';
import { isAutoscaler, TEMPLATE_WARNINGS } from '../../api/template-rules.ts';
import { controllerOf, FOREGROUND, hasFinalizer, isTerminating } from '../../kube/objects.ts';
import { groupOf } from '../../model/deployments.ts';
import { isDeletionRefused } from '../../model/format-1.ts';
import { foreignOwnersOf, isOwnedByWorkers } from '../../model/template-owners.ts';
import { groupsOf, workerNameOf } from '../../model/templates.ts';
import { renderCopy } from '../../render/copy.ts';
import { listed } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import { deletionPolicyOf } from '../core/deletion-policy.ts';
import { entriesOf, knownCopies, removal, writeFor } from './copies.ts';
import type { CopyPlan, TemplatePlan, TemplateProblem, TemplateSnapshot } from './model.ts';
import { Targets } from './targets.ts';
import { checkTemplate } from './validity.ts';

/** One command deletes a template and its WorkerDeployment one after the other, in either order. */
const SAME_COMMAND_MS = 4_000;

/** Decides everything that one pass over a template does. Pure. */
export function planTemplate(snapshot: TemplateSnapshot): TemplatePlan {
  return isTerminating(snapshot.template)
    ? planDying(snapshot)
    : { ...planCopies(snapshot), metadata: ownMetadata(snapshot.template) };
}

function planCopies(snapshot: TemplateSnapshot): TemplatePlan {
  const { template, workers, settings } = snapshot;
  const { spec, problem } = checkTemplate(snapshot);
  const targets = new Targets(template, workers);
  const known = knownCopies(snapshot);
  const copies: CopyPlan[] = [];
  if (spec && workers.object) {
    const type = { apiVersion: spec.template.apiVersion, kind: spec.template.kind };
    for (const target of targets.wanted(spec, workers.object)) {
      const { name, slot } = target;
      const { buildID, group } = slot;
      const index = known.findIndex((copy) => copy.name === name && nameOfType(copy.type) === nameOfType(type));
      const [existing] = index < 0 ? [] : known.splice(index, 1);
      const reported = entriesOf(template, type).find(
        (entry) => entry.buildID === buildID && (entry.workerGroup ?? DEFAULT_GROUP) === group,
      );
      const copy = existing ?? { type, name, buildID, group, reported };
      const manifest = renderCopy(template.metadata, spec.template, target, settings.stripMetricPrefix);
      copies.push({ ...copy, manifest, action: writeFor(copy, manifest) });
    }
  }
  const others = known.map((copy) =>
    targets.spares(spec, copy.buildID, copy.group, !!copy.reported?.autoscaler) ? copy : removal(copy),
  );
  return {
    snapshot,
    // Deletions first, so that two autoscalers never share a Deployment.
    copies: [...others, ...copies],
    problem: problem ?? missingWorkers(snapshot, targets),
    remarks: spec ? remarksOn(snapshot, spec, targets) : [],
  };
}

function missingWorkers({ template, workers }: TemplateSnapshot, { desired }: Targets): TemplateProblem | undefined {
  const name = workerNameOf(template);
  if (!workers.object) {
    const message = `WorkerDeployment ${name} does not exist in namespace ${template.metadata.namespace}. Create it, or delete this template`;
    return { reason: 'WorkerDeploymentNotFound', message, mayPass: true };
  }
  const present = [...(desired?.groups ?? []).map((group) => group.name), ...workers.deployments.map(groupOf)];
  const missing = groupsOf(template)?.filter((group) => !present.includes(group)) ?? [];
  if (!desired || missing.length === 0) return undefined;
  const message = `WorkerDeployment ${name} has no group ${listed(missing)}. Name one of ${listed([...new Set(present)])}`;
  return { reason: 'WorkerGroupNotFound', message, mayPass: true };
}

function remarksOn(
  { template }: TemplateSnapshot,
  spec: ResourceTemplateSpec,
  { desired }: Targets,
): TemplatePlan['remarks'] {
  const remarks: TemplatePlan['remarks'] = TEMPLATE_WARNINGS.filter((warning) => !warning.holds(spec.template));
  const covered = desired?.groups.filter(({ name }) => groupsOf(template)?.includes(name) ?? true);
  if (isAutoscaler(spec.template) && covered?.some(({ replicas }) => replicas)) {
    const message = `WorkerDeployment ${workerNameOf(template)} sets replicas, which is only the starting count of a build that has this autoscaler`;
    remarks.push({ reason: 'ReplicasBesideAutoscaler', message });
  }
  const owner = foreignOwnersOf(template).find(({ controller }) => controller);
  if (owner) {
    const message = `${owner.kind} ${owner.name} controls this template, so it is not deleted with its WorkerDeployment`;
    remarks.push({ reason: 'OwnedElsewhere', message });
  }
  return remarks;
}

function isBeingOrphaned({ workers: { object, deployments, revisions } }: TemplateSnapshot): boolean {
  return !!object && isTerminating(object) && deletionPolicyOf({ object, deployments, revisions }) === 'Orphan';
}

function ownMetadata(template: ResourceTemplate): TemplatePlan['metadata'] {
  const { finalizers = [] } = template.metadata;
  const change: TemplatePlan['metadata'] = {};
  if (!hasFinalizer(template, TEMPLATE_FINALIZER)) change.finalizers = [...finalizers, TEMPLATE_FINALIZER];
  if (isOwnedByWorkers(template)) change.ownerReferences = foreignOwnersOf(template);
  return Object.keys(change).length > 0 ? change : undefined;
}

function planDying(snapshot: TemplateSnapshot): TemplatePlan {
  const {
    template,
    workers: { object },
    now,
  } = snapshot;
  const known = knownCopies(snapshot);
  const idle = { snapshot, copies: known, remarks: [] };
  const without = (finalizer: string) => ({
    finalizers: template.metadata.finalizers?.filter((held) => held !== finalizer),
  });
  if (!hasFinalizer(template, TEMPLATE_FINALIZER)) return idle;

  // The garbage collector may finish `--cascade=orphan` before we see it. Its work still shows.
  const orphaning = hasFinalizer(template, 'orphan') || known.some(({ live }) => live && !controllerOf(live));
  const releasing = orphaning || isBeingOrphaned(snapshot);
  if (!releasing && object && isTerminating(object) && hasFinalizer(object, FINALIZER)) {
    // Workers stay for their pinned workflows, and may need their machines or their autoscaler until then.
    const keptFor = `WorkerDeployment ${object.metadata.name}, which is being deleted`;
    // The garbage collector would delete whatever we bring back. Our own finalizer keeps the foreground promise.
    if (hasFinalizer(template, FOREGROUND)) return { ...idle, keptFor, metadata: without(FOREGROUND) };
    return { ...planCopies(snapshot), keptFor };
  }
  const graceEndsAt = (fromTimestamp(template.metadata.deletionTimestamp) ?? now) + SAME_COMMAND_MS;
  if (!releasing && object && !isTerminating(object) && template.status?.versions && now < graceEndsAt)
    return { ...idle, wakeAt: graceEndsAt };

  const release = (copy: CopyPlan): CopyPlan =>
    copy.live && controllerOf(copy.live) ? { ...copy, action: 'release' } : copy;
  const copies = known.map(releasing ? release : removal);
  // What we have no right to read or delete is left to the garbage collector, or the template could never go.
  const holdsUp = ({ live, action, unreadable, reported }: CopyPlan) => {
    if (!live) return !unreadable?.lasting;
    return releasing ? action !== undefined : !(action && isDeletionRefused(reported));
  };
  return { ...idle, copies, metadata: copies.some(holdsUp) ? undefined : without(TEMPLATE_FINALIZER) };
}
