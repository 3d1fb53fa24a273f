# Refuses a WorkerDeployment whose rollouts would not be analysed, in each namespace with this label:
#
#   kubectl label namespace shop shiftboss/require-analysis=true
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: require-analysis.shiftboss
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [temporal.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [workerdeployments] }
  matchConditions:
    # An object that is older than the label must still take finalizers and commands, and its deletion must be steerable.
    - name: spec-changes
      expression: oldObject == null || (object.?spec != oldObject.?spec && !has(object.metadata.deletionTimestamp))
  variables:
    - { name: strategy, expression: "object.?spec.?rollout.?strategy.orValue('AllAtOnce')" }
    - { name: watchFor, expression: "duration(object.?spec.?rollout.?analysis.?watchFor.orValue('0s'))" }
  validations:
    - expression: object.?spec.?rollout.?analysis.hasValue()
      message: "this namespace requires spec.rollout.analysis; add at least analysis: {workflows: {}}"
    - expression: variables.strategy == 'Progressive' || (variables.strategy == 'AllAtOnce' && variables.watchFor > duration('0s'))
      message: this namespace requires an analysis that runs; set spec.rollout.strategy to Progressive, or to AllAtOnce with analysis.watchFor
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: require-analysis.shiftboss
spec:
  policyName: require-analysis.shiftboss
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels: { shiftboss/require-analysis: "true" }
