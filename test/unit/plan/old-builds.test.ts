import { describe, expect, test } from 'vitest';
import { factKey } from '../../../src/plan/core/facts.ts';
import { type Build, decide, MINUTE, NOW, type Scene, stepsOf, summarised } from '../../support/snapshots.ts';
import { conditionOf, oldVersion, standIn } from '../../support/specs.ts';

const draining = (id: string, more: Partial<Build> = {}) => ({ id, status: 'Draining', pods: 1, pinned: 3, ...more });
const current = (id: string, more: Partial<Build> = {}) => ({ id, status: 'Current', pods: 1, ...more });
const inWorker = (fields: object) => ({ spec: { containers: [{ name: 'worker', ...fields }] } });
const newTemplates = (scene: Scene) =>
  Object.fromEntries(
    decide(scene).actions.flatMap(({ ref, change }) =>
      change?.spec.template ? [[ref.uid.replace('deployment-', ''), change.spec.template]] : [],
    ),
  );
const commanding = (command: object) => ({
  annotations: { 'shiftboss/command': JSON.stringify({ nonce: 'n', ...command }) },
});

describe('an override', () => {
  const builds = [draining('v1'), current('v2'), { id: 'v3', status: 'Inactive', pods: 1, available: 0 }];
  const overriding = (...versionOverrides: object[]): Scene => ({ target: 'v3', builds, spec: { versionOverrides } });

  test('of every old build spares the current one and the target, and yields to one that names the build', () => {
    const templates = newTemplates(
      overriding(
        { buildID: 'v1', patch: inWorker({ image: 'named' }) },
        { buildID: '*', patch: inWorker({ image: 'any', args: ['a'] }) },
      ),
    );
    expect(Object.keys(templates)).toEqual(['v1']);
    expect(templates.v1.spec.containers[0]).toMatchObject({ image: 'named', args: ['a'] });
  });

  test('of every old build waits while Temporal cannot say which builds those are', () => {
    const scene = overriding({ buildID: '*', patch: inWorker({ image: 'any' }) });
    const temporal = {
      outcome: 'failed' as const,
      fault: { kind: 'unavailable' as const, message: 'down' },
      since: NOW,
    };
    expect(newTemplates({ ...scene, status: decide(scene).status, snapshot: { temporal } })).toEqual({});
  });

  test('gives a container that it adds the identity of the build', () => {
    const { v1 } = newTemplates(
      overriding({ buildID: 'v1', patch: { spec: { containers: [{ name: 'second', image: 's' }] } } }),
    );
    expect(v1.spec.containers[1].env).toEqual(v1.spec.containers[0].env);
  });

  test.each<[object, RegExp]>([
    [{ metadata: { labels: { 'temporal.io/build-id': 'v2' } } }, /temporal.io\/build-id is set by the controller/],
    [{ metadata: { labels: null } }, /is set by the controller/],
    [{ metadata: { annotations: { 'temporal.io/pod-template-spec-hash': 'x' } } }, /is set by the controller/],
    [inWorker({ env: [{ $patch: 'replace' }] }), /TEMPORAL_NAMESPACE of container worker/],
    [inWorker({ env: [{ name: 'TEMPORAL_DEPLOYMENT_NAME', valueFrom: {} }] }), /TEMPORAL_DEPLOYMENT_NAME/],
    [
      { spec: { containers: [{ name: 'x', image: 'x', env: [{ name: 'TEMPORAL_WORKER_BUILD_ID', value: 'v2' }] }] } },
      /of container x/,
    ],
    [{ spec: { containers: [{ name: 'wrker', args: [] }] } }, /no container wrker, only worker/],
    [{ spec: { containers: [{ image: 'x' }] } }, /patch.spec.containers: each entry needs a name/],
    [{ spec: { containers: { name: 'worker' } } }, /must be a list/],
    [{ spec: null }, /at least one container/],
    [{ spec: { $patch: 'merge!' } }, /must be delete or replace/],
  ])('%j is refused', (patch, message) => {
    const scene = overriding({ buildID: 'v1', patch });
    expect(newTemplates(scene)).toEqual({});
    expect(conditionOf(decide(scene).status, 'OverridesApplied').message).toMatch(message);
  });

  test.each([
    [JSON.parse(`${'{"a":'.repeat(9000)}1${'}'.repeat(9000)}`), /nested more than 64 levels/],
    [inWorker({ args: ['x'.repeat(70_000)] }), /the limit is 64 KiB/],
  ])('beyond a limit is refused, and leaves the spec valid (%#)', (patch, message) => {
    const { status } = decide(overriding({ buildID: 'v1', patch }));
    expect([status.phase, conditionOf(status, 'OverridesApplied').message]).toEqual([
      'RollingOut',
      expect.stringMatching(message),
    ]);
  });

  test('of a group that the build lacks is reported', () => {
    const { status } = decide(overriding({ buildID: 'v1', workerGroup: 'gpu', patch: {} }));
    expect(status.message).toMatch(/workerGroup: there is no group gpu in build v1, only default/);
  });

  test('whose pods never start is reported, although the old ones keep the build available', () => {
    const entry = { buildID: 'v1', patch: inWorker({ image: 'missing' }) };
    const { change } = decide(overriding(entry)).actions.find((action) => action.change?.spec.template);
    const stalled = (deployment: any) => {
      Object.assign(deployment.metadata.annotations, change.annotations);
      deployment.spec.template = change.spec.template;
      deployment.status.replicas = 2;
      deployment.status.conditions.push({ type: 'Progressing', reason: 'ProgressDeadlineExceeded' });
    };
    const { status, actions } = decide({
      ...overriding(entry),
      builds: [draining('v1', { deployment: stalled }), ...builds.slice(1)],
    });
    expect([oldVersion(status, 'v1').override, conditionOf(status, 'OverridesApplied').reason]).toEqual([
      'Stalled',
      'OverrideStalled',
    ]);
    expect(actions.filter((action) => action.change?.spec.template)).toEqual([]);
  });
});

describe('a restart with the present Connection', () => {
  const moved = { connection: { endpoint: { hostPort: 'new:7233', namespace: 'default' }, maxVersions: 100 } };
  const restart = { at: '2026-01-01T12:00:00.000Z', refreshConnection: true };

  test('is refused for a build that the new server does not know', () => {
    const metadata = commanding({ verb: 'restart', buildID: 'v1', scope: 'build', ...restart });
    const { status } = decide({
      target: 'v2',
      builds: [draining('v1', { status: undefined }), current('v2')],
      metadata,
      snapshot: moved,
    });
    expect(status.lastCommand).toMatchObject({
      accepted: false,
      message: 'Temporal at new:7233 does not list build v1',
    });
  });

  test('works while a deletion waits for the workflows', () => {
    const metadata = { deletionTimestamp: new Date(NOW - MINUTE).toISOString() };
    const { v1 } = newTemplates({
      target: 'v1',
      builds: [draining('v1')],
      metadata,
      status: { restart: { ...restart, builds: ['v1'] } },
      snapshot: moved,
    });
    expect(v1.spec.containers[0].env).toContainEqual({ name: 'TEMPORAL_ADDRESS', value: 'new:7233' });
  });
});

describe('a move', () => {
  const move = {
    nonce: 'm',
    from: 'v1',
    to: 'v2',
    state: 'Moving',
    total: 3,
    remaining: 3,
    startedAt: new Date(NOW - 2 * MINUTE).toISOString(),
  };
  const moving = (v2: Build, more: Partial<Scene> = {}): Scene => ({
    target: 'v3',
    builds: [draining('v1'), v2, current('v3')],
    status: { move },
    ...more,
  });

  test('to a build that has been scaled down wakes it first, and says what it waits for', () => {
    const scene = moving({ id: 'v2', status: 'Drained', pods: 0 });
    expect(stepsOf(scene)).toEqual(['scale v2 1']);
    expect(decide(scene).status.message).toMatch(/held up: build v2 has no available pod/);
  });

  test('keeps that build from its sunset, also while its count may lag', () => {
    const v2 = { id: 'v2', status: 'Drained', pods: 1 };
    const ended = (ago: number) => ({
      status: { move: { ...move, state: 'Completed', endedAt: new Date(NOW - ago).toISOString() } },
    });
    expect(stepsOf(moving(v2))).toEqual(['moveWorkflows']);
    expect(stepsOf(moving(v2, ended(5000)))).toEqual([]);
    expect(stepsOf(moving(v2, ended(MINUTE)))).toEqual(['scale v2 0']);
  });

  test('leaves its source the pods for activities that are still running', () => {
    const after = (ago: number) => ({
      builds: [{ id: 'v1', status: 'Drained', pods: 1 }, current('v3')],
      status: { move: { ...move, state: 'Completed', endedAt: new Date(NOW - ago).toISOString() } },
    });
    expect(stepsOf(moving(draining('v2'), after(59 * MINUTE)))).toEqual([]);
    expect(stepsOf(moving(draining('v2'), after(61 * MINUTE)))).toEqual(['scale v1 0']);
  });

  test('that stands still for a minute is a Warning, whatever the cause', () => {
    const warned = (remaining: number) =>
      decide(moving(draining('v2'), { status: { move: { ...move, remaining } } })).notices.map(({ reason }) => reason);
    expect([warned(3), warned(4)]).toEqual([['MoveStalled'], []]);
  });

  test('sends nothing to pods that do not poll, and pauses between batches', () => {
    expect(stepsOf(moving(draining('v2', { polling: false })))).toEqual([]);
    expect(stepsOf(moving(draining('v2'), { snapshot: { sweep: { nonce: 'm', at: NOW - 500 } } }))).toEqual([]);
  });

  test.each<[string, Partial<Scene>, RegExp]>([
    ['a rollback to its source', { target: 'v1' }, /v1 gets new workflows/],
    [
      'an abort of its destination',
      { target: 'v2', status: { move, rollout: { buildID: 'v2', aborted: { by: 'Command', message: '' } } } },
      /is aborted/,
    ],
    ['an operator', { metadata: commanding({ verb: 'cancelMove', buildID: 'v1' }) }, /cancelled/],
  ])('is stopped by %s', (_, more, message) => {
    const { status, actions } = decide(moving(draining('v2'), more));
    expect(status.move).toMatchObject({ state: 'Stopped', message: expect.stringMatching(message) });
    expect(actions.map(({ kind }) => kind)).not.toContain('moveWorkflows');
  });
});

describe('holdConfig', () => {
  const using = (deployment: any) =>
    (deployment.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'old' } }]);
  const heldConfig = [{ kind: 'ConfigMap', name: 'old' }];
  const held = { finalizers: ['held-by.shiftboss/orders'], deleting: true };
  const holds = (v1: Build, more: Partial<Scene>) => {
    const { actions, status } = decide({
      target: 'v2',
      builds: [v1, current('v2')],
      spec: { sunset: { holdConfig: true } },
      status: { heldConfig },
      ...more,
    });
    return [actions.flatMap((action) => (action.kind === 'holdConfig' ? action.held : [])), status.heldConfig];
  };
  const v1 = draining('v1', { deployment: using });
  const gone = { id: 'v1', status: 'Drained', saved: true, deployment: using };
  const free = { finalizers: [], deleting: false };

  test('lists an object before it holds it, and until it has let go', () => {
    expect(holds(v1, { config: free, status: {} })).toEqual([[], heldConfig]);
    expect(holds(v1, { config: free })).toEqual([[true], heldConfig]);
    expect(holds(gone, { config: held })).toEqual([[false], heldConfig]);
    expect(holds(gone, { config: free })).toEqual([[], undefined]);
  });

  test('holds on for a build that may be woken or rebuilt, and through an invalid spec', () => {
    expect(holds({ ...v1, status: 'Drained', pods: 0, pinned: 0, age: 90 * MINUTE }, { config: held })).toEqual([
      [],
      heldConfig,
    ]);
    expect(holds({ ...gone, pinned: 1 }, { config: held })).toEqual([[], heldConfig]);
    expect(holds(v1, { config: held, spec: { sunset: { holdConfig: true, deleteDelay: '7d' } } })).toEqual([
      [],
      heldConfig,
    ]);
  });

  test('tells once of a ConfigMap that is gone, also during a deletion, and never calls an unread one present', () => {
    const scene = {
      target: 'v1',
      builds: [v1],
      metadata: { deletionTimestamp: new Date(NOW - 9 * MINUTE).toISOString() },
    };
    const first = decide(scene);
    const later = decide({ ...scene, status: first.status, now: NOW + MINUTE });
    expect([first, later].map(({ notices }) => notices.map(({ reason }) => reason))).toEqual([['ConfigMissing'], []]);
    expect(later.status.message).toContain('needs ConfigMap old');
    expect(conditionOf(decide({ ...scene, config: 'fails' }).status, 'ConfigPresent').reason).toBe('ConfigUnreadable');
  });

  test('lets go when it is turned off', () => {
    expect(holds(v1, { config: held, spec: {} })).toEqual([[false], heldConfig]);
  });
});

test('a draining build that replicas: 0 keeps without pods is an outage', () => {
  const spec = { deployment: { replicas: 0, template: standIn('v1') } };
  const { status } = decide({ target: 'v2', builds: [draining('v1', { pods: 0 }), current('v2', { pods: 0 })], spec });
  expect(oldVersion(status, 'v1').outage).toMatch(/3 pinned workflows, but replicas is 0/);
});

test('an outage lasts through the moments for which a crashing pod is available, with one Event', () => {
  const scene = (v1: Partial<Build>, status?: object) =>
    decide({ target: 'v2', builds: [draining('v1', v1), current('v2')], status });
  const justUp = ({ status }: any) => (status.conditions[0].lastTransitionTime = new Date(NOW - 1000).toISOString());
  const { status, notices } = scene({ available: 0 });
  const turn = scene({ polling: false, deployment: justUp }, status);
  expect([notices.length, turn.outages.length, turn.notices.length]).toEqual([1, 1, 0]);
  expect(scene({ deployment: justUp }, status).outages).toEqual([]);
});

test.each([
  [1, ['scale v1 1', 'scale v2 1']],
  [0, []],
])('under an invalid spec with replicas: %i, builds that have workflows and no pods get %j', (replicas, steps) => {
  const spec = { deployment: { replicas, template: standIn('v1') }, sunset: { deleteDelay: '7d' } };
  expect(
    stepsOf({ target: 'v2', builds: [draining('v1', { pods: 0 }), current('v2', { pods: 0, pinned: 1 })], spec }),
  ).toEqual(steps);
});

test('a superseded build waits for counts to catch up even when it has no pods', () => {
  const scene = { target: 'v2', builds: [{ id: 'v1', status: 'Inactive', pods: 0 }, current('v2')] };
  expect(stepsOf(scene)).toEqual([]);
  expect(stepsOf({ ...scene, status: decide(scene).status, now: NOW + 11_000 })).toEqual(['delete v1']);
});

test('a count that gets no answer keeps the build, and is a Warning only when that happens again', () => {
  const fact = { known: false as const, fault: { kind: 'unavailable' as const, message: 'no answer in time' } };
  const after = (failingSince: number) => {
    const answers = new Map([[factKey('pinned', { buildID: 'v1' }), { fact, at: NOW, serial: 1, failingSince }]]);
    const { actions, notices } = decide({
      target: 'v2',
      builds: [{ id: 'v1', status: 'Drained', pods: 1 }, current('v2')],
      snapshot: { answers },
    });
    return [summarised(actions), notices.map(({ reason }) => reason)];
  };
  expect([after(NOW), after(NOW - 16_000)]).toEqual([
    [[], []],
    [[], ['PinnedCountFailed']],
  ]);
});

test('a second move leaves the first build its scaledownDelay', () => {
  const endedAt = new Date(NOW - MINUTE).toISOString();
  const first = { nonce: 'm', from: 'v1', to: 'v3', state: 'Completed', total: 1, remaining: 0, endedAt };
  const builds = [{ id: 'v1', status: 'Drained', pods: 1 }, draining('v2'), current('v3')];
  const metadata = commanding({ verb: 'move', buildID: 'v2', toBuildID: 'v3' });
  const { status } = decide({ target: 'v3', builds, metadata, status: { move: first } });
  expect(status.move).toMatchObject({ from: 'v2', state: 'Moving' });
  expect(stepsOf({ target: 'v3', builds, status })).toEqual(['moveWorkflows']);
  expect(stepsOf({ target: 'v3', builds, status, now: NOW + 60 * MINUTE })).toContain('scale v1 0');
});
