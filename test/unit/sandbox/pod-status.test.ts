import type { PodStatus } from 'kubernetes-types/core/v1';
import { expect, test } from 'vitest';
import type { ContainerReport } from '../../../src/sandbox/agent/model.ts';
import { type PodReport, podStatus } from '../../../src/sandbox/agent/pod-status.ts';
import { podWith } from './fixtures.ts';

const RUNNING = { state: { running: {} }, ready: true };
const WAITING = { state: { waiting: { reason: 'ContainerCreating' } } };
const exited = (exitCode: number) => ({ terminated: { exitCode } });

function reportOf(containers: Record<string, Partial<ContainerReport>>, pod: Partial<PodReport> = {}): PodReport {
  const blank = { state: {}, lastState: {}, ready: false, restartCount: 0 };
  const reports = Object.entries(containers).map(([name, report]) => [name, { ...blank, ...report }] as const);
  return { startedAt: 0, initialized: true, finished: false, containers: new Map(reports), ...pod };
}

const condition = (status: PodStatus, type: string) => status.conditions?.find((one) => one.type === type);

test.each([
  ['Pending', 'False', WAITING, false],
  ['Running', 'False', { ...RUNNING, ready: false }, false],
  ['Running', 'True', RUNNING, false],
  ['Running', 'False', { ...WAITING, lastState: exited(1) }, false],
  ['Succeeded', 'False', { state: exited(0) }, true],
  ['Failed', 'False', { state: exited(143) }, true],
  ['Failed', 'False', WAITING, true],
])('phase %s and Ready %s for %j', (phase, ready, worker, finished) => {
  const status = podStatus(podWith(), reportOf({ worker }, { finished }), 0);
  expect([status.phase, condition(status, 'Ready')?.status]).toEqual([phase, ready]);
});

test('a condition is dated only when its status changes', () => {
  const starting = podStatus(podWith(), reportOf({ worker: WAITING }), 1_000);
  const ready = podStatus(podWith({}, starting), reportOf({ worker: RUNNING }), 2_500);
  expect(condition(ready, 'PodScheduled')?.lastTransitionTime).toBe('1970-01-01T00:00:01Z');
  expect(condition(ready, 'Ready')?.lastTransitionTime).toBe('1970-01-01T00:00:02Z');
  expect(podStatus(podWith({}, ready), reportOf({ worker: RUNNING }), 9_000)).toEqual(ready);
});

test("a readiness gate holds the pod back until someone else's condition is true", () => {
  const spec = { readinessGates: [{ conditionType: 'warm' }] };
  const report = reportOf({ worker: RUNNING });
  expect(condition(podStatus(podWith(spec), report, 0), 'Ready')?.reason).toBe('ReadinessGatesNotReady');
  const status = podStatus(podWith(spec, { conditions: [{ type: 'warm', status: 'True' }] }), report, 0);
  expect([condition(status, 'warm')?.status, condition(status, 'Ready')?.status]).toEqual(['True', 'True']);
});

test('a sidecar counts towards readiness', () => {
  const pod = podWith({ initContainers: [{ name: 'proxy', restartPolicy: 'Always' }] });
  const status = podStatus(pod, reportOf({ proxy: { ...RUNNING, ready: false }, worker: RUNNING }), 0);
  expect(condition(status, 'Ready')?.message).toBe('containers with unready status: [proxy]');
});
