import { describe, expect, test } from 'vitest';
import { toTimestamp } from '../../../src/support/time.ts';
import { type Build, decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { conditionOf, progressive, standIn } from '../../support/specs.ts';

const queue = (name: string, backlog = 0) => ({
  name,
  type: 'workflow',
  backlog,
  backlogAgeMs: 0,
  addRate: 0,
  dispatchRate: 0,
});

describe('on Temporal 1.29', () => {
  const autoscaling = { maxReplicas: 10, draining: { minReplicas: 0 } };
  const scene = (old: Partial<Build>, spec: object = { deployment: { template: standIn('v1') }, autoscaling }) => ({
    target: 'v2',
    builds: [
      { id: 'v1', status: 'Draining', pods: 1, pinned: 3, load: [queue('orders')], ...old },
      { id: 'v2', status: 'Current', pods: 2, load: [queue('orders', 500)] },
    ],
    spec,
    serverBefore130: true,
  });

  test("autoscaling stands down with a condition and one Warning, and no build grows with the shared queue's backlog", () => {
    const busy = scene({ load: [queue('orders', 500)] });
    const { status, notices } = decide(busy);
    expect(stepsOf(busy)).toEqual([]);
    for (const type of ['Autoscaling', 'ServerSupport'])
      expect(conditionOf(status, type)).toMatchObject({ status: 'False', reason: 'ServerTooOld' });
    expect(notices).toMatchObject([{ type: 'Warning', reason: 'ServerTooOld' }]);
  });

  test('an autoscaler template that may go to zero is named', () => {
    const attachments = [{ name: 'keda', autoscaler: true, scalesToZero: true, bound: true, copies: [] }];
    const { status } = decide({ ...scene({}, {}), snapshot: { attachments } });
    expect(conditionOf(status, 'ServerSupport').message).toContain('template keda keeps a pod for each build');
  });

  test('a build that sleeps is woken', () => {
    const deployment = ({ metadata }: any) => (metadata.annotations = { 'shiftboss/asleep': 'true' });
    expect(stepsOf(scene({ pods: 0, deployment }))).toEqual(['scale v1 1']);
  });

  test('the analysis says that it cannot see every stuck workflow, until the server is upgraded', () => {
    const analysed = scene({}, { rollout: { ...progressive([10, '1m']), analysis: { workflows: {} } } });
    const { status } = decide(analysed);
    expect(conditionOf(status, 'ServerSupport').message).toContain('does not mark them');
    expect(
      conditionOf(decide({ ...analysed, status, serverBefore130: false }).status, 'ServerSupport'),
    ).toBeUndefined();
  });

  test('a spec that needs nothing newer has no such condition', () => {
    expect(conditionOf(decide(scene({}, {})).status, 'ServerSupport')).toBeUndefined();
  });

  test('an old build that has stopped polling one queue is an outage, although no backlog shows', () => {
    const old = { queues: ['orders', 'refunds'], load: [queue('orders'), queue('refunds')], unpolled: 'refunds' };
    expect(decide(scene(old, {})).outages).toMatchObject([{ message: expect.stringContaining('queue refunds') }]);
  });
});

describe.each(['unsupported', 'denied'] as const)('when asking why a build has not registered is %s', (kind) => {
  const probe = { buildID: 'new', at: NOW - 1_000, fault: { kind, message: 'no' } };
  const scene = (old: Build[], sunset?: object): Scene => ({
    target: 'new',
    builds: [...old, { id: 'live', status: 'Current', pods: 1 }, { id: 'new', pods: 1, polling: false }],
    spec: { sunset },
    status: { observedGeneration: 1, rollout: { buildID: 'new', startedAt: toTimestamp(NOW - 15_000) } },
    snapshot: { probe },
  });
  const pruning = { minVersionsToKeep: 0 };

  test('the message names the worker and the cap, and the server is not asked again at once', () => {
    const wedged = scene([{ id: 'old', status: 'Draining', pods: 1, pinned: 1 }]);
    expect(stepsOf(wedged)).toEqual([]);
    expect(decide(wedged).verdict?.message).toMatch(
      /must turn on Worker Versioning.*Or Temporal is at its cap on versions.*maxVersionsPerDeployment.*holds 2: 1 in use \(live\), 1 draining \(old\)/,
    );
  });

  test('with no version at all, it names the cap on deployments', () => {
    const first = { ...scene([]), builds: [{ id: 'new', pods: 1, polling: false }] };
    expect(decide(first).verdict?.message).toContain('matching.maxDeployments');
  });

  test('pruning does not give way to the rollout', () => {
    expect(stepsOf(scene([{ id: 'old', status: 'Drained', age: 48 * HOUR }], pruning))).toEqual(['prune old']);
  });

  test('a retired build is given up early only if its pods have stopped', () => {
    const retired = { id: 'old', status: 'Drained', age: MINUTE };
    expect(stepsOf(scene([{ ...retired, pods: 0 }], pruning))).toEqual(['delete old']);
    expect(stepsOf(scene([{ ...retired, pods: 1 }], pruning))).toEqual([]);
  });
});
