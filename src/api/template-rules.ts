import { isEmptyMap, type JsonMap, mapAt, mapsAt, mapsWithin, valueAt } from '../support/json.ts';
import { memoised } from '../support/memo.ts';
import { metricLabelNames, SANITIZED } from './metric-labels.ts';

// What a template's content must keep to. A CRD's rules cannot see into it, so the admission policy enforces these.

export interface TemplateRule {
  /** Reads `variables.template` and `variables.spec`, the template's own spec. */
  cel: string;
  holds(template: JsonMap): boolean;
  message: string;
}

export interface TemplateWarning extends TemplateRule {
  /** The reason of the controller's Event. */
  reason: string;
}

export const TRIGGER_KEYS = ['workerDeploymentName', 'workerDeploymentBuildId', 'namespace'] as const;

/** Where an external metric has its labels: in an HPA, and in Datadog's WatermarkPodAutoscaler. */
const METRIC_SELECTOR_PATHS = [
  ['external', 'metric', 'selector', 'matchLabels'],
  ['external', 'metricSelector', 'matchLabels'],
];

export function metricSelectors(template: JsonMap): JsonMap[] {
  return mapsAt(template, 'spec', 'metrics')
    .flatMap((metric) => METRIC_SELECTOR_PATHS.map((path) => mapAt(metric, ...path)))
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

/**
 * Whether it may take a build to zero pods without watching that build's backlog, so that a task may never wake it.
 * It can be asked of a template or of a copy.
 */
function sleepsBlindly(template: JsonMap): boolean {
  const watchesBacklog = temporalTriggers(template).some(
    ({ workerDeploymentBuildId }) => typeof workerDeploymentBuildId === 'string',
  );
  return !!mapAt(template, 'spec', 'scaleTargetRef') && scalesToZero(template) && !watchesBacklog;
}

/** An author's own triggers may follow new work, but nothing says that they see an old build's pinned workflows. */
export function couldStrand(copy: JsonMap, isCurrent: boolean): boolean {
  return !isCurrent && sleepsBlindly(copy);
}

const isBlank = (value: unknown) => value === undefined || value === null || value === '' || isEmptyMap(value);

// A template may hold anything, null included, where another kind has a list or a map. An expression that failed on
// that would refuse the template, so these stand in an empty one.
const celList = (optional: string) => `${optional}.optMap(found, type(found) == list ? found : dyn([])).orValue([])`;
const celMap = (optional: string) => `${optional}.optMap(found, type(found) == map ? found : dyn({})).orValue({})`;
const celIsBlank = (optional: string) => `${optional}.orValue(null) in [dyn(null), dyn(''), dyn({})]`;
const celTriggers = `${celList('variables.spec.?triggers')}.filter(t, t.?type.orValue('') == 'temporal')`;

/** A build's label may be written out only to choose its spelling. Any other value would select another build. */
function metricLabelRule(stripPrefix: boolean): TemplateRule {
  const added = Object.values(metricLabelNames(stripPrefix));
  const reserved = [...new Set([...Object.values(metricLabelNames(false)), ...added])];
  const tokensOf = (key: string): unknown[] => (added.includes(key) ? [`{{${key}}}`, `{{${key}${SANITIZED}}}`] : []);
  const celTokens = JSON.stringify(Object.fromEntries(reserved.map((key) => [key, tokensOf(key)])));
  const celSelectors = METRIC_SELECTOR_PATHS.map((path) => celMap(`m.?${path.join('.?')}`)).join(', ');
  return {
    cel: `${celList('variables.spec.?metrics')}.all(m, [${celSelectors}].all(labels, labels.all(key, !(key in ${JSON.stringify(reserved)}) || labels[key] in ${celTokens}[key])))`,
    holds: (template) =>
      metricSelectors(template).every((labels) =>
        reserved.every((key) => !(key in labels) || tokensOf(key).includes(labels[key])),
      ),
    message: `spec.template.spec.metrics: the controller adds the build's labels to each matchLabels; remove ${reserved.join(', ')}, or give the label its own token, as in ${added[1]}: "{{${added[1]}${SANITIZED}}}"`,
  };
}

/** A template that breaks one of these is refused. */
export function templateRules(stripPrefix: boolean): TemplateRule[] {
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
    metricLabelRule(stripPrefix),
    {
      cel: `${celTriggers}.all(t, ${TRIGGER_KEYS.map((key) => celIsBlank(`t.?metadata.?${key}`)).join(' && ')})`,
      holds: (template) =>
        temporalTriggers(template).every((trigger) => TRIGGER_KEYS.every((key) => isBlank(trigger[key]))),
      message: `spec.template.spec.triggers: write ${TRIGGER_KEYS.join(', ')} as "", and the controller fills them in (KEDA 2.20+ and Temporal 1.30+)`,
    },
    {
      cel: 'variables.spec.?minReplicas.orValue(1) != 0',
      holds: (template) => valueAt(template, 'spec', 'minReplicas') !== 0,
      message: 'spec.template.spec.minReplicas: a build with no pods would strand its workflows; set it to 1 or more',
    },
  ];
}

const celScalesToZero = `variables.spec.?minReplicaCount.orValue(null) == 0 || variables.spec.?idleReplicaCount.orValue(null) == 0 || (variables.template.kind == 'ScaledObject' && variables.spec.?minReplicaCount.orValue(null) == null)`;

/** A template that breaks one of these is admitted and served, with a warning. */
export const TEMPLATE_WARNINGS: TemplateWarning[] = [
  {
    reason: 'ScalesToZeroBlindly',
    cel: `type(variables.spec.?scaleTargetRef.orValue(null)) != map || !(${celScalesToZero}) || ${celTriggers}.exists(t, type(t.?metadata.?workerDeploymentBuildId.orValue(null)) == string)`,
    holds: (template) => !sleepsBlindly(template),
    message:
      'spec.template.spec.minReplicaCount: the current build can go to zero pods, and its tasks then wait until your triggers wake it. Other builds keep one pod. Set it to 1 or more with no idleReplicaCount, or add a temporal trigger with workerDeploymentBuildId: "" (KEDA 2.20+ and Temporal 1.30+)',
  },
];
