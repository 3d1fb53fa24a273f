import { ENV } from '../../api/names.ts';
import { registrationFaultOf } from '../../model/format-1.ts';
import type { Context } from '../core/context.ts';
import type { Probe } from '../core/snapshot.ts';
import { degraded, rollingOut, type Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { capacityOf, describeSlots, isUnanswerable, probeOfTarget, revealedLimit } from '../retirement/capacity.ts';

const DIAGNOSE_AFTER_MS = 10_000;
/** At the cap the server tries to evict each version in turn, with the deployment locked. */
const PROBE_EVERY_MS = 5 * 60_000;
const PROBE_RETRY_MS = 10_000;

/** Says why ready pods have not registered. A worker that is refused keeps retrying and looks healthy. */
export function diagnoseRegistration(context: Context, target: Version, readySince: number): Verdict {
  const waiting = `build ${target.buildID} has ready pods and is waiting for them to poll Temporal`;
  if (!context.reached(readySince + DIAGNOSE_AFTER_MS)) return rollingOut('WaitingForPollers', waiting);
  const notPolling = `build ${target.buildID} has ready pods, but no worker polls as deployment ${context.temporalName} with that build ID; the worker must turn on Worker Versioning with ${ENV.deploymentName} and ${ENV.buildID} from its environment`;
  if (target.record) return rollingOut('WaitingForPollers', notPolling);

  const probe = probeOfTarget(context);
  const conclusive = isConclusive(probe);
  if (!probe || context.reached(probe.at + (conclusive ? PROBE_EVERY_MS : PROBE_RETRY_MS))) {
    context.act({
      kind: 'probeRegistration',
      buildID: target.buildID,
      why: `find out why build ${target.buildID} has not registered`,
    });
  }

  const atCap = describeCap(context, target, probe);
  if (atCap) return degraded('VersionLimitReached', atCap);
  if (conclusive) return rollingOut('WaitingForPollers', `${notPolling}. ${capAsOtherCause(context)}`);
  // After a restart the last answer stands until the new probe has one.
  const lastFault = context.specIsReported && !probe && registrationFaultOf(context.reported);
  return lastFault ? degraded('VersionLimitReached', lastFault) : rollingOut('WaitingForPollers', waiting);
}

/** Whether asking again soon would bring the same answer. */
const isConclusive = (probe: Probe | undefined) => probe?.fault?.kind === 'limit' || isUnanswerable(probe);

/** The cap that keeps the target out, if the server has named one or the count shows it. */
function describeCap(context: Context, { buildID }: Version, probe: Probe | undefined): string | undefined {
  const cannotRegister = `build ${buildID} cannot register`;
  const isRevealed = revealedLimit(probe) !== undefined;
  if (probe?.fault?.kind === 'limit' && !isRevealed)
    return `${cannotRegister}: ${probe.fault.message}. Delete unused Worker Deployments in the Temporal namespace, or raise the server's matching.maxDeployments (on Temporal Cloud, through its support)`;
  const { count, limit } = capacityOf(context);
  // A server that cannot be asked leaves us to infer from the count.
  const isInferred = count === limit || (count > limit && isConclusive(probe));
  if (!isRevealed && !isInferred) return undefined;
  return `${cannotRegister}, because Temporal allows ${limit} versions and holds ${count}: ${describeSlots(context)}`;
}

/** A server that cannot be asked may have a lower cap than the Connection states, and a refused worker looks the same. */
function capAsOtherCause(context: Context): string {
  const cannotTell = 'which this server cannot be asked about';
  const { count } = capacityOf(context);
  if (count === 0)
    return `Or the Temporal namespace is at its cap on deployments (matching.maxDeployments), ${cannotTell}; the worker's log would say so`;
  return `Or Temporal is at its cap on versions, ${cannotTell}. If the worker's log says "maximum number of versions", set the Connection's maxVersionsPerDeployment to that number. Temporal holds ${count}: ${describeSlots(context)}`;
}
