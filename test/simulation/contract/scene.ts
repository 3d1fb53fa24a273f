import { expect } from 'vitest';
import { faultOf } from '../../../src/temporal/errors.ts';
import type { RoutingChange } from '../../../src/temporal/gateway.ts';
import type { TaskQueue } from '../../../src/temporal/model.ts';
import { ENDLESS } from '../model/temporal-gateway.ts';
import type { Subject } from './subject.ts';

const PATIENCE_MS = 60_000;

/** Shorthand for one test, on a deployment and a task queue of its own. */
export function sceneOn(subject: Subject, deploymentName: string) {
  const gateway = subject.gateway('controller');
  const queues: TaskQueue[] = [
    { name: deploymentName, type: 'workflow' },
    { name: deploymentName, type: 'activity' },
  ];
  const version = (buildID: string) => ({ deploymentName, buildID });
  const state = () => gateway.describeDeployment(deploymentName);
  const summary = async (buildID: string) => (await state()).versions.find((found) => found.buildID === buildID);
  const detail = (buildID: string) => gateway.describeVersion(version(buildID), 'rollout');
  const pollers = () => gateway.pollers(queues[0]!, 'rollout');

  async function until(probe: () => Promise<unknown>, expected: unknown) {
    for (const deadline = subject.now() + PATIENCE_MS; ; await subject.sleep(250)) {
      try {
        return expect(await probe()).toEqual(expected);
      } catch (error) {
        if (subject.now() > deadline) throw error;
      }
    }
  }

  /** Resolves, once the build has registered, to the way to stop its worker. */
  async function register(buildID: string, polled = queues.slice(0, 1)) {
    const stop = subject.poll(version(buildID), polled);
    await until(async () => (await detail(buildID))?.taskQueues, polled);
    return stop;
  }

  /** Makes a version that has no pollers. A server without the call for that gets a worker that comes and goes. */
  async function create(buildID: string) {
    if (subject.traits.createsVersions) return gateway.createVersion(version(buildID), (await state()).exists);
    const stop = await register(buildID);
    stop();
    await until(pollers, []);
  }

  return {
    ...subject,
    as: subject.gateway,
    gateway,
    deploymentName,
    queues,
    version,
    state,
    summary,
    detail,
    until,
    status: async (buildID: string) => (await summary(buildID))?.status,
    builds: async () => (await state()).versions.map(({ buildID }) => buildID),
    pinned: (...buildIDs: string[]) => gateway.countPinned(deploymentName, buildIDs, 'rollout'),
    latestRun: (workflowID: string) => gateway.inspect({ workflowID, runID: '' }, 'rollout'),
    pollers,
    register,
    create,
    route: (buildID: string, more: Partial<RoutingChange> = {}, by = gateway) =>
      by.route({ deploymentName, buildID, conflictToken: '', claim: false, ignoreMissingTaskQueues: true, ...more }),
    pin: (buildID: string, more = {}) =>
      gateway.startPinned({
        version: version(buildID),
        workflowID: deploymentName,
        workflowType: ENDLESS,
        taskQueue: deploymentName,
        memo: {},
        timeoutSeconds: 600,
        replace: false,
        ...more,
      }),
    /** `ok`, or the kind of fault and its message. */
    outcome: (call: Promise<unknown>) =>
      call.then(
        () => 'ok',
        (error) => `${faultOf(error).kind}: ${faultOf(error).message}`,
      ),
  };
}

export type Scene = ReturnType<typeof sceneOn>;
