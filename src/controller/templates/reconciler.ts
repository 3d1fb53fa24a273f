import { isDeepStrictEqual } from 'node:util';
import type { TemplateSettings } from '../../api/allowed-resources.ts';
import type { ResourceTemplate } from '../../api/resource-template.ts';
import { hasStatus } from '../../kube/errors.ts';
import { replacing } from '../../kube/merge-patch.ts';
import { keyOf } from '../../kube/objects.ts';
import { resourceTemplates } from '../../model/resources.ts';
import { workerKeyOf, workerNameOf } from '../../model/templates.ts';
import { kindsToRead } from '../../plan/templates/copies.ts';
import type { TemplatePlan, Workers } from '../../plan/templates/model.ts';
import { planTemplate } from '../../plan/templates/plan.ts';
import { type CopyOutcome, templateNotices, templateStatus } from '../../status/template.ts';
import { jitteredBackoff } from '../../support/clock.ts';
import { announce } from '../announce.ts';
import type { Cluster } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import { actOnCopy } from './act.ts';
import type { CopyKinds } from './kinds.ts';

const STALE_RETRY_MS = 200;
/** In case the watch of a kind is refused. A pass that finds nothing amiss writes nothing. */
const RECHECK_MS = 5 * 60_000;
const LONGEST_RETRY_MS = 30_000;
/** After this long without a repair or a fault, the next is met at once again. */
const CALM_MS = 2 * LONGEST_RETRY_MS;

const EVENT = {
  create: 'CopyCreated',
  update: 'CopyUpdated',
  repair: 'CopyRepaired',
  delete: 'CopyDeleted',
  release: 'CopyReleased',
};

export class TemplateReconciler {
  /** Slows down a pass that keeps failing, or that repairs what somebody keeps changing back. */
  private readonly setbacks = new Map<string, { count: number; nextTryAt: number }>();

  constructor(
    private readonly ports: Ports,
    private readonly settings: TemplateSettings,
    private readonly cluster: Cluster,
    private readonly kinds: CopyKinds,
  ) {}

  /** One pass: observe, plan, act, report. Resolves to the time of the next. */
  async reconcile(key: string): Promise<number | undefined> {
    const template = this.cluster.templates.get(key);
    if (!template || (workerNameOf(template) && (await this.cluster.isAnotherShards(workerKeyOf(template))))) {
      this.kinds.keepOnly(key, []);
      this.setbacks.delete(key);
      return undefined;
    }
    try {
      const plan = await this.observeAndPlan(template);
      if (!plan) return this.ports.clock.now() + STALE_RETRY_MS;
      if (plan.metadata) {
        await this.patch(template, plan.metadata);
        return this.ports.clock.now();
      }
      const repairs = plan.copies.some(({ action }) => action === 'repair');
      const nextTryAt = this.setbacks.get(key)?.nextTryAt ?? 0;
      if (repairs && plan.snapshot.now < nextTryAt) return nextTryAt;

      const outcomes = await this.act(plan);
      await this.report(plan, outcomes);
      // No watch tells of a CRD that is installed, a right that is granted or a name that is freed.
      const failed =
        outcomes.some(({ fault }) => fault) || plan.snapshot.kinds.some(({ outcome }) => outcome !== 'read');
      return failed || repairs ? this.backOff(key) : (plan.wakeAt ?? plan.snapshot.now + RECHECK_MS);
    } catch (error) {
      if (hasStatus(error, 409) || hasStatus(error, 404)) return this.ports.clock.now() + STALE_RETRY_MS;
      throw error;
    }
  }

  /** Undefined when the template has changed meanwhile. */
  private async observeAndPlan(template: ResourceTemplate): Promise<TemplatePlan | undefined> {
    const { settings, cluster } = this;
    const workerKey = workerKeyOf(template);
    const kinds = await this.kinds.read(template, kindsToRead(template, settings));
    const planWith = (workers: Workers | undefined) =>
      planTemplate({
        now: this.ports.clock.now(),
        settings,
        template,
        kinds,
        workers: workers ?? { deployments: cluster.deployments.indexed(workerKey), revisions: [] },
      });
    const first = planWith(cluster.cachedView(workerKey));
    // The caches may be behind, and a deleted machine or an owner that is gone cannot be taken back.
    if (!first.metadata && !first.copies.some(({ action }) => action)) return first;
    const live = await this.ports.kube.get(resourceTemplates, template.metadata);
    if (live?.metadata.resourceVersion !== template.metadata.resourceVersion) return undefined;
    return workerNameOf(template) ? planWith(await cluster.liveView(workerKey)) : first;
  }

  private async act({ snapshot, copies }: TemplatePlan): Promise<CopyOutcome[]> {
    const outcomes: CopyOutcome[] = [];
    for (const copy of copies) {
      const outcome = await actOnCopy(this.ports.kube, snapshot, copy);
      if (outcome) outcomes.push(outcome);
      const { action, type, name, buildID, live } = copy;
      const version = outcome?.live?.metadata.resourceVersion;
      if (!action || outcome?.fault || version === live?.metadata.resourceVersion) continue;
      await announce(this.ports, snapshot.template, {
        type: 'Normal',
        reason: EVENT[action],
        message: `${action} ${type.kind} ${name} of build ${buildID}`,
        // Repairs are told once for each object, so that a tug of war does not flood the namespace.
        occurrence: `${(outcome?.live ?? live)?.metadata.uid} ${action === 'update' ? version : ''}`,
      });
    }
    return outcomes;
  }

  private async report(plan: TemplatePlan, outcomes: CopyOutcome[]): Promise<void> {
    const { template } = plan.snapshot;
    const status = templateStatus(plan, outcomes);
    if (isDeepStrictEqual(status, template.status)) return;
    for (const notice of templateNotices(plan, status)) await announce(this.ports, template, notice);
    // Without a resource version: the record of a copy that was just made must not be lost to somebody's edit.
    await this.patch(template, { resourceVersion: undefined }, replacing(template.status, status));
  }

  private async patch(template: ResourceTemplate, metadata: object, status?: unknown): Promise<void> {
    const { namespace, name, uid, resourceVersion } = template.metadata;
    const target = { namespace, name, subresource: status ? 'status' : undefined };
    const patch = { metadata: { uid, resourceVersion, ...metadata }, status };
    this.cluster.templates.record(await this.ports.kube.patch(resourceTemplates, target, patch));
    this.ports.log.debug(
      { object: keyOf(template.metadata) },
      `update the template's ${target.subresource ?? 'metadata'}`,
    );
  }

  private backOff(key: string): number {
    const { clock } = this.ports;
    const last = this.setbacks.get(key);
    const count = last && clock.now() - last.nextTryAt < CALM_MS ? last.count + 1 : 1;
    const nextTryAt = clock.now() + jitteredBackoff(clock, count, 250, LONGEST_RETRY_MS);
    this.setbacks.set(key, { count, nextTryAt });
    return nextTryAt;
  }
}
