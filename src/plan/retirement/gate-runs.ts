import type { Context } from '../core/context.ts';
import { periodOfPastFacts } from '../core/long-drain.ts';
import { getsTraffic, type Version } from '../core/versions.ts';
import type { Fate } from './sunset.ts';

/** With more pinned workflows than this, a gate is not what holds the build, and looking for one would only cost calls. */
const MOST_PINNED = 50;

/** Ends our own gate runs on builds that are no longer on trial. They would hold those builds until their timeout. */
export function planEndOfGateRuns(context: Context, fates: Map<Version, Fate>): void {
  const { facts, wanted } = context;
  if (!context.temporal || context.isLettingGo) return;
  for (const [version, { pinned = 0 }] of fates) {
    if (pinned === 0 || pinned > MOST_PINNED || version === wanted || getsTraffic(version)) continue;
    const { buildID } = version;
    const runs = facts.ask('gateRuns', { buildID, pinned }, { everyMs: periodOfPastFacts(context, version) }).value;
    for (const { workflowID, runID } of runs ?? []) {
      const why = `terminate gate workflow ${workflowID}: build ${buildID} is no longer on trial`;
      context.act({ kind: 'terminateGate', run: { workflowID, runID }, why });
      // A list lags, so the action can come up twice. A notice is told once.
      context.notices.push({ type: 'Normal', reason: 'GateTerminated', message: why, occurrence: runID });
    }
  }
}
