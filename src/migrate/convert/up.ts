import { MIGRATED_LABEL, MIGRATION_GUARD, OLD_CONNECTION_KIND, OLD_WORKER_KIND } from '../../api/deprecated.ts';
import { API_VERSION, ENV, FINALIZER, LABEL } from '../../api/names.ts';
import { NAME_RULES } from '../../api/worker-deployment.ts';
import { isEmptyMap, type JsonMap, mapAt, mapsAt, valueAt } from '../../support/json.ts';
import { restored } from './carried.ts';
import { type Converted, OLD_FORM_FIELDS, only, substituted, without, withValue } from './values.ts';

const SUCCESSORS = new Map([
  [OLD_WORKER_KIND, 'WorkerDeployment'],
  [OLD_CONNECTION_KIND, 'Connection'],
]);

/** A plain Deployment's workers are live, so the first build takes over from them in steps. */
const FIRST_ROLLOUT = {
  strategy: 'Progressive',
  steps: [5, 25, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: '10m' })),
  analysis: { workflows: {} },
};

/** An object of our API group, in the newest form. The pod template is untouched, so the build ID stays. */
export function up(source: JsonMap): Converted {
  const object = withNewKind(source);
  const spec = mapAt(object, 'spec');
  if (!spec) throw new Error('spec is missing, or is not a map of fields');
  return restored({ ...object, spec: newestSpec(object.kind, spec) });
}

/** It asks nothing of the spec, so it suits a Kustomize patch too. */
export function withNewKind(source: JsonMap): JsonMap {
  const successor = SUCCESSORS.get(String(source.kind));
  return successor ? asNewObject(source, successor) : source;
}

function newestSpec(kind: unknown, spec: JsonMap): JsonMap {
  if (kind === 'WorkerResourceTemplate' && 'temporalWorkerDeploymentRef' in spec) {
    if ('workerDeploymentRef' in spec)
      throw new Error('spec: set only one of workerDeploymentRef and temporalWorkerDeploymentRef');
    return substituted(spec, ['temporalWorkerDeploymentRef'], {
      workerDeploymentRef: spec.temporalWorkerDeploymentRef,
    });
  }
  if (kind !== 'WorkerDeployment') return spec;
  if (['deployment', 'workerGroups', 'template'].filter((form) => form in spec).length !== 1)
    throw new Error(
      'spec: set exactly one of deployment, workerGroups and template. If this is a patch, use --kinds-only',
    );
  return 'template' in spec ? substituted(spec, OLD_FORM_FIELDS, { deployment: only(spec, OLD_FORM_FIELDS) }) : spec;
}

/** A plain Deployment as a WorkerDeployment. */
export function fromDeployment(source: JsonMap, connection: string, temporalNamespace: string): Converted {
  const name = String(valueAt(source, 'metadata', 'name'));
  const brokenRule = NAME_RULES.find((rule) => !rule.holds(name));
  if (brokenRule) throw new Error(`metadata.name: ${brokenRule.message}`);
  if (valueAt(source, 'metadata', 'labels', LABEL.buildID) !== undefined)
    throw new Error('it is one build of a WorkerDeployment already; convert that instead');
  const containers = mapsAt(source, 'spec', 'template', 'spec', 'containers');
  if (containers.length === 0) throw new Error('spec.template.spec.containers is missing; add the worker');

  const spec = {
    workerOptions: { connectionRef: { name: connection }, temporalNamespace },
    deployment: without(mapAt(source, 'spec') ?? {}, ['selector']),
    rollout: FIRST_ROLLOUT,
  };
  const variables = containers.flatMap((container) => mapsAt(container, 'env').map((variable) => variable.name));
  const warnings = [
    `applying this starts new pods, which must enable Worker Versioning from ${ENV.deploymentName} and ${ENV.buildID}. Keep Deployment ${name} running: it serves the rest of the traffic during the steps, and \`shiftboss get\` says when it may go`,
    ...Object.values(ENV)
      .filter((variable) => variables.includes(variable))
      .map((variable) => `the controller sets ${variable}; remove it from env`),
  ];
  return { object: { ...asNewObject(source, 'WorkerDeployment'), spec }, warnings };
}

/** Leaves out what belongs to the stored object, in case the manifest came from `kubectl get`. */
function asNewObject(source: JsonMap, kind: string): JsonMap {
  const given = mapAt(source, 'metadata') ?? {};
  const keptFinalizers = Array.isArray(given.finalizers)
    ? given.finalizers.filter((name) => name !== FINALIZER && name !== MIGRATION_GUARD)
    : [];
  let metadata = only(given, [
    'name',
    'generateName',
    'namespace',
    'labels',
    'annotations',
    'ownerReferences',
    'finalizers',
  ]);
  metadata = withValue(metadata, ['finalizers'], keptFinalizers.length > 0 ? keptFinalizers : undefined);
  metadata = withValue(metadata, ['labels', MIGRATED_LABEL], undefined);
  for (const key of ['kubectl.kubernetes.io/last-applied-configuration', 'deployment.kubernetes.io/revision'])
    metadata = withValue(metadata, ['annotations', key], undefined);
  metadata = without(
    metadata,
    ['labels', 'annotations'].filter((key) => isEmptyMap(metadata[key])),
  );
  return { ...without(source, ['status']), apiVersion: API_VERSION, kind, metadata };
}
