import { isDeepStrictEqual } from 'node:util';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { ANNOTATION } from '../api/names.ts';
import { EVERY_OLD_BUILD } from '../api/worker-deployment.ts';
import { templateHash } from '../render/build-id.ts';
import { connectionHash, connectsAs, credentialUse, reconnected } from '../render/connection.ts';
import { baseTemplateOf, overrideOn } from '../render/override.ts';
import { restartMarkOf, withRestartMark, workerTemplate } from '../render/pod-template.ts';
import type { Context } from './context.ts';
import { entriesOf, patched, patchesFor } from './overrides.ts';
import { groupOf, templateHashOf } from './pods.ts';
import { restartDue } from './restart.ts';
import type { Deployment } from './snapshot.ts';
import { keepsCredentials, worksForPods } from './worker-access.ts';
import type { Live, Part } from './workload.ts';

// Any change here restarts the pods. So it is decided from annotations alone, and hand edits are left as they are.

/** A live pod template has three layers: the build's own, its overrides, and the mark of the last restart. */
export function templateChange(context: Context, live: Live): Part {
  const { deployment, version, fate } = live;
  const [running, base] = [deployment.spec?.template, baseTemplateOf(deployment)];
  const leaving = context.deletion === 'Orphan' || fate.workers === 'scaleDown';
  if (!running || !base || leaving) return {};

  const restart = restartDue(context, version, deployment);
  const own = ownChange(context, live, base, !!restart?.refreshConnection);
  const overrides = overrideChange(context, live, base, own.spec?.template);
  if (overrides === 'unchecked') return { undecided: true };
  const template = overrides.spec?.template ?? own.spec?.template ?? (restart && running);
  return {
    spec: template && { template: withRestartMark(template, restart?.at ?? restartMarkOf(running)) },
    annotations: { ...own.annotations, ...overrides.annotations },
    what: [own.what, overrides.what, restart && 'restart its pods'].filter(Boolean).join(', ') || undefined,
    undecided: own.undecided ?? overrides.undecided,
  };
}

/** With patches that cannot be applied, the last ones that could stay. */
function overrideChange(
  context: Context,
  { deployment, version }: Live,
  base: PodTemplateSpec,
  newBase: PodTemplateSpec | undefined,
): Part | 'unchecked' {
  const group = groupOf(deployment);
  const applied = overrideOn(deployment)?.patches ?? [];
  // Without Temporal an old build cannot be told from the current one: the last report may predate a promotion.
  const undecidable = !context.temporal && entriesOf(context).some(({ buildID }) => buildID === EVERY_OLD_BUILD);
  const wanted = undecidable ? applied : patchesFor(context, version, group);
  for (const patches of [wanted, applied, []]) {
    const unchanged = isDeepStrictEqual(patches, applied);
    if (unchanged && (!newBase || patches.length === 0)) return {};
    const result = patched(context, { version, group, base: newBase ?? base, deployment }, patches);
    if (result === 'unchecked') return newBase ? result : { undecided: true };
    if (result === 'refused') continue;
    const what = unchanged ? undefined : `${patches.length > 0 ? 'apply' : 'undo'} its versionOverrides`;
    return { spec: { template: result.template }, annotations: result.annotations, what };
  }
  return {};
}

/** New code under a custom build ID, or a new connection. */
function ownChange(context: Context, live: Live, base: PodTemplateSpec, refresh: boolean): Part {
  const { snapshot, desired, specProblem, deletion } = context;
  const { deployment, version, group } = live;
  const { endpoint, security } = snapshot.connection ?? {};
  const isTarget = version === context.target;
  // A build that an undo goes back to needs today's connection too, unless its workflows are on another server.
  const needsTodays =
    isTarget || version.status === 'Current' || (version === context.wanted && version.missingSince === undefined);
  const follows = needsTodays && !specProblem && !deletion;
  if (!endpoint || !(follows || refresh)) return {};

  const use = credentialUse(security);
  const reconnect = refresh || hasOlderConnection(context, deployment);
  // A fault in the pods' credentials decides against the change. Without one, the check is still to come.
  if (reconnect && !worksForPods(context)) return { undecided: !context.workerAccessFault };
  const replacing = (next: PodTemplateSpec, what: string): Part => ({
    spec: { template: next },
    annotations: { [ANNOTATION.assumedTemplateHash]: null, [ANNOTATION.credentialUse]: use ?? null },
    what,
  });
  if (follows && isTarget && group && desired?.customBuildID) {
    const [known, wanted] = [templateHashOf(deployment), templateHash(group.template)];
    if (known === undefined && !refresh) return { annotations: { [ANNOTATION.assumedTemplateHash]: wanted } };
    const slot = { owner: snapshot.object.metadata, buildID: version.buildID, group: groupOf(deployment) };
    if (known !== undefined && known !== wanted && !context.adoptedSpecHash)
      return replacing(workerTemplate(slot, group.template, endpoint, security), 'new pod template');
  }
  if (!reconnect || (!refresh && keepsCredentials(context, version.buildID, base))) return {};
  const next = reconnected(base, endpoint, security);
  if (isDeepStrictEqual(next, base)) return { annotations: { [ANNOTATION.credentialUse]: use ?? null } };
  return replacing(next, `new connection to ${endpoint.hostPort}`);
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
