import { isDeepStrictEqual } from 'node:util';
import { OLD_WORKER_KIND } from '../../api/deprecated.ts';
import { readSpec } from '../../api/desired.ts';
import { FINALIZER } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { hasStatus } from '../../kube/errors.ts';
import { replacing } from '../../kube/merge-patch.ts';
import { controllerOf, hasFinalizer, isTerminating, type KubeObject, parseKey } from '../../kube/objects.ts';
import { deployments } from '../../kube/resources.ts';
import { resourceTemplates, workerDeployments } from '../../model/resources.ts';
import { workerKeyOf } from '../../model/templates.ts';
import { inheritedTarget, isHeldByOldWorker, ownersAfterSuccession } from '../../plan/deprecated/succession.ts';
import { blockedStatus } from '../../status/deprecated.ts';
import { messageOf } from '../../support/errors.ts';
import { counted, printable } from '../../support/text.ts';
import { announce } from '../announce.ts';
import type { Cluster } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import { oldWorkers, possibleChildren } from './resources.ts';

const STALE_RETRY_MS = 200;
const TEMPLATE_RETRY_MS = 1_000;
/** No watch tells of a right that is granted. */
const BLOCKED_RETRY_MS = 5_000;

/** Moves what a TemporalWorkerDeployment owns to the WorkerDeployment of its name. */
export class Succession {
  constructor(
    private readonly ports: Ports,
    private readonly cluster: Cluster,
  ) {}

  /** While it is, an ordinary pass would miss the workers: it would start a second set, and delete their copies. */
  isDue(key: string): boolean {
    const { workerDeployments, deployments, templates } = this.cluster;
    const { name } = parseKey(key);
    const children = [...deployments.indexed(key), ...templates.indexed(key)];
    return !!workerDeployments.get(key) && children.some((child) => isHeldByOldWorker(child, name));
  }

  /** The time of a template's next pass, while this one must wait. */
  postponesTemplate(key: string): number | undefined {
    const template = this.cluster.templates.get(key);
    return template && this.isDue(workerKeyOf(template)) ? this.ports.clock.now() + TEMPLATE_RETRY_MS : undefined;
  }

  /** Runs in place of the WorkerDeployment's pass. Resolves to the time of the next. */
  async run(key: string): Promise<number> {
    const { kube, clock } = this.ports;
    const object = await kube.get(workerDeployments, parseKey(key));
    try {
      const obstacle = object && (await this.takeOver(object));
      if (!obstacle) return clock.now() + STALE_RETRY_MS;
      await this.reportBlocked(object, obstacle);
      return clock.now() + BLOCKED_RETRY_MS;
    } catch (error) {
      if (hasStatus(error, 409) || hasStatus(error, 404)) return clock.now() + STALE_RETRY_MS;
      throw error;
    }
  }

  /** Resolves to what stands in the way, if anything. */
  private async takeOver(object: WorkerDeployment): Promise<string | undefined> {
    const { kube } = this.ports;
    const { name, uid, finalizers = [] } = object.metadata;
    const { running, templates } = await possibleChildren(kube, object.metadata);
    if (isTerminating(object) && running.every((child) => controllerOf(child)?.uid !== uid)) {
      // The workers were never this object's, so neither they nor their records go with it.
      if (hasFinalizer(object, FINALIZER))
        await this.patch(object, { finalizers: finalizers.filter((finalizer) => finalizer !== FINALIZER) });
      return finalizers.some((finalizer) => finalizer !== FINALIZER) ? 'this object is being deleted' : undefined;
    }
    // Without a valid spec there is no telling whether it asks for the build that runs.
    const { problem } = readSpec(object);
    if (problem && !isTerminating(object)) return problem;

    try {
      const old = await kube.get(oldWorkers, object.metadata);
      // Stored before any owner changes: afterwards the old object may go at any moment.
      const targetVersion = old && inheritedTarget(object, old, running);
      if (targetVersion) await this.patch(object, {}, { targetVersion });

      const held = <T extends KubeObject>(children: T[]) => children.filter((child) => isHeldByOldWorker(child, name));
      const move = (child: KubeObject) => ({
        metadata: {
          resourceVersion: child.metadata.resourceVersion,
          ownerReferences: ownersAfterSuccession(child, object),
        },
      });
      for (const child of held(templates)) await kube.patch(resourceTemplates, child.metadata, move(child));
      for (const child of held(running))
        this.cluster.deployments.record(await kube.patch(deployments, child.metadata, move(child)));
      if (held(running).length === 0) return undefined;
      const message = `took over ${counted(held(running).length, 'Deployment')} from ${OLD_WORKER_KIND} ${name}`;
      await announce(this.ports, object, { type: 'Normal', reason: 'Migrated', message, occurrence: '' });
      return undefined;
    } catch (error) {
      if (hasStatus(error, 403)) return `${messageOf(error)}. Grant the controller that right`;
      throw error;
    }
  }

  private async reportBlocked(object: WorkerDeployment, obstacle: string): Promise<void> {
    const message = `the workers still belong to ${OLD_WORKER_KIND} ${object.metadata.name}, and are left running: ${obstacle}`;
    const cause = { reason: 'MigrationBlocked', message: printable(message, 1024) };
    const status = blockedStatus(object, cause, this.ports.clock.now());
    if (isDeepStrictEqual(status, object.status)) return;
    await announce(this.ports, object, { type: 'Warning', ...cause, occurrence: obstacle });
    await this.patch(object, {}, replacing(object.status, status));
  }

  private async patch(object: WorkerDeployment, metadata: object, status?: unknown): Promise<void> {
    const { namespace, name, resourceVersion } = object.metadata;
    const target = { namespace, name, subresource: status ? 'status' : undefined };
    const patch = { metadata: { ...metadata, resourceVersion }, status };
    this.cluster.workerDeployments.record(await this.ports.kube.patch(workerDeployments, target, patch));
  }
}
