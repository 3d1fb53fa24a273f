import { isEmptyMap, type JsonMap, mapAt, mapsAt, mapsWithin, valueAt } from '../support/json.ts';
import { memoised } from '../support/memo.ts';

// What a template's content must keep to. A CRD's rules cannot see into it, so the admission policy enforces these.

export interface TemplateRule {
  /** Reads `variables.template` and `variables.spec`, the template's own spec. */
  cel: string;
  holds(template: JsonMap): boolean;
  message: string;
}

/** Each is also a token, between double braces. */
export function metricLabelNames(stripPrefix: boolean) {
  const prefix = stripPrefix ? '' : 'temporal_';
  return {
    deploymentName: `${prefix}worker_deployment_name`,
    buildID: `${prefix}worker_build_id`,
    namespace: `${prefix}namespace`,
  };
}

export const TRIGGER_KEYS = ['workerDeploymentName', 'workerDeploymentBuildId', 'namespace'] as const;

export function metricSelectors(template: JsonMap): JsonMap[] {
  return mapsAt(template, 'spec', 'metrics')
    .map((metric) => mapAt(metric, 'external', 'metric', 'selector', 'matchLabels'))
    .filter((labels) => labels !== undefined);
}

/** The metadata of KEDA's Temporal triggers. */
export function temporalTriggers(template: JsonMap): JsonMap[] {
  return mapsAt(template, 'spec', 'triggers')
    .filter(({ type }) => type === 'temporal')
    .map((trigger) => mapAt(trigger, 'metadata') ?? {});
}

/** Each pass of a WorkerDeployment asks this of its templates, even of one that was refused for its size. */
export const isAutoscaler = memoised((template: JsonMap) =>
  mapsWithin(template.spec).some((map) => mapAt(map, 'scaleTargetRef')),
);

/** KEDA's minimum is 0 unless it is set. */
export function scalesToZero(template: JsonMap): boolean {
  const minimum = valueAt(template, 'spec', 'minReplicaCount') ?? (template.kind === 'ScaledObject' ? 0 : 1);
  return minimum === 0 || valueAt(template, 'spec', 'idleReplicaCount') === 0;
}

const isBlank = (value: unknown) => value === undefined || value === null || value === '' || isEmptyMap(value);
const celIsBlank = (optional: string) => `${optional}.orValue(null) in [dyn(null), dyn(''), dyn({})]`;
const celTriggers = "variables.spec.?triggers.orValue([]).filter(t, t.?type.orValue('') == 'temporal')";

export function templateRules(stripPrefix: boolean): TemplateRule[] {
  const metricKeys = [...new Set([false, stripPrefix].flatMap((strip) => Object.values(metricLabelNames(strip))))];
  return [
    {
      cel: ['name', 'namespace'].map((field) => celIsBlank(`variables.template.?metadata.?${field}`)).join(' && '),
      holds: (template) => ['name', 'namespace'].every((field) => isBlank(valueAt(template, 'metadata', field))),
      message: 'spec.template.metadata: the controller names each copy; remove name and namespace',
    },
    {
      // CEL cannot search at any depth. The controller finds the rest.
      cel: celIsBlank('variables.spec.?scaleTargetRef'),
      holds: (template) => mapsWithin(template.spec).every((map) => isBlank(map.scaleTargetRef)),
      message:
        "spec.template.spec: write each scaleTargetRef as {}, and the controller fills in the build's Deployment",
    },
    {
      cel: celIsBlank('variables.spec.?targetRef'),
      holds: (template) => isBlank(valueAt(template, 'spec', 'targetRef')),
      message: "spec.template.spec.targetRef: write it as {}, and the controller fills in the build's Deployment",
    },
    {
      // A kind with a template of its own selects its own children, and not the workers.
      cel: `has(variables.spec.template) || ${celIsBlank('variables.spec.?selector.?matchLabels')}`,
      holds: (template) =>
        valueAt(template, 'spec', 'template') !== undefined ||
        isBlank(valueAt(template, 'spec', 'selector', 'matchLabels')),
      message:
        "spec.template.spec.selector.matchLabels: write it as {}, and the controller fills in the build's labels",
    },
    {
      cel: `variables.spec.?metrics.orValue([]).all(m, m.?external.?metric.?selector.?matchLabels.orValue({}).all(key, !(key in ${JSON.stringify(metricKeys)})))`,
      holds: (template) => metricSelectors(template).every((labels) => metricKeys.every((key) => !(key in labels))),
      message: `spec.template.spec.metrics: the controller adds the build's labels to each matchLabels; remove ${metricKeys.join(', ')}`,
    },
    {
      cel: `${celTriggers}.all(t, ${TRIGGER_KEYS.map((key) => celIsBlank(`t.?metadata[?'${key}']`)).join(' && ')})`,
      holds: (template) =>
        temporalTriggers(template).every((trigger) => TRIGGER_KEYS.every((key) => isBlank(trigger[key]))),
      message: `spec.template.spec.triggers: write ${TRIGGER_KEYS.join(', ')} as "", and the controller fills them in`,
    },
    {
      cel: 'variables.spec.?minReplicas.orValue(1) != 0',
      holds: (template) => valueAt(template, 'spec', 'minReplicas') !== 0,
      message: 'spec.template.spec.minReplicas: a build with no pods would strand its workflows; set it to 1 or more',
    },
    {
      cel: `(variables.spec.?minReplicaCount.orValue(variables.template.kind == 'ScaledObject' ? 0 : 1) != 0 && variables.spec.?idleReplicaCount.orValue(1) != 0) || ${celTriggers}.exists(t, t.?metadata.?workerDeploymentBuildId.orValue(null) == '')`,
      holds: (template) =>
        !scalesToZero(template) || temporalTriggers(template).some((trigger) => trigger.workerDeploymentBuildId === ''),
      message:
        'spec.template.spec.minReplicaCount: only the backlog of a build can wake it from zero pods; set it to 1 or more with no idleReplicaCount, or add a temporal trigger with workerDeploymentBuildId: ""',
    },
  ];
}
