import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { parseDuration } from '../../api/duration.ts';
import { gateIDPrefix } from '../../api/names.ts';
import { REPLAY_DEFAULTS, type ReplayCheck } from '../../api/replay.ts';
import type { ReplayJob, ReplayResult } from '../../model/replay-job.ts';
import { sha256Hex } from '../../support/hash.ts';
import { listed, printable } from '../../support/text.ts';
import { fromTimestamp, toExactTimestamp } from '../../support/time.ts';
import type { WorkflowSelection } from '../../temporal/workflows/model.ts';
import type { Context } from '../core/context.ts';
import { isPrivateQueue } from '../core/private-queues.ts';
import { templatesOfLostGroups } from '../core/saved-templates.ts';
import type { Version } from '../core/versions.ts';
import { type Ending, endingOf, excusing, merged } from './findings.ts';
import { isUnderWay, runStage, runsPods } from './pods.ts';

const RETRY_COUNT_MS = 2_000;
const AT_WORK = 'its throwaway pods are at work';
/** When every workflow is replayed, the timeout grows by this for each. */
const MS_PER_WORKFLOW = 500;
const NO_RIGHT =
  'the controller may not make the pods that a replay needs. Set the chart value rbac.replay, or the flag --replay-image';

export interface Request extends Pick<ReplayJob, 'onlyStuck' | 'moveTo'> {
  purpose: 'Rollout' | 'Change' | 'Move' | 'Undo';
  version: Version;
  /** Whatever else makes it another check. */
  key: unknown;
  /** Each is asked for only while the check is under way, and is undefined until it has been read. */
  templates(): PodTemplateSpec[] | undefined;
  /** Of the build where the workflows run now. With none, a failure stands as it is. */
  baseline(): PodTemplateSpec[] | undefined;
  /** The workflow queues to cover. Undefined until they are known. */
  queues(): string[] | undefined;
  selections(queues: string[]): WorkflowSelection[];
  takesAll?: boolean;
  /** The templates are only some of the build's groups, and so may poll only some of its queues. */
  isPartial?: boolean;
}

/** The open workflows that go to whichever build gets the traffic. Pinned ones stay where they are. */
export function followingTraffic({ temporalName }: Context, queues: string[]): WorkflowSelection[] {
  const open = { state: 'open', exceptIDPrefix: gateIDPrefix(temporalName) } as const;
  return [
    { ...open, deploymentName: temporalName, behavior: 'AutoUpgrade' },
    { ...open, versionlessOn: queues },
  ];
}

/** The pod templates of all of a build's groups. */
export function templatesOf(context: Context, version: Version | undefined): PodTemplateSpec[] | undefined {
  if (!version) return [];
  const lost = templatesOfLostGroups(context, version);
  return lost && [...version.deployments.flatMap(({ spec }) => spec?.template ?? []), ...lost.values()];
}

/** Begins the check, or takes it further. Call it in every pass for as long as its result matters. */
export function checkReplay(context: Context, request: Request): ReplayCheck {
  const { purpose, version, key } = request;
  const id = sha256Hex(JSON.stringify([purpose, version.buildID, key])).slice(0, 16);
  const stored = context.replays.ask(id);
  if (stored && !isUnderWay(stored)) return stored;

  const about = { id, purpose, buildID: version.buildID, since: toExactTimestamp(context.now) };
  const check =
    stored && runsPods(stored) ? advance(context, request, stored) : { ...about, ...begin(context, request, stored) };
  context.replays.note(check);
  if (check.state !== stored?.state) context.wakeAt(context.now + 1);
  if (check.state === 'Passed') {
    const message = `the replay check of build ${version.buildID} has passed: ${check.message}`;
    context.notices.push({ type: 'Normal', reason: 'ReplayPassed', message, occurrence: id });
  }
  return check;
}

/** A pod is worth starting only for a workflow, so they are counted first. */
function begin(
  context: Context,
  request: Request,
  waiting: ReplayCheck | undefined,
): Partial<ReplayCheck> & Pick<ReplayCheck, 'state' | 'message'> {
  if (!context.snapshot.settings.checker) return { state: 'Failed', message: NO_RIGHT };
  const queues = request.queues();
  const selections = queues?.length ? request.selections(queues) : [];
  const counts = selections.map((selection) => context.facts.ask('count', selection, { everyMs: RETRY_COUNT_MS }));
  const unanswered = counts.find(({ known }) => !known);
  if (!queues || unanswered) {
    const why = unanswered?.fault
      ? `its workflows cannot be counted: ${unanswered.fault.message}`
      : 'Temporal has not answered yet';
    // An outage of all of Temporal has a phase of its own, and ends no check.
    const isOverdue =
      context.temporal && context.reached((fromTimestamp(waiting?.since) ?? context.now) + timeoutOf(context));
    return isOverdue && unanswered?.fault
      ? endingOf({ fault: why })
      : { ...waiting, state: 'Waiting', message: printable(why, 500) };
  }
  const selected = counts.reduce((sum, { value }) => sum + (value?.open ?? 0), 0);
  return selected === 0 ? endingOf({}) : { state: 'Running', message: AT_WORK, selected, queues };
}

/** The workflow queues that the build has registered, in a lasting order. Undefined until Temporal has said. */
export function queuesOf({ temporal, facts, snapshot }: Context, version: Version): string[] | undefined {
  const detail =
    temporal && facts.ask('version', { buildID: version.buildID }, { everyMs: snapshot.settings.settledIntervalMs });
  if (!detail?.known) return undefined;
  const queues = detail.value?.taskQueues.filter(
    (queue) => queue.type === 'workflow' && !isPrivateQueue(queue, version),
  );
  return (queues ?? []).map(({ name }) => name).sort();
}

const timeoutOf = ({ desired }: Context) => parseDuration((desired?.replay ?? REPLAY_DEFAULTS).timeout) ?? 0;

function jobOf(
  context: Context,
  request: Request,
  { selected = 0, queues = [] }: ReplayCheck,
): Omit<ReplayJob, 'port'> {
  const { takesAll, onlyStuck, moveTo } = request;
  const timeoutMs = timeoutOf(context) + (takesAll ? selected * MS_PER_WORKFLOW : 0);
  const most = takesAll ? Number.MAX_SAFE_INTEGER : (context.desired?.replay ?? REPLAY_DEFAULTS).maxWorkflows;
  return { queues, selections: request.selections(queues), most, timeoutMs, onlyStuck, moveTo };
}

/** A failure counts only once the build where the workflow runs now has been tried too. */
function advance(context: Context, request: Request, check: ReplayCheck): ReplayCheck {
  const reaching = (change: Partial<ReplayCheck> | Ending) => ({
    ...check,
    ...change,
    since: toExactTimestamp(context.now),
  });
  const isConfirming = check.state === 'Confirming';
  const templates = isConfirming ? request.baseline() : request.templates();
  if (!templates) return check;
  const job = jobOf(context, request, check);
  const runIDs = check.failures?.map(({ runID }) => runID);
  const { results, trouble } = runStage(
    context,
    check,
    templates,
    isConfirming ? { ...job, selections: [{ runIDs }], most: Number.MAX_SAFE_INTEGER } : job,
  );
  if (!results) {
    const doing = isConfirming ? 'some workflows failed, and are being tried on the build where they run now' : AT_WORK;
    return { ...check, message: printable(trouble ?? doing, 500) };
  }
  if (isConfirming) return reaching(endingOf(excusing(check, results)));

  const ending = endingOf(merged(results, request.isPartial ? undefined : lackIn(results, job.queues)));
  const isInDoubt = ending.state === 'Failed' && request.baseline()?.length !== 0;
  return reaching(isInDoubt ? { ...ending, state: 'Confirming' } : ending);
}

function lackIn(results: ReplayResult[], queues: string[]): string | undefined {
  const unpolled = queues.filter((_, index) => !results.some(({ polled }) => polled.includes(index)));
  return unpolled.length > 0 ? `the throwaway worker did not poll ${listed(unpolled)}` : undefined;
}
