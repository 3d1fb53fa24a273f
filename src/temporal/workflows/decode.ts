import type { temporal } from '@temporalio/proto';
import { decodeStrings, millis } from '../decode.ts';
import { ATTRIBUTE } from '../queries.ts';
import type {
  Inspection,
  LastFailure,
  ListedWorkflow,
  RetryingActivity,
  WorkflowCounts,
  WorkflowState,
} from './model.ts';

type Description = temporal.api.workflowservice.v1.IDescribeWorkflowExecutionResponse;
type Failure = temporal.api.failure.v1.IFailure | null | undefined;

const AUTO_UPGRADE = 2;
const WORKFLOW_TASK_STARTED = 2;
/** Scheduled, as between two attempts, and paused. */
const ACTIVITY_NOT_RUNNING = [1, 4];
const NON_DETERMINISTIC = 24;
/** The category by which code says that an error is expected, as when an activity polls by retrying. */
const BENIGN = 1;

/** Each way to close, by the number that a list gives and the name that a count gives. Any other status is open. */
const ENDINGS: { number: number; name: string; state: WorkflowState; status: Inspection['status'] }[] = [
  { number: 2, name: 'Completed', state: 'completed', status: 'Completed' },
  { number: 3, name: 'Failed', state: 'failed', status: 'Failed' },
  { number: 4, name: 'Canceled', state: 'stopped', status: 'Canceled' },
  { number: 5, name: 'Terminated', state: 'stopped', status: 'Terminated' },
  // The workflow goes on, in its next run.
  { number: 6, name: 'ContinuedAsNew', state: 'completed', status: 'Running' },
  { number: 7, name: 'TimedOut', state: 'failed', status: 'TimedOut' },
];

const endingOf = (status: unknown) => ENDINGS.find(({ number }) => number === Number(status));

export function decodeCounts({
  count,
  groups,
}: temporal.api.workflowservice.v1.ICountWorkflowExecutionsResponse): WorkflowCounts {
  const counts = { started: Number(count ?? 0), open: 0, completed: 0, failed: 0 };
  for (const group of groups ?? []) {
    const { status } = decodeStrings({ status: group.groupValues?.[0] ?? {} });
    const state = ENDINGS.find(({ name }) => name === status)?.state ?? 'open';
    if (state !== 'stopped') counts[state] += Number(group.count);
  }
  return counts;
}

export function decodeListed(info: temporal.api.workflow.v1.IWorkflowExecutionInfo): ListedWorkflow {
  const fields = info.searchAttributes?.indexedFields ?? {};
  const attributes = decodeStrings(fields);
  const deploymentName = attributes[ATTRIBUTE.deployment];
  // The version is the deployment's name, one separator, and the build ID.
  const buildID = deploymentName && attributes[ATTRIBUTE.version]?.slice(deploymentName.length + 1);
  return {
    workflowID: info.execution?.workflowId ?? '',
    runID: info.execution?.runId ?? '',
    type: info.type?.name ?? '',
    taskQueue: info.taskQueue ?? '',
    startedAt: millis(info.startTime) ?? 0,
    closedAt: millis(info.closeTime),
    state: endingOf(info.status)?.state ?? 'open',
    version: deploymentName && buildID ? { deploymentName, buildID } : undefined,
    autoUpgrade: attributes[ATTRIBUTE.behavior] === 'AutoUpgrade',
    // A mark that has been cleared can stay as an empty list.
    marked: Buffer.from(fields[ATTRIBUTE.problems]?.data ?? []).includes('"'),
  };
}

export function decodeInspection(description: Description): Inspection {
  const info = description.workflowExecutionInfo ?? {};
  return {
    workflowID: info.execution?.workflowId ?? '',
    runID: info.execution?.runId ?? '',
    type: info.type?.name ?? '',
    status: endingOf(info.status)?.status ?? 'Running',
    memo: decodeStrings(info.memo?.fields),
    ...decodeVersioning(info.versioningInfo ?? {}),
    ...decodePending(description),
  };
}

function decodeVersioning(versioning: temporal.api.workflow.v1.IWorkflowExecutionVersioningInfo) {
  const { pinned, oneTime } = versioning.versioningOverride ?? {};
  const { deploymentName, buildId } = versioning.versionTransition?.deploymentVersion ?? {};
  return {
    ranOn: versioning.deploymentVersion?.buildId || undefined,
    autoUpgrade: Number(versioning.behavior) === AUTO_UPGRADE,
    pinnedTo: (pinned?.version ?? oneTime?.targetDeploymentVersion)?.buildId || undefined,
    movingTo: deploymentName && buildId ? { deploymentName, buildID: buildId } : undefined,
  };
}

function decodePending({ pendingActivities, pendingWorkflowTask }: Description) {
  const activities = pendingActivities ?? [];
  const isRunningActivity = activities.some(({ state }) => !ACTIVITY_NOT_RUNNING.includes(Number(state)));
  return {
    taskAttempt: pendingWorkflowTask?.attempt ?? 0,
    retrying: activities.flatMap(decodeRetrying).sort((a, b) => b.attempt - a.attempt)[0],
    // A local activity shows as a workflow task that has started.
    atWork: isRunningActivity || Number(pendingWorkflowTask?.state) === WORKFLOW_TASK_STARTED,
    activityQueues: activities.flatMap(({ activityOptions }) => activityOptions?.taskQueue?.name ?? []),
  };
}

function decodeRetrying(activity: temporal.api.workflow.v1.IPendingActivityInfo): RetryingActivity[] {
  const { activityType, attempt, lastFailure, lastHeartbeatTime } = activity;
  if (!lastFailure || Number(lastFailure.applicationFailureInfo?.category) === BENIGN) return [];
  // A long activity is tried again whenever its pod is replaced. One that reports its progress has got past that.
  const isRunning = !ACTIVITY_NOT_RUNNING.includes(Number(activity.state));
  if (isRunning && (millis(lastHeartbeatTime) ?? 0) > (millis(activity.lastStartedTime) ?? Infinity)) return [];
  return [
    {
      type: activityType?.name ?? '',
      attempt: attempt ?? 0,
      timedOut: !!lastFailure.timeoutFailureInfo,
      errorType: typesIn(lastFailure).errorType,
    },
  ];
}

/** `events` are the end of a history, newest first. */
export function decodeLastFailure(events: temporal.api.history.v1.IHistoryEvent[]): LastFailure {
  const ending = events[0]?.workflowExecutionFailedEventAttributes;
  if (ending) return { nonDeterministic: false, ...typesIn(ending.failure) };

  // A signal or a change of routing makes a failing task leave another event, so the failures may be several.
  const lastSuccess = events.findIndex(
    (event) => event.workflowTaskCompletedEventAttributes ?? event.workflowExecutionStartedEventAttributes,
  );
  const failures = (lastSuccess < 0 ? events : events.slice(0, lastSuccess)).filter(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskTimedOutEventAttributes,
  );
  const newest = failures.find((event) => event.workflowTaskFailedEventAttributes)?.workflowTaskFailedEventAttributes;
  return {
    since: lastSuccess < 0 ? undefined : millis(failures.at(-1)?.eventTime),
    nonDeterministic: Number(newest?.cause) === NON_DETERMINISTIC,
    errorType: typesIn(newest?.failure).errorType,
  };
}

/** The names that a failure and its causes hold. They come from the code, where messages come from the data. */
function typesIn(failure: Failure): Pick<LastFailure, 'activityType' | 'errorType'> {
  if (!failure) return {};
  const cause = typesIn(failure.cause);
  return {
    activityType: failure.activityFailureInfo?.activityType?.name || cause.activityType,
    errorType: failure.applicationFailureInfo?.type || cause.errorType,
  };
}
