import { parseAllDocuments } from 'yaml';
import { CHART, helm } from '../../scripts/chart/helm.ts';
import { parseAllowedResources } from '../../src/api/allowed-resources.ts';
import { resource } from '../../src/kube/resources.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { eventually } from './eventually.ts';

const accessReviews = resource<any>('authorization.k8s.io/v1', 'SubjectAccessReview', 'subjectaccessreviews');

function parseManifests(text: string): any[] {
  return parseAllDocuments(text, { version: '1.1' }).flatMap((document) => document.toJS() ?? []);
}

/** Leaves the CRDs out unless asked, since parsing them is slow. */
export async function renderChart(values: object = {}, release = 'boss', namespace = 'ops') {
  const args = ['template', release, CHART, `--namespace=${namespace}`];
  return parseManifests(await helm(args, { crds: { create: false }, ...values }));
}

/** The chart's values for what `--allowed-resources` would be given. */
export function allowing(kinds: string) {
  const entries = parseAllowedResources(kinds);
  return {
    allowedResources: entries.map((it) => ({ kinds: [it.kind], apiGroups: [it.group], resources: [it.plural] })),
  };
}

/** Installs only the chart's ServiceAccount and rights. Resolves to a kubeconfig for it. */
export async function installRights(sandbox: Sandbox, release: string, namespace: string, kinds?: string, rbac = {}) {
  const workerResourceTemplate = kinds === undefined ? {} : allowing(kinds);
  const rendered = await renderChart(
    { rbac: { createEndUserRoles: false, ...rbac }, workerResourceTemplate },
    release,
    namespace,
  );
  const rights = rendered.filter(({ kind }) => /ServiceAccount|Role/.test(kind));
  for (const { apiVersion, kind, ...manifest } of rights) {
    const plural = `${kind.toLowerCase()}s`;
    await sandbox.kube.create(resource(apiVersion, kind, plural), { namespace: manifest.metadata.namespace }, manifest);
  }
  await untilGranted(sandbox, rights, namespace, `${release}-service-account`);
  return sandbox.kubeconfigFor(namespace, `${release}-service-account`);
}

/** The authorizer learns of a role a moment after it is stored. */
async function untilGranted(sandbox: Sandbox, rights: any[], namespace: string, account: string) {
  for (const { rules } of rights.filter((role) => role.rules?.[0].resources)) {
    const [{ apiGroups, resources, verbs }] = rules;
    const resourceAttributes = { namespace, group: apiGroups[0], resource: resources[0], verb: verbs[0] };
    const spec = { user: `system:serviceaccount:${namespace}:${account}`, resourceAttributes };
    await eventually(
      'the rights to hold',
      async () => (await sandbox.kube.create(accessReviews, {}, { spec })).status.allowed,
    );
  }
}

const REFUSAL =
  /(system:serviceaccount:[-\w]+:[-\w]+-service-account)\W+cannot (\w+) resource \W+([\w/]+)\W+in API group \\*"([\w.]*)\\*"(?: in the namespace \W+([-\w]+))?/g;

/**
 * The first refusal in a controller's log that the API server stands by. For a moment after it restarts, it refuses
 * everything, because it has not loaded the roles yet.
 */
export async function missingRight(sandbox: Sandbox, log: string) {
  const refusals = new Map([...log.matchAll(REFUSAL)].map((match) => [match[0], match]));
  for (const [text, user, verb, path = '', group, namespace] of refusals.values()) {
    const [resource, subresource] = path.split('/');
    const spec = { user, resourceAttributes: { namespace, group, resource, subresource, verb } };
    if (!(await sandbox.kube.create(accessReviews, {}, { spec })).status.allowed) return text;
  }
  return undefined;
}

/** Gives a user the chart's operator role in one namespace, and nothing else. */
export async function makeOperator(sandbox: Sandbox, namespace: string, user: string) {
  const role = (await renderChart()).find(({ metadata }) => metadata.name.endsWith('-operator-role'));
  await sandbox.kubectl(['apply', '--filename=-'], { input: JSON.stringify(role) });
  const inNamespace = (...args: string[]) => sandbox.kubectl([`--namespace=${namespace}`, ...args]);
  await inNamespace('create', 'rolebinding', 'on-call', `--clusterrole=${role.metadata.name}`, `--user=${user}`);
  await eventually('the role to hold', () => inNamespace('auth', 'can-i', 'create', 'rolloutcommands', `--as=${user}`));
}
