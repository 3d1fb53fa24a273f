import { expect } from 'vitest';
import { NO_DEPLOYMENT } from '../../../src/temporal/model.ts';
import { openPinnedTo, type WorkflowSelection } from '../../../src/temporal/workflows/model.ts';
import { ENDLESS } from '../model/temporal-gateway.ts';
import type { Scene } from './scene.ts';
import { SERVER } from './subject.ts';

const time = expect.any(Number);

/** What the model and the real server must both do. */
export const CLAUSES: Record<string, (scene: Scene) => Promise<void>> = {
  async 'the cap refuses a version while all are polled, and then evicts the oldest, from 1.30 whoever is the manager'(
    scene,
  ) {
    const { gateway, version, register, builds, outcome, until } = scene;
    const stopFirst = await register('a');
    const stopSecond = await register('b');
    const { before130, createsVersions } = scene.traits;
    if (!before130) await scene.as('operator').claim(scene.deploymentName, '');
    const refusal = createsVersions ? /^limit: .*number of versions \(2\)/ : /^unsupported/;
    expect(await outcome(gateway.createVersion(version('c'), true))).toMatch(refusal);
    stopFirst();
    stopSecond();
    await until(scene.pollers, []);
    await register('c');
    expect(await builds()).toEqual(['c', 'b']);
  },

  async 'a version drains once no workflow is pinned to it, and except on 1.30 stays Drained when another is'(scene) {
    const { gateway, version, route, pin, pinned, status, outcome, until } = scene;
    await scene.register('a');
    await route('a');
    await until(() => outcome(pin('a')), 'ok');
    await until(() => pinned('a', 'b'), 1);
    await route('');
    await scene.sleep(2_500);
    const lastCurrentAt = scene.traits.before130 ? undefined : time;
    expect(await scene.summary('a')).toMatchObject({ status: 'Draining', deactivatedAt: time });
    expect((await scene.summary('a'))?.lastCurrentAt).toEqual(lastCurrentAt);
    expect((await scene.state()).serverBefore130).toBe(scene.traits.before130);
    expect(await outcome(gateway.deleteVersion(version('a'), false))).toMatch(/^refused: .*is draining/);
    await scene.terminate(scene.deploymentName);
    await until(() => status('a'), 'Drained');
    // Asked by name, the server leaves out most of the times.
    expect((await scene.detail('a'))?.record).toEqual({
      buildID: 'a',
      status: 'Drained',
      createdAt: time,
      drainedAt: time,
    });
    await pin('a', { replace: true });
    await until(() => pinned('a'), 1);
    await scene.sleep(2_000);
    expect(await status('a')).toBe(scene.traits.reopensDrained ? 'Draining' : 'Drained');
  },

  // A loss of data is told from a person's change by this.
  async 'every change of routing moves its times forward, also one that takes a build away'(scene) {
    await scene.register('a');
    await scene.register('b');
    const changes = [['a'], ['b', 10], ['b', 20], ['', 0], ['']] as const;
    let last = { currentChangedAt: 0, routingChangedAt: 0 };
    for (const [buildID, percentage] of changes) {
      await scene.sleep(5);
      await scene.route(buildID, { percentage });
      const { currentChangedAt = 0, routingChangedAt = 0 } = await scene.state();
      expect(routingChangedAt).toBeGreaterThan(last.routingChangedAt);
      expect(currentChangedAt > last.currentChangedAt).toBe(percentage === undefined);
      last = { currentChangedAt, routingChangedAt };
    }
  },

  async 'workflows are listed from the newest, and one that is re-pinned counts for its new build'(scene) {
    const { gateway, version, deploymentName, pin, pinned, outcome, until } = scene;
    await Promise.all([scene.register('a'), scene.register('b')]);
    for (const number of [1, 2, 3]) {
      await until(() => outcome(pin('a', { workflowID: `${deploymentName}-${number}` })), 'ok');
      await scene.sleep(50);
    }
    await until(() => pinned('a'), 3);
    const filter = openPinnedTo(version('a'));
    const first = await gateway.list(filter, { size: 2 }, 'rollout');
    expect(first.workflows.map(({ workflowID }) => workflowID.at(-1))).toEqual(['3', '2']);
    expect((await gateway.count({ ...filter, startedBy: first.workflows[1]!.startedAt + 1 }, 'rollout')).open).toBe(2);
    for (const workflow of first.workflows) await until(() => outcome(gateway.repin(workflow, version('b'))), 'ok');
    await until(async () => [await pinned('a'), await pinned('b')], [1, 2]);
    const runs = await Promise.all([1, 2].map((number) => scene.latestRun(`${deploymentName}-${number}`)));
    expect(runs.map((run) => run?.pinnedTo)).toEqual(['a', 'b']);

    // A page goes on from where the last ended, although that one's workflows have left the list.
    const { workflows, next } = await gateway.list(filter, { size: 2, token: first.next }, 'rollout');
    expect([workflows, next]).toMatchObject([
      [{ workflowID: `${deploymentName}-1`, taskQueue: deploymentName }],
      undefined,
    ]);
    await scene.terminate(workflows[0]!.workflowID);
    expect(await scene.latestRun(workflows[0]!.workflowID)).toMatchObject({ status: 'Terminated', pinnedTo: 'a' });
    expect([
      await outcome(gateway.repin(workflows[0]!, version('b'))),
      (await gateway.inspect(workflows[0]!, 'rollout'))?.atWork,
    ]).toEqual(['ok', false]);
  },

  async 'every field of a selection narrows a list, and a terminated workflow leaves the open ones'(scene) {
    const { gateway, version, deploymentName, pin, outcome, until } = scene;
    await scene.register('a');
    const [first, second] = [`${deploymentName}-it's`, `other-${deploymentName}`] as const;
    await until(() => outcome(pin('a', { workflowID: first })), 'ok');
    await scene.sleep(50);
    await pin('a', { workflowID: second });
    const list = async (selection: WorkflowSelection) =>
      (await gateway.list({ deploymentName, ...selection }, { size: 9 }, 'rollout')).workflows;
    const ids = async (selection: WorkflowSelection) => (await list(selection)).map(({ workflowID }) => workflowID);
    await until(() => ids({}), [second, first]);
    const [listed] = await list({});
    expect(listed).toMatchObject({ version: version('a'), state: 'open', autoUpgrade: false, marked: false });
    const selections: [WorkflowSelection, string[]][] = [
      [{ workflowIDs: [first] }, [first]],
      [{ idPrefix: 'other-' }, [second]],
      [{ exceptIDPrefix: 'other-' }, [first]],
      [{ types: [ENDLESS], queues: [deploymentName], versionlessOn: [deploymentName] }, [second, first]],
      [{ exceptTypes: [ENDLESS] }, []],
      [{ deploymentName: undefined, versionlessOn: [deploymentName] }, []],
      [{ behavior: 'AutoUpgrade' }, []],
      [{ marked: true }, []],
      [{ state: 'failed' }, []],
      [{ state: 'completed' }, []],
    ];
    for (const [selection, expected] of selections)
      expect([selection, await ids(selection)]).toEqual([selection, expected]);
    await gateway.terminate(listed!, 'a test');
    await gateway.terminate(listed!, 'again');
    await until(() => ids({}), [first, second]);
    expect(await ids({ state: 'open' })).toEqual([first]);
  },

  async 'an idle version has a load of zero on each of its queues, and an unknown one has none'(scene) {
    const { gateway, version, queues } = scene;
    await scene.register('a');
    expect(await gateway.load(version('a'))).toEqual([
      { ...queues[0], backlog: 0, backlogAgeMs: 0, addRate: 0, dispatchRate: 0 },
    ]);
    expect([await gateway.load(version('b')), await gateway.heartbeats(version('a'))]).toEqual([undefined, []]);
  },

  async 'pollers linger and hold a record, workflows do not, and a poll brings it back afresh'(scene) {
    const { gateway, version, pollers, outcome, until } = scene;
    const stop = await scene.register('a');
    await gateway.setMetadata(version('a'), { note: 'first' });
    expect((await scene.detail('a'))?.metadata).toEqual({ note: 'first' });
    await until(() => outcome(scene.pin('a')), 'ok');
    expect(await outcome(gateway.deleteVersion(version('a'), true))).toMatch(/^refused: .*active pollers/);
    stop();
    expect(await pollers()).toEqual([{ identity: 'worker', lastSeenAt: time, version: version('a') }]);
    await until(pollers, []);
    await gateway.deleteVersion(version('a'), false);
    expect([await scene.builds(), await scene.pinned('a')]).toEqual([[], 1]);
    // An older server takes the build for registered until it has unloaded the build's idle queue.
    if (!scene.traits.createsVersions) await scene.sleep(2 * SERVER.idleQueueMs);
    await scene.register('a');
    expect(await scene.detail('a')).toMatchObject({ record: { status: 'Inactive' } });
    expect((await scene.detail('a'))?.metadata).toEqual({});
  },

  async 'a ramp ends when its build is promoted or it is cleared, and pollers are never required'(scene) {
    const { route, state, summary, outcome, until } = scene;
    await scene.create('a');
    await scene.create('b');
    await route('a', { percentage: 10 });
    const { ramp } = (await state()).routing;
    expect(ramp).toEqual({ buildID: 'a', percentage: 10, since: time, changedAt: ramp?.since });
    await route('a', { percentage: 100 });
    await route('b');
    const { routing } = await state();
    expect(routing).toMatchObject({ current: 'b', ramp: { buildID: 'a', percentage: 100, since: ramp?.since } });
    expect(routing.ramp?.changedAt).toBeGreaterThan(ramp!.since!);
    expect(await outcome(route('b', { percentage: 5 }))).toMatch(/^refused: .*already current/);
    await route('', { percentage: 0 });
    await until(async () => (await scene.detail('a'))?.record.status, 'Drained');
    expect(await summary('a')).toMatchObject({ firstActivatedAt: time, deactivatedAt: time });
    await route('a', { percentage: 10 });
    await route('a');
    expect((await state()).routing).toEqual({ current: 'a' });
    const current = { buildID: 'a', status: 'Current', createdAt: time, firstActivatedAt: time, lastCurrentAt: time };
    await until(() => summary('a'), current);
  },

  async 'the token guards routing and the manager, except against a repeated write'(scene) {
    const { deploymentName, route, state, outcome } = scene;
    await scene.create('a');
    const { conflictToken } = await state();
    await scene.create('b');
    await route('a', { conflictToken });
    expect(await outcome(route('a', { conflictToken }))).toBe('ok');
    expect(await outcome(route('b', { conflictToken }))).toMatch(/^conflict/);
    expect(await outcome(scene.as('operator').claim(deploymentName, conflictToken))).toMatch(/^conflict/);
    expect(await outcome(route('unknown'))).toMatch(/^notFound/);
    expect(await state()).toMatchObject({ routing: { current: 'a' }, manager: '', lastModifier: 'controller' });
  },

  async 'a manager guards routing and records, but anyone can take its place'(scene) {
    const { gateway, deploymentName, version, route, state, outcome } = scene;
    await scene.create('a');
    await scene.as('operator').claim(deploymentName, '');
    expect(await state()).toMatchObject({ manager: 'operator', lastModifier: 'operator' });
    expect(await outcome(route('a'))).toMatch(/^refused: .*ManagerIdentity/);
    expect(await outcome(gateway.deleteVersion(version('a'), false))).toMatch(/^refused: .*ManagerIdentity/);
    await route('a', { claim: true, conflictToken: (await state()).conflictToken });
    expect(await state()).toMatchObject({ manager: 'controller', routing: { current: 'a' } });
    expect(await outcome(gateway.deleteVersion(version('a'), true))).toMatch(/^refused: .*current or ramping/);
    const listed = async () => (await gateway.listDeployments()).find(({ name }) => name === deploymentName);
    await scene.until(listed, { name: deploymentName, routing: { current: 'a' }, latestBuildID: 'a' });
  },

  async 'a deployment is made by its first version, and can go only after its last'(scene) {
    const { gateway, deploymentName, version, state, outcome } = scene;
    expect([await state(), await scene.detail('a')]).toEqual([NO_DEPLOYMENT, undefined]);
    const { before130, createsVersions } = scene.traits;
    // A real 1.29 calls this a failed precondition, which the model does not copy.
    expect(await outcome(scene.route('a'))).toMatch(before130 ? /^(refused|notFound)/ : /^notFound/);
    if (!createsVersions) expect(await outcome(gateway.createVersion(version('a'), false))).toMatch(/^unsupported/);
    await scene.create('a');
    expect(await scene.detail('a')).toEqual({
      record: { buildID: 'a', status: createsVersions ? 'Created' : 'Inactive', createdAt: time },
      taskQueues: createsVersions ? [] : scene.queues.slice(0, 1),
      metadata: {},
    });
    expect(await outcome(gateway.deleteDeployment(deploymentName))).toMatch(/^refused: .*has versions/);
    await gateway.deleteVersion(version('unknown'), false);
    await gateway.deleteVersion(version('a'), false);
    await gateway.deleteDeployment(deploymentName);
    await scene.until(state, NO_DEPLOYMENT);
  },

  async 'a pinned start needs the queue, from 1.30'(scene) {
    const { before130 } = scene.traits;
    expect(await scene.outcome(scene.pin('a'))).toMatch(before130 ? /^ok/ : /^refused: .*not present in task queue/);
    expect((await scene.latestRun(scene.deploymentName))?.status).toBe(before130 ? 'Running' : undefined);
  },

  async 'a pinned start replaces an earlier run only when told to'(scene) {
    const { gateway, deploymentName, pin, outcome, until } = scene;
    const run = () => scene.latestRun(deploymentName);
    const since = scene.now();
    const stop = await scene.register('a', scene.queues);
    expect(await scene.summary('a')).toEqual({ buildID: 'a', status: 'Inactive', createdAt: time });
    stop();
    await until(() => outcome(pin('a', { memo: { attempt: 'first' } })), 'ok');
    await pin('a', { memo: { attempt: 'second' } });
    expect(await run()).toMatchObject({ status: 'Running', memo: { attempt: 'first' } });
    await pin('a', { memo: { attempt: 'third' }, replace: true });
    expect(await run()).toMatchObject({ status: 'Running', memo: { attempt: 'third' } });
    const counts = { started: 2, open: 1, completed: 0, failed: 0 };
    await until(() => gateway.count({ version: scene.version('a'), startedFrom: since }, 'rollout'), counts);
    await until(() => scene.pinned('a'), 1);
  },

  async 'a version whose own workflow has closed cannot be deleted'(scene) {
    const { gateway, version } = scene;
    await scene.create('a');
    await scene.state();
    await scene.makeUndeletable(version('a'));
    expect(await scene.outcome(gateway.deleteVersion(version('a'), true))).toMatch(/^(internal|unavailable)/);
    expect(await scene.builds()).toEqual(['a']);
  },

  async 'writes that are not spaced hold up the next Describe'(scene) {
    await scene.create('a');
    const startedAt = scene.now();
    for (const identity of ['a', 'b', 'c', 'd', 'e']) await scene.as(identity).claim(scene.deploymentName, '');
    expect((await scene.state()).manager).toBe('e');
    expect(scene.now() - startedAt).toBeGreaterThan(3_000);
  },
};
