import { FINALIZER, temporalNameOf } from '../../api/names.ts';
import { hasFinalizer, isTerminating } from '../../kube/objects.ts';
import { reportedEntries } from '../../model/builds.ts';
import { buildOf } from '../../model/deployments.ts';
import type { TemporalReading } from '../../plan/core/snapshot.ts';
import { counted } from '../../support/text.ts';
import { faultOf, TemporalError } from '../../temporal/errors.ts';
import type { TemporalGateway } from '../../temporal/gateway.ts';
import type { DeploymentState, Fault } from '../../temporal/model.ts';
import type { ClusterView } from '../cluster.ts';
import type { Ports } from '../ports.ts';
import { gatewayOf } from './gateway.ts';
import type { Memory } from './memory.ts';

/** For how long "not found" is doubted of a deployment that had versions. */
const DOUBT_MS = 30_000;
/** A summary that has said Draining for less than this is not yet suspected of being stuck. */
const SUMMARY_LAG_MS = 8_000;

export async function readTemporal(ports: Ports, view: ClusterView, memory: Memory): Promise<TemporalReading> {
  const { clock } = memory;
  const { object, connection } = view;
  const finished =
    isTerminating(object) && (!hasFinalizer(object, FINALIZER) || object.spec?.deletionPolicy === 'Orphan');
  if (!connection || finished) return { outcome: 'skipped' };
  try {
    const gateway = gatewayOf(ports, memory);
    const state = await gateway.describeDeployment(temporalNameOf(object.metadata));
    clock.noteDeployment(state);
    const knownVersions = object.status?.versionCount ?? 0;
    memory.vanishedSince = !state.exists && knownVersions > 0 ? (memory.vanishedSince ?? clock.now()) : undefined;
    if (memory.vanishedSince !== undefined && clock.now() - memory.vanishedSince < DOUBT_MS) {
      throw new TemporalError(
        'notFound',
        `it does not find the deployment, which had ${counted(knownVersions, 'version')}`,
      );
    }
    return {
      outcome: 'read',
      serial: ++memory.readCount,
      state: await withSummariesChecked(gateway, view, state, {
        memory,
        lagMs: SUMMARY_LAG_MS + ports.crowd.patienceMs(),
      }),
      at: clock.now(),
    };
  } catch (error) {
    return failedReading(faultOf(error), memory, clock.now());
  }
}

export function failedReading(fault: Fault, memory: Memory, now: number): TemporalReading {
  memory.unreadableSince ??= now;
  return { outcome: 'failed', fault, since: memory.unreadableSince };
}

/** The deployment's summaries are copies, and can be missing or stuck. A version that matters is then asked by name. */
async function withSummariesChecked(
  gateway: TemporalGateway,
  view: ClusterView,
  state: DeploymentState,
  { memory, lagMs }: { memory: Memory; lagMs: number },
): Promise<DeploymentState> {
  if (!state.exists) return state;
  const deploymentName = temporalNameOf(view.object.metadata);
  const ownRecord = async (buildID: string) =>
    (await gateway.describeVersion({ deploymentName, buildID }, 'rollout'))?.record;
  const reported = reportedEntries(view.object.status);
  const running = new Set(view.deployments.map(buildOf));

  // A version says once that it has drained. A slow routing change can overwrite that with the older "draining".
  const unstuck = state.versions.map(async (summary) => {
    // It can stay so for good, and asking again about a build that is long gone would cost a call at every check.
    const known = memory.unstuck.find(
      ({ buildID, deactivatedAt }) => buildID === summary.buildID && deactivatedAt === summary.deactivatedAt,
    );
    if (known && summary.status === 'Draining' && !running.has(summary.buildID)) return known;
    const hasWorkflows = reported.some(
      ({ buildID, pinnedWorkflows }) => buildID === summary.buildID && pinnedWorkflows,
    );
    const isOverdue = memory.clock.now() - (summary.deactivatedAt ?? 0) >= lagMs;
    const drainedAt =
      summary.status === 'Draining' && isOverdue && !hasWorkflows
        ? (await ownRecord(summary.buildID).catch(() => undefined))?.drainedAt
        : undefined;
    return drainedAt !== undefined && drainedAt >= (summary.deactivatedAt ?? 0)
      ? { ...summary, status: 'Drained' as const, drainedAt }
      : summary;
  });

  const listed = new Set(state.versions.map(({ buildID }) => buildID));
  const registered = new Set(
    reported.filter(({ status }) => status && status !== 'NotRegistered').map(({ buildID }) => buildID),
  );
  const overlooked = [...registered]
    .filter((buildID) => running.has(buildID) && !listed.has(buildID))
    .map(async (buildID) => {
      const record = await ownRecord(buildID);
      // Asked by name, the server leaves out whether a version ever got traffic. Assuming so keeps its sunset delays.
      return record && { ...record, firstActivatedAt: record.drainedAt };
    });
  const versions = await Promise.all([...unstuck, ...overlooked]);
  const records = versions.filter((record) => record !== undefined);
  memory.unstuck = records.filter(
    (record, index) => state.versions[index]?.status === 'Draining' && record.status === 'Drained',
  );
  return { ...state, versions: records };
}
