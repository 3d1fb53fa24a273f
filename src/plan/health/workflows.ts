import { gateIDPrefix } from '../../api/names.ts';
import type { BuildWorkflows } from '../../api/workflow-status.ts';
import { workflowQueuesIn } from '../../model/builds.ts';
import { describeCulprit } from '../../model/culprit.ts';
import { counted, listed } from '../../support/text.ts';
import {
  type BuildCensus,
  type CensusRequest,
  IN_SERVICE,
  MOST_WORKFLOWS_LISTED,
  stuckOn,
} from '../../temporal/workflows/model.ts';
import type { Context } from '../core/context.ts';
import { culpritAmong, howToSee } from '../core/culprit.ts';
import { periodAfter } from '../core/facts.ts';
import { isInLongDrain } from '../core/long-drain.ts';
import { workflowQueuesOf } from '../core/private-queues.ts';
import type { ConditionState } from '../core/verdict.ts';
import { getsTraffic, retiredAt, type Version } from '../core/versions.ts';
import type { Fate } from '../retirement/sunset.ts';
import { warnOfWorkflowsGoingBack } from './going-back.ts';

const AFTER_GOING_BACK_MS = 16_000;
const CLOSE_LOOK_MS = 64_000;
/** In a long drain with no sign of activities, the other checks describe a single workflow. */
const CHECKS_PER_WHOLE_SAMPLE = 4;
/** Workflows that one list cannot hold take about this many calls to count, so they are counted that much more rarely. */
const CALLS_FOR_MANY = 6;
/** While nothing else happens, a count that has changed by less than this share is not worth a write. */
const TOLERANCE = 0.1;

export interface WorkflowHealth {
  builds: BuildWorkflows[];
  /** The task queues on which a workflow with no version counts as this object's. */
  queues: string[];
  /** Null while none is stuck. */
  condition: ConditionState | null;
}

/** Counts each build's open workflows, and reports those that are stuck. */
export function judgeWorkflowHealth(context: Context, fates: Map<Version, Fate>): WorkflowHealth {
  const queues = queuesInService(context);
  const builds = context.isLettingGo ? [] : countWorkflows(context, fates, queues);
  const troubles = builds
    .filter(({ stuck }) => stuck > 0)
    .map((entry) => {
      const message = describeStuck(context, entry);
      const isNews = !lastReported(context, entry)?.stuck;
      context.warn(
        'WorkflowsStuck',
        message,
        isNews && `${entry.buildID} ${context.snapshot.object.metadata.resourceVersion}`,
      );
      return message;
    });
  const condition: ConditionState | null =
    troubles.length > 0 ? [false, 'WorkflowsStuck', listed(troubles, 2, '; ')] : null;
  return { builds, queues, condition };
}

/** The status has only the target's queues, and a target that does not start has none. */
function queuesInService({ reported, versions, target, temporal, facts, snapshot }: Context): string[] {
  const everyMs = snapshot.settings.settledIntervalMs;
  const others = temporal ? versions.filter((version) => version !== target && getsTraffic(version)) : [];
  const theirs = others.flatMap(({ buildID }) =>
    workflowQueuesOf(facts.ask('version', { buildID }, { everyMs }).value),
  );
  return [...new Set([...workflowQueuesIn(reported), ...theirs])].sort();
}

const lastReported = ({ reported }: Context, { buildID }: { buildID?: string }) =>
  reported.workflows?.find((entry) => entry.buildID === buildID);

function countWorkflows(context: Context, fates: Map<Version, Fate>, queues: string[]): BuildWorkflows[] {
  const { reported, temporal, facts, temporalName } = context;
  const last = reported.workflows ?? [];
  const look = temporal?.exists ? chooseLook(context, fates, last) : undefined;
  if (!look) return temporal ? [] : last;
  const request = {
    buildIDs: [...fates].flatMap(([version, { pinned }]) => (pinned || getsTraffic(version) ? version.buildID : [])),
    queues,
    exceptIDPrefix: gateIDPrefix(temporalName),
    inspect: look.isClose,
    glance: look.glance,
    suspects: last.flatMap(({ culprit }) => culprit?.workflowIDs ?? []).sort(),
  };
  const census = facts.ask('census', request, { everyMs: look.everyMs }).value;
  if (!census) return last;
  return census
    .map(entryOf)
    .map((entry) => (look.isClose ? entry : dampened(entry, lastReported(context, entry))))
    .sort((a, b) => ((a.buildID ?? '') < (b.buildID ?? '') ? -1 : 1));
}

/** How often and how closely to look. Not at all while the look at the whole namespace finds none of its workflows. */
function chooseLook(
  context: Context,
  fates: Map<Version, Fate>,
  last: BuildWorkflows[],
): { everyMs: number; isClose: boolean; glance?: CensusRequest['glance'] } | undefined {
  const { signs, settings } = context.snapshot;
  const closely = (everyMs: number) => ({ everyMs: Math.min(everyMs, settings.settledIntervalMs), isClose: true });
  if (warnOfWorkflowsGoingBack(context)) return closely(AFTER_GOING_BACK_MS);
  if (signs?.stuck || last.some(({ stuck }) => stuck > 0)) return closely(CLOSE_LOOK_MS);
  const held = [...fates].flatMap(([version, { pinned }]) => (pinned ? version : []));
  if (held.length > 0 && signs?.open) {
    const everyMs = settings.settledIntervalMs;
    if (!held.every((version) => isInLongDrain(context, version))) {
      const heldMs = context.now - Math.max(...held.map(retiredAt));
      return closely(Math.max(periodAfter(heldMs, Infinity), CLOSE_LOOK_MS));
    }
    const isItsTurn = context.facts.periodNumber(everyMs) % CHECKS_PER_WHOLE_SAMPLE === 0;
    const isWhole = isItsTurn || held.some((version) => mayRunActivities(context, version));
    return { everyMs, isClose: false, glance: { buildIDs: held.map(({ buildID }) => buildID), isWhole } };
  }
  if (!signs?.open && last.length === 0) return undefined;
  const areMany = last.reduce((sum, { open }) => sum + open, 0) > MOST_WORKFLOWS_LISTED;
  return { everyMs: settings.settledIntervalMs * (areMany ? CALLS_FOR_MANY : 1), isClose: false };
}

/** An activity that keeps retrying often shows in the rates of its queue, which cover half a minute. */
function mayRunActivities({ facts, snapshot }: Context, { buildID }: Version): boolean {
  const queues = facts.ask('load', { buildID }, { everyMs: snapshot.settings.settledIntervalMs });
  if (!queues.known) return !!queues.fault;
  return (queues.value ?? []).some(({ type, backlog, addRate }) => type === 'activity' && (backlog > 0 || addRate > 0));
}

function entryOf({ buildID, open, autoUpgrade, marked, inspected }: BuildCensus): BuildWorkflows {
  const stuck = inspected.filter((workflow) => stuckOn(workflow, IN_SERVICE));
  // A mark outlasts the recovery for a moment, so a look at the workflow itself outranks it.
  const markedUnseen = marked - inspected.filter((workflow) => workflow.marked).length;
  const allSeenAreStuck = stuck.length > 0 && stuck.length === inspected.length;
  return {
    buildID,
    open,
    autoUpgrade,
    stuck: stuck.length + Math.max(markedUnseen, 0),
    onlyStuck: (allSeenAreStuck && (marked === open || inspected.some((one) => !one.marked))) || undefined,
    culprit: culpritAmong(stuck, IN_SERVICE),
  };
}

function dampened(entry: BuildWorkflows, last: BuildWorkflows | undefined): BuildWorkflows {
  if (!last || entry.stuck !== last.stuck) return entry;
  const isNear = (field: 'open' | 'autoUpgrade') => Math.abs(entry[field] - last[field]) <= TOLERANCE * last[field];
  return isNear('open') && isNear('autoUpgrade') ? last : entry;
}

function describeStuck(context: Context, entry: BuildWorkflows): string {
  const { buildID, stuck, open, culprit } = entry;
  const owner = buildID === undefined ? 'with no version' : `of build ${buildID}`;
  const where = culprit?.movingTo ? ` on the way to build ${culprit.movingTo}` : '';
  const what = `at least ${stuck} of the ${counted(open, 'open workflow')} ${owner} ${stuck === 1 ? 'is' : 'are'} stuck${where}`;
  const cause = culprit ? `: ${describeCulprit(culprit)}` : '';
  return `${what}${cause}. ${cureFor(context, entry)}${howToSee(context.snapshot, culprit)}`;
}

function cureFor(context: Context, { buildID, onlyStuck, culprit }: BuildWorkflows): string {
  const version = context.versionNamed(buildID);
  if (buildID === undefined) return 'They go on once a worker that can run them gets their task';
  // An override does not free a workflow whose task is already another build's.
  if (culprit?.movingTo)
    return `They go on once the routing leads to a build that can replay what build ${buildID} did: ship one, or go back to build ${buildID}`;
  if (version && (getsTraffic(version) || version === context.wanted))
    return `${context.commandLine('workflows', '--build', buildID, '--stuck')} lists them`;
  const move = context.commandLine('move', '--from', buildID, '--to', 'current', '--stuck');
  const holding = onlyStuck ? 'The build waits only for workflows that keep retrying, and so may never drain. ' : '';
  return `${holding}If the current build has the fix, run ${move}`;
}
