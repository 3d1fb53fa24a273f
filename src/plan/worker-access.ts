import { workerSecurity } from '../api/connection.ts';
import { credentialFault, presentedCredentials } from './access.ts';
import type { Context } from './context.ts';
import { degraded } from './verdict.ts';

const RECHECK_WORKER_ACCESS_MS = 8_000;

/** Whether we have just reached Temporal in the way that pods would. A mistake must not take running workers with it. */
export function worksForPods(context: Context): boolean {
  const { connection } = context.snapshot;
  if (!connection || !context.temporal || connection.workerFault) return false;
  if (!connection.security?.workerCredentials) return true;

  const security = workerSecurity(connection.security);
  const { known, fault } = context.facts.ask('workerAccess', security, { everyMs: RECHECK_WORKER_ACCESS_MS });
  if (fault && fault.kind !== 'busy') {
    const { hostPort } = connection.endpoint;
    const cause =
      credentialFault(fault, hostPort, security)?.message ??
      `Temporal at ${hostPort} cannot be reached with ${presentedCredentials(security)}: ${fault.message}`;
    const message = `workerCredentials: ${cause}. The pods keep their present connection meanwhile`;
    context.workerAccessFault = degraded('TemporalClientCreationFailed', message);
  }
  return known;
}
