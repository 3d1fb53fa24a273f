import { nameOfKind, notAllowedAdvice, type TemplateSettings } from './allowed-resources.ts';
import { API_GROUP } from './names.ts';
import { templateRules } from './template-rules.ts';

const NAME = 'workerresourcetemplates.shiftboss';
const API = 'admissionregistration.k8s.io/v1';

/** The ValidatingAdmissionPolicy and its binding. Without them, whoever may write a template may make any allowed kind. */
export function admissionPolicy({ allowed, stripMetricPrefix }: TemplateSettings): object[] {
  const plurals = Object.fromEntries(allowed.map((resource) => [nameOfKind(resource), resource.plural]));
  const variables = {
    template: 'dyn(object.spec).template',
    spec: 'variables.template.?spec.orValue({})',
    group: "variables.template.apiVersion.contains('/') ? string(variables.template.apiVersion.split('/')[0]) : ''",
    kind: "string(variables.template.kind) + '.' + (variables.group == '' ? 'core' : variables.group)",
    plural: `string(dyn(${JSON.stringify(plurals)})[?variables.kind].orValue(''))`,
  };
  const validations = [
    {
      expression: "variables.plural != ''",
      messageExpression: `'spec.template: ' + variables.kind + ${JSON.stringify(` is not allowed. ${notAllowedAdvice(allowed)}`)}`,
    },
    {
      expression:
        "variables.plural == '' || authorizer.group(variables.group).resource(variables.plural).namespace(request.namespace).check('create').allowed()",
      messageExpression:
        "'spec.template: you may not create ' + variables.plural + ' in namespace ' + request.namespace + ', so you may not write a template for them. Ask for that right'",
      reason: 'Forbidden',
    },
    ...templateRules(stripMetricPrefix).map(({ cel, message }) => ({ expression: cel, message })),
  ];
  const policy = {
    failurePolicy: 'Fail',
    matchConstraints: {
      resourceRules: [
        {
          apiGroups: [API_GROUP],
          apiVersions: ['*'],
          operations: ['CREATE', 'UPDATE'],
          resources: ['workerresourcetemplates'],
        },
      ],
    },
    // The garbage collector and the controller patch the metadata, also of a template that is no longer allowed.
    matchConditions: [
      {
        name: 'spec-changes',
        expression: 'has(object.spec) && (oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec)',
      },
    ],
    variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })),
    validations,
  };
  return [
    { apiVersion: API, kind: 'ValidatingAdmissionPolicy', metadata: { name: NAME }, spec: policy },
    {
      apiVersion: API,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name: NAME },
      spec: { policyName: NAME, validationActions: ['Deny'] },
    },
  ];
}
