import { isDeepStrictEqual } from 'node:util';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { ANNOTATION } from '../../api/names.ts';
import { EVERY_OLD_BUILD } from '../../api/worker-deployment.ts';
import { type Deployment, groupOf, templateHashOf } from '../../model/deployments.ts';
import { templateHash } from '../../render/build-id.ts';
import { connectionHash, connectsAs, credentialUse, reconnected } from '../../render/connection.ts';
import { baseTemplateOf, overrideOn } from '../../render/override.ts';
import { restartMarkOf, withRestartMark, workerTemplate } from '../../render/pod-template.ts';
import type { Context } from '../core/context.ts';
import { frozenVerdict } from '../core/freeze.ts';
import { isLeftBehind } from '../core/place.ts';
import { podAccess, warnOfKeptCredentials, wouldLoseCredentials } from '../core/pod-access.ts';
import type { ConnectionInUse } from '../core/snapshot.ts';
import { getsTraffic, type Version } from '../core/versions.ts';
import { combined, type WorkerChanges } from './changes.ts';
import { holdOfChange } from './checked-change.ts';
import { entriesOf, patchesFor, tryPatches } from './overrides.ts';
import { restartDue } from './restart.ts';
import type { Live, Part } from './workload.ts';

// Any change here restarts the pods. So it is decided from annotations alone, and hand edits are left as they are.

/** A live pod template has three layers: the build's own, its overrides, and the mark of the last restart. */
export function templateChange(context: Context, live: Live): Part {
  const { deployment, version } = live;
  const [running, base] = [deployment.spec?.template, baseTemplateOf(deployment)];
  if (!running || !base || isLeaving(context, live)) return {};

  const { restart, accessFault } = restartDue(context, version, deployment);
  const own = ownChange(context, live, base, !!restart?.refreshConnection);
  const newBase = own.spec?.template;
  const overrides = overrideChange(context, live, base, newBase);
  const found = combined([{ accessFault }, { ...own.found }, { ...overrides.found }]);
  // New code must not start without the overrides that it is meant to have.
  if (overrides.undecided && newBase) return { found, undecided: true };
  const template = overrides.spec?.template ?? newBase ?? (restart && running);
  const held = template && heldChange(context, live, template, [own, overrides]);
  if (held) return { found: combined([found, held]), undecided: true };
  return {
    found,
    spec: template && { template: withRestartMark(template, restart?.at ?? restartMarkOf(running)) },
    annotations: { ...own.annotations, ...overrides.annotations },
    what: [own.what, overrides.what, restart && 'restart its pods'].filter(Boolean).join(', ') || undefined,
    undecided: [own, overrides].some(({ undecided }) => undecided),
  };
}

const isLeaving = ({ deletion }: Context, { fate }: Live) => deletion === 'Orphan' || fate.workers === 'scaleDown';

function heldChange(
  context: Context,
  live: Live,
  template: PodTemplateSpec,
  parts: Part[],
): Partial<WorkerChanges> | undefined {
  const verdict = parts.some(({ changesCode }) => changesCode) ? holdOfChange(context, live, template) : undefined;
  return verdict && { heldChanges: [{ version: live.version, verdict }] };
}

/** With patches that cannot be applied, the last ones that could stay. */
function overrideChange(
  context: Context,
  { deployment, version }: Live,
  base: PodTemplateSpec,
  newBase: PodTemplateSpec | undefined,
): Part {
  const group = groupOf(deployment);
  const applied = overrideOn(deployment)?.patches ?? [];
  // Without the Temporal that it polls, an old build cannot be told from the current one: the last report may predate a promotion.
  const undecidable =
    (!context.temporal || !!version.elsewhere) && entriesOf(context).some(({ buildID }) => buildID === EVERY_OLD_BUILD);
  const wanted = undecidable ? applied : patchesFor(context, version, group);
  const refusedOverrides: WorkerChanges['refusedOverrides'] = [];
  const found = { refusedOverrides };
  for (const patches of [wanted, applied, []]) {
    const unchanged = isDeepStrictEqual(patches, applied);
    if (unchanged && (!newBase || patches.length === 0)) break;
    const subject = { version, group, base: newBase ?? base, deployment };
    const { patched, unchecked, refusal } = tryPatches(context, subject, patches);
    if (refusal) refusedOverrides.push({ version, message: refusal });
    if (unchecked) return { found, undecided: true };
    if (!patched) continue;
    const what = unchanged ? undefined : `${patches.length > 0 ? 'apply' : 'undo'} its versionOverrides`;
    return {
      found,
      spec: { template: patched.template },
      annotations: patched.annotations,
      what,
      changesCode: !unchanged && !isComingBack(context, version, patches, applied),
    };
  }
  return { found };
}

/** A build that is gone back to loses the patches for old builds, and going back waits for no check. */
function isComingBack({ wanted }: Context, version: Version, patches: object[], applied: object[]): boolean {
  const isApplied = (patch: object) => applied.some((one) => isDeepStrictEqual(one, patch));
  return version === wanted && version.status !== 'Current' && patches.every(isApplied);
}

/** New code under a custom build ID, or a new connection. `refresh`: a restart asks for today's connection. */
function ownChange(context: Context, live: Live, base: PodTemplateSpec, refresh: boolean): Part {
  const { deployment, version } = live;
  const { connection } = context.snapshot;
  if (!connection || !(followsSpec(context, version) || refresh)) return {};

  const reconnect = refresh || hasOlderConnection(context, deployment);
  const access = reconnect ? podAccess(context) : undefined;
  // A fault in the pods' credentials decides against the change. Without one, the check is still to come.
  if (access && !access.works) return { undecided: !access.fault, found: { accessFault: access.fault } };
  const newCode = codeChange(context, live, connection, refresh);
  // New code under a custom build ID is a rollout too. A freeze holds it, and nothing else that changes the pods.
  const freeze = newCode?.changesCode && getsTraffic(version) ? context.freeze : undefined;
  if (newCode && !freeze) return newCode;
  const verdict =
    freeze && frozenVerdict(context.snapshot, freeze, `the pods of build ${version.buildID} keep their code`);
  const reconnection = reconnect ? connectionChange(context, version, base, connection, refresh) : {};
  return { ...reconnection, found: verdict && { heldChanges: [{ version, verdict }] } };
}

function connectionChange(
  context: Context,
  version: Version,
  base: PodTemplateSpec,
  connection: ConnectionInUse,
  refresh: boolean,
): Part {
  if (!refresh && wouldLoseCredentials(context, base)) {
    warnOfKeptCredentials(context, version.buildID);
    return {};
  }

  const { endpoint, security } = connection;
  const next = reconnected(base, endpoint, security);
  if (isDeepStrictEqual(next, base)) return { annotations: credentialNote(connection) };
  return replacing(next, connection, `new connection to ${endpoint.hostPort}`);
}

/** Whether a build's pods are kept in line with the spec and the Connection. An old build's stay as they are. */
function followsSpec({ target, wanted, specProblem, deletion, snapshot }: Context, version: Version): boolean {
  // A build that an undo goes back to needs today's connection too, unless its workflows are on another server.
  const isComingBack = version === wanted && version.missingSince === undefined;
  const isInUse = (version.status === 'Current' || isComingBack) && !isLeftBehind(snapshot, version);
  return (version === target || isInUse) && !specProblem && !deletion;
}

/** The spec's pod template, when that has changed under a custom build ID. */
function codeChange(context: Context, live: Live, connection: ConnectionInUse, refresh: boolean): Part | undefined {
  const { deployment, version, group } = live;
  if (version !== context.target || !followsSpec(context, version) || !group || !context.desired?.customBuildID)
    return undefined;
  const [known, wanted] = [templateHashOf(deployment), templateHash(group.template)];
  if (known === undefined) return refresh ? undefined : { annotations: { [ANNOTATION.assumedTemplateHash]: wanted } };
  if (known === wanted || context.adoptedSpecHash) return undefined;
  const slot = { owner: context.snapshot.object.metadata, buildID: version.buildID, group: groupOf(deployment) };
  const next = workerTemplate(slot, group.template, connection.endpoint, connection.security);
  return { ...replacing(next, connection, 'new pod template'), changesCode: true };
}

const credentialNote = ({ security }: ConnectionInUse) => ({
  [ANNOTATION.credentialUse]: credentialUse(security) ?? null,
});

function replacing(template: PodTemplateSpec, connection: ConnectionInUse, what: string): Part {
  const annotations = { [ANNOTATION.assumedTemplateHash]: null, ...credentialNote(connection) };
  return { spec: { template }, annotations, what };
}

/** Whether the Connection has changed since the Deployment's pods got theirs. */
export function hasOlderConnection({ snapshot }: Context, deployment: Deployment): boolean {
  const { endpoint, security } = snapshot.connection ?? {};
  const base = baseTemplateOf(deployment);
  const liveHash = base?.metadata?.annotations?.[ANNOTATION.connectionHash];
  if (!endpoint || !base || liveHash === undefined) return false;
  const use = credentialUse(security);
  // An inherited hash can be stale while the pods are right.
  const hashChanged = liveHash !== connectionHash(endpoint, security) && !connectsAs(base, endpoint, security);
  return hashChanged || (deployment.metadata.annotations?.[ANNOTATION.credentialUse] ?? use) !== use;
}
