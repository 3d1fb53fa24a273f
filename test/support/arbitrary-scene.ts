import fc from 'fast-check';
import { toTimestamp } from '../../src/support/time.ts';
import { decide, HOUR, IDENTITY, MINUTE, NOW, type Scene } from './snapshots.ts';
import { NO_DELAYS, progressive, standIn } from './specs.ts';

export { decide };

const IDS = ['v1', 'v2', 'v3', 'v4'];
const oneOf = <T>(...values: T[]) => fc.constantFrom(...values);
/** Mostly absent, so that most scenes get past the first guard. */
const rarely = <T>(...values: T[]) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: oneOf(...values) });

const build = fc.record({
  status: oneOf(undefined, 'Created', 'Inactive', 'Inactive', 'Draining', 'Drained', 'Drained'),
  pods: oneOf(undefined, 0, 1, 1, 1, 3),
  available: rarely(0),
  pinned: oneOf<number | 'fails'>(0, 0, 2, 'fails'),
  saved: oneOf(undefined, true, false),
  polling: rarely(true, false),
  queues: rarely([], ['orders', 'refunds']),
  age: oneOf(1000, 2 * HOUR, 48 * HOUR),
  deployment: rarely<(deployment: any) => void>(
    (deployment) => deployment.metadata.generation++,
    (deployment) => (deployment.status.updatedReplicas = 0),
    (deployment) => (deployment.metadata.deletionTimestamp = toTimestamp(NOW)),
  ),
});

const failed = (kind: string, ago: number): any => ({
  temporal: { outcome: 'failed', fault: { kind, message: 'no' }, since: NOW - ago },
});

const moment = fc
  .record({
    target: oneOf(...IDS),
    builds: fc.tuple(build, build, build, build),
    current: oneOf(-1, 0, 1, 1),
    ramping: oneOf(-1, -1, 2),
    ramp: oneOf({ percentage: 10, changedAt: NOW }, { percentage: 50, changedAt: NOW - HOUR }, { percentage: 33 }),
    manager: oneOf(IDENTITY, IDENTITY, '', 'shiftboss', 'on-call'),
    replicas: oneOf(1, 1, 3, 0, undefined),
    rollout: oneOf<object>(
      {},
      { strategy: 'Manual' },
      progressive([10, '1m'], [50, '1m']),
      { ...progressive([10], [50, '1m']), paused: true },
      {
        ...progressive([10], [50, '1m']),
        analysis: { failureLimit: 0, prometheus: [{ name: 'errors', query: 'errors', max: 1 }] },
        progressDeadlineAbort: true,
      },
      {
        gate: { workflowType: 'check' },
      },
    ),
    run: oneOf(undefined, ...['Running', 'Completed', 'Failed'].map((status) => ({ runID: 'run', status, memo: {} }))),
    sunset: oneOf<object>(
      {},
      {},
      NO_DELAYS,
      { ...NO_DELAYS, minVersionsToKeep: 0 },
      { minVersionsToKeep: 1 },
      { deleteDelay: '7d' },
    ),
    deletionPolicy: rarely('Drain', 'Drain', 'Immediate', 'Orphan'),
    generation: oneOf(1, 2),
    metric: oneOf([], [0], [2]),
    verb: rarely('pause', 'resume', 'promote', 'abort', 'retry', 'undo'),
    snapshot: rarely<object>(failed('unavailable', 1000), failed('unavailable', 2 * MINUTE), failed('denied', 0), {
      connection: undefined,
      temporal: { outcome: 'skipped' },
    }),
    failure: rarely(
      ...[true, false].map((transient) => ({
        reason: 'PlanExecutionFailed' as const,
        event: 'Failed',
        message: 'no',
        since: NOW,
        transient,
      })),
    ),
  })
  .map(
    ({ builds, current, ramping, replicas, rollout, sunset, deletionPolicy, generation, verb, ...scene }): Scene => ({
      ...scene,
      builds: builds.map((each, index) => ({
        ...each,
        id: IDS[index],
        status: index === current ? 'Current' : index === ramping ? 'Ramping' : each.status,
      })),
      spec: { deployment: { replicas, template: standIn('v1') }, rollout, sunset, deletionPolicy },
      metadata: {
        generation,
        annotations: verb && { 'shiftboss/command': JSON.stringify({ verb, nonce: verb, buildID: scene.target }) },
        ...(deletionPolicy && { deletionTimestamp: toTimestamp(NOW - MINUTE) }),
      },
    }),
  );

/** Any state of both systems, with the status that a pass an hour earlier wrote about the same state or another. */
export const arbitraryScene = fc
  .tuple(moment, fc.option(fc.option(moment, { freq: 2 }), { nil: undefined }))
  .map(([scene, earlier]): Scene => {
    if (earlier === undefined) return scene;
    const before = earlier ?? { ...scene, snapshot: undefined };
    // Deletion cannot be taken back, and an edit always changes the generation.
    const { status } = decide({
      ...before,
      metadata: { generation: earlier ? 0 : (scene.metadata as any).generation, ...(!earlier && scene.metadata) },
      now: NOW - HOUR,
    });
    return { ...scene, status };
  });
