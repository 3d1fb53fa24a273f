import { parseDuration } from '../api/duration.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { fromTimestamp, toTimestamp } from '../support/time.ts';

/** One stage of a rollout. `planned` claims nothing, about the past or the future. */
export interface Stage {
  kind: 'pods' | 'replay' | 'gate' | 'step' | 'current' | 'watch';
  title: string;
  detail: string;
  state: 'done' | 'active' | 'held' | 'failed' | 'planned';
  endsAt?: string;
  durationMs?: number;
}

type Plan = Omit<Stage, 'state'> & { percentage?: number };

export function timelineOf(object: WorkerDeployment): Stage[] {
  if (object.metadata.deletionTimestamp) return [];
  const plan = planOf(object);
  const position = positionIn(plan, object);
  return plan.map(({ percentage: _, ...stage }, index): Stage => {
    if (position < 0 || index > position) return { ...stage, state: 'planned' };
    if (index < position) return { ...stage, state: 'done' };
    return { ...stage, state: presentState(object), endsAt: endOf(stage, object) };
  });
}

function planOf({ spec }: WorkerDeployment): Plan[] {
  const { strategy, steps = [], gate, replay, analysis } = spec?.rollout ?? {};
  const ramp = (strategy === 'Progressive' ? steps : []).map(
    ({ rampPercentage: percentage, pauseDuration, gate: ownGate }): Plan => ({
      kind: 'step',
      percentage,
      title: `${percentage}%`,
      detail: `${pauseDuration ? `for ${pauseDuration}` : 'until promoted'}${ownGate ? ' with gate' : ''}`,
      durationMs: parseDuration(pauseDuration ?? ''),
    }),
  );
  const watchMs = parseDuration(analysis?.watchFor ?? '');
  const stages: (Plan | false | undefined)[] = [
    { kind: 'pods', title: 'Pods', detail: 'must poll' },
    replay && { kind: 'replay', title: 'Replay', detail: 'of open workflows' },
    gate && { kind: 'gate', title: 'Gate', detail: gate.workflowType },
    ...ramp,
    { kind: 'current', title: '100%', detail: strategy === 'Manual' ? 'when promoted' : 'of new work' },
    !!watchMs && { kind: 'watch', title: 'Watch', detail: `for ${analysis?.watchFor}`, durationMs: watchMs },
  ];
  return stages.filter((stage) => !!stage);
}

/** -1 when no rollout is under way, or the status no longer says how far an aborted one came. */
function positionIn(plan: Plan[], { status = {} }: WorkerDeployment): number {
  const { targetVersion: target, rollout = {} } = status;
  const at = (kind: Stage['kind']) => plan.findIndex((stage) => stage.kind === kind);
  // A ramp that was set by hand may lie before every step, or have none.
  const atRamp = (percentage: number) =>
    Math.max(
      plan.findLastIndex((stage) => (stage.percentage ?? Infinity) <= percentage),
      at(at('step') < 0 ? 'current' : 'step'),
    );
  if (rollout.aborted) {
    if (rollout.aborted.by === 'Deadline') return at('pods');
    if (rollout.aborted.by === 'Replay') return at('replay');
    const last = rollout.aborted.by === 'Analysis' ? rollout.analysis?.measurements.at(-1) : undefined;
    if (!last) return -1;
    return last.rampPercentage === 100 ? at('watch') : atRamp(last.rampPercentage);
  }
  if (!target) return -1;
  if (target.status === 'Current') return rollout.watch ? at('watch') : -1;
  if (target.rampPercentage !== undefined) return atRamp(target.rampPercentage);
  return Math.max(at(stageBeforeTraffic(status, plan)), 0);
}

function stageBeforeTraffic(status: NonNullable<WorkerDeployment['status']>, plan: Plan[]): Stage['kind'] {
  const { targetVersion: target, rollout, replay } = status;
  const check = replay?.checks?.find(({ purpose }) => purpose === 'Rollout');
  if (rollout?.waitingSince || !target?.healthySince || target.status === 'NotRegistered') return 'pods';
  if (check && check.state !== 'Passed' && check.state !== 'Skipped') return 'replay';
  if (target.testWorkflows?.some((run) => run.status !== 'Completed')) return 'gate';
  // Checks that have not begun have not been passed.
  if (!check && plan.some(({ kind }) => kind === 'replay')) return 'replay';
  if (!target.testWorkflows?.length && plan.some(({ kind }) => kind === 'gate')) return 'gate';
  return plan.some(({ kind }) => kind === 'step') ? 'step' : 'current';
}

function presentState({ status }: WorkerDeployment): Stage['state'] {
  if (status?.rollout?.aborted || status?.phase === 'Degraded') return 'failed';
  return status?.phase === 'Paused' || status?.phase === 'Unknown' ? 'held' : 'active';
}

function endOf({ kind, durationMs = 0 }: Omit<Stage, 'state'>, { status }: WorkerDeployment): string | undefined {
  const { aborted, step, watch } = status?.rollout ?? {};
  if (aborted) return undefined;
  if (kind === 'watch' && watch) return toTimestamp((fromTimestamp(watch.since) ?? 0) + durationMs);
  return kind === 'step' ? step?.endsAt : undefined;
}
