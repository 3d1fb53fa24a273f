import type { Analysis } from '../../../api/desired.ts';
import { fillTokens, metricLabels } from '../../../api/metric-labels.ts';
import type { AnalysisStatus, Check, Tally } from '../../../api/rollout-status.ts';
import { printable } from '../../../support/text.ts';
import { fromTimestamp } from '../../../support/time.ts';
import type { Ramp, WorkflowCounts } from '../../../temporal/model.ts';
import type { Context } from '../../core/context.ts';
import type { Version } from '../../core/versions.ts';
import { nextMeasurementAt, withMeasurement, withTraffic } from './measurements.ts';
import { judgeWorkflows } from './workflow-check.ts';

type PrometheusQuery = NonNullable<Analysis['prometheus']>[number];
type WorkflowFindings = { check: Check; traffic?: Pick<AnalysisStatus, 'workflowsSeen' | 'workflowsRouted'> };

/** Takes a measurement when one is due, into the rollout's state. False while its facts are still to be fetched. */
export function planMeasurement(
  context: Context,
  target: Version,
  analysis: Analysis,
  ramp: Ramp,
  stepEndsAt: number | undefined,
): boolean {
  const { rollout, now } = context;
  // A retry may find the old ramp still in place. Its failures are not this attempt's.
  const since = Math.max(
    ramp.since ?? 0,
    ...[rollout.startedAt, rollout.templateChangedAt].map((time) => fromTimestamp(time) ?? 0),
  );
  if (!context.reached(nextMeasurementAt(analysis, rollout.analysis, since, stepEndsAt))) return true;

  const workflows =
    analysis.workflows && checkWorkflows(context, target, analysis.workflows, { since, percentage: ramp.percentage });
  const metrics = (analysis.prometheus ?? []).map((query) => checkMetric(context, target, query));
  const checks = [...(analysis.workflows ? [workflows?.check] : []), ...metrics];
  if (!checks.every((check) => check !== undefined)) return false;
  const shown = checks.map((check) => ({ ...check, message: printable(check.message, 300) }));
  const measured = { ...withMeasurement(rollout.analysis, shown, ramp.percentage, now), ...workflows?.traffic };
  context.rolloutState.noteAnalysis(measured);
  context.wakeAt(nextMeasurementAt(analysis, measured, since, stepEndsAt));
  return true;
}

const inconclusive = (name: string, message: string): Check => ({ name, result: 'Inconclusive', message });
const tallyOf = ({ started, failed, stuck }: WorkflowCounts): Tally => ({
  started,
  failed: Math.min(failed + stuck, started),
});

function checkWorkflows(
  context: Context,
  { buildID }: Version,
  limits: NonNullable<Analysis['workflows']>,
  { since, percentage }: { since: number; percentage: number },
): WorkflowFindings | undefined {
  const { facts, current, rollout, now } = context;
  const detail = facts.ask('version', { buildID }, { essential: true });
  if (!detail.known) return undefined;
  const queues = (detail.value?.taskQueues ?? []).filter(({ type }) => type === 'workflow').map(({ name }) => name);
  if (queues.length === 0)
    return {
      check: inconclusive('workflows', 'the build polls no workflow task queue, so it has no workflows to count'),
    };

  const onTarget = facts.ask('workflows', { buildID, since });
  const withNoVersion = facts.ask('workflows', { queues, since });
  const onCurrent = current && facts.ask('workflows', { buildID: current.buildID, since });
  // With no current build, workflows with no version are the baseline, and only the stuck ones are in doubt.
  const inDoubt = (counts: WorkflowCounts | undefined) => (counts ? counts.stuck + (current ? counts.failed : 0) : 0);
  const unattributed = inDoubt(withNoVersion.value);
  const before =
    unattributed > 0 ? facts.ask('workflows', { queues, since: since - (now - since), until: since }) : undefined;

  const asked = [onTarget, withNoVersion, onCurrent, before].filter((fact) => fact !== undefined);
  const fault = asked.find((fact) => fact.fault)?.fault;
  if (fault) return { check: inconclusive('workflows', `they cannot be counted: ${fault.message}`) };
  if (!onTarget.known || !withNoVersion.known || asked.some(({ known }) => !known)) return undefined;

  const target = tallyOf(onTarget.value);
  const baseline = tallyOf(
    onCurrent?.value ?? {
      ...withNoVersion.value,
      started: Math.max(withNoVersion.value.started - unattributed, 0),
      stuck: 0,
    },
  );
  const traffic = withTraffic(rollout.analysis, target.started + baseline.started + unattributed, percentage);
  return {
    traffic,
    check: judgeWorkflows(
      { target, baseline, unattributed, unattributedBefore: inDoubt(before?.value), routed: traffic.workflowsRouted },
      limits,
    ),
  };
}

function checkMetric(
  { facts, snapshot }: Context,
  { buildID }: Version,
  { name, query, min = -Infinity, max = Infinity }: PrometheusQuery,
): Check | undefined {
  const { metadata, spec } = snapshot.object;
  const temporalNamespace = spec?.workerOptions.temporalNamespace ?? '';
  const labels = metricLabels({ owner: metadata, buildID, temporalNamespace }, false);
  // Tokens stand inside quoted label values, and a namespace can hold any character.
  const escaped = (value: string) =>
    value.replace(/["'`\\\n]/g, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
  const { known, value: values = [], fault } = facts.ask('metric', { query: fillTokens(query, labels, escaped) });
  if (fault) return inconclusive(name, fault.message);
  if (!known) return undefined;

  const breach = (value: number) => Math.max(value > max ? value - max : 0, value < min ? min - value : 0);
  const nearLimitFirst = (a: number, b: number) => breach(b) - breach(a) || (max < Infinity ? b - a : a - b);
  const [worst] = values.filter((value) => !Number.isNaN(value)).sort(nearLimitFirst);
  const value = worst !== undefined && Number.isFinite(worst) ? Number(worst.toPrecision(6)) : undefined;
  if (worst !== undefined && breach(worst) > 0) {
    return {
      name,
      result: 'Failed',
      value,
      message: `${value ?? worst} is ${worst > max ? `above the maximum of ${max}` : `below the minimum of ${min}`}`,
    };
  }
  if (values.length === 0) return inconclusive(name, 'the query returned no series');
  if (values.some(Number.isNaN)) return inconclusive(name, 'the query returned NaN');
  return { name, result: 'Passed', value, message: `${value ?? worst} is within the limits` };
}
