import * as z from 'zod';
import { clusterConnectionSpec, connectionSpec, connectionStatus } from './connection.ts';
import { DEADLINE_RULE } from './deployment-spec.ts';
import { POD_TEMPLATE_MARK } from './fields.ts';
import { API_GROUP, OWN_API_GROUP } from './names.ts';
import podTemplateSchema from './pod-template.generated.json' with { type: 'json' };
import { resourceTemplateSpec, resourceTemplateStatus } from './resource-template.ts';
import { rolloutCommandSpec, rolloutCommandStatus, rolloutFreezeSpec } from './rollout-command.ts';
import { NAME_RULES, workerDeploymentSpec } from './worker-deployment.ts';
import { workerDeploymentStatus } from './worker-deployment-status.ts';

interface Kind {
  kind: string;
  group?: string;
  scope?: 'Namespaced' | 'Cluster';
  shortNames?: string[];
  description: string;
  spec: z.ZodType;
  status?: z.ZodType;
  /** Rules on the whole object. The API server never forgives these, so each must let stored objects pass by itself. */
  rules: object[];
  columns: { name: string; type: string; jsonPath: string; priority?: number }[];
}

const onCreate = ({ cel, message }: { cel: string; message: string }) => ({
  rule: `oldSelf.hasValue() || (${cel})`,
  message,
  optionalOldSelf: true,
});

const NEEDS_SPEC = onCreate({ cel: 'has(self.spec)', message: 'spec is required' });
const NAMESPACE_PATH = 'spec.workerOptions.temporalNamespace';

const READY = '.status.conditions[?(@.type=="Ready")]';
const READY_COLUMNS = [
  { name: 'Ready', type: 'string', jsonPath: `${READY}.status` },
  { name: 'Reason', type: 'string', jsonPath: `${READY}.reason` },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  { name: 'Message', type: 'string', jsonPath: `${READY}.message`, priority: 1 },
];

const workerDeployment: Kind = {
  kind: 'WorkerDeployment',
  shortNames: ['wd', 'wdeployment'],
  description: 'Runs Temporal workers, one set of Deployments for each build, and moves traffic between the builds.',
  spec: workerDeploymentSpec.describe('The build to run, and how to roll it out.'),
  // The default keeps GitOps tools from reading a new object as up to date.
  status: workerDeploymentStatus.default({ observedGeneration: -1 }).describe('What the controller last observed.'),
  rules: [
    NEEDS_SPEC,
    ...NAME_RULES.map(onCreate),
    onCreate({
      cel: `!has(self.spec) || !has(self.spec.template) || ${DEADLINE_RULE.cel.replaceAll('self.', 'self.spec.')}`,
      message: DEADLINE_RULE.message,
    }),
    {
      // Until something has registered, a mistyped namespace can still be corrected.
      rule: `!has(self.spec) || !has(oldSelf.spec) || oldSelf.?status.?versionCount.orValue(0) == 0 || self.${NAMESPACE_PATH} == oldSelf.${NAMESPACE_PATH}`,
      fieldPath: `.${NAMESPACE_PATH}`,
      message:
        'cannot change once a build has registered, because its workflows would be left behind; create a second WorkerDeployment for the new namespace, then delete this one',
    },
  ],
  columns: [
    { name: 'Current', type: 'string', jsonPath: '.status.currentVersion.buildID' },
    { name: 'Target', type: 'string', jsonPath: '.status.targetVersion.buildID' },
    { name: 'Ramp %', type: 'number', jsonPath: '.status.targetVersion.rampPercentage' },
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    { name: 'Pods', type: 'string', jsonPath: '.status.pods' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'Message', type: 'string', jsonPath: '.status.message', priority: 1 },
  ],
};

const connection: Kind = {
  kind: 'Connection',
  description: 'How to reach a Temporal server.',
  spec: connectionSpec.describe("The server's address, credentials and limits."),
  status: connectionStatus.describe('Whether the controller gets through.'),
  rules: [NEEDS_SPEC],
  columns: [{ name: 'Host', type: 'string', jsonPath: '.spec.hostPort' }, ...READY_COLUMNS],
};

const clusterConnection: Kind = {
  ...connection,
  kind: 'ClusterConnection',
  scope: 'Cluster',
  description: "How to reach a Temporal server from any namespace. Its Secrets are read from each user's namespace.",
  spec: clusterConnectionSpec.describe("The server's address, credentials and limits, and who may use them."),
};

const resourceTemplate: Kind = {
  kind: 'WorkerResourceTemplate',
  shortNames: ['wrt'],
  description: 'Gives each build of a WorkerDeployment its own copy of an object, such as an autoscaler.',
  spec: resourceTemplateSpec.describe('What to copy, and for which builds.'),
  status: resourceTemplateStatus.default({ observedGeneration: -1 }).describe('The copies.'),
  rules: [NEEDS_SPEC],
  columns: [
    { name: 'Worker', type: 'string', jsonPath: '.status.workerDeployment' },
    { name: 'Kind', type: 'string', jsonPath: '.spec.template.kind' },
    ...READY_COLUMNS,
  ],
};

const REQUESTER_COLUMNS = [
  { name: 'By', type: 'string', jsonPath: '.spec.requestedBy' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  { name: 'Reason', type: 'string', jsonPath: '.spec.reason' },
];

const rolloutCommand: Kind = {
  kind: 'RolloutCommand',
  group: OWN_API_GROUP,
  description:
    "One of an operator's commands. It runs once, and is deleted when it has expired and its answer is ten minutes old.",
  spec: rolloutCommandSpec.describe('What is asked, by whom, and why.'),
  status: rolloutCommandStatus.describe("The controller's answer."),
  rules: [{ rule: 'has(self.spec)', message: 'spec is required' }],
  columns: [
    { name: 'Verb', type: 'string', jsonPath: '.spec.verb' },
    { name: 'Worker', type: 'string', jsonPath: '.spec.workerDeployment' },
    { name: 'State', type: 'string', jsonPath: '.status.state' },
    ...REQUESTER_COLUMNS,
    { name: 'Message', type: 'string', jsonPath: '.status.message', priority: 1 },
  ],
};

const rolloutFreeze: Kind = {
  kind: 'RolloutFreeze',
  group: OWN_API_GROUP,
  description: 'Holds every rollout in its namespace. The freeze command makes one, and thaw deletes them all.',
  spec: rolloutFreezeSpec.describe('Who froze the namespace, and why.'),
  rules: [],
  columns: REQUESTER_COLUMNS,
};

export function customResourceDefinitions(): object[] {
  return [connection, clusterConnection, workerDeployment, resourceTemplate, rolloutCommand, rolloutFreeze].map(
    definitionOf,
  );
}

function definitionOf(definition: Kind): object {
  const { kind, group = API_GROUP, scope, shortNames, description, spec, status, rules, columns } = definition;
  const singular = kind.toLowerCase();
  const object = z.object({
    apiVersion: z.string().optional(),
    kind: z.string().optional(),
    spec: spec.optional(),
    ...(status && { status: status.optional() }),
  });
  const schema = structuralSchema(object);
  const openAPIV3Schema = {
    description,
    ...schema,
    properties: { ...schema.properties, metadata: { type: 'object' } },
    ...(rules.length > 0 && { 'x-kubernetes-validations': rules }),
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${singular}s.${group}` },
    spec: {
      group,
      scope: scope ?? 'Namespaced',
      names: { kind, listKind: `${kind}List`, singular, plural: `${singular}s`, ...(shortNames && { shortNames }) },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          ...(status && { subresources: { status: {} } }),
          additionalPrinterColumns: columns,
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

type Schema = z.core.JSONSchema.BaseSchema;

function structuralSchema(schema: z.ZodType): Schema {
  return toStructural(z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input', unrepresentable: 'any' }));
}

/** Rewrites what zod emits into the subset of OpenAPI that a CRD may use. */
function toStructural({ [POD_TEMPLATE_MARK]: isPodTemplate, ...schema }: Schema): Schema {
  if (isPodTemplate) return { ...(podTemplateSchema as Schema), ...schema };
  if (schema['x-kubernetes-int-or-string']) return { ...schema, anyOf: [{ type: 'integer' }, { type: 'string' }] };
  const { properties, items, additionalProperties, minimum, maximum, propertyNames: _, ...result } = schema;
  const isSchema = (value: unknown): value is Schema => typeof value === 'object' && value !== null && 'type' in value;
  if (properties && Object.keys(properties).length > 0) {
    result.properties = Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [name, toStructural(field as Schema)]),
    );
  }
  if (isSchema(items)) result.items = toStructural(items);
  if (isSchema(additionalProperties)) result.additionalProperties = toStructural(additionalProperties);
  else if (additionalProperties || !result.type) result['x-kubernetes-preserve-unknown-fields'] = true;
  // Zod bounds every integer by the range of its type, which only takes up room here.
  if (minimum !== undefined && minimum >= 0) result.minimum = minimum;
  if (maximum !== undefined && maximum < 2 ** 31 - 1) result.maximum = maximum;
  return result;
}
