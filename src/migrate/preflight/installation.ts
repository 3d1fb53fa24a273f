import type { LabelSelector } from 'kubernetes-types/meta/v1';
import type { KubeObject } from '../../kube/objects.ts';
import { valueAt } from '../../support/json.ts';
import { type Finding, hazard } from './finding.ts';
import type { WebhookConfiguration } from './inventory.ts';

// What the Go controller's two charts leave in a cluster.

const GO_WEBHOOK_NAME = /^[vm](temporal)?worker(deployment|resourcetemplate)\.kb\.io$/;
const GO_WEBHOOK_PATH = /^\/(validate|mutate)-temporal-io-/;
const NAME_LABEL = 'kubernetes.io/metadata.name';
const POLICY = 'helm.sh/resource-policy';
const GENERATED_FROM_GO = 'controller-gen.kubebuilder.io/version';
const RELEASE = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

/** Anyone can write an annotation, and this one ends up in a command to paste. */
const asWord = (text: string | undefined, placeholder: string) =>
  text && /^[a-z0-9][-a-z0-9.]*$/.test(text) ? text : placeholder;

export function checkWebhooks({ kind, metadata, webhooks = [] }: WebhookConfiguration, namespace?: string): Finding[] {
  const closed = webhooks.filter(
    ({ name, clientConfig, failurePolicy, namespaceSelector }) =>
      (GO_WEBHOOK_NAME.test(name) || GO_WEBHOOK_PATH.test(clientConfig.service?.path ?? '')) &&
      failurePolicy !== 'Ignore' &&
      !(namespace && excludes(namespaceSelector, namespace)),
  );
  if (closed.length === 0) return [];
  const fix = `\`kubectl delete ${kind?.toLowerCase()} ${asWord(metadata.name, 'NAME')}\``;
  const narrower = namespace ? `, or leave ${namespace} out of its namespaceSelector` : '';
  return [
    hazard(
      `${closed.map(({ name }) => name).join(', ')} fails closed, so once the Go controller stops, every write that it checks is refused. Run ${fix}${narrower}`,
    ),
  ];
}

/** Only by name. A selector on other labels is taken to match. */
function excludes({ matchLabels, matchExpressions = [] }: LabelSelector = {}, namespace: string): boolean {
  if ((matchLabels?.[NAME_LABEL] ?? namespace) !== namespace) return true;
  return matchExpressions.some(
    ({ key, operator, values = [] }) =>
      key === NAME_LABEL && operator === (values.includes(namespace) ? 'NotIn' : 'In'),
  );
}

export function checkDefinition(definition: KubeObject): Finding[] {
  const { name, annotations = {} } = definition.metadata;
  if (!annotations[RELEASE]) return [];
  if (outlastsItsRelease(definition)) return [];
  const release = asWord(annotations[RELEASE], 'RELEASE');
  const namespace = asWord(annotations[RELEASE_NAMESPACE], 'NAMESPACE');
  return [
    hazard(
      `uninstalling Helm release ${release} would delete this CRD, every object of its kind and their pods. Make Helm forget it instead: \`kubectl delete secret -n ${namespace} -l owner=helm,name=${release}\`, then \`kubectl annotate crd ${name} ${RELEASE}- ${RELEASE_NAMESPACE}-\``,
    ),
  ];
}

/** Helm uninstalls by the manifest that it stored, so marking a live CRD of the Go chart to be kept saves nothing. */
function outlastsItsRelease({ metadata: { annotations = {}, managedFields = [] } }: KubeObject): boolean {
  const markedByHelm = managedFields.some(
    ({ manager, fieldsV1 }) =>
      manager?.startsWith('helm') && valueAt(fieldsV1, 'f:metadata', 'f:annotations', `f:${POLICY}`),
  );
  return annotations[POLICY] === 'keep' && (markedByHelm || !annotations[GENERATED_FROM_GO]);
}
