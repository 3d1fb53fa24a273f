import { expect, test } from 'vitest';
import { progressOf } from '../../../src/plugin/progress.ts';
import { at, template, workerDeployment } from './fixtures.ts';

function object(
  phase: string,
  { target = 'v2', current = 'v2', judged = 2, reconciling = 'False', ...status }: any = {},
  spec = {},
) {
  const ready = target === current && phase !== 'Degraded';
  const conditions = [
    { type: 'Ready', status: ready ? 'True' : 'False', observedGeneration: judged },
    { type: 'Reconciling', status: reconciling },
  ];
  const builds = { targetVersion: { buildID: target }, currentVersion: { buildID: current } };
  return workerDeployment({ phase, message: 'why', conditions, ...builds, ...status }, spec);
}
const running = (image: string) => object('Running', {}, { deployment: { template: template(image) } });
const stale = { observedGeneration: 1, judged: 1 };
const DIGEST = `sha256:${'a'.repeat(64)}`;

test.each<[string, any, object, string]>([
  ['current and ready', object('Running'), {}, 'complete'],
  ['current, and scaling', object('ScalingUp'), {}, 'complete'],
  ['ramping', object('RollingOut', { current: 'v1' }), {}, 'waiting'],
  ['paused', object('Paused', { current: 'v1' }), {}, 'waiting'],
  ['rolling in place, while Ready', object('RollingOut'), {}, 'waiting'],
  ['cut off from Temporal', object('Unknown'), {}, 'waiting'],
  ['degraded', object('Degraded'), {}, 'failed'],
  ['lacking a Connection', object('Degraded', { reconciling: 'True' }), {}, 'faltering'],
  ['ready for an earlier spec', object('Running', stale), { image: 'orders:v2' }, 'waiting'],
  ['degraded for an earlier spec', object('Degraded', stale), { image: 'orders:v2' }, 'waiting'],
  ['with a verdict left over from an earlier spec', object('Degraded', { judged: 1 }), {}, 'waiting'],
  ['ready with another image', object('Running'), { image: 'orders:v3' }, 'waiting'],
  ['ready with an image that merely starts alike', object('Running'), { image: 'orders:v' }, 'waiting'],
  ['degraded with another image', object('Degraded'), { image: 'orders:v3' }, 'waiting'],
  ['degraded with that image', object('Degraded'), { image: 'orders:v2' }, 'failed'],
  ['ready with that image', object('Running'), { image: 'orders:v2' }, 'complete'],
  [
    'ready with that tag, pinned',
    running(`host:5000/orders:v2@${DIGEST}`),
    { image: 'host:5000/orders:v2' },
    'complete',
  ],
  [
    'ready with that digest',
    running(`host:5000/orders:v2@${DIGEST}`),
    { image: `host:5000/orders@${DIGEST}` },
    'complete',
  ],
  ['ready with that tag but no digest', running('orders:v2'), { image: `orders:v2@${DIGEST}` }, 'waiting'],
  [
    'ready with that image in a group',
    object(
      'Running',
      {},
      {
        deployment: undefined,
        workerGroups: ['a', 'b'].map((image) => ({ deployment: { template: template(image) } })),
      },
    ),
    { image: 'b' },
    'complete',
  ],
  ['ready with that build', object('Running'), { build: 'v2' }, 'complete'],
  ['ready with that build for an earlier spec', object('Running', stale), { build: 'v2' }, 'waiting'],
  ['degraded with another build', object('Degraded'), { build: 'v3' }, 'waiting'],
  ['missing', undefined, {}, 'failed'],
  ['missing, when a build is awaited', undefined, { build: 'v1' }, 'waiting'],
  ['being deleted', workerDeployment({}, {}, { deletionTimestamp: at(0) }), {}, 'failed'],
])('a WorkerDeployment that is %s', (_, state, wanted, expected) => {
  expect(progressOf(state, wanted, false).state).toBe(expected);
});

test('a build that the spec asked for and then dropped has failed', () => {
  const wanted = { image: 'orders:v2' };
  const { asked } = progressOf(object('RollingOut', { current: 'v1' }), wanted, false);
  expect(progressOf(running('orders:v3'), wanted, asked)).toMatchObject({
    state: 'failed',
    message: 'superseded: it has orders:v3, not orders:v2',
  });
  expect(progressOf(undefined, wanted, asked)).toMatchObject({ state: 'failed', message: 'it was deleted' });
});
