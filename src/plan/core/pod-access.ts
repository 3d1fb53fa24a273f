import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { namesFiles, workerSecurity } from '../../api/connection.ts';
import { credentialUseIn } from '../../render/connection.ts';
import { credentialFault, presentedCredentials, workerSecretFault } from './access.ts';
import type { Context } from './context.ts';
import { degraded, type Verdict } from './verdict.ts';

const RECHECK_WORKER_ACCESS_MS = 8_000;

export interface PodAccess {
  /** Whether we have just reached Temporal in the way that pods would. */
  works: boolean;
  /** Why pods cannot use their own credentials. With neither, the check is still to come. */
  fault?: Verdict;
}

/** Checks the pods' way to Temporal before they are given it. A mistake must not take running workers with it. */
export function podAccess({ snapshot, temporal, facts }: Context): PodAccess {
  const { connection } = snapshot;
  if (!connection || !temporal || connection.workerFault) return { works: false, fault: workerSecretFault(snapshot) };
  if (!connection.security?.workerCredentials) return { works: true };

  const security = workerSecurity(connection.security);
  const { known, fault } = facts.ask('workerAccess', security, { everyMs: RECHECK_WORKER_ACCESS_MS });
  if (!fault || fault.kind === 'busy') return { works: known };
  const { hostPort } = connection.endpoint;
  const cause =
    credentialFault(fault, hostPort, security)?.message ??
    `Temporal at ${hostPort} cannot be reached with ${presentedCredentials(security)}: ${fault.message}`;
  const message = `workerCredentials: ${cause}. The pods keep their present connection meanwhile`;
  return { works: false, fault: degraded('TemporalClientCreationFailed', message) };
}

/**
 * Whether today's connection would take a pod's credentials and give it none. That is what moving the controller to
 * files does, and only a person knows whether the pods have their own.
 */
export function wouldLoseCredentials({ snapshot }: Context, template: PodTemplateSpec): boolean {
  return namesFiles(workerSecurity(snapshot.connection?.security ?? {})) && !!credentialUseIn(template);
}

export function warnOfKeptCredentials(context: Context, buildID: string): void {
  const { name } = context.snapshot.object.metadata;
  const message = `build ${buildID} keeps its earlier connection, because the ClusterConnection now gives pods no credentials. Set workerCredentials, or ship a build that brings its own; if this one does, run shiftboss restart ${name} --build ${buildID} --refresh-connection`;
  context.warn('CredentialsKept', message, buildID);
}
