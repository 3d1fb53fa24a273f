import * as z from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { condition, dnsLabel, exactlyOneOf, timestamp, withRules } from './fields.ts';
import { bounded } from './limits.ts';

export const API_VERSION_PATTERN = /^([a-z0-9][-a-z0-9.]*\/)?v[a-z0-9]+$/;

/** Each build gets a copy, which is rendered and hashed in every pass. */
const TEMPLATE_KIB = 256;

const reference = () =>
  z.object({
    name: z
      .string()
      .max(253)
      .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/)
      .describe('Name of a WorkerDeployment in this namespace.'),
  });
const groupName = () => dnsLabel().max(24);
const AS_SET = { 'x-kubernetes-list-type': 'set' };
// The API server cannot bound the cost of comparing optional values, so this spells out each case.
const celReferred = (root: string) =>
  `(has(${root}.workerDeploymentRef) ? ${root}.workerDeploymentRef.name : has(${root}.temporalWorkerDeploymentRef) ? ${root}.temporalWorkerDeploymentRef.name : '')`;

export const resourceTemplateSpec = withRules(
  z.object({
    workerDeploymentRef: reference().optional().describe('Whose builds get a copy. It cannot change.'),
    temporalWorkerDeploymentRef: reference().optional().describe('Older name of workerDeploymentRef.'),
    template: bounded(
      z.looseObject({
        apiVersion: z.string().regex(API_VERSION_PATTERN).describe('Such as autoscaling/v2.'),
        kind: z.string().min(1).describe('A namespaced kind that the administrator allows.'),
      }),
      TEMPLATE_KIB,
      'move large values to an object that the builds share',
    ).describe('The object to copy for each build, without a name.'),
    versionStatuses: z
      .array(z.enum(['Inactive', 'Ramping', 'Current', 'Draining', 'Drained']))
      .min(1)
      .meta(AS_SET)
      .optional()
      .describe('Only builds in these states get a copy. When absent all do, also before they register.'),
    workerGroup: groupName().optional().describe('Only this group gets a copy. When absent every group does.'),
    workerGroups: z.array(groupName()).min(1).max(32).meta(AS_SET).optional().describe('The same for several groups.'),
  }),
  exactlyOneOf(
    ['workerDeploymentRef', 'temporalWorkerDeploymentRef'],
    'set exactly one of workerDeploymentRef and temporalWorkerDeploymentRef',
  ),
  {
    cel: '!(has(self.workerGroup) && has(self.workerGroups))',
    holds: ({ workerGroup, workerGroups }) => !(workerGroup && workerGroups),
    message: 'set at most one of workerGroup and workerGroups',
  },
  {
    cel: `${celReferred('self')} == ${celReferred('oldSelf')}`,
    message: 'workerDeploymentRef cannot change; create a second template for the other WorkerDeployment',
  },
);

const text = (description: string) => z.string().optional().describe(description);

const copyEntry = z.object({
  buildID: z.string().describe('The build ID.'),
  workerGroup: text('The group, in a build that has several.'),
  apiVersion: text("The copy's API version."),
  kind: text("The copy's kind. It differs from the template's until a copy of an earlier kind has gone."),
  resourceName: text("The copy's name. Absent while it does not exist."),
  phase: text("The copy's own status.phase, or Deleting once its deletion has been requested."),
  replicas: z.int().optional().describe("The copy's own status.replicas."),
  readyReplicas: z.int().optional().describe("The copy's own status.readyReplicas."),
  finalizers: z.array(z.string()).optional().describe('What holds up its deletion.'),
  autoscaler: text(
    "Set when the copy owns the build's replica count: KeepsPods, or ScalesToZero if it is left to wake the build.",
  ),
  lastAppliedGeneration: z.int().optional().describe('The generation of the template that the copy last matched.'),
  lastAppliedHash: text('Of what was last applied.'),
  resultHash: text('Of the copy as that left it. A difference means that somebody has edited it.'),
  applyError: text('Why the copy cannot be read, written or deleted.'),
  deletionRefused: z.boolean().optional().describe('True when that is because the controller may not delete it.'),
  lastTransitionTime: timestamp().describe('When it was last applied, failed, or began to be deleted.'),
});

export const resourceTemplateStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation that this status describes; -1 at first.'),
  conditions: z.array(condition()).optional().describe('Ready, Reconciling and Stalled.'),
  workerDeployment: text('The name from whichever reference is set, for `kubectl get`.'),
  versions: z.array(copyEntry).optional().describe('One entry for each copy, until it is gone.'),
});

export type ResourceTemplateSpec = z.output<typeof resourceTemplateSpec>;
export type ResourceTemplateStatus = z.output<typeof resourceTemplateStatus>;
export type CopyEntry = z.output<typeof copyEntry>;

export interface ResourceTemplate extends KubeObject {
  /** As stored, so possibly under older rules. */
  spec?: Partial<ResourceTemplateSpec>;
  status?: ResourceTemplateStatus;
}
