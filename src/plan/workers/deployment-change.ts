import { isDeepStrictEqual } from 'node:util';
import type { DeploymentSettings } from '../../api/desired.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import { controllerOf } from '../../kube/objects.ts';
import { type Deployment, wantedPods } from '../../model/deployments.ts';
import { connectionHash, credentialUse } from '../../render/connection.ts';
import { keyList } from '../../render/deployment.ts';
import { counted } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import { refTo } from '../core/actions.ts';
import type { Context } from '../core/context.ts';
import { fieldsIn, KUBERNETES_DEFAULTS, REPLICAS } from '../core/field-writes.ts';
import { autoscale } from './autoscaling/autoscale.ts';
import { groundsOf } from './autoscaling/decision.ts';
import { combined, type WorkerChanges } from './changes.ts';
import { disputeOver, givesWay } from './disputes.ts';
import { templateChange } from './live-template.ts';
import { replicasFor } from './replicas.ts';
import type { Live, Part } from './workload.ts';

/** Brings what we own on a live Deployment in line, in one write: a new strategy then governs a restart in the same edit. */
export function planUpdate(context: Context, live: Live): WorkerChanges {
  const { deployment, version } = live;
  const parts = [ownership, replicas, inheritedCredentials, templateChange, settings, labels].map((part) =>
    part(context, live),
  );
  const merged = <K extends 'labels' | 'annotations' | 'spec'>(key: K) =>
    Object.assign({}, ...parts.map((part) => part[key])) as Part[K] & object;
  const change = {
    owners: parts.find((part) => part.owners)?.owners,
    labels: differing(merged('labels'), deployment.metadata.labels),
    annotations: differing(merged('annotations'), deployment.metadata.annotations),
    spec: merged('spec'),
    guarded: parts.some(({ guarded }) => guarded),
  };
  const changesKeys = [change.labels, change.annotations, change.spec].some((values) => Object.keys(values).length > 0);
  const writes = changesKeys || change.owners !== undefined;
  const changes = combined([
    ...parts.flatMap(({ found }) => found ?? []),
    {
      unsettled: writes || parts.some(({ undecided }) => undecided) ? [deployment] : [],
      replacingPods: change.spec.template ? [deployment] : [],
      gettingOverride: change.annotations[ANNOTATION.override] ? [deployment] : [],
    },
  ]);
  if (!writes) return changes;

  const what = parts.flatMap((part) => part.what ?? []).join(', ');
  const event = change.spec.replicas === undefined ? 'DeploymentUpdated' : 'DeploymentScaled';
  const why = `update Deployment ${deployment.metadata.name} of build ${version.buildID}${what && `: ${what}`}`;
  // A dispute has its one Warning.
  const isRepeat = !change.spec.template && fieldsIn(change).some(([path]) => disputeOver(context, deployment, path));
  const told = what && !isRepeat;
  context.act({ kind: 'updateDeployment', ref: refTo(deployment), change, why, event: told ? event : undefined });
  return changes;
}

function differing(
  wanted: Record<string, string | null>,
  present: Record<string, string> = {},
): Record<string, string | null> {
  return Object.fromEntries(
    Object.entries(wanted).filter(([key, value]) => value !== (Object.hasOwn(present, key) ? present[key] : null)),
  );
}

function managedKeys({ metadata }: Deployment, annotation: string): string[] {
  return metadata.annotations?.[annotation]?.split(',') ?? [];
}

function ownership(context: Context, { deployment }: Live): Part {
  const owners = context.ownersFor(deployment, true);
  if (isDeepStrictEqual(owners, deployment.metadata.ownerReferences ?? [])) return {};
  // Seen from an outdated cache, the owner that looks gone may be our successor.
  const guarded = !!controllerOf(deployment);
  return { owners, guarded, what: context.deletion === 'Orphan' ? 'released, still running' : 'adopted' };
}

function replicas(context: Context, live: Live): Part {
  const decision = autoscale(context, live);
  const present = wantedPods(live.deployment);
  const wanted = (decision ? decision.pods : replicasFor(context, live)) ?? present;
  const count = givesWay(context, live.deployment, REPLICAS, wanted) ? present : wanted;
  const found = decision && { decisions: [decision] };
  const awake = { [ANNOTATION.scaledDown]: null, [ANNOTATION.asleep]: null };
  if (count === present) return { found, annotations: present > 0 ? awake : marksAtZero(live, !!decision) };
  const stoppedBy = live.fate.workers === 'scaleDown' ? 'true' : 'by-spec';
  const stopped = decision ? { [ANNOTATION.asleep]: 'true' } : { [ANNOTATION.scaledDown]: stoppedBy };
  return {
    found,
    spec: { replicas: count },
    annotations: {
      ...awake,
      ...(count === 0 && stopped),
      ...(present === 0 && { [ANNOTATION.wokenAt]: toTimestamp(context.now) }),
    },
    guarded: decision?.guarded,
    what: `from ${present} to ${counted(count, 'pod')}${decision ? ` (${groundsOf(decision)})` : ''}`,
  };
}

/** The annotations for a Deployment that stays at zero. */
function marksAtZero({ deployment, fate }: Live, isAutoscaled: boolean): Part['annotations'] {
  // One that somebody else took to zero relies on being woken just the same.
  if (isAutoscaled) return { [ANNOTATION.asleep]: 'true' };
  // A workflow has been pinned to it since it was retired, and only `replicas: 0` keeps its pods away.
  const isNeededAgain = !!fate.pinned && deployment.metadata.annotations?.[ANNOTATION.scaledDown] === 'true';
  return isNeededAgain ? { [ANNOTATION.scaledDown]: 'by-spec' } : undefined;
}

/** An inherited Deployment is taken to use its Secret as the Connection now says, so that only a later edit restarts it. */
function inheritedCredentials({ snapshot: { connection } }: Context, { deployment }: Live): Part {
  if (!connection || deployment.metadata.annotations?.[ANNOTATION.credentialUse]) return {};
  const { endpoint, security } = connection;
  const liveConnection = deployment.spec?.template.metadata?.annotations?.[ANNOTATION.connectionHash];
  if (liveConnection !== connectionHash(endpoint, security)) return {};
  return { annotations: { [ANNOTATION.credentialUse]: credentialUse(security) ?? null } };
}

function settings(context: Context, { deployment, version, group }: Live): Part {
  if (!group) return {};
  const managed = managedKeys(deployment, ANNOTATION.managedSettings);
  const wanted = { ...group.settings };
  if (version !== context.target) {
    // Pausing is about the target. Resuming an old build could roll out a change that was held back on purpose.
    delete wanted.paused;
    if (managed.includes('paused')) wanted.paused = deployment.spec?.paused ?? false;
  }
  const changes = (Object.keys(KUBERNETES_DEFAULTS) as (keyof DeploymentSettings)[])
    .filter((key) => wanted[key] !== undefined || managed.includes(key))
    .map((key) => [key, wanted[key] ?? KUBERNETES_DEFAULTS[key]] as const)
    .filter(([key, value]) => !isDeepStrictEqual(value, deployment.spec?.[key] ?? KUBERNETES_DEFAULTS[key]))
    .filter(([key, value]) => !givesWay(context, deployment, ['spec', key], value));
  return {
    spec: Object.fromEntries(changes),
    annotations: { [ANNOTATION.managedSettings]: keyList(wanted) ?? null },
    what: changes.length > 0 ? `set ${changes.map(([key]) => key).join(', ')}` : undefined,
  };
}

function labels(context: Context, { deployment, group }: Live): Part {
  if (!context.desired) return {};
  const wanted = group?.labels ?? context.desired.deploymentLabels;
  const reserved: string[] = Object.values(LABEL);
  const formerKeys = managedKeys(deployment, ANNOTATION.managedLabels).filter((key) => !reserved.includes(key));
  const values = Object.entries({ ...Object.fromEntries(formerKeys.map((key) => [key, null])), ...wanted });
  const undisputed = values.filter(
    ([key, value]) => !givesWay(context, deployment, ['metadata', 'labels', key], value),
  );
  return {
    labels: Object.fromEntries(undisputed),
    annotations: { [ANNOTATION.managedLabels]: keyList(wanted) ?? null },
  };
}
