import { API_VERSION } from '../../src/api/names.ts';
import type { WorkerDeployment } from '../../src/api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../../src/api/worker-deployment-status.ts';
import { connections, workerDeployments } from '../../src/model/resources.ts';
import { exampleWorkerCommand } from '../../src/sandbox/sandbox.ts';
import { inTime, persist } from './patience.ts';
import type { Rig } from './rig.ts';
import type { Round } from './schedule.ts';

export const NAMESPACE = 'default';
const OBJECT = { namespace: NAMESPACE, name: 'orders' };
const CONNECTION = { namespace: NAMESPACE, name: 'temporal' };
export const DEPLOYMENT = { namespace: 'default', deploymentName: `${NAMESPACE}/${OBJECT.name}` };

type Rollout = NonNullable<WorkerDeployment['spec']>['rollout'];

const RAMP: Rollout = {
  strategy: 'Progressive',
  steps: [25, 75].map((rampPercentage) => ({ rampPercentage, pauseDuration: '2s' })),
};
const gate = { workflowType: 'checkOrders' };
const ROLLOUT: Record<Round['style'], Rollout> = {
  'all at once': {},
  ramp: RAMP,
  'gated ramp': { ...RAMP, gate },
  'after a failed gate': { gate },
  'going back': RAMP,
};

/** Edits and deletes the WorkerDeployment as a person would, trying again while a server is away. */
export class Operator {
  /** The builds that were made current. */
  readonly shipped = new Set<string>();
  /** The builds that were made to fail their gate. */
  readonly rejected = new Set<string>();

  constructor(
    private readonly rig: Rig,
    private readonly signal: AbortSignal,
  ) {}

  async connect(): Promise<void> {
    const spec = { hostPort: this.rig.temporalProxy.address };
    await this.rig.sandbox.kube.create(connections, { namespace: NAMESPACE }, { metadata: CONNECTION, spec });
  }

  /** Resolves to the build, once both the status and Temporal say that it is current. */
  async ship({ tag, style }: Pick<Round, 'tag' | 'style'>): Promise<string> {
    if (style === 'after a failed gate') {
      await this.apply(`${tag}-broken`, ROLLOUT[style], [{ name: 'FAIL_CHECKS', value: '1' }]);
      const failed = ({ conditions }: WorkerDeploymentStatus) =>
        conditions?.some(({ reason }) => reason === 'GateFailed');
      this.rejected.add(await this.targetWhen(`${tag}-broken to fail its gate`, failed));
    }
    await this.apply(tag, ROLLOUT[style]);
    const buildID = await this.targetWhen(`${tag} to be current`, ({ phase }) => phase === 'Running');
    this.shipped.add(buildID);
    const { witness } = this.rig;
    const { workerDeploymentInfo } = await persist("Temporal's routing", this.signal, () =>
      inTime(witness, () => witness.workflowService.describeWorkerDeployment(DEPLOYMENT)),
    );
    const current = workerDeploymentInfo?.routingConfig?.currentDeploymentVersion?.buildId;
    if (current !== buildID) throw new Error(`the status says that ${buildID} is running, but ${current} is current`);
    return buildID;
  }

  /** Both at once, as `kubectl delete -f` would. */
  async delete(): Promise<void> {
    const { kube } = this.rig.sandbox;
    await persist('the deletion to be accepted', this.signal, async () => {
      await kube.delete(connections, CONNECTION);
      await kube.delete(workerDeployments, OBJECT);
    });
  }

  async untilDeletionWaits(): Promise<void> {
    await this.targetWhen(
      'the deletion to wait for pinned workflows',
      ({ phase, currentVersion, message }) => phase === 'Deleting' && !currentVersion && message?.includes('pinned'),
    );
  }

  untilGone(): Promise<void> {
    return persist('the WorkerDeployment to go', this.signal, async () => {
      const object = await this.rig.sandbox.kube.get(workerDeployments, OBJECT);
      if (object) throw new Error(`${object.status?.phase}: ${object.status?.message}`);
    });
  }

  private async apply(tag: string, rollout: Rollout, env: object[] = []): Promise<void> {
    const { sandbox } = this.rig;
    // The worker ignores the argument. It tells this run's processes from any others.
    const command = [...exampleWorkerCommand(), sandbox.directory];
    const containers = [{ name: 'worker', image: `orders:${tag}`, command, env }];
    const spec = {
      workerOptions: { connectionRef: { name: CONNECTION.name }, temporalNamespace: DEPLOYMENT.namespace },
      deployment: { replicas: 1, template: { spec: { containers } } },
      rollout,
      sunset: { scaledownDelay: '5s', deleteDelay: '2s', minVersionsToKeep: 2 },
    };
    const manifest = { apiVersion: API_VERSION, kind: 'WorkerDeployment', metadata: OBJECT, spec };
    await persist(`the edit to ${tag}`, this.signal, () =>
      sandbox.kube.apply(workerDeployments, OBJECT, manifest, 'fault-run'),
    );
  }

  private targetWhen(what: string, test: (status: WorkerDeploymentStatus) => unknown): Promise<string> {
    return persist(what, this.signal, async () => {
      const { metadata, status } = (await this.rig.sandbox.kube.get(workerDeployments, OBJECT)) ?? {};
      if (!status) throw new Error('the WorkerDeployment is gone');
      if (status.observedGeneration !== metadata?.generation) throw new Error('the controller has not seen the edit');
      if (!test(status)) throw new Error(`${status.phase}: ${status.message}`);
      return status.targetVersion?.buildID ?? '';
    });
  }
}
