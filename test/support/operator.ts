import { randomUUID } from 'node:crypto';
import { API_VERSION } from '../../src/api/names.ts';
import { changes } from './specs.ts';

/** A state that the API server held. `order` orders the states of all kinds. */
export interface Seen {
  object: any;
  deleted: boolean;
  order: number;
}

/** What an operator does to one WorkerDeployment, and sees of it, on real servers and in the simulation alike. */
export abstract class Operator {
  abstract readonly name: string;
  private lastSpec: any;

  abstract apply(manifest: object): Promise<unknown>;
  abstract patch(patch: object): Promise<unknown>;
  /** Resolves to the first status of the present generation that passes the test. */
  abstract until(what: string, test: (status: any) => unknown): Promise<any>;
  /** Every state of the object, or of its Deployments. */
  abstract seen(kind: string): Seen[];
  /** In the order in which they were written. */
  abstract events(type?: 'Normal' | 'Warning'): Promise<any[]>;

  manifest({ workerOptions, ...spec }: any) {
    const options = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default', ...workerOptions };
    return {
      apiVersion: API_VERSION,
      kind: 'WorkerDeployment',
      metadata: { name: this.name },
      spec: { workerOptions: options, ...spec },
    };
  }

  /** Applies a spec, and resolves to its build ID once the controller has seen it. */
  async deploy(spec: any): Promise<string> {
    this.lastSpec = spec;
    await this.apply(this.manifest(spec));
    return (await this.until('the edit to be seen', () => true)).targetVersion?.buildID;
  }

  /** The last spec again, with another pod template and other top-level fields. */
  edit(template: object | undefined, fields: object = {}) {
    const sized = { ...this.lastSpec, ...fields }.autoscaling ? {} : { replicas: 1 };
    const deployment = { ...sized, ...this.lastSpec?.deployment, ...(template && { template }) };
    return this.deploy({ ...this.lastSpec, deployment, ...fields });
  }

  /** Like `edit`, and waits until the build is current and running. */
  async ship(template: object | undefined, fields: object = {}) {
    const buildID = await this.edit(template, fields);
    await this.untilPhase('Running');
    return buildID;
  }

  /** Sends an operator's command about the target, and resolves to the controller's answer. */
  async command(verb: string, fields: object = {}) {
    const { targetVersion } = await this.until('the status', () => true);
    const nonce = randomUUID();
    const command = JSON.stringify({ verb, nonce, buildID: targetVersion.buildID, ...fields });
    await this.patch({ metadata: { annotations: { 'shiftboss/command': command } } });
    return (await this.until(`the answer to ${verb}`, (status) => status.lastCommand?.nonce === nonce)).lastCommand;
  }

  untilPhase(phase: string, message = /./) {
    return this.until(
      `phase ${phase} with ${message}`,
      (status) => status.phase === phase && message.test(status.message),
    );
  }

  untilRamp(percentage: number) {
    return this.until(`${percentage}%`, (status) => status.targetVersion?.rampPercentage === percentage);
  }

  /** Every status that the controller has written. */
  statuses(): any[] {
    return this.seen('WorkerDeployment')
      .map(({ object }) => object.status)
      .filter((status) => status?.phase);
  }

  /** Every state of one build's Deployments. */
  deploymentHistory(buildID: string) {
    return this.seen('Deployment').filter(({ object }) => object.metadata.labels['temporal.io/build-id'] === buildID);
  }

  /** Each number of pods that a build's Deployments have been set to, in order. */
  replicasOf(buildID: string) {
    return changes(this.deploymentHistory(buildID).map(({ object }) => object.spec.replicas));
  }

  async warnings() {
    return (await this.events('Warning')).map(({ reason }) => reason);
  }
}
