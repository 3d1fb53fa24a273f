import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const LOG_FILE = 'audit.log';

interface AuditEvent {
  verb: string;
  requestReceivedTimestamp: string;
  objectRef?: { resource?: string; subresource?: string };
}

/** Logs every write that the user attempts, except those to the Lease, which a leader must keep renewing. */
export function auditPolicy(user: string): object {
  return {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [
      { level: 'None', resources: [{ group: 'coordination.k8s.io', resources: ['leases'] }] },
      { level: 'Metadata', users: [user], verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
    ],
  };
}

export function auditFlags(policyFile: string): string[] {
  // The size in MB at which the log would be rotated.
  return [`--audit-policy-file=${policyFile}`, `--audit-log-path=${LOG_FILE}`, '--audit-log-maxsize=10000'];
}

/** How many writes there have been since then, by verb and resource. */
export function writesSince(sandboxDirectory: string, since: number): Map<string, number> {
  const writes = new Map<string, number>();
  // The last line is empty, or still being written.
  for (const line of readFileSync(join(sandboxDirectory, LOG_FILE), 'utf8').split('\n').slice(0, -1)) {
    const { verb, requestReceivedTimestamp, objectRef } = JSON.parse(line) as AuditEvent;
    if (Date.parse(requestReceivedTimestamp) < since) continue;
    const kind = `${verb} ${[objectRef?.resource, objectRef?.subresource].filter(Boolean).join('/')}`;
    writes.set(kind, (writes.get(kind) ?? 0) + 1);
  }
  return writes;
}
