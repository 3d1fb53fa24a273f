import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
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
import { mayConnectAnew } from '../core/pod-access.ts';
import { savedTemplates, type Version } from '../core/versions.ts';
import { type Fate, needsWorkers } from '../retirement/sunset.ts';
import { startingPods } from './autoscaling/autoscale.ts';
import { planUpdate } from './deployment-change.ts';
import { overriddenManifest } from './overrides.ts';
import { replicasFor } from './replicas.ts';

/** What this pass does to the workers. The rollout takes it as an argument, so that it cannot be planned first. */
export interface WorkerChanges {
  /** The Deployments that are changing, or whose change waits for a fact. Their pods say nothing of the next ones. */
  unsettled: Deployment[];
}

/** Carries out a version's fate on its Deployments. `mayCreate` is false when a new one must not, or could not, last. */
export function planWorkers(context: Context, version: Version, fate: Fate, mayCreate: boolean): WorkerChanges {
  const fromSpec = templatesFromSpec(context, version);
  const unsettled: Deployment[] = [];
  for (const deployment of version.deployments) {
    const group = groupNamed(context, groupOf(deployment));
    let changes = true;
    if (fate.workers === 'delete') planDelete(context, deployment, `build ${version.buildID} is retired`);
    else if (fromSpec && !group && mayDropGroup(context, version, deployment))
      planDelete(context, deployment, 'the spec no longer has its group');
    else changes = planUpdate(context, { version, fate, group, deployment });
    if (changes) unsettled.push(deployment);
  }
  if (mayCreate && needsWorkers(fate)) planMissingWorkers(context, version, fate, fromSpec);
  return { unsettled };
}

const groupNamed = ({ desired }: Context, name: string) => desired?.groups.find((group) => group.name === name);

function planMissingWorkers(
  context: Context,
  version: Version,
  fate: Fate,
  fromSpec: Map<string, PodTemplateSpec> | undefined,
): void {
  for (const [name, template] of fromSpec ?? savedTemplates(version)) {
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
    const deployment = overriddenManifest(context, version, name, manifest);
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
}

/** Only the target is made from the spec. Any other build comes back as it last ran, with the connection that it had. */
function templatesFromSpec(context: Context, version: Version): Map<string, PodTemplateSpec> | undefined {
  const { desired, specProblem, deletion, snapshot, temporal, reported } = context;
  const { endpoint, security } = snapshot.connection ?? {};
  // Until the namespace is known to exist, it may be a typo, and pods would keep it.
  const namespaceExists = temporal !== undefined || !!reported.versionCount;
  if (version !== context.target || !desired || specProblem || deletion || !endpoint || !namespaceExists)
    return undefined;
  // Workers that have been lost come back with the connection that they had, unless the present one is seen to work.
  const lost = desired.groups.some(
    ({ name }) => version.savedGroups.includes(name) && version.deployments.every((live) => groupOf(live) !== name),
  );
  if (isShutOut(snapshot) || (lost && !mayConnectAnew(context, version))) return undefined;
  const slot = { owner: snapshot.object.metadata, buildID: version.buildID };
  const lacking = desired.groups.filter(({ name }) => version.deployments.every((live) => groupOf(live) !== name));
  return new Map(
    lacking.map(({ name, template }) => [name, workerTemplate({ ...slot, group: name }, template, endpoint, security)]),
  );
}

/** A custom build ID can lose a group. Pinned workflows may still need that group's task queues. */
function mayDropGroup(context: Context, { buildID, record }: Version, deployment: Deployment): boolean {
  if (!context.temporal) return false;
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

function planDelete(context: Context, deployment: Deployment, because: string): void {
  const why = `delete Deployment ${deployment.metadata.name}: ${because}`;
  context.act({ kind: 'deleteDeployment', ref: refTo(deployment), why, event: 'DeploymentDeleted' });
}
