import { referredConnection } from '../api/connection-ref.ts';
import { conditionOf } from '../model/conditions.ts';
import { credentialFault, presentedCredentials } from '../plan/core/access.ts';
import type { Snapshot } from '../plan/core/snapshot.ts';
import { degraded, type FaultReason, rollingOut, type Verdict } from '../plan/core/verdict.ts';
import { blocked, deleting, WAY_OUT } from '../plan/deletion/finalizers.ts';
import type { Outage } from '../plan/health/outages.ts';
import type { Plan } from '../plan/plan.ts';
import { listed } from '../support/text.ts';
import { needsPerson } from '../temporal/model.ts';

/** Shorter faults are ridden out: one slow answer must not turn a GitOps dashboard red. */
const PATIENCE_MS = 60_000;

/** An action that could not be carried out. */
export interface Failure {
  reason: 'PlanGenerationFailed' | 'PlanExecutionFailed' | 'TaskQueuesMissing';
  event: string;
  message: string;
  since: number;
  transient: boolean;
  mayArrive?: boolean;
}

/** Faults that can be known to be over without reading Temporal. */
const JUDGED_WITHOUT_TEMPORAL: FaultReason[] = [
  'InvalidSpec',
  'ConnectionNotFound',
  'ConnectionNotAllowed',
  'ClusterConnectionUnsupported',
  'AuthSecretInvalid',
  'PlanGenerationFailed',
  'PlanExecutionFailed',
];

/** Undefined means that the last report still stands. */
export function overallVerdict(plan: Plan, failure: Failure | undefined): Verdict | undefined {
  const verdict = gravest(plan, failure);
  const { asides } = plan;
  // An old build's trouble is no verdict on the spec, so it leaves the phase alone. It must be seen all the same.
  return verdict && asides.length > 0
    ? { ...verdict, message: `${verdict.message}. Also, ${listed(asides, 2, '; ')}` }
    : verdict;
}

export function describeOutages(outages: Outage[]): string {
  return listed(
    outages.map(({ message }) => message),
    2,
    '; ',
  );
}

function gravest(plan: Plan, failure: Failure | undefined): Verdict | undefined {
  const { snapshot, specProblem, deletion, now } = plan.situation;
  const lasting = failure && (!failure.transient || now - failure.since >= PATIENCE_MS) ? failure : undefined;
  const access = accessFault(snapshot);
  if (deletion)
    return lasting ? blocked(lasting.message) : (plan.progress?.verdict ?? deletionWithoutTemporal(plan, access));

  if (specProblem) return degraded('InvalidSpec', specProblem);
  if (access?.phase === 'Degraded') return access;
  if (plan.podAccessFault) return plan.podAccessFault;
  if (lasting)
    return { ...degraded(lasting.reason, lasting.message), event: lasting.event, mayArrive: lasting.mayArrive };
  if (snapshot.temporal.outcome === 'read') return plan.progress?.verdict;
  return livingWithoutTemporal(plan, access);
}

/** What keeps us from Temporal, once that is worth reporting. */
export function accessFault({ object, connection, temporal, now, settings }: Snapshot): Verdict | undefined {
  if (!connection) {
    const { namespace, name } = referredConnection(
      object.spec?.workerOptions.connectionRef ?? {},
      object.metadata.namespace,
    );
    if (!namespace && settings.namespaced) {
      return degraded(
        'ClusterConnectionUnsupported',
        `ClusterConnection ${name} cannot be used, because the controller watches only some namespaces. Refer to a Connection instead`,
      );
    }
    const missing = namespace
      ? `Connection ${name} does not exist in namespace ${namespace}`
      : `ClusterConnection ${name} does not exist`;
    const message = `${missing}. Create it, or correct spec.workerOptions.connectionRef`;
    return { ...degraded('ConnectionNotFound', message), mayArrive: true };
  }
  if (temporal.outcome !== 'failed') return undefined;
  const { fault, since } = temporal;
  const { hostPort, namespace } = connection.endpoint;
  if (fault.kind === 'namespaceNotFound') {
    return degraded(
      'TemporalStateFetchFailed',
      `Temporal at ${hostPort} has no namespace ${namespace}. Create it, or correct spec.workerOptions.temporalNamespace`,
    );
  }
  const aboutCredentials = credentialFault(fault, hostPort, connection.security);
  if (aboutCredentials) return aboutCredentials;
  if (needsPerson(fault))
    return degraded(
      'TemporalStateFetchFailed',
      `Temporal at ${hostPort} refuses us: ${fault.message}. Check the Connection`,
    );
  // A restart must not make a long outage look short again.
  if (now - since < PATIENCE_MS && object.status?.phase !== 'Unknown') return undefined;
  if (fault.isOwnBudget) {
    const message = `Temporal at ${hostPort} has not been read for over a minute: ${fault.message}. Too many objects are busy in namespace ${namespace} at once; no build is retired meanwhile`;
    return { phase: 'Unknown', reason: 'TemporalStateFetchFailed', message };
  }
  // Some servers and proxies turn a client away by hanging up.
  const presented = presentedCredentials(connection.security);
  return {
    phase: 'Unknown',
    reason: fault.kind === 'unavailable' ? 'TemporalClientCreationFailed' : 'TemporalStateFetchFailed',
    message: `Temporal at ${hostPort} has been unreadable for over a minute: ${fault.message}. Check the server and the Connection${presented ? `, with ${presented}` : ''}; no build is retired meanwhile`,
  };
}

function livingWithoutTemporal({ situation, progress }: Plan, unknown: Verdict | undefined): Verdict | undefined {
  const { reported, specIsReported, snapshot, target } = situation;
  const lastReason = conditionOf(reported, 'Ready')?.reason as FaultReason;
  const lastStands = specIsReported && !JUDGED_WITHOUT_TEMPORAL.includes(lastReason);
  if (progress?.verdict.phase === 'Degraded') return progress.verdict;
  if (!progress && lastStands && reported.phase === 'Degraded') return undefined;
  if (unknown) return unknown;
  if (progress) return progress.verdict;
  if (lastStands) return undefined;
  const why = snapshot.temporal.outcome === 'failed' ? `: ${snapshot.temporal.fault.message}` : '';
  return rollingOut('WaitingForPollers', `build ${target?.buildID} is waiting for Temporal to answer${why}`);
}

function deletionWithoutTemporal({ situation }: Plan, access: Verdict | undefined): Verdict | undefined {
  if (access) return blocked(`${access.message}. If that cannot be mended, ${WAY_OUT}`);
  if (situation.reported.phase === 'Deleting' && situation.specIsReported) return undefined;
  return deleting('ResettingRouting', 'waiting for Temporal to answer');
}
