import type { Clock } from '../../../src/support/clock.ts';
import { TemporalError } from '../../../src/temporal/errors.ts';
import type { TemporalGateway } from '../../../src/temporal/gateway.ts';
import { NO_DEPLOYMENT, type VersionRecord } from '../../../src/temporal/model.ts';
import type { WriteSpacer } from '../../../src/temporal/write-spacer.ts';
import { between } from '../random.ts';
import type { Release, TemporalServer, Version } from './temporal-server.ts';
import { workflowCalls } from './workflow-calls.ts';

/** The way between a caller and a server. `answer` runs at the moment when the server handles the call. */
export type Link = <T>(call: { name: string; writes?: boolean; waitMs?: number }, answer: () => T) => Promise<T>;

export interface Client {
  identity: string;
  clock: Clock;
  link: Link;
  spacer: WriteSpacer;
  /** Lets an answer leave out a version or a deployment, as the server's now and then do. */
  omitting?: <T>(what: 'summary' | 'listEntry', items: T[]) => T[];
}

/** The type of workflow that runs until it is terminated. */
export const ENDLESS = 'Endless';

/** The controller's port, answered by the model. A method that the port gains is added here. */
export function modelGateway(server: TemporalServer, client: Client): TemporalGateway {
  const { identity, clock, link, spacer, omitting = (_, items) => items } = client;
  const { deployments, workflows, pollers } = server;
  const { release = '1.31' } = server.config;
  const serverBefore130 = release === '1.29';
  const read = <T>(name: string, answer: () => T) => link({ name }, answer);
  const send = <T>(name: string, answer: () => T) => link({ name, writes: true }, answer);
  const write = (name: string, deploymentName: string, answer: () => unknown) =>
    spacer.run(deploymentName, () => send(name, () => void answer()));

  return {
    ...workflowCalls(server, clock, link),
    checkAccess: () => read('checkAccess', () => {}),

    describeDeployment(name) {
      const waitMs = (deployments.get(name)?.restartingUntil ?? 0) - clock.now();
      return link({ name: 'describeDeployment', waitMs }, () => {
        const deployment = deployments.get(name);
        if (!deployment) return NO_DEPLOYMENT;
        const { routing, currentChangedAt, routingChangedAt, manager, lastModifier, token: conflictToken } = deployment;
        const versions = omitting('summary', deployment.versions.map((one) => summaryOf(one, release)).reverse());
        const times = { currentChangedAt, routingChangedAt };
        return { exists: true, routing, ...times, versions, manager, lastModifier, conflictToken, serverBefore130 };
      });
    },

    listDeployments: () =>
      read('listDeployments', () =>
        omitting('listEntry', [...deployments.values()]).map(({ name, routing, versions }) => ({
          name,
          routing,
          latestBuildID: versions.at(-1)?.record.buildID,
        })),
      ),

    describeVersion: (name) =>
      read('describeVersion', () => {
        const version = server.version(name);
        if (!version) return undefined;
        const { buildID, status, createdAt, drainedAt, lastCurrentAt } = version.record;
        return {
          record: {
            buildID,
            status,
            createdAt,
            drainedAt,
            lastCurrentAt: status === 'Current' ? lastCurrentAt : undefined,
          },
          taskQueues: version.queues.toSorted((a, b) => b.type.localeCompare(a.type) || a.name.localeCompare(b.name)),
          metadata: { ...version.metadata },
        };
      }),

    countPinned: (name, buildIDs) => read('countPinned', () => workflows.countPinned(name, buildIDs)),
    someQueuesInUse: (use) => read('someQueuesInUse', () => workflows.queuesInUse(use)),
    // On 1.29 these are the figures of the shared queue, where no pinned task ever is.
    load: (name) =>
      read('load', () =>
        server.version(name)?.queues.map((queue) => ({
          ...queue,
          backlogAgeMs: 0,
          ...(queue.type === 'workflow' && !serverBefore130
            ? workflows.load(name)
            : { backlog: 0, addRate: 0, dispatchRate: 0 }),
        })),
      ),
    // Its workers are of an SDK that sends none.
    heartbeats: () => read('heartbeats', () => []),
    pollers: (queue) => read('pollers', () => pollers.on(queue)),

    startPinned: ({ version, workflowID, workflowType, taskQueue, memo, replace }) =>
      send('startPinned', () => {
        const { queues = [] } = server.version(version) ?? {};
        if (!serverBefore130 && !queues.some(({ name, type }) => name === taskQueue && type === 'workflow'))
          throw new TemporalError('refused', `Pinned version '${version.buildID}' is not present in task queue`);
        const earlier = workflows.latest(workflowID);
        if (earlier && !replace) return;
        if (earlier) workflows.close(earlier, 'Terminated');
        const durationMs = between(clock, 100, clock.random() < 0.2 ? 25_000 : 1_500);
        workflows.start(version, 'controller', workflowType === ENDLESS ? Infinity : durationMs, {
          workflowID,
          type: workflowType,
          memo,
          taskQueue,
        });
        server.noteOverride(version);
      }),

    route: ({ deploymentName, conflictToken, claim, buildID, percentage }) =>
      spacer.run(deploymentName, async () => {
        const caller = { identity, deploymentName, conflictToken };
        if (claim) caller.conflictToken = await send('claim', () => server.setManager(caller, identity));
        await send('route', () => server.route(caller, buildID, percentage));
      }),

    claim: (deploymentName, conflictToken) =>
      write('claim', deploymentName, () => server.setManager({ identity, deploymentName, conflictToken }, identity)),

    setMetadata: (name, entries) =>
      write('setMetadata', name.deploymentName, () => {
        const version = server.version(name);
        if (!version) throw new TemporalError('notFound', 'Worker Deployment Version not found');
        Object.assign(version.metadata, entries);
      }),

    async createVersion(version, deploymentExists) {
      const { deploymentName } = version;
      if (release !== '1.31')
        return read('createVersion', () => {
          throw new TemporalError('unsupported', 'unknown method CreateWorkerDeploymentVersion');
        });
      if (!deploymentExists)
        await write('createDeployment', deploymentName, () => server.createDeployment(deploymentName));
      await write('createVersion', deploymentName, () => server.createVersion(version));
    },

    deleteVersion: ({ deploymentName, buildID }, skipDrainage) =>
      write('deleteVersion', deploymentName, () =>
        server.deleteVersion({ identity, deploymentName }, buildID, skipDrainage),
      ),

    deleteDeployment: (name) => write('deleteDeployment', name, () => server.deleteDeployment(name)),
  };
}

function summaryOf({ record, summarySticks }: Version, release: Release): VersionRecord {
  const summary = { ...record };
  if (release === '1.29' && record.status !== 'Current') summary.lastCurrentAt = undefined;
  return summarySticks && record.status === 'Drained'
    ? { ...summary, status: 'Draining', drainedAt: undefined }
    : summary;
}
