import { EVERY_OLD_BUILD } from '../../api/worker-deployment.ts';
import { groupOf, hasOutdatedPods, hasStalled, isObserved, isRolledOut } from '../../model/deployments.ts';
import { overrideOn } from '../../render/override.ts';
import { sha256Hex } from '../../support/hash.ts';
import { listed } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { podTrouble } from '../core/pod-trouble.ts';
import type { ConditionState } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import type { WorkerChanges } from '../workers/changes.ts';
import { entriesOf } from '../workers/overrides.ts';

export type OverrideState = 'Applied' | 'Rolling' | 'Stalled' | 'Refused';

export interface OverrideFindings {
  states: Map<Version, OverrideState>;
  /** Absent while there are no overrides. */
  condition?: ConditionState;
}

/** Says how the overrides stand. */
export function judgeOverrides(context: Context, workers: WorkerChanges): OverrideFindings {
  const states = new Map<Version, OverrideState>();
  const problems: [reason: string, message: string][] = [];
  for (const version of context.versions) {
    const refusal = workers.refusedOverrides.find((refused) => refused.version === version);
    const state = refusal ? 'Refused' : stateOf(version, workers);
    if (state) states.set(version, state);
    if (refusal) problems.push(['OverrideRefused', refusal.message]);
    if (state === 'Stalled') {
      const paused = version.deployments.some(({ spec }) => spec?.paused);
      const cause = podTrouble(context, version, Infinity) ?? 'the new pods do not become available';
      const message = `the override of build ${version.buildID} does not roll out: ${cause}${paused ? '' : '. Correct the patch'}`;
      problems.push(['OverrideStalled', message]);
    }
  }
  problems.push(...unmatched(context).map((message): [string, string] => ['OverrideUnmatched', message]));
  for (const [reason, message] of problems) context.warn(reason, message, sha256Hex(message));

  const rolling = [...states].flatMap(([{ buildID }, state]) => (state === 'Rolling' ? buildID : []));
  const [reason] = problems[0] ?? [];
  if (reason)
    return {
      states,
      condition: [
        false,
        reason,
        listed(
          problems.map(([, message]) => message),
          3,
          '; ',
        ),
      ],
    };
  const [held] = entriesOf(context).length > 0 ? workers.heldChanges : [];
  if (held) return { states, condition: [false, held.verdict.reason, held.verdict.message] };
  if (rolling.length > 0)
    return { states, condition: [false, 'RollingPods', `the pods of build ${listed(rolling)} are being replaced`] };
  return { states, condition: entriesOf(context).length > 0 ? [true, 'OverridesApplied'] : undefined };
}

function stateOf(version: Version, { gettingOverride }: WorkerChanges): OverrideState | undefined {
  if (version.deployments.some((deployment) => gettingOverride.includes(deployment))) return 'Rolling';
  const patchedNow = version.deployments.filter(overrideOn);
  if (patchedNow.length === 0) return undefined;
  // After the last old pod, a roll looks like scaling. Only our last report tells them apart.
  const wasApplied = version.reported?.override === 'Applied';
  const rolling = patchedNow.filter((live) => (wasApplied ? hasOutdatedPods(live) : !isRolledOut(live)));
  if (rolling.some((live) => hasStalled(live) || (isObserved(live) && live.spec?.paused))) return 'Stalled';
  return rolling.length > 0 ? 'Rolling' : 'Applied';
}

function unmatched(context: Context): string[] {
  const groupsOf = (version: Version) => [
    ...version.deployments.map(groupOf),
    ...version.savedGroups,
    ...((version === context.target && context.desired?.groups.map(({ name }) => name)) || []),
  ];
  const known = context.versions.filter((version) => groupsOf(version).length > 0);
  return entriesOf(context).flatMap(({ buildID, workerGroup, index }) => {
    const field = `spec.versionOverrides[${index}]`;
    const builds = known.filter((version) => buildID === EVERY_OLD_BUILD || version.buildID === buildID);
    if (builds.length === 0 && buildID !== EVERY_OLD_BUILD)
      return `${field}.buildID: there is no build ${buildID}. Remove the entry, or use an ID from \`shiftboss history\``;
    const groups = [...new Set(builds.flatMap(groupsOf))].sort();
    return workerGroup === undefined || groups.length === 0 || groups.includes(workerGroup)
      ? []
      : `${field}.workerGroup: there is no group ${workerGroup} in build ${buildID}, only ${listed(groups)}. Correct it`;
  });
}
