import type { Container, ContainerState, ContainerStatus, PodCondition, PodStatus } from 'kubernetes-types/core/v1';
import { LOOPBACK } from '../ports.ts';
import { toTimestamp } from '../../support/time.ts';
import type { ContainerReport, LivePod } from './model.ts';

export interface PodReport {
  startedAt: number;
  /** Every init container has completed or, if it is a sidecar, started. */
  initialized: boolean;
  /** Nothing runs, and nothing will again. */
  finished: boolean;
  containers: Map<string, ContainerReport>;
}

/** The status that a kubelet would write. What others wrote is kept. */
export function podStatus(pod: LivePod, report: PodReport, now: number): PodStatus {
  const statusesOf = (containers: Container[]) => containers.flatMap((one) => containerStatus(one, report));
  const init = statusesOf(pod.spec.initContainers ?? []);
  const main = statusesOf(pod.spec.containers);
  const phase = phaseOf(report, main);
  const sidecars = statusesOf((pod.spec.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy));
  const containersReady = containersReadiness(phase, [...sidecars, ...main]);
  const ready = containersReady.status === 'True' ? gatesReadiness(pod) : containersReady;
  return {
    ...pod.status,
    phase,
    conditions: withConditions(pod, now, [
      { type: 'PodReadyToStartContainers', status: report.finished ? 'False' : 'True' },
      { type: 'Initialized', ...initialization(report, init) },
      { type: 'Ready', ...ready },
      { type: 'ContainersReady', ...containersReady },
      { type: 'PodScheduled', status: 'True' },
    ]),
    startTime: toTimestamp(report.startedAt),
    hostIP: LOOPBACK,
    hostIPs: [{ ip: LOOPBACK }],
    podIP: LOOPBACK,
    podIPs: [{ ip: LOOPBACK }],
    ...(init.length > 0 && { initContainerStatuses: init }),
    containerStatuses: main,
  };
}

export function unschedulableStatus(pod: LivePod, message: string, now: number): PodStatus {
  const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message };
  return { ...pod.status, conditions: withConditions(pod, now, [condition]) };
}

type Verdict = Omit<PodCondition, 'type'>;

function containerStatus({ name, image = '' }: Container, { containers, finished }: PodReport): ContainerStatus[] {
  const report = containers.get(name);
  if (!report) return [];
  const message = 'The container could not be located when the pod was terminated';
  const neverRan = { terminated: { exitCode: 137, reason: 'ContainerStatusUnknown', message } };
  const state: ContainerState = finished && report.state.waiting ? neverRan : report.state;
  return [{ ...report, name, image, imageID: '', state, started: state.running !== undefined }];
}

function phaseOf({ finished }: PodReport, main: ContainerStatus[]): string {
  if (finished) return main.every(({ state }) => state?.terminated?.exitCode === 0) ? 'Succeeded' : 'Failed';
  return main.some(({ state, lastState }) => state?.waiting && !lastState?.terminated) ? 'Pending' : 'Running';
}

function initialization({ initialized }: PodReport, init: ContainerStatus[]): Verdict {
  if (initialized) return { status: 'True' };
  const message = `containers with incomplete status: ${unreadyNames(init)}`;
  return { status: 'False', reason: 'ContainersNotInitialized', message };
}

function containersReadiness(phase: string, statuses: ContainerStatus[]): Verdict {
  if (phase === 'Succeeded') return { status: 'False', reason: 'PodCompleted' };
  if (phase === 'Failed') return { status: 'False', reason: 'PodFailed' };
  if (statuses.every(({ ready }) => ready)) return { status: 'True' };
  const message = `containers with unready status: ${unreadyNames(statuses)}`;
  return { status: 'False', reason: 'ContainersNotReady', message };
}

function gatesReadiness({ spec, status }: LivePod): Verdict {
  const isMet = (type: string) => status?.conditions?.some((one) => one.type === type && one.status === 'True');
  const unmet = spec.readinessGates?.find(({ conditionType }) => !isMet(conditionType));
  if (!unmet) return { status: 'True' };
  const message = `the status of pod readiness gate "${unmet.conditionType}" is not "True"`;
  return { status: 'False', reason: 'ReadinessGatesNotReady', message };
}

function unreadyNames(statuses: ContainerStatus[]): string {
  return `[${statuses.flatMap(({ name, ready }) => (ready ? [] : [name])).join(' ')}]`;
}

/** A condition keeps its transition time while its status holds: `minReadySeconds` is counted from it. */
function withConditions(pod: LivePod, now: number, ours: PodCondition[]): PodCondition[] {
  const before = pod.status?.conditions ?? [];
  const dated = ours.map((condition) => {
    const unchanged = before.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: unchanged?.lastTransitionTime ?? toTimestamp(now) };
  });
  return [...before.filter(({ type }) => !ours.some((one) => one.type === type)), ...dated];
}

/** The API server writes unset times as null, which is no difference. */
export function withoutNulls(status: PodStatus | undefined): unknown {
  return JSON.parse(JSON.stringify(status ?? {}, (_key, value: unknown) => value ?? undefined));
}
