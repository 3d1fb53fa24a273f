import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { namesFiles, workerSecurity } from '../../api/connection.ts';
import { credentialUseIn } from '../../render/connection.ts';
import { credentialFault, presentedCredentials } from './access.ts';
import type { Context } from './context.ts';
import { degraded } from './verdict.ts';
import { savedTemplates, type Version } from './versions.ts';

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

/**
 * Whether a build keeps its connection, because today's would take its pods' credentials and give them none. That is
 * what moving the controller to files does, and only a person knows whether the pods have their own.
 */
export function keepsCredentials(context: Context, buildID: string, template: PodTemplateSpec): boolean {
  const forPods = workerSecurity(context.snapshot.connection?.security ?? {});
  if (!namesFiles(forPods) || !credentialUseIn(template)) return false;
  const { name } = context.snapshot.object.metadata;
  const message = `build ${buildID} keeps its earlier connection, because the ClusterConnection now gives pods no credentials. Set workerCredentials, or ship a build that brings its own; if this one does, run shiftboss restart ${name} --build ${buildID} --refresh-connection`;
  if (!context.asides.includes(message)) context.warn('CredentialsKept', message, buildID);
  return true;
}

/** Whether a build whose workers have been lost may come back with today's connection, and not the one that it had. */
export function mayConnectAnew(context: Context, version: Version): boolean {
  const saved = [...savedTemplates(version).values()];
  return worksForPods(context) && !saved.some((template) => keepsCredentials(context, version.buildID, template));
}
