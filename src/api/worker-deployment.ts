import * as z from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { autoscalingSpec, BESIDE_REPLICAS } from './autoscaling.ts';
import { connectionRef } from './connection-ref.ts';
import {
  DEADLINE_RULE,
  DEFAULT_PROGRESS_DEADLINE_SECONDS,
  deadlineExceedsMinReady,
  deploymentSpec,
  MIN_READY_SECONDS,
  PROGRESS_DEADLINE_SECONDS,
  replicas,
} from './deployment-spec.ts';
import { atLeast, dnsLabel, duration, exactlyOneOf, podTemplate, withRules } from './fields.ts';
import { checkSpecSize } from './limits.ts';
import { DEFAULT_GROUP, LABEL } from './names.ts';
import { rolloutSpec } from './rollout-spec.ts';
import type { WorkerDeploymentStatus } from './worker-deployment-status.ts';

const MOST_GROUPS = 32;
const MOST_LABELS = 64;
const MOST_OVERRIDES = 64;

/** In place of a build ID. */
export const EVERY_OLD_BUILD = '*';

const workerOptions = z.object({
  connectionRef: connectionRef.describe('The Temporal server to use.'),
  temporalNamespace: z
    .string()
    .min(1)
    .describe('The Temporal namespace. It cannot change once a build has registered in it.'),
  unsafeCustomBuildID: z
    .string()
    .max(63)
    .regex(/^[a-zA-Z0-9]([a-zA-Z0-9._-]*[a-zA-Z0-9])?$/)
    .optional()
    .describe(
      'Replaces the computed build ID. While it stays the same, a template change rolls the pods in place, so the new code must be able to replay running workflows.',
    ),
});

const LABEL_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const LABEL_KEY = `^(${DNS_LABEL}([.]${DNS_LABEL})*/)?${LABEL_NAME}$`;
const LABEL_VALUE = `^(${LABEL_NAME})?$`;
const RESERVED_LABELS: string[] = Object.values(LABEL);

const labelValue = withRules(z.string().max(63), {
  cel: `self.matches('${LABEL_VALUE}')`,
  holds: (value) => new RegExp(LABEL_VALUE).test(value),
  message: 'must be a label value: letters, digits, "-", "_" and ".", with a letter or digit at each end',
});

const deploymentLabels = withRules(
  z.record(z.string(), labelValue).meta({ maxProperties: MOST_LABELS }),
  {
    cel: RESERVED_LABELS.map((key) => `!('${key}' in self)`).join(' && '),
    message: `${RESERVED_LABELS.join(', ')} are set by the controller; remove them`,
  },
  {
    cel: `self.all(key, key.matches('${LABEL_KEY}'))`,
    holds: (labels) => Object.keys(labels).every((key) => new RegExp(LABEL_KEY).test(key)),
    message: 'each key must be a label key, such as team or example.com/team',
  },
);

const AUTOSCALING = 'Sizes each build by its own backlog in Temporal. Use it instead of replicas.';

const DRAINING_BESIDE_AUTOSCALING =
  'autoscaling sizes draining builds too; replace drainingDeployment with autoscaling.draining';

const drainingDeployment = z.object({
  replicas: atLeast(1).optional().describe('Pods for each draining build, in each group that sets replicas.'),
});

const workerGroup = withRules(
  z.object({
    name: withRules(dnsLabel().max(24), {
      cel: `self != '${DEFAULT_GROUP}'`,
      holds: (name) => name !== DEFAULT_GROUP,
      message: `the group name ${DEFAULT_GROUP} is reserved; choose another`,
    }).describe("The group's name, which is part of its Deployments' names."),
    deployment: deploymentSpec.describe("The group's pods."),
    autoscaling: autoscalingSpec.optional().describe(AUTOSCALING),
    drainingDeployment: drainingDeployment.optional().describe('Replaces the top-level field for this group.'),
    deploymentLabels: deploymentLabels
      .optional()
      .describe("Labels for this group's Deployments. They add to the top-level ones, and win over them."),
  }),
  {
    cel: '!(has(self.autoscaling) && has(self.deployment.replicas))',
    holds: ({ autoscaling, deployment }) => !autoscaling || deployment.replicas === undefined,
    message: BESIDE_REPLICAS,
  },
  {
    cel: '!(has(self.autoscaling) && has(self.drainingDeployment))',
    holds: (group) => !(group.autoscaling && group.drainingDeployment),
    message: DRAINING_BESIDE_AUTOSCALING,
  },
);

const sunset = z.object({
  scaledownDelay: duration()
    .default('1h')
    .describe('How long a drained build keeps its pods, so that closed workflows can be queried.'),
  deleteDelay: duration().default('24h').describe('How long after scaledownDelay its Deployments are deleted.'),
  minVersionsToKeep: atLeast(0)
    .optional()
    .describe("Turns on pruning of Temporal's version records: this many of the most recently retired ones stay."),
  holdConfig: z
    .boolean()
    .optional()
    .describe(
      "Keeps the ConfigMaps and Secrets that a build's pods use, with a finalizer, for as long as the build has workers. The chart's rbac.holdConfig must allow it.",
    ),
});

const versionOverride = z.object({
  buildID: z
    .string()
    .min(1)
    .max(63)
    .describe(`The build to mend, or "${EVERY_OLD_BUILD}" for each that is neither the target nor gets new workflows.`),
  workerGroup: z.string().min(1).max(24).optional().describe('Mends only this group of the build.'),
  patch: z.looseObject({}).describe('A strategic merge patch on the pod template, as in {spec: {containers: [...]}}.'),
});

const OLD_FORM = 'Older form, used with the top-level template.';

export const workerDeploymentSpec = withRules(
  z.object({
    workerOptions: workerOptions.describe('Where the workers connect, and under which build ID.'),
    deployment: deploymentSpec.optional().describe('The pods of each build, as the spec of a Deployment.'),
    workerGroups: z
      .array(workerGroup)
      .min(1)
      .max(MOST_GROUPS)
      .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
      .optional()
      .describe(
        'Several pod templates that make up one build and are promoted together. Use it instead of deployment.',
      ),
    template: podTemplate().optional().describe('The worker pod. Older form of deployment.template.'),
    replicas: replicas().describe(`Pods for each live build. ${OLD_FORM}`),
    minReadySeconds: atLeast(0).default(0).describe(`${MIN_READY_SECONDS} ${OLD_FORM}`),
    progressDeadlineSeconds: atLeast(1)
      .default(DEFAULT_PROGRESS_DEADLINE_SECONDS)
      .describe(`${PROGRESS_DEADLINE_SECONDS} ${OLD_FORM}`),
    autoscaling: autoscalingSpec.optional().describe(AUTOSCALING),
    drainingDeployment: drainingDeployment
      .optional()
      .describe('Settings for builds that only finish their pinned workflows.'),
    deploymentLabels: deploymentLabels
      .optional()
      .describe("Labels for every build's Deployments, but not for their pods."),
    rollout: rolloutSpec.prefault({}).describe('How traffic moves to a new build.'),
    sunset: sunset.prefault({}).describe('What happens to a build once no workflow is pinned to it.'),
    versionOverrides: z
      .array(versionOverride)
      .max(MOST_OVERRIDES)
      .optional()
      .describe('Changes the pods of a build in place, with no new build ID and no change of routing.'),
    revisionHistoryLimit: atLeast(0)
      .default(10)
      .describe(
        'For how many builds without workers the pod templates are kept, so that their workers can be brought back.',
      ),
    deletionPolicy: z
      .enum(['Drain', 'Immediate', 'Orphan'])
      .default('Drain')
      .describe(
        'What deleting this object does. Drain waits for pinned workflows. Immediate abandons them. Orphan leaves the pods running and Temporal untouched. It can be changed while deleting.',
      ),
  }),
  exactlyOneOf(['deployment', 'workerGroups', 'template'], 'set exactly one of deployment, workerGroups and template'),
  {
    cel: '!(has(self.autoscaling) && (has(self.replicas) || has(self.deployment) && has(self.deployment.replicas)))',
    holds: ({ autoscaling, replicas, deployment }) => !autoscaling || (replicas ?? deployment?.replicas) === undefined,
    message: BESIDE_REPLICAS,
  },
  {
    cel: '!(has(self.autoscaling) && has(self.drainingDeployment))',
    holds: (spec) => !(spec.autoscaling && spec.drainingDeployment),
    message: DRAINING_BESIDE_AUTOSCALING,
  },
  {
    cel: '!(has(self.autoscaling) && has(self.workerGroups))',
    holds: ({ autoscaling, workerGroups }) => !(autoscaling && workerGroups),
    message: 'with workerGroups, autoscaling belongs on each group; move it there',
  },
)
  .refine((spec) => !spec.template || deadlineExceedsMinReady(spec), DEADLINE_RULE.message)
  .superRefine(checkSpecSize);

export type WorkerDeploymentSpec = z.output<typeof workerDeploymentSpec>;
export type DeletionPolicy = WorkerDeploymentSpec['deletionPolicy'];

/** The name becomes part of a Temporal name and a label value. */
export const NAME_RULES = [
  {
    cel: "!self.metadata.name.contains('.')",
    holds: (name: string) => !name.includes('.'),
    message: 'the name cannot contain a dot, because Temporal forbids it in a deployment name; use "-" instead',
  },
  {
    cel: 'size(self.metadata.name) <= 63',
    holds: (name: string) => name.length <= 63,
    message: 'the name cannot be longer than 63 characters; shorten it',
  },
];

export interface WorkerDeployment extends KubeObject {
  /** As stored, so possibly under older rules. `readSpec` checks it. */
  spec?: z.input<typeof workerDeploymentSpec>;
  status?: WorkerDeploymentStatus;
}
