import { DEFAULT_MAX_VERSIONS, securityOf } from '../../api/connection.ts';
import { referredConnection } from '../../api/connection-ref.ts';
import { OLD_WORKER_KIND } from '../../api/deprecated.ts';
import { readSpec } from '../../api/desired.ts';
import { LABEL } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { WorkerDeploymentStatus } from '../../api/worker-deployment-status.ts';
import { controllerOf, isTerminating, type KubeObject, keyOf } from '../../kube/objects.ts';
import { reportedEntries } from '../../model/builds.ts';
import { buildOf } from '../../model/deployments.ts';
import { workerKeyOf } from '../../model/templates.ts';
import type { Action } from '../../plan/core/actions.ts';
import { attachmentOf } from '../../plan/core/attachments.ts';
import type { Situation } from '../../plan/core/context.ts';
import type { Snapshot } from '../../plan/core/snapshot.ts';
import { inheritedTarget, isHeldByOldWorker } from '../../plan/deprecated/succession.ts';
import { ownVariablesInSpec } from '../../plan/health/spec-notices.ts';
import { previewWorkers } from '../../plan/plan.ts';
import { nameLabelValue } from '../../render/names.ts';
import type { OwnVariable } from '../../render/own-variables.ts';
import { fromTimestamp } from '../../support/time.ts';
import { type DeploymentState, NO_DEPLOYMENT, type VersionStatus } from '../../temporal/model.ts';
import type { PreflightOptions } from '../options.ts';
import { change, type Finding, hazard, ok } from './finding.ts';
import type { Inventory } from './inventory.ts';

export type Choices = Pick<PreflightOptions, 'defaultMinVersionsToKeep' | 'pruning' | 'allowedResources'>;

/** Runs the controller's own policy for Deployments, with the last status standing in for Temporal. */
export function checkWorker(object: WorkerDeployment, inventory: Inventory, choices: Choices, now: number): Finding[] {
  if (isTerminating(object))
    return [change('is being deleted; Shiftboss finishes that, and first waits for pinned workflows')];
  const { problem } = readSpec(object);
  if (problem) return [hazard(`Shiftboss would leave the pods running but roll nothing out: ${problem}`)];

  const { situation, actions } = previewWorkers(snapshotOf(object, inventory, now));
  const { snapshot, specProblem, desired } = situation;
  if (specProblem) return [hazard(`Shiftboss would leave the pods running but roll nothing out: ${specProblem}`)];
  const pruned = (desired?.minVersionsToKeep ?? choices.defaultMinVersionsToKeep) !== undefined;
  const manager = object.status?.managerIdentity;
  return [
    ...describeTarget(situation),
    ...ownVariablesInSpec(situation).map(describeVariable),
    ...actions.flatMap((action) => describeAction(action, snapshot.deployments.length > 0)),
    !snapshot.connection && hazard('its Connection does not exist; create it, or convert its TemporalConnection'),
    snapshot.deployments.some((child) => isHeldByOldWorker(child, object.metadata.name)) &&
      change(`takes its Deployments over from the ${OLD_WORKER_KIND} of its name`),
    !!manager &&
      ok(
        `Temporal's manager is ${manager}; Shiftboss routes only with that identity, or with it in --predecessor-identities`,
      ),
    !pruned &&
      choices.pruning &&
      hazard(
        'pruning is not chosen: the Go controller deletes old version records since v1.9, and Shiftboss does so only when asked. Give both this command and the controller --default-min-versions-to-keep, or accept it with --no-pruning',
      ),
  ].filter((finding) => finding !== false);
}

function describeTarget({ target, reported, adoptedSpecHash }: Situation): Finding[] {
  if (!target?.deployments.length) return [];
  const percentage = target.status === 'Ramping' ? reported.targetVersion?.rampPercentage : undefined;
  return [
    ok(`keeps build ${target.buildID}${adoptedSpecHash ? ', as the Go controller reported it' : ''}`),
    ...(percentage ? [ok(`its ramp carries on from ${percentage}%`)] : []),
  ];
}

/** The Go controller overrules every such variable, so only one that wins here changes anything. */
function describeVariable({ winner, message }: OwnVariable): Finding {
  if (winner === 'controller') return ok(message);
  return hazard(
    `from the next build on, ${message}. Under the Go controller the Connection wins. Remove it from env, which makes a new build`,
  );
}

function describeAction(action: Action, hasWorkers: boolean): Finding[] {
  if (action.kind === 'createDeployment' && hasWorkers) {
    return [
      hazard(
        `would ${action.why}, which the Go controller has not started. Let it catch up with the spec first, or undo the edit`,
      ),
    ];
  }
  if (action.kind === 'updateDeployment' && action.change.spec?.template)
    return [hazard(`would restart pods, to ${action.why}. Let the Go controller catch up first, or undo the edit`)];
  return action.event ? [change(`would ${action.why}`)] : [];
}

function snapshotOf(stored: WorkerDeployment, inventory: Inventory, now: number): Snapshot {
  const { namespace, name, uid } = stored.metadata;
  const isChild = (child: KubeObject) =>
    child.metadata.namespace === namespace &&
    child.metadata.labels?.[LABEL.name] === nameLabelValue(name) &&
    !!buildOf(child) &&
    ((controllerOf(child)?.uid ?? uid) === uid || isHeldByOldWorker(child, name));
  const deployments = inventory.deployments.filter(isChild);
  const old = deployments.some((child) => isHeldByOldWorker(child, name))
    ? inventory.oldWorkers.find(({ metadata }) => keyOf(metadata) === keyOf(stored.metadata))
    : undefined;
  const targetVersion = old && inheritedTarget(stored, old, deployments);
  const object = targetVersion ? { ...stored, status: { ...stored.status, targetVersion } } : stored;

  const options = stored.spec?.workerOptions;
  const connectionKey = options && keyOf(referredConnection(options.connectionRef, namespace));
  const connection = inventory.connections.find(({ metadata }) => keyOf(metadata) === connectionKey);
  return {
    now,
    settings: { identity: '', predecessors: [], version: '', settledIntervalMs: 60_000 },
    object,
    connection: connection?.spec && {
      endpoint: { hostPort: connection.spec.hostPort, namespace: options?.temporalNamespace ?? '' },
      maxVersions: DEFAULT_MAX_VERSIONS,
      security: securityOf(connection),
    },
    deployments,
    revisions: inventory.revisions.filter(isChild),
    attachments: inventory.templates.filter((one) => workerKeyOf(one) === keyOf(stored.metadata)).map(attachmentOf),
    temporal: { outcome: 'read', serial: 1, state: stateFrom((old ?? stored).status) },
    answers: new Map(),
    refusals: new Map(),
  };
}

function stateFrom(status: WorkerDeploymentStatus | undefined): DeploymentState {
  const registered = reportedEntries(status).filter((entry) => entry.status && entry.status !== 'NotRegistered');
  const ramping = registered.find((entry) => entry.status === 'Ramping');
  return {
    ...NO_DEPLOYMENT,
    exists: registered.length > 0,
    routing: {
      current: status?.currentVersion?.buildID,
      ramp: ramping && { buildID: ramping.buildID, percentage: status?.targetVersion?.rampPercentage ?? 0 },
    },
    versions: registered.map((entry) => ({
      buildID: entry.buildID,
      status: entry.status as VersionStatus,
      createdAt: 0,
      drainedAt: fromTimestamp(entry.drainedSince),
    })),
  };
}
