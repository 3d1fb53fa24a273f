import * as z from 'zod';
import { autoscalingStatus } from './autoscaling.ts';
import { condition, int32, timestamp } from './fields.ts';
import { freezeStatus, history } from './history.ts';
import { announcedTrouble, outbox } from './notifications.ts';
import { configRef, moveStatus, restartStatus } from './old-build-status.ts';
import { replayStatus } from './replay.ts';
import { lastCommand, rolloutStatus } from './rollout-status.ts';
import { buildWorkflows } from './workflow-status.ts';

const text = (description: string) => z.string().optional().describe(description);
const time = (description: string) => timestamp().optional().describe(description);
const count = (description: string) => int32().optional().describe(description);

const objectReference = z
  .object({
    apiVersion: z.string().optional(),
    kind: z.string().optional(),
    namespace: z.string().optional(),
    name: z.string().optional(),
    uid: z.string().optional(),
  })
  .meta({ 'x-kubernetes-map-type': 'atomic' });

const workers = {
  deployment: objectReference.optional().describe('The Deployment that runs the pods.'),
  healthySince: time('Since when the pods have been available. Absent while they are not.'),
};

const version = z.object({
  buildID: z.string().describe('The build ID.'),
  status: z.string().describe('NotRegistered, Created, Inactive, Ramping, Current, Draining or Drained.'),
  ...workers,
  workerGroups: z
    .array(z.object({ name: z.string().describe("The group's name."), ...workers }))
    .optional()
    .describe('The Deployments of a build with several groups.'),
  taskQueues: z
    .array(z.object({ name: z.string().describe("The queue's name.") }))
    .optional()
    .describe('The workflow task queues of the target or current build.'),
  pinnedWorkflows: z
    .int()
    .optional()
    .describe('Open workflows pinned to a build that is being retired, at the last count.'),
  outage: text('Set while the build has work but no worker to do it, with the cause.'),
  starvedQueue: text('The queue that the outage is about, when the build polls its others.'),
  override: text('How its versionOverrides stand: Applied, Rolling, Stalled or Refused.'),
  missingConfig: z
    .array(z.string())
    .optional()
    .describe('ConfigMaps and Secrets that its pods need, and that are gone.'),
  lastCurrentTime: time('When the build last became current.'),
  missingSince: time('Since when Temporal has not listed this build, although it had registered.'),
  registeredAt: time('When Temporal made its record. It tells one server from another.'),
  pollsElsewhere: text('Where its pods poll, if that may not be where the Connection leads.'),
});

const testWorkflow = z.object({
  workflowID: z.string().describe('The workflow ID.'),
  runID: z.string().describe('The run ID.'),
  status: z.string().describe('Running, Completed, Failed, Canceled, Terminated or TimedOut.'),
  taskQueue: z.string().describe('The queue that the run checks.'),
});

const deprecatedVersion = version.extend({
  drainedSince: time('Since when Temporal has counted the build as drained.'),
  supersededAt: time('When the build stopped being the target, if it had no traffic then.'),
  eligibleForDeletion: z.boolean().optional().describe('True when the build is drained and has no pods.'),
  waitingFor: text('What must happen before the build is retired further.'),
  afterWait: text('What follows that wait, where it is known: Retire, ScaleDown or Delete.'),
  waitingUntil: time('When that wait ends, if it is a matter of time.'),
});

/** An aborted target is retired like any other build. */
const targetVersion = deprecatedVersion.extend({
  adoptedSpecHash: text("Set while the build ID is the one that Temporal's Go controller chose for this spec."),
  pollerTrouble: text('Set while the build is current and its pods do not poll, with what they miss.'),
  registrationFault: text('Set while a limit on versions keeps the build out, with the details.'),
  testWorkflows: z.array(testWorkflow).optional().describe('The runs of the gate, until the build is current.'),
  rampPercentage: z.number().optional().describe('Share of new workflows that the build gets while it ramps.'),
  rampingSince: time('When the ramp began.'),
  rampLastModifiedAt: time('When the percentage last changed.'),
});

const versionRecords = z.object({
  limit: count('How many version records Temporal allows this deployment.'),
  configuredLimit: count("The Connection's limit, present only when the server has revealed a different one."),
  withoutDeployment: count('How many records have no Deployment.'),
  held: z
    .array(
      z.object({
        buildID: z.string().describe('The build ID.'),
        heldBy: z.string().describe('Pollers, Workflows, Manager or Fault.'),
        message: z.string().describe('The details.'),
      }),
    )
    .optional()
    .describe('The oldest records that are due for deletion but cannot go yet.'),
});

export const workerDeploymentStatus = z.object({
  observedGeneration: z
    .int()
    .optional()
    .describe('The generation that this status describes; -1 until the controller has seen the object.'),
  phase: text('Running, RollingOut, Paused, ScalingUp, ScalingDown, Degraded, Unknown or Deleting. More may be added.'),
  message: text('What is happening, or what is being waited for.'),
  conditions: z.array(condition()).optional().describe('Ready, Progressing, Reconciling, Stalled and others.'),
  replicas: count('Pods of all builds.'),
  readyReplicas: count('Ready pods of all builds.'),
  availableReplicas: count('Available pods of all builds.'),
  upToDateReplicas: count('Pods of the target build.'),
  pods: text('readyReplicas/replicas, for `kubectl get`.'),
  targetVersion: targetVersion.optional().describe('The build that the spec asks for.'),
  currentVersion: version.optional().describe('The build that gets new workflows, apart from a ramp.'),
  deprecatedVersions: z.array(deprecatedVersion).optional().describe('Other builds that have workers or need them.'),
  rollout: rolloutStatus.optional().describe('The state of the present rollout.'),
  replay: replayStatus.optional().describe('Replay checks.'),
  decidedAt: time(
    'When a build was last aborted or paused, or let go on. A later verdict in Temporal outranks this one.',
  ),
  recovery: z
    .object({
      buildID: z.string().describe('The build that was current.'),
      since: timestamp().describe('Since when it had been.'),
    })
    .optional()
    .describe('Present from when Temporal has lost its routing until that build is current again.'),
  clockSkewSeconds: z.int().optional().describe("How far Temporal's clock is ahead of the cluster's, if it differs."),
  workflows: z.array(buildWorkflows).optional().describe('The open workflows of each build that has any.'),
  temporalURL: text("The namespace's page in Temporal's UI, when the Connection has uiURL."),
  lastCommand: lastCommand
    .optional()
    .describe('The answer to the last command. A RolloutCommand that only reads has its answer in its own status.'),
  answeredAnnotation: text('The nonce of the command annotation, once lastCommand has moved on from its answer.'),
  takesRolloutCommands: z.boolean().optional().describe('True while the controller watches RolloutCommands.'),
  history: history.optional().describe('What was rolled out, how it went, and who steered it.'),
  freeze: freezeStatus.optional().describe('Present while the rollouts of the namespace are frozen.'),
  notifications: outbox.optional().describe('The notifications that have yet to be delivered, oldest first.'),
  announced: z.array(announcedTrouble).optional().describe('The faults that have been notified, and are not over.'),
  autoscaling: z.array(autoscalingStatus).optional().describe('The last decision for each autoscaled Deployment.'),
  restart: restartStatus.optional().describe('The restart command that is under way.'),
  move: moveStatus.optional().describe('The last move command.'),
  heldConfig: z
    .array(configRef)
    .optional()
    .describe('What sunset.holdConfig has put its finalizer on, or is about to.'),
  versionCount: count('How many version records Temporal holds. Absent when there are none.'),
  versionRecords: versionRecords.optional().describe("Temporal's version records, against their limit."),
  versionConflictToken: z
    .string()
    .meta({ format: 'byte' })
    .optional()
    .describe("Temporal's token for the routing shown here."),
  lastModifierIdentity: text('Who last changed the routing.'),
  managerIdentity: text('Who alone may change the routing.'),
  managedElsewhere: z.boolean().optional().describe('True while that is not this controller.'),
});

export type WorkerDeploymentStatus = z.output<typeof workerDeploymentStatus>;
export type VersionEntry = z.output<typeof version>;
export type TargetEntry = z.output<typeof targetVersion>;
export type DeprecatedEntry = z.output<typeof deprecatedVersion>;
export type TestWorkflow = z.output<typeof testWorkflow>;
export type Recovery = NonNullable<WorkerDeploymentStatus['recovery']>;
