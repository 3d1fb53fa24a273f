import { describe, expect, test } from 'vitest';
import { toExactTimestamp } from '../../../src/support/time.ts';
import { decide, HOUR, MINUTE, NOW, type Scene, stepsOf } from '../../support/snapshots.ts';
import { progressive } from '../../support/specs.ts';

const ramping = (rollout: object, rest: Partial<Scene> = {}): Scene => ({
  target: 'v2',
  builds: [
    { id: 'v1', status: 'Current', pods: 1 },
    { id: 'v2', status: 'Ramping', pods: 1 },
  ],
  spec: { rollout: { ...progressive([10, '10m'], [50, '10m']), ...rollout } },
  ramp: { percentage: 10, changedAt: NOW - 11 * MINUTE },
  status: { rollout: { buildID: 'v2', startedAt: toExactTimestamp(NOW - HOUR) } },
  ...rest,
});

describe('a Prometheus check', () => {
  const analysis = (more: object = {}, query = 'q') => ({
    analysis: { prometheus: [{ name: 'p', query, min: 1, max: 5 }], ...more },
  });

  test.for<[number[], string]>([
    [[1, 5], 'Passed'],
    [[3, 6], 'Failed'],
    [[0], 'Failed'],
    [[Infinity], 'Failed'],
    [[Number.NaN, 9], 'Failed'],
    [[Number.NaN, 3], 'Inconclusive'],
    [[], 'Inconclusive'],
  ])('of %j is %s', ([metric, result]) => {
    const scene = ramping(analysis(), { metric });
    expect(decide(scene).status.rollout.analysis.measurements[0].result).toBe(result);
    expect(stepsOf(scene)).toEqual(result === 'Passed' ? ['route v2 50'] : []);
  });

  test('that fails is not let through by onInconclusive', () => {
    const lenient = analysis({ maxWait: '0s', onInconclusive: 'Promote' });
    expect(stepsOf(ramping(lenient, { metric: [] }))).toEqual(['route v2 50']);
    expect(stepsOf(ramping(lenient, { metric: [9] }))).toEqual([]);
  });

  test('goes on while the rollout is paused or its pods are down, and the abort is stored before the ramp is cleared', () => {
    const scene = ramping({ ...analysis({ failureLimit: 0 }), paused: true }, { metric: [9] });
    scene.builds[1].available = 0;
    const { status, actions } = decide(scene);
    expect([status.rollout.aborted.by, actions]).toEqual(['Analysis', []]);
    expect(stepsOf({ ...scene, status })).toEqual(['route none 0']);
  });

  test('keeps a namespace inside its label value', () => {
    const scene = ramping(
      analysis(
        {},
        'x{n="{{temporal_namespace}}",b="{{temporal_worker_build_id}}",s="{{temporal_namespace_sanitized}}",o="{{other}}"}',
      ),
    );
    const temporalNamespace = 'a"} or up{';
    scene.spec.workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace, unsafeCustomBuildID: 'v2' };
    scene.builds[1].deployment = ({ spec }) => (spec.template.spec.containers[0].env[1].value = temporalNamespace);
    expect(decide(scene).asked.find(({ kind }) => kind === 'metric')?.about).toEqual({
      query: 'x{n="a\\x22} or up{",b="v2",s="a___or_up_",o="{{other}}"}',
    });
  });
});

test('new code under a custom build ID starts its step and its analysis again', () => {
  const scene = ramping({ analysis: { prometheus: [{ name: 'p', query: 'q', max: 5 }] } }, { metric: [1] });
  const { status } = decide(scene);
  expect(stepsOf({ ...scene, status })).toEqual(['route v2 50']);
  const edited = decide({
    ...scene,
    status: { ...status, rollout: { ...status.rollout, templateHash: 'of-older-code' } },
  });
  expect([edited.actions, edited.status.rollout.analysis, Date.parse(edited.status.rollout.step.endsAt)]).toEqual([
    [],
    undefined,
    NOW + 10 * MINUTE,
  ]);
});

test('time paused does not count toward a step, however often it is paused', () => {
  const at = (minute: number, paused: boolean, status?: object) =>
    ramping({ paused }, { now: NOW + minute * MINUTE, ramp: { percentage: 10, changedAt: NOW }, status });
  let status: any;
  for (const [minute, paused] of [
    [4, true],
    [34, false],
    [36, true],
    [96, false],
  ] as const)
    status = decide(at(minute, paused, status)).status;
  expect(Date.parse(status.rollout.step.endsAt)).toBe(NOW + 100 * MINUTE);
  expect([stepsOf(at(99.99, false, status)), stepsOf(at(100, false, status))]).toEqual([[], ['route v2 50']]);
});
