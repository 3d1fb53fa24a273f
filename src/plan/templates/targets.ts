import { type Desired, readSpec } from '../../api/desired.ts';
import { ANNOTATION, ENV } from '../../api/names.ts';
import type { ResourceTemplate, ResourceTemplateSpec } from '../../api/resource-template.ts';
import { isAutoscaler } from '../../api/template-rules.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { isTerminating } from '../../kube/objects.ts';
import { impliesWork, reportedEntries } from '../../model/builds.ts';
import { conditionOf } from '../../model/conditions.ts';
import { buildOf, type Deployment, groupOf, wantedPods } from '../../model/deployments.ts';
import { groupsOf } from '../../model/templates.ts';
import { type CopyTarget, copyName } from '../../render/copy.ts';
import { injectedValue } from '../../render/pod-template.ts';
import type { Workers } from './model.ts';

/** Which builds get a copy. It goes by the WorkerDeployment's status, and so never calls Temporal. */
export class Targets {
  readonly desired?: Desired;

  constructor(
    private readonly template: ResourceTemplate,
    private readonly workers: Workers,
  ) {
    this.desired = workers.object && readSpec(workers.object).desired;
  }

  wanted(spec: ResourceTemplateSpec, object: WorkerDeployment): CopyTarget[] {
    const { name } = this.template.metadata;
    return this.workers.deployments
      .filter((deployment) => !isTerminating(deployment) && this.choose(spec, deployment) === 'copy')
      .map((deployment) => {
        const slot = { owner: object.metadata, buildID: buildOf(deployment), group: groupOf(deployment) };
        const { status } = this.entryOf(slot.buildID) ?? {};
        const namespace = injectedValue(deployment.spec?.template, ENV.namespace);
        return {
          slot,
          name: copyName(name, slot, spec.workerGroup !== undefined),
          deploymentName: deployment.metadata.name,
          temporalNamespace: namespace ?? object.spec?.workerOptions.temporalNamespace ?? '',
          needsPod: this.needsPod(slot.buildID, status),
          isCurrent: status === 'Current',
        };
      });
  }

  /** Whether a copy that is not to be applied stays as it is. Without `spec`, the template cannot be used. */
  spares(spec: ResourceTemplateSpec | undefined, buildID: string, group: string, isScaler: boolean): boolean {
    const inSlot = this.workers.deployments.filter((live) => buildOf(live) === buildID && groupOf(live) === group);
    const deployment = inSlot.find((live) => !isTerminating(live));
    if (!deployment) return inSlot.length > 0 || this.comesBack(buildID, group);
    if (!this.workers.object) return true;
    return spec ? this.choose(spec, deployment) === 'unknown' : !(isScaler && this.isStopped(deployment));
  }

  private choose(spec: ResourceTemplateSpec, deployment: Deployment): 'copy' | 'none' | 'unknown' {
    if (groupsOf(this.template)?.includes(groupOf(deployment)) === false) return 'none';
    if (isAutoscaler(spec.template) && this.isStopped(deployment)) return 'none';
    if (!spec.versionStatuses) return 'copy';
    const status = this.entryOf(buildOf(deployment))?.status;
    if (!status) return 'unknown';
    return spec.versionStatuses.some((selected) => selected === status) ? 'copy' : 'none';
  }

  /** A build needs a pod to register and to ramp. On a server that is too old, nothing would wake it from zero. */
  private needsPod(buildID: string, status: string | undefined): boolean {
    if (conditionOf(this.workers.object?.status, 'ServerSupport')?.status === 'False') return true;
    return !status || status === 'Ramping' || (this.isWanted(buildID) && status !== 'Current');
  }

  /** Meant to have no pods, which an autoscaler would undo. */
  private isStopped(deployment: Deployment): boolean {
    if (deployment.metadata.annotations?.[ANNOTATION.scaledDown]) return true;
    if (wantedPods(deployment) > 0) return false;
    if (this.desired?.groups.find(({ name }) => name === groupOf(deployment))?.replicas === 0) return true;
    const buildID = buildOf(deployment);
    return !this.isWanted(buildID) && this.entryOf(buildID) !== undefined && !this.hasWork(buildID);
  }

  /** A Deployment that was lost is rebuilt within seconds. Machines that were deleted with it would not be. */
  private comesBack(buildID: string, group: string): boolean {
    const { object } = this.workers;
    if (!object || !this.entryOf(buildID)) return false;
    if (isTerminating(object)) return object.spec?.deletionPolicy !== 'Immediate' && this.hasWork(buildID);
    if (object.status?.targetVersion?.buildID !== buildID) return true;
    // An aborted target stays in the status after it has been retired.
    if (object.status.rollout?.aborted) return this.hasWork(buildID);
    return this.desired?.groups.some(({ name }) => name === group) ?? true;
  }

  private hasWork(buildID: string): boolean {
    const { status = '', pinnedWorkflows } = this.entryOf(buildID) ?? {};
    return impliesWork(status) || !!pinnedWorkflows;
  }

  /** The build that should get the traffic: the target, or the one that an undo goes back to. */
  private isWanted(buildID: string): boolean {
    const { object } = this.workers;
    const { rollout, targetVersion } = object?.status ?? {};
    return (
      !!object &&
      !isTerminating(object) &&
      (rollout?.aborted ? rollout.aborted.heldOn : targetVersion?.buildID) === buildID
    );
  }

  private entryOf(buildID: string) {
    return reportedEntries(this.workers.object?.status).find((entry) => entry.buildID === buildID);
  }
}
