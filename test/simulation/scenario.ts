import { NAMESPACE_VERBS } from '../../src/api/rollout-command.ts';
import { replacing } from '../../src/kube/merge-patch.ts';
import { isAnswered } from '../../src/model/commands.ts';
import { Operator } from '../support/operator.ts';
import type { Setup } from './history.ts';
import { TEMPORAL_NAME, TENANT } from './manifests.ts';
import type { Workflow } from './model/workflows.ts';
import { checkPromises } from './play.ts';
import { createCommand } from './steps/kubernetes.ts';
import { buildOf, World } from './world.ts';

const LONGEST_WAIT_MS = 10 * 60_000;

export const PLAIN: Setup = {
  seed: 1,
  headStartMs: 0,
  pace: 'quick',
  server: { release: '1.31', maxVersions: 100, visibilityLagMs: 0 },
  grouped: false,
  customBuildIDs: false,
  replicas: 1,
  rollout: 'atOnce',
  sunset: 'prompt',
  neighbour: false,
  managerStays: false,
  pollersDieAtTheEnd: false,
};

/**
 * A scripted history: the real controller against the model, on a virtual clock, with every promise checked throughout.
 * It reads like an end-to-end test, and takes milliseconds. Time passes only while the script waits.
 */
export class Scenario extends Operator {
  readonly name = TENANT.name;
  readonly world: World;
  private readonly trace: string[] = [];

  /** With `start` false the world is empty and has no controller, until the script sees to both. */
  constructor(setup: Partial<Setup> = {}, { start = true } = {}) {
    super();
    this.world = new World({ ...PLAIN, ...setup }, this.trace);
    checkPromises(this.world);
    if (start) this.world.startEmpty();
  }

  async apply(manifest: any) {
    const { api, object } = this.world;
    // The model applies no defaults, and the checks rely on this one.
    const spec = { rollout: {}, ...manifest.spec };
    if (object) api.patch(manifest.kind, TENANT, { spec: replacing(object.spec, spec) });
    else api.create(manifest.kind, { ...manifest, metadata: { namespace: TENANT.namespace, name: this.name }, spec });
  }

  async patch(patch: object) {
    this.world.api.patch('WorkerDeployment', TENANT, patch);
  }

  override command(verb: string, fields?: object) {
    this.world.commandsSent.push(verb);
    return super.command(verb, fields);
  }

  /** Creates a RolloutCommand, about the target unless its verb is for the namespace. Resolves to its final status. */
  async steer(verb: string, fields: object = {}) {
    const { object, api } = this.world;
    const about = NAMESPACE_VERBS.some((one) => one === verb)
      ? {}
      : { workerDeployment: this.name, uid: object.metadata.uid, buildID: object.status.targetVersion.buildID };
    const { metadata } = createCommand(this.world, { verb, ...about, ...fields });
    await this.eventually(`the answer to ${verb}`, () => isAnswered(api.get('RolloutCommand', metadata)));
    return api.get('RolloutCommand', metadata).status;
  }

  delete(propagationPolicy = 'Background') {
    this.world.api.delete('WorkerDeployment', TENANT, { propagationPolicy });
  }

  async wait(ms: number, until = () => false) {
    await this.world.advance(ms, until);
    if (this.world.violation) this.fail(`${this.world.violation.of} is broken: ${this.world.violation.message}`);
  }

  async eventually(what: string, probe: () => unknown) {
    await this.wait(LONGEST_WAIT_MS, () => !!probe());
    if (!probe()) this.fail(`gave up waiting for ${what}`);
  }

  async until(what: string, test: (status: any) => unknown) {
    await this.eventually(what, () => {
      const { metadata, status } = this.world.object;
      return status.observedGeneration === metadata.generation && test(status);
    });
    return this.world.object.status;
  }

  untilGone() {
    return this.eventually('the object to go', () => !this.world.object);
  }

  seen(kind: string) {
    return this.world.api.changes
      .filter((change) => change.kind === kind)
      .map(({ before, after, resourceVersion }) => ({
        object: after ?? before,
        deleted: !after,
        order: resourceVersion,
      }));
  }

  async events(type?: 'Normal' | 'Warning') {
    return this.world.api.list('Event').filter((event) => (type ?? event.type) === event.type);
  }

  deployments = (buildID?: string) =>
    this.world.deployments.filter((one) => (buildID ?? buildOf(one)) === buildOf(one));
  pods = (buildID?: string) => this.world.workloads.pods.filter((pod) => (buildID ?? pod.buildID) === pod.buildID);

  deployment(buildID: string) {
    return this.deployments(buildID).find(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** Edits a build's Deployment, as a person or an autoscaler would. */
  patchDeployment(buildID: string, patch: object) {
    this.world.api.patch('Deployment', this.deployment(buildID).metadata, patch);
  }

  async scale(buildID: string, replicas: number) {
    this.patchDeployment(buildID, { spec: { replicas } });
    await this.eventually('the pods', () => this.deployment(buildID).status.availableReplicas === replicas);
  }

  /** Straight from the model of Temporal. Undefined when it has no such deployment. */
  routing() {
    const { inTemporal } = this.world;
    if (!inTemporal) return undefined;
    const { routing, manager, versions } = inTemporal;
    const records = versions.map(({ record }) => record.buildID).sort((a, b) => a.localeCompare(b));
    const { buildID: ramping, percentage = 0 } = routing.ramp ?? {};
    return { current: routing.current, ramping, percentage, manager, records };
  }

  /** Starts a workflow that is pinned to the build, and stays open until it is released. */
  hold(buildID: string, more: Partial<Workflow> = {}) {
    const { workflows, pollers } = this.world.temporal;
    const workflow = workflows.start({ deploymentName: TEMPORAL_NAME, buildID }, 'override', Infinity, more);
    return {
      workflow,
      /** Resolves to the build that finished it. */
      release: async () => {
        await this.eventually(`a worker of build ${workflow.buildID}`, () => pollers.workerFor(workflow));
        workflows.close(workflow, 'Completed');
        return workflow.buildID;
      },
    };
  }

  private fail(why: string): never {
    throw new Error(`${why}\n${this.trace.slice(-25).join('\n')}`);
  }
}
