import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { ReplayCheck, ReplayStatus } from '../../api/replay.ts';
import {
  CHECKER,
  faultyResult,
  JOB_VARIABLE,
  RESULT_VARIABLE,
  type ReplayJob,
  type ReplayResult,
} from '../../model/replay-job.ts';
import { renderReplayPod } from '../../render/replay-pod.ts';
import { sha256Hex } from '../../support/hash.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from '../core/context.ts';
import type { ReplayPodFacts } from '../core/facts.ts';

// A check's stage is stored before its pods are made, and its result before they are deleted. So any crash loses nothing.

const LOOK_EVERY_MS = 1_000;
/** The checker keeps the time itself, and has this long to say that it ran out. */
const REPORT_WITHIN_MS = 30_000;
/** Below the ports that Linux hands out by itself. Pods on the host's network share them, so each pod gets its own. */
const PORTS = { first: 10_000, count: 9_000 };

export const runsPods = ({ state }: ReplayCheck) => state === 'Running' || state === 'Confirming';
export const isUnderWay = (check: ReplayCheck) => check.state === 'Waiting' || runsPods(check);

/** What the names of one stage's pods have in common. */
const tagOf = ({ id, state, since }: ReplayCheck) => `-replay-${sha256Hex(`${id} ${state} ${since}`).slice(0, 10)}-`;

const listPods = ({ facts }: Context) => facts.ask('replayPods', null, { everyMs: LOOK_EVERY_MS });

/** Runs a stage with one pod for each template. Returns their results once all have one, and until then any trouble. */
export function runStage(
  context: Context,
  check: ReplayCheck,
  templates: PodTemplateSpec[],
  job: Omit<ReplayJob, 'port'>,
): { results?: ReplayResult[]; trouble?: string } {
  const { reported, snapshot } = context;
  if (!reported.replay?.checks?.some((stored) => tagOf(stored) === tagOf(check))) {
    context.wakeAt(context.now + 1);
    return {};
  }
  const { value: pods, fault } = listPods(context);
  const names = templates.map((_, index) =>
    `${snapshot.object.metadata.name.slice(0, 40)}${tagOf(check)}${index}`.replace(/[.-]+-/g, '-'),
  );
  const found = names.map((name) => pods?.find((pod) => pod.name === name));
  const results = found.flatMap((pod) => pod?.result ?? []);
  if (results.length === names.length) return { results };

  const trouble = fault
    ? `its pods cannot be listed: ${fault.message}`
    : found.find((pod) => !pod?.result && pod?.trouble)?.trouble;
  if ((pods ?? fault) && context.reached((fromTimestamp(check.since) ?? 0) + job.timeoutMs + REPORT_WITHIN_MS))
    return { results: [...results, faultyResult(`its pod gave no result in time${trouble ? `: ${trouble}` : ''}`)] };
  for (const [index, template] of templates.entries())
    if (pods && !found[index]) planPod(context, check, { name: names[index] ?? '', template, job });
  return { trouble };
}

function planPod(
  context: Context,
  { buildID, state }: ReplayCheck,
  { name, template, job }: { name: string; template: PodTemplateSpec; job: Omit<ReplayJob, 'port'> },
): void {
  const { object, settings } = context.snapshot;
  const port = PORTS.first + (Number.parseInt(sha256Hex(name + object.metadata.uid).slice(0, 8), 16) % PORTS.count);
  const env = [
    // Kubernetes would expand `$(NAME)` in a workflow's ID.
    { name: JOB_VARIABLE, value: JSON.stringify({ ...job, port }).replaceAll('$', '\\u0024') },
    { name: RESULT_VARIABLE, value: '/dev/termination-log' },
  ];
  const pod = renderReplayPod({
    name,
    owner: object.metadata,
    template,
    labels: context.desired?.replay?.podLabels,
    port,
    deadlineSeconds: Math.ceil((job.timeoutMs + 2 * REPORT_WITHIN_MS) / 1000),
    checker: { name: CHECKER, ...settings.checker, env },
  });
  const what =
    state === 'Confirming'
      ? `try what failed on build ${buildID} where it runs now`
      : `replay workflows on build ${buildID}`;
  context.act({ kind: 'createReplayPod', pod, why: `start pod ${name}, to ${what}`, event: 'ReplayStarted' });
}

/** Drops the checks that nothing asks for any more, and deletes the pods that no check needs. Returns what to store. */
export function concludeReplays(context: Context): ReplayStatus | undefined {
  const { reported, desired, replays } = context;
  const checks = replays.toStore((check) => mayBeNeeded(context, check));
  const stored = reported.replay?.checks ?? [];
  // Pods can come back from a backup that has no status.
  const mayHavePods = reported.replay?.hasPods || (!reported.phase && !!desired?.replay);
  const pods = mayHavePods ? listPods(context).value : [];
  const isNeeded = ({ name, isDead }: ReplayPodFacts) =>
    !isDead && [...checks, ...stored].some((check) => runsPods(check) && name.includes(tagOf(check)));
  for (const { name } of pods?.filter((pod) => !pod.isLeaving && (context.isLettingGo || !isNeeded(pod))) ?? [])
    context.act({ kind: 'deleteReplayPod', name, why: `delete pod ${name}` });
  const hasPods = [...checks, ...stored].some(runsPods) || pods?.length !== 0;
  return checks.length > 0 || hasPods
    ? { checks: checks.length > 0 ? checks : undefined, hasPods: hasPods || undefined }
    : undefined;
}

/** Whether to keep a check that this pass has not asked for. */
function mayBeNeeded(context: Context, check: ReplayCheck): boolean {
  const { temporal, facts, target, rollout, deletion, desired } = context;
  if (context.isLettingGo) return false;
  // The pass may not have come as far as asking.
  if (!temporal || facts.open.size > 0) return true;
  if (check.purpose !== 'Rollout' || check.buildID !== target?.buildID || deletion || !desired?.replay) return false;
  return !isUnderWay(check) || !(rollout.aborted || rollout.promotedTo === 'Full' || target.status === 'Current');
}
