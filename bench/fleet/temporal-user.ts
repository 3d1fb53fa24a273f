import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Connection, WorkflowService } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import type { google } from '@temporalio/proto';
import { connectLocally } from '../../src/sandbox/temporal-connection.ts';
import { fromGrpc } from '../../src/temporal/errors.ts';
import { isBuildOf } from './fleet.ts';

const namespace = 'default';
const USER_CALLS_PER_SECOND = 2;
const OVERRIDE_PINNED = 1;

export interface VisibilityUse {
  made: number;
  refused: number;
  /** For any other reason. */
  failed: number;
}

/** What the benchmark itself asks of Temporal. */
export class TemporalUser {
  private readonly connection: Connection;

  constructor(address: string) {
    this.connection = connectLocally(address);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** Lists workflows at a steady pace, as an application would, and retries nothing. */
  async useVisibility(signal: AbortSignal): Promise<VisibilityUse> {
    const use = { made: 0, refused: 0, failed: 0 };
    const request = { namespace, query: "WorkflowType = 'placeOrder'", pageSize: 1 };
    const calls: Promise<unknown>[] = [];
    for (; !signal.aborted; await delay(1000 / USER_CALLS_PER_SECOND)) {
      use.made++;
      const call = this.call((api) => api.listWorkflowExecutions(request));
      calls.push(call.catch((error: unknown) => use[fromGrpc(error).kind === 'busy' ? 'refused' : 'failed']++));
    }
    await Promise.all(calls);
    return use;
  }

  /** The current build of each deployment, by its name in Temporal. One that has just been written may be missing. */
  async currentBuilds(): Promise<Map<string, string>> {
    const { workerDeployments } = await this.patiently((api) => api.listWorkerDeployments({ namespace }));
    return new Map(
      workerDeployments.map(({ name, routingConfig }) => [
        name ?? '',
        routingConfig?.currentDeploymentVersion?.buildId ?? '',
      ]),
    );
  }

  /** By Temporal's own record. A version is created by its first poll. */
  async timesOf(name: string, tag: string) {
    const request = { namespace, deploymentName: name };
    const { workerDeploymentInfo } = await this.patiently((api) => api.describeWorkerDeployment(request));
    const version = workerDeploymentInfo?.versionSummaries?.find(({ deploymentVersion }) =>
      isBuildOf(tag, deploymentVersion?.buildId),
    );
    const ms = (time: google.protobuf.ITimestamp | null | undefined) => {
      if (!time) throw new Error(`${name} says that ${tag} is current, but Temporal does not`);
      return Number(time.seconds) * 1000 + (time.nanos ?? 0) / 1e6;
    };
    return {
      firstPollAt: ms(version?.createTime),
      firstRoutedAt: ms(version?.firstActivationTime),
      promotedAt: ms(version?.currentSinceTime),
    };
  }

  /** Starts workflows that are pinned to a build, and sleep for a day before their first task. */
  async openWorkflows(name: string, buildId: string, count: number): Promise<void> {
    const request = {
      namespace,
      workflowType: { name: 'awaitDelivery' },
      // A stand-in's queue has the name of its deployment.
      taskQueue: { name },
      workflowStartDelay: msToTs('1 day'),
      versioningOverride: { pinned: { behavior: OVERRIDE_PINNED, version: { deploymentName: name, buildId } } },
    };
    for (let index = 0; index < count; index++) {
      const ids = { workflowId: `${name}/${buildId}/${index}`, requestId: randomUUID() };
      await this.patiently((api) => api.startWorkflowExecution({ ...request, ...ids }));
    }
  }

  /** The controller may be using up the rate limit. */
  private async patiently<T>(send: (api: WorkflowService) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.call(send);
      } catch (error) {
        if (fromGrpc(error).kind !== 'busy' || attempt === 60) throw error;
        await delay(500);
      }
    }
  }

  private call<T>(send: (api: WorkflowService) => Promise<T>): Promise<T> {
    return this.connection.withDeadline(Date.now() + 30_000, () => send(this.connection.workflowService));
  }
}
