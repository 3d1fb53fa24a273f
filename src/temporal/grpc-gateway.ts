import { randomUUID } from 'node:crypto';
import type { temporal } from '@temporalio/proto';
import {
  decodeDeployment,
  decodeHeartbeats,
  decodeLoad,
  decodePoller,
  decodeRouting,
  decodeVersion,
  QUEUE_TYPE,
} from './decode.ts';
import { jsonPayload, mapValues } from './encode.ts';
import type { Priority, RoutingChange, TemporalGateway } from './gateway.ts';
import { unless } from './grpc-call.ts';
import type { Count } from './joint-counts.ts';
import type { WorkflowService } from './methods.ts';
import {
  type DeploymentSummary,
  type Heartbeat,
  NO_DEPLOYMENT,
  type QueueUse,
  type TaskQueue,
  type VersionName,
} from './model.ts';
import { pinnedQuery, queueUseQuery, workersQuery } from './queries.ts';
import { WorkflowCalls } from './workflows/calls.ts';

const WORKERS_PER_PAGE = 1000;
const MOST_WORKER_PAGES = 5;
const QUEUE_SAMPLE = 20;

type WorkersPage = temporal.api.workflowservice.v1.ListWorkersResponse;

/** The calls about deployments, versions and task queues, on top of those about workflows. */
export class GrpcGateway extends WorkflowCalls implements TemporalGateway {
  private readonly spacer = this.options.limits.spacer;

  async checkAccess() {
    await this.call('other', 'rollout', (api) => api.describeNamespace({ namespace: this.caller.namespace }));
  }

  async describeDeployment(deploymentName: string) {
    const request = { ...this.caller, deploymentName };
    const response = await unless(
      'notFound',
      this.call('describe', 'rollout', (api) => api.describeWorkerDeployment(request)),
    );
    return response ? decodeDeployment(response) : NO_DEPLOYMENT;
  }

  async listDeployments() {
    const summaries: DeploymentSummary[] = [];
    let nextPageToken: Uint8Array | undefined;
    do {
      const request = { ...this.caller, nextPageToken };
      const page = await this.call('visibility', 'rollout', (api) => api.listWorkerDeployments(request));
      for (const { name, routingConfig, latestVersionSummary } of page.workerDeployments) {
        const latestBuildID = latestVersionSummary?.deploymentVersion?.buildId ?? undefined;
        summaries.push({ name: name ?? '', routing: decodeRouting(routingConfig), latestBuildID });
      }
      nextPageToken = page.nextPageToken;
    } while (nextPageToken.length > 0);
    return summaries;
  }

  async describeVersion(version: VersionName, priority: Priority) {
    const request = this.about(version);
    const response = await unless(
      'notFound',
      this.call('describe', priority, (api) => api.describeWorkerDeploymentVersion(request)),
    );
    return response && decodeVersion(response);
  }

  countPinned(deploymentName: string, buildIDs: string[], priority: Priority, likelyZero = false) {
    const versions = buildIDs.map((buildID) => ({ deploymentName, buildID }));
    const send: Count = async (atItsTurn) => {
      const { count } = await this.call('visibility', priority, (api) =>
        api.countWorkflowExecutions({ ...this.caller, query: pinnedQuery(atItsTurn()) }),
      );
      return Number(count);
    };
    return likelyZero && priority === 'housekeeping' ? this.options.countJointly(versions, send) : send(() => versions);
  }

  async someQueuesInUse(use: QueueUse, now: number) {
    const request = { ...this.caller, query: queueUseQuery(use, now), pageSize: QUEUE_SAMPLE };
    const { executions } = await this.call('visibility', 'housekeeping', (api) => api.listWorkflowExecutions(request));
    return executions.flatMap(({ taskQueue }) => taskQueue ?? []);
  }

  async load(version: VersionName) {
    const request = { ...this.about(version), reportTaskQueueStats: true };
    const response = await unless(
      'notFound',
      this.call('describe', 'housekeeping', (api) => api.describeWorkerDeploymentVersion(request)),
    );
    return response && decodeLoad(response.versionTaskQueues);
  }

  async heartbeats({ deploymentName, buildID }: VersionName) {
    const heartbeats: Heartbeat[] = [];
    let nextPageToken: Uint8Array | undefined;
    for (let pages = 0; pages < MOST_WORKER_PAGES; pages++) {
      const request = {
        ...this.caller,
        query: workersQuery(deploymentName),
        pageSize: WORKERS_PER_PAGE,
        nextPageToken,
      };
      // The server charges this to the limit that it shares with the user's own lists and counts.
      const page = await unless(
        'unsupported',
        this.call('visibility', 'housekeeping', (api) => api.listWorkers(request)),
      );
      if (!page) break;
      heartbeats.push(...decodeHeartbeats(await this.workersOn(page, buildID), buildID));
      nextPageToken = page.nextPageToken;
      if (nextPageToken.length === 0) return heartbeats;
    }
    // Some of the workers would prove nothing.
    return [];
  }

  async pollers({ name, type }: TaskQueue, priority: Priority) {
    const request = { ...this.caller, taskQueue: { name }, taskQueueType: QUEUE_TYPE[type] };
    const { pollers } = await this.call('other', priority, (api) => api.describeTaskQueue(request));
    return pollers.map(decodePoller);
  }

  route({ deploymentName, conflictToken, claim, buildID, percentage, ignoreMissingTaskQueues }: RoutingChange) {
    return this.spacer.run(deploymentName, async () => {
      const token = claim
        ? await this.becomeManager(deploymentName, conflictToken)
        : Buffer.from(conflictToken, 'base64');
      const request = {
        ...this.caller,
        deploymentName,
        buildId: buildID,
        conflictToken: token,
        ignoreMissingTaskQueues,
      };
      await this.call<unknown>('write', 'rollout', (api) =>
        percentage === undefined
          ? api.setWorkerDeploymentCurrentVersion(request)
          : api.setWorkerDeploymentRampingVersion({ ...request, percentage }),
      );
    });
  }

  async claim(deploymentName: string, conflictToken: string) {
    await this.spacer.run(deploymentName, () => this.becomeManager(deploymentName, conflictToken));
  }

  setMetadata(version: VersionName, entries: Record<string, string>) {
    const request = { ...this.about(version), upsertEntries: mapValues(entries, jsonPayload) };
    // The last step of a rollout. As housekeeping it would be turned away whenever many roll out together.
    return this.spacer.run(version.deploymentName, async () => {
      await this.call('note', 'rollout', (api) => api.updateWorkerDeploymentVersionMetadata(request));
    });
  }

  async createVersion(version: VersionName, deploymentExists: boolean) {
    const { deploymentName } = version;
    const create = (send: (api: WorkflowService) => Promise<unknown>) =>
      unless('alreadyExists', this.write(deploymentName, 'rollout', send));
    if (!deploymentExists)
      await create((api) => api.createWorkerDeployment({ ...this.caller, deploymentName, requestId: randomUUID() }));
    await create((api) => api.createWorkerDeploymentVersion({ ...this.about(version), requestId: randomUUID() }));
  }

  async deleteVersion(version: VersionName, skipDrainage: boolean) {
    const request = { ...this.about(version), skipDrainage };
    await unless(
      'notFound',
      this.write(version.deploymentName, 'housekeeping', (api) => api.deleteWorkerDeploymentVersion(request)),
    );
  }

  async deleteDeployment(deploymentName: string) {
    const request = { ...this.caller, deploymentName };
    await unless(
      'notFound',
      this.write(deploymentName, 'housekeeping', (api) => api.deleteWorkerDeployment(request)),
    );
  }

  private async becomeManager(deploymentName: string, conflictToken: string): Promise<Uint8Array> {
    const request = { ...this.caller, deploymentName, self: true, conflictToken: Buffer.from(conflictToken, 'base64') };
    return (await this.call('note', 'rollout', (api) => api.setWorkerDeploymentManager(request))).conflictToken;
  }

  /** Later servers are to leave `workersInfo` empty. Its successor has no slot counts, so each worker is then described. */
  private async workersOn({ workersInfo, workers }: WorkersPage, buildID: string) {
    if (workersInfo.length > 0) return workersInfo;
    const described = [];
    for (const { workerInstanceKey, deploymentVersion } of workers) {
      if (deploymentVersion?.buildId !== buildID) continue;
      const request = { ...this.caller, workerInstanceKey };
      const response = await unless(
        'notFound',
        this.call('other', 'housekeeping', (api) => api.describeWorker(request)),
      );
      if (response?.workerInfo) described.push(response.workerInfo);
    }
    return described;
  }

  private about({ deploymentName, buildID }: VersionName) {
    return { ...this.caller, deploymentVersion: { deploymentName, buildId: buildID } };
  }

  private async write(
    deploymentName: string,
    priority: Priority,
    send: (api: WorkflowService) => Promise<unknown>,
  ): Promise<void> {
    await this.spacer.run(deploymentName, () => this.call('write', priority, send));
  }
}
