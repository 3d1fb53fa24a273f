import { ANNOTATION, ENV, temporalNameOf } from '../../api/names.ts';
import { type Deployment, hasAvailablePods } from '../../model/deployments.ts';
import { connectionHash } from '../../render/connection.ts';
import { injectedValue } from '../../render/pod-template.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { Context } from './context.ts';
import type { FactSheet } from './facts.ts';
import { podsIn } from './pod-trouble.ts';
import { lastingQueues } from './private-queues.ts';
import type { Snapshot } from './snapshot.ts';
import type { Version } from './versions.ts';

// A count of zero proves nothing unless it comes from the place that the build's own pods poll.

const RECHECK_MS = 64_000;
const MOST_QUEUES_ASKED = 10;
/** The garbage collector races with our first pass over a foreground deletion, and may be this far behind it. */
const SWEEP_MS = 30_000;

export function placeOf({ spec }: Deployment) {
  return {
    address: injectedValue(spec?.template, ENV.address),
    namespace: injectedValue(spec?.template, ENV.namespace),
    deploymentName: injectedValue(spec?.template, ENV.deploymentName),
  };
}

/** Whether its pods were made for the Connection as it is now. They may still have an address of the user's own. */
function hasPresentConnection({ connection }: Snapshot, { spec }: Deployment): boolean {
  const hash = spec?.template.metadata?.annotations?.[ANNOTATION.connectionHash];
  return !!connection && hash === connectionHash(connection.endpoint, connection.security);
}

const differs = (theirs: string | undefined, ours: string | undefined) => theirs !== undefined && theirs !== ours;

function hasOtherNames({ object: { metadata, spec } }: Snapshot, deployment: Deployment): boolean {
  const { namespace, deploymentName } = placeOf(deployment);
  return differs(deploymentName, temporalNameOf(metadata)) || differs(namespace, spec?.workerOptions.temporalNamespace);
}

/** Where a build's pods poll, unless that is known to be where we count. */
export function otherPlaceOf(snapshot: Snapshot, facts: FactSheet, version: Version): string | undefined {
  const isAtOtherServer = (deployment: Deployment) =>
    differs(placeOf(deployment).address, snapshot.connection?.endpoint.hostPort) &&
    !isSameServer(snapshot, version, deployment) &&
    !arePodsListed(snapshot, facts, version);
  const away = version.deployments.find((live) => hasOtherNames(snapshot, live) || isAtOtherServer(live));
  if (!away) return undefined;
  const { address, namespace, deploymentName } = placeOf(away);
  const isRenamed = differs(deploymentName, temporalNameOf(snapshot.object.metadata));
  return `namespace ${namespace} at ${address}${isRenamed ? `, as deployment ${deploymentName}` : ''}`;
}

/**
 * Where the pods polled that a foreground deletion has swept away, if this server does not know their build. A person
 * who deletes such Deployments says that no workflow needs them. The garbage collector does not, so they must come back.
 */
export function placeOfSweptWorkers(context: Deleting, version: Version): string | undefined {
  const { deletion, deletionRequestedAt = 0, reported: status, now } = context;
  const { deployments, savedGroups, record, missingSince, reported } = version;
  if (deletion !== 'Drain' || record || deployments.length > 0 || savedGroups.length === 0) return undefined;
  const haveJustGone = !!(reported?.deployment ?? reported?.workerGroups);
  if (!haveJustGone) return reported?.pollsElsewhere;
  const isSweeping = status.phase !== 'Deleting' || now < deletionRequestedAt + SWEEP_MS;
  if (!isSweeping) return undefined;
  return reported?.pollsElsewhere ?? (missingSince === undefined ? undefined : 'what may be another server');
}

type Deleting = Pick<Context, 'deletion' | 'deletionRequestedAt' | 'reported' | 'now'>;

/** Whether the object has been pointed elsewhere since the build's pods were made. Temporal has then lost nothing. */
export function isLeftBehind(snapshot: Snapshot, { elsewhere, deployments }: Version): boolean {
  return (
    !!elsewhere && deployments.some((live) => hasOtherNames(snapshot, live) || !hasPresentConnection(snapshot, live))
  );
}

/** One server can have many addresses. */
function isSameServer(snapshot: Snapshot, version: Version, deployment: Deployment): boolean {
  const { record, reported, missingSince } = version;
  if (hasPresentConnection(snapshot, deployment))
    return !!record || (missingSince === undefined && !hasAvailablePods(deployment));
  const registeredAt = fromTimestamp(reported?.registeredAt);
  if (record && registeredAt !== undefined) return registeredAt === record.createdAt;
  // It was here at our last report, and has not vanished since. One that had not registered yet may have done so there
  // meanwhile, which matters only once its pods are to be stopped instead of reconnected.
  const { targetVersion, rollout } = snapshot.object.status ?? {};
  const isOnItsWay = targetVersion?.buildID === version.buildID && !rollout?.aborted;
  return (
    !!reported &&
    !reported.pollsElsewhere &&
    missingSince === undefined &&
    (!!record || isOnItsWay || reported.status !== 'NotRegistered')
  );
}

/** Every SDK puts the host's name into a worker's identity, unless it is given another. */
function arePodsListed(snapshot: Snapshot, facts: FactSheet, version: Version): boolean {
  const { buildID, record } = version;
  if (!record) return false;
  const options = { everyMs: RECHECK_MS };
  // No one queue will do, since the pods that polled it may be gone while those of another group remain.
  const queues = lastingQueues(facts.ask('version', { buildID }, options).value?.taskQueues ?? [], version);
  const pollers = queues
    .slice(0, MOST_QUEUES_ASKED)
    .flatMap((queue) => facts.ask('pollers', queue, options).value ?? []);
  const pods = podsIn(snapshot, facts, RECHECK_MS).filter((pod) => pod.buildID === buildID);
  return pollers.some(({ identity }) => pods.some(({ name }) => identity.includes(name)));
}
