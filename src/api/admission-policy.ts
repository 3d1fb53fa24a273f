import { nameOfKind, notAllowedAdvice, type TemplateSettings } from './allowed-resources.ts';
import { API_GROUP, OWN_API_GROUP } from './names.ts';
import { TEMPLATE_WARNINGS, type TemplateRule, templateRules } from './template-rules.ts';

const API = 'admissionregistration.k8s.io/v1';
const TEMPLATE_VARIABLES = { template: 'dyn(object.spec).template', spec: 'variables.template.?spec.orValue({})' };

/** The controller knows the policy for commands by these words in its refusal. */
export const FORGED_NAME = 'spec.requestedBy must be your own user name';

/**
 * The ValidatingAdmissionPolicies, each followed by its binding. Without the first, whoever may write a template may make
 * any allowed kind. Without the last, a command may carry anybody's name.
 */
export function admissionPolicy(settings: TemplateSettings): object[] {
  return [
    ...boundPolicy('workerresourcetemplates.shiftboss', refusalsSpec(settings), 'Deny'),
    ...boundPolicy('workerresourcetemplate-warnings.shiftboss', warningsSpec(), 'Warn'),
    ...boundPolicy('rolloutcommands.shiftboss', requesterSpec(), 'Deny'),
  ];
}

export function refusalsSpec({ allowed, stripMetricPrefix }: TemplateSettings): object {
  const plurals = Object.fromEntries(allowed.map((resource) => [nameOfKind(resource), resource.plural]));
  const variables = {
    ...TEMPLATE_VARIABLES,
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
    ...templateRules(stripMetricPrefix).map(validationOf),
  ];
  return policySpec('Fail', variables, validations);
}

/** A binding has one action for its whole policy, so warnings need a policy of their own. */
export function warningsSpec(): object {
  return policySpec('Ignore', TEMPLATE_VARIABLES, TEMPLATE_WARNINGS.map(validationOf));
}

/** A command's spec never changes, so it is enough to check it when it is created. */
export function requesterSpec(): object {
  return {
    failurePolicy: 'Fail',
    matchConstraints: {
      resourceRules: [
        { apiGroups: [OWN_API_GROUP], apiVersions: ['*'], operations: ['CREATE'], resources: ['rolloutcommands'] },
      ],
    },
    validations: [
      {
        expression: 'object.spec.requestedBy == request.userInfo.username',
        message: FORGED_NAME,
        messageExpression: `'${FORGED_NAME}, which is ' + request.userInfo.username`,
      },
    ],
  };
}

function validationOf({ cel, message }: TemplateRule) {
  return { expression: cel, message };
}

function policySpec(failurePolicy: 'Fail' | 'Ignore', variables: Record<string, string>, validations: object[]) {
  return {
    failurePolicy,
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
}

function boundPolicy(name: string, spec: object, action: 'Deny' | 'Warn'): object[] {
  return [
    { apiVersion: API, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec },
    {
      apiVersion: API,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name },
      spec: { policyName: name, validationActions: [action] },
    },
  ];
}
