import { allowedEntry, nameOfType, notAllowedAdvice } from '../../api/allowed-resources.ts';
import { describeIssues } from '../../api/desired.ts';
import { metricDeploymentName } from '../../api/metric-labels.ts';
import { type ResourceTemplateSpec, resourceTemplateSpec } from '../../api/resource-template.ts';
import { metricSelectors, templateRules } from '../../api/template-rules.ts';
import { workerNameOf } from '../../model/templates.ts';
import type { TemplateProblem, TemplateSnapshot } from './model.ts';

export type Validity =
  { spec: ResourceTemplateSpec; problem?: undefined } | { spec?: undefined; problem: TemplateProblem };

const LONGEST_LABEL_VALUE = 63;

const refused = (reason: TemplateProblem['reason'], message: string, mayPass = false): Validity => ({
  problem: { reason, message, mayPass },
});

/** Repeats what admission checks, since the policy may be missing, or newer than the template. */
export function checkTemplate({ template, settings, kinds }: TemplateSnapshot): Validity {
  const { data: spec, error } = resourceTemplateSpec.safeParse(template.spec);
  if (!spec) return refused('InvalidTemplate', describeIssues(error.issues));
  const name = nameOfType(spec.template);
  const allowed = allowedEntry(settings.allowed, spec.template);
  if (!allowed)
    return refused('KindNotAllowed', `spec.template: ${name} is not allowed. ${notAllowedAdvice(settings.allowed)}`);
  const broken = templateRules(settings.stripMetricPrefix).filter((rule) => !rule.holds(spec.template));
  if (broken.length > 0) return refused('InvalidTemplate', broken.map(({ message }) => message).join('. '));

  const metricName = metricDeploymentName({ namespace: template.metadata.namespace, name: workerNameOf(template) });
  if (metricName.length > LONGEST_LABEL_VALUE && metricSelectors(spec.template).length > 0) {
    return refused(
      'InvalidTemplate',
      `spec.template.spec.metrics: ${metricName} is longer than the 63 characters of a label value. Shorten the WorkerDeployment's name, or select the metric without matchLabels`,
    );
  }

  const reading = kinds.find(({ type }) => nameOfType(type) === name);
  switch (reading?.outcome) {
    case 'read':
      // Admission would have checked the author's rights on another resource.
      return reading.plural === allowed.plural
        ? { spec }
        : refused(
            'KindNotAllowed',
            `the cluster calls this kind ${reading.plural}, not ${allowed.plural}. Ask the administrator to allow it as ${name}=${reading.plural}`,
          );
    case 'failed':
      return refused('ApplyFailed', reading.fault.message, !reading.fault.lasting);
    case 'clusterScoped':
      return refused('InvalidTemplate', `spec.template: ${name} is not namespaced. Use a kind that is`);
    default:
      return refused(
        'KindNotFound',
        `the cluster does not serve ${spec.template.kind} in ${spec.template.apiVersion}. Install its CRD, or correct spec.template.apiVersion`,
        true,
      );
  }
}
