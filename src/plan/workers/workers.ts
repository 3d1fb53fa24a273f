import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { Group } from '../../api/desired.ts';
import { DEFAULT_GROUP } from '../../api/names.ts';
import { type Deployment, groupOf } from '../../model/deployments.ts';
import { renderDeployment } from '../../render/deployment.ts';
import { fallbackDeploymentName } from '../../render/names.ts';
import { workerTemplate } from '../../render/pod-template.ts';
import { counted } from '../../support/text.ts';
import { isShutOut } from '../core/access.ts';
import { refTo } from '../core/actions.ts';
import type { Context } from '../core/context.ts';
import { periodAfter } from '../core/facts.ts';
import { REPLICAS } from '../core/field-writes.ts';
import { podAccess, warnOfKeptCredentials, wouldLoseCredentials } from '../core/pod-access.ts';
import { templatesOfLostGroups } from '../core/saved-templates.ts';
import type { Verdict } from '../core/verdict.ts';
import type { Version } from '../core/versions.ts';
import { type Fate, needsWorkers } from '../retirement/sunset.ts';
import { startingPods } from './autoscaling/autoscale.ts';
import { combined, type WorkerChanges } from './changes.ts';
import { planUpdate } from './deployment-change.ts';
import { disputeOver } from './disputes.ts';
import { overriddenManifest } from './overrides.ts';
import { replicasFor } from './replicas.ts';

/** Carries out a version's fate on its Deployments. `mayCreate` is false when a new one must not, or could not, last. */
export function planWorkers(context: Context, version: Version, fate: Fate, mayCreate: boolean): WorkerChanges {
  const { fromSpec, accessFault } = planSource(context, version);
  const changes = version.deployments.map((deployment) => {
    const group = groupNamed(context, groupOf(deployment));
    if (fate.workers === 'delete') return planDelete(context, deployment, `build ${version.buildID} is retired`);
    if (fate.workers === 'scaleDown' && disputeOver(context, deployment, REPLICAS)?.value === 0)
      return planDelete(context, deployment, `build ${version.buildID} is retired, and something keeps it from zero`);
    if (fromSpec && !group && mayDropGroup(context, version, deployment))
      return planDelete(context, deployment, 'the spec no longer has its group');
    return planUpdate(context, { version, fate, group, deployment });
  });
  const refusedOverrides = mayCreate && needsWorkers(fate) ? planMissingWorkers(context, version, fate, fromSpec) : [];
  return combined([...changes, { refusedOverrides, accessFault }]);
}

const groupNamed = ({ desired }: Context, name: string) => desired?.groups.find((group) => group.name === name);

/** Creates the Deployments that a build lacks. Returns the overrides that they have to start without. */
function planMissingWorkers(
  context: Context,
  version: Version,
  fate: Fate,
  fromSpec: Map<string, PodTemplateSpec> | undefined,
): WorkerChanges['refusedOverrides'] {
  const refusedOverrides = [];
  for (const [name, template] of fromSpec ?? templatesOfLostGroups(context, version) ?? []) {
    if (version.deployments.some((deployment) => groupOf(deployment) === name)) continue;
    const { metadata } = context.snapshot.object;
    const group = groupNamed(context, name);
    const { paused, ...settings } = group?.settings ?? {};
    const manifest = renderDeployment(
      { owner: metadata, buildID: version.buildID, group: name },
      {
        template,
        replicas: startingPods(context, { version, fate, group }) ?? replicasFor(context, { version, fate, group }),
        settings: fromSpec && paused !== undefined ? { ...settings, paused } : settings,
        labels: group?.labels ?? context.desired?.deploymentLabels ?? {},
        owners: context.ownersFor(undefined, true),
      },
    );
    const { deployment, refusal } = overriddenManifest(context, version, name, manifest);
    if (refusal) refusedOverrides.push({ version, message: refusal });
    if (!deployment) continue;
    const fallbackNames = [1, 2, 3].map((attempt) =>
      fallbackDeploymentName(metadata.name, name, version.buildID, `${metadata.uid}/${attempt}`),
    );
    const rebuilt = version.savedGroups.includes(name);
    context.act({
      kind: 'createDeployment',
      deployment,
      fallbackNames,
      why: `${rebuilt ? 'bring back' : 'start'} the workers of build ${version.buildID}${name === DEFAULT_GROUP ? '' : `, group ${name}`}`,
      event: rebuilt ? 'DeploymentRebuilt' : 'DeploymentCreated',
    });
  }
  return refusedOverrides;
}

/** Where a build's missing Deployments come from. */
interface Source {
  /** The pod templates by group. When absent, the build comes back as it last ran, with the connection that it had. */
  fromSpec?: Map<string, PodTemplateSpec>;
  accessFault?: Verdict;
}

/** Only the target is made from the spec. */
function planSource(context: Context, version: Version): Source {
  const { desired, specProblem, deletion, snapshot, temporal, reported } = context;
  const { endpoint, security } = snapshot.connection ?? {};
  // Until the namespace is known to exist, it may be a typo, and pods would keep it.
  const namespaceExists = temporal !== undefined || !!reported.versionCount;
  if (version !== context.target || !desired || specProblem || deletion) return {};
  if (!endpoint || !namespaceExists || isShutOut(snapshot)) return {};

  const lacking = desired.groups.filter(({ name }) => version.deployments.every((live) => groupOf(live) !== name));
  // Workers that have been lost come back with the connection that they had, unless the present one is seen to work.
  if (lacking.some(({ name }) => version.savedGroups.includes(name))) {
    const { works, fault } = podAccess(context);
    if (!works) return { accessFault: fault };
    const saved = templatesOfLostGroups(context, version);
    if (!saved) return {};
    if ([...saved.values()].some((template) => wouldLoseCredentials(context, template))) {
      warnOfKeptCredentials(context, version.buildID);
      return {};
    }
  }
  const slot = { owner: snapshot.object.metadata, buildID: version.buildID };
  const render = ({ name, template }: Group) => workerTemplate({ ...slot, group: name }, template, endpoint, security);
  return { fromSpec: new Map(lacking.map((group) => [group.name, render(group)])) };
}

/** A custom build ID can lose a group. Pinned workflows may still need that group's task queues. */
function mayDropGroup(context: Context, { buildID, record, elsewhere }: Version, deployment: Deployment): boolean {
  if (!context.temporal || elsewhere) return false;
  const pinned = context.facts.ask('pinned', { buildID }).value;
  if (pinned === 0) return true;
  context.wakeAt(context.facts.endOfPeriod(periodAfter(context.now - (record?.createdAt ?? 0), 64_000)));
  if (pinned === undefined) return false;
  context.notices.push({
    type: 'Warning',
    reason: 'WorkerGroupKept',
    message: `group ${groupOf(deployment)} is no longer in the spec, but stays while build ${buildID} has pinned workflows (${counted(pinned, 'workflow')} now). If they do not need it, delete Deployment ${deployment.metadata.name}`,
    occurrence: deployment.metadata.uid,
  });
  return false;
}

function planDelete(context: Context, deployment: Deployment, because: string): Partial<WorkerChanges> {
  const why = `delete Deployment ${deployment.metadata.name}: ${because}`;
  context.act({ kind: 'deleteDeployment', ref: refTo(deployment), why, event: 'DeploymentDeleted' });
  return { unsettled: [deployment] };
}
