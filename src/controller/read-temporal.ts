import { FINALIZER, temporalNameOf } from '../api/names.ts';
import { hasFinalizer, isTerminating } from '../kube/objects.ts';
import { buildOf } from '../plan/pods.ts';
import type { TemporalReading } from '../plan/snapshot.ts';
import { reportedEntries } from '../plan/versions.ts';
import { counted } from '../support/text.ts';
import { faultOf, TemporalError } from '../temporal/errors.ts';
import type { TemporalGateway } from '../temporal/gateway.ts';
import type { DeploymentState, Fault } from '../temporal/model.ts';
import type { ClusterView } from './cluster.ts';
import type { Memory } from './memory.ts';
import type { Ports } from './ports.ts';

/** For how long "not found" is doubted of a deployment that had versions. */
const DOUBT_MS = 30_000;

export async function readTemporal(
  { temporal, clock }: Ports,
  view: ClusterView,
  memory: Memory,
): Promise<TemporalReading> {
  const { object, connection } = view;
  const finished =
    isTerminating(object) && (!hasFinalizer(object, FINALIZER) || object.spec?.deletionPolicy === 'Orphan');
  if (!connection || finished) return { outcome: 'skipped' };
  try {
    const gateway = temporal.gatewayFor(connection.endpoint);
    const state = await gateway.describeDeployment(temporalNameOf(object.metadata));
    const knownVersions = object.status?.versionCount ?? 0;
    memory.vanishedSince = !state.exists && knownVersions > 0 ? (memory.vanishedSince ?? clock.now()) : undefined;
    if (memory.vanishedSince !== undefined && clock.now() - memory.vanishedSince < DOUBT_MS) {
      throw new TemporalError(
        'notFound',
        `it does not find the deployment, which had ${counted(knownVersions, 'version')}`,
      );
    }
    return { outcome: 'read', serial: ++memory.readCount, state: await withOverlookedVersions(gateway, view, state) };
  } catch (error) {
    return failedReading(faultOf(error), memory, clock.now());
  }
}

export function failedReading(fault: Fault, memory: Memory, now: number): TemporalReading {
  memory.unreadableSince ??= now;
  return { outcome: 'failed', fault, since: memory.unreadableSince };
}

/** A summary can be missing from one answer. A build that has workers and had registered is asked about by name. */
async function withOverlookedVersions(
  gateway: TemporalGateway,
  { object, deployments }: ClusterView,
  state: DeploymentState,
): Promise<DeploymentState> {
  if (!state.exists) return state;
  const listed = new Set(state.versions.map(({ buildID }) => buildID));
  const running = new Set(deployments.map(buildOf));
  const registered = reportedEntries(object.status).filter(({ status }) => status && status !== 'NotRegistered');
  const overlooked = new Set(
    registered.map(({ buildID }) => buildID).filter((buildID) => running.has(buildID) && !listed.has(buildID)),
  );
  const deploymentName = temporalNameOf(object.metadata);
  const details = await Promise.all(
    [...overlooked].map((buildID) => gateway.describeVersion({ deploymentName, buildID }, 'rollout')),
  );
  // Asked by name, the server leaves out whether a version ever got traffic. Assuming so keeps its sunset delays.
  const records = details.flatMap((detail) =>
    detail ? { ...detail.record, firstActivatedAt: detail.record.drainedAt } : [],
  );
  return { ...state, versions: [...state.versions, ...records] };
}
