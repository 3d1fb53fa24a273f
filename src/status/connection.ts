import type { Connection, ConnectionStatus } from '../api/connection.ts';
import type { Condition } from '../api/fields.ts';
import { conditionOf, nextCondition } from '../model/conditions.ts';
import type { Plan } from '../plan/plan.ts';
import type { Fault } from '../temporal/model.ts';
import { accessFault } from './verdict.ts';

/** What one WorkerDeployment's pass learned about its Connection. */
export type AccessFinding = 'reached' | { reason: string; message: string };

export interface ConnectionUser {
  key: string;
  /** Absent until it has tried the Connection as it is now. */
  finding?: AccessFinding;
}

/** Undefined when the pass learned nothing, or met a fault that is still too short to report. */
export function accessFindingOf({ situation: { snapshot }, podAccessFault }: Plan): AccessFinding | undefined {
  const { temporal } = snapshot;
  // A mistyped namespace is the WorkerDeployment's fault, and the server did answer.
  const answered =
    temporal.outcome === 'read' || (temporal.outcome === 'failed' && temporal.fault.kind === 'namespaceNotFound');
  const fault = answered ? podAccessFault : accessFault(snapshot);
  if (fault) return { reason: fault.reason, message: fault.message };
  return answered ? 'reached' : undefined;
}

/** A namespace that may not use a connection must not be able to make it look broken. */
export function servedAmong(users: ConnectionUser[]): ConnectionUser[] {
  return users.filter(({ finding }) => typeof finding !== 'object' || finding.reason !== 'ConnectionNotAllowed');
}

export function connectionStatus(
  { metadata: { generation }, spec, status }: Connection,
  users: ConnectionUser[],
  secretFault: Fault | undefined,
  now: number,
): ConnectionStatus {
  const previous = conditionOf(status, 'Ready');
  const found = users.length > 0 ? fromUsers(users, spec?.hostPort) : whileUnused(secretFault);
  // So that a restart of the controller writes nothing.
  if (!found && status && previous?.observedGeneration === generation) return status;
  const ready = found ?? { status: 'Unknown', reason: 'Connecting', message: 'waiting for Temporal to answer' };
  const condition = nextCondition({ type: 'Ready', ...ready }, previous, { generation, now });
  return { observedGeneration: generation, conditions: [condition] };
}

type Readiness = Pick<Condition, 'status' | 'reason' | 'message'>;

/** One user's success is enough: another's missing Secret or lack of rights shows on that user. */
function fromUsers(users: ConnectionUser[], hostPort: string | undefined): Readiness | undefined {
  if (users.some(({ finding }) => finding === 'reached'))
    return { status: 'True', reason: 'Connected', message: `Temporal answers at ${hostPort}` };
  const [first] = users.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  if (typeof first?.finding !== 'object' || users.some(({ finding }) => !finding)) return undefined;
  const { reason, message } = first.finding;
  return { status: 'False', reason, message: `for WorkerDeployment ${first.key}: ${message}` };
}

/** True, or a GitOps tool that applies Connections before their users would wait for ever. */
function whileUnused(secretFault: Fault | undefined): Readiness | undefined {
  if (secretFault?.kind === 'internal') return undefined;
  if (secretFault) {
    const reason = secretFault.kind === 'notAllowed' ? 'ConnectionNotAllowed' : 'AuthSecretInvalid';
    return { status: 'False', reason, message: secretFault.message };
  }
  return {
    status: 'True',
    reason: 'NotInUse',
    message: 'no WorkerDeployment uses it, so Temporal is not being called',
  };
}
