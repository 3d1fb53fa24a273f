import { isDeepStrictEqual } from 'node:util';
import { parseDuration } from '../../api/duration.ts';
import { isMap, type JsonMap, mapAt, mapsAt, valueAt } from '../../support/json.ts';
import type { Target } from '../options.ts';
import { CARRIED, carriedBy, carrying, exchange } from './carried.ts';
import { up } from './up.ts';
import { type Converted, OLD_FORM_FIELDS, only, substituted, without } from './values.ts';

type GoTarget = Exclude<Target, 'shiftboss'>;

/** New values by dotted path; undefined removes a field. With no warning, nothing changes in meaning. */
interface Loss {
  values: JsonMap;
  warning?: string;
}
type Rule = (object: JsonMap) => Loss | false | undefined;

const read = (object: JsonMap, field: string) => valueAt(object, ...field.split('.'));

const unknown =
  (field: string, consequence = ''): Rule =>
  () => ({
    values: { [field]: undefined },
    warning: `${field} is unknown to this Go controller${consequence && `, so ${consequence}`}`,
  });
const unknownIn = (parent: string, ...keys: string[]) => keys.map((key) => unknown(`${parent}.${key}`));
const required =
  (field: string, value: unknown): Rule =>
  (object) =>
    read(object, field) == null && { values: { [field]: value } };

const SHORTEST_PAUSE = '30s';
const TEN_YEARS = '87600h';

const steps: Rule = (object) => {
  const given = read(object, 'spec.rollout.steps');
  if (!Array.isArray(given) || !given.every(isMap)) return false;
  const pauseOf = ({ pauseDuration }: JsonMap) => {
    if (typeof pauseDuration !== 'string') return pauseDuration ?? TEN_YEARS;
    return (parseDuration(pauseDuration) ?? Infinity) < 30_000 ? SHORTEST_PAUSE : pauseDuration;
  };
  return {
    values: {
      'spec.rollout.steps': given.map((step) => ({ ...without(step, ['gate']), pauseDuration: pauseOf(step) })),
    },
    warning: `spec.rollout.steps lose their gates, last at least ${SHORTEST_PAUSE}, and last ${TEN_YEARS} where they waited for a promotion`,
  };
};

const paused: Rule = (object) =>
  read(object, 'spec.rollout.paused') === true && {
    values: { 'spec.rollout.paused': undefined, 'spec.rollout.strategy': 'Manual' },
    warning: 'spec.rollout.paused becomes strategy Manual, so that the rollout stays where it is',
  };

const WITHOUT_AUTOSCALING = 'each build keeps the pods that it has, and one that sleeps NEVER WAKES; remove it first';

/** A group's own settings, as fields of the spec. Its labels add to the spec's. */
function liftedFrom({ deployment, drainingDeployment, deploymentLabels }: JsonMap, object: JsonMap): JsonMap {
  const values: JsonMap = { 'spec.deployment': deployment };
  if (drainingDeployment) values['spec.drainingDeployment'] = drainingDeployment;
  if (isMap(deploymentLabels))
    values['spec.deploymentLabels'] = { ...mapAt(object, 'spec', 'deploymentLabels'), ...deploymentLabels };
  return values;
}

const groups: Rule = (object) => {
  const [first, ...others] = mapsAt(object, 'spec', 'workerGroups');
  const lost = others.length > 0 ? `, and ${others.map(({ name }) => String(name)).join(', ')} would get NO PODS` : '';
  const asleep = [first, ...others].some((group) => group?.autoscaling)
    ? `. Without autoscaling, ${WITHOUT_AUTOSCALING}`
    : '';
  return (
    first && {
      values: { 'spec.workerGroups': undefined, ...liftedFrom(first, object) },
      warning: `spec.workerGroups is unknown to this Go controller, so group ${String(first.name)} alone becomes a new build${lost}${asleep}`,
    }
  );
};

const objectRef: Rule = (object) => {
  const { kind, name } = mapAt(object, 'spec', 'workerOptions', 'connectionRef', 'objectRef') ?? {};
  const warning = `spec.workerOptions.connectionRef now names a Connection; create ${String(name)} in this namespace`;
  return (
    name !== undefined && {
      values: { 'spec.workerOptions.connectionRef': { name } },
      warning: kind === 'Connection' ? undefined : warning,
    }
  );
};

/** Beside `deployment` these have no effect, and in the older form they would. */
const idleFields: Rule = () => ({
  values: Object.fromEntries(OLD_FORM_FIELDS.map((key) => [`spec.${key}`, undefined])),
});

const VERSION_FIELDS = ['buildID', 'status', 'healthySince', 'deployment', 'taskQueues'];
const TARGET_FIELDS = [...VERSION_FIELDS, 'testWorkflows', 'rampPercentage', 'rampingSince', 'rampLastModifiedAt'];
const ROUTING_FIELDS = [
  'conditions',
  'versionConflictToken',
  'lastModifierIdentity',
  'managerIdentity',
  'versionCount',
];

const workerStatus: Rule = (object) => {
  const status = mapAt(object, 'status') ?? {};
  const { targetVersion: target, currentVersion: current, phase } = status;
  const retired = mapsAt(status, 'deprecatedVersions');
  const kept = isMap(target) && {
    ...only(status, ROUTING_FIELDS),
    targetVersion: only(target, TARGET_FIELDS),
    ...(isMap(current) && { currentVersion: only(current, VERSION_FIELDS) }),
    ...(retired.length > 0 && {
      deprecatedVersions: retired.map((one) => only(one, [...VERSION_FIELDS, 'drainedSince', 'eligibleForDeletion'])),
    }),
  };
  const held = ['aborted', 'paused'].some((key) => valueAt(status, 'rollout', key));
  const warning = [
    typeof phase === 'string'
      ? `status.phase ${phase} is unknown to the Go controller`
      : 'the status has fields that the Go controller lacks',
    phase === 'Deleting' && 'it would finish the deletion without waiting for pinned workflows',
    held && 'it would go on with the rollout that is held now',
  ];
  return { values: { status: kept || undefined }, warning: warning.filter(Boolean).join('; ') };
};

const ourFinalizers: Rule = (object) => {
  const given = read(object, 'metadata.finalizers');
  return (
    Array.isArray(given) && {
      values: { 'metadata.finalizers': given.filter((name) => !String(name).startsWith('shiftboss/')) },
    }
  );
};

function rulesFor(kind: unknown, target: GoTarget): Rule[] {
  const before114 = (...rules: Rule[]) => (target === 'go' ? rules : []);
  const status: Rule = () => ({ values: { status: undefined } });
  switch (kind) {
    case 'WorkerDeployment':
      return [
        groups,
        required('spec.rollout', {}),
        paused,
        required('spec.rollout.strategy', 'AllAtOnce'),
        required('spec.sunset', {}),
        steps,
        unknown('spec.rollout.analysis', 'a bad build is not aborted'),
        ...unknownIn('spec.rollout', 'paused', 'progressDeadlineAbort', 'rollbackWindow'),
        ...unknownIn('spec.rollout', 'allowRemovedTaskQueues', 'minAvailablePercentage'),
        unknown('spec.rollout.gate.taskQueues', 'the gate runs on every workflow queue'),
        unknown('spec.rollout.gate.timeout'),
        unknown('spec.sunset.minVersionsToKeep'),
        unknown('spec.sunset.holdConfig', 'nothing removes the finalizers that it has set; turn it off first'),
        unknown('spec.versionOverrides', 'a patch stays on the pods that have it, and is never undone'),
        unknown('spec.autoscaling', WITHOUT_AUTOSCALING),
        unknown('spec.revisionHistoryLimit'),
        unknown('spec.deletionPolicy', 'a deletion does not wait for pinned workflows'),
        ...before114(
          idleFields,
          objectRef,
          ...unknownIn('spec', 'drainingDeployment', 'deploymentLabels'),
          ...unknownIn('spec.deployment', 'strategy', 'revisionHistoryLimit', 'paused', 'selector'),
          ...unknownIn('spec.rollout.gate', 'encoding', 'messageType'),
        ),
        workerStatus,
      ];
    case 'Connection':
    case 'ClusterConnection':
      return [
        unknown('spec.workerCredentials', "the pods restart with the controller's credentials"),
        ...unknownIn('spec', 'maxVersionsPerDeployment', 'uiURL'),
        ...['apiKeyFile', 'mutualTLSFilePaths', 'serviceAccountToken'].map((field) =>
          unknown(`spec.${field}`, 'it would connect with NO CREDENTIALS; name a Secret instead'),
        ),
        unknown('spec.namespaceSelector', 'EVERY namespace may use this connection'),
        ...before114(unknown('spec.tls.caCertSecretRef', 'the pods restart, and nothing trusts that CA')),
        status,
      ];
    case 'WorkerResourceTemplate':
      return [...unknownIn('spec', 'versionStatuses', 'workerGroup', 'workerGroups'), ourFinalizers, status];
    default:
      return [];
  }
}

/** An object of our API group, as Temporal's Go controller accepts it. `up` undoes it. */
export function down(source: JsonMap, target: GoTarget): Converted {
  let { object, warnings } = up(source);
  const carried = carriedBy(object);
  for (const rule of rulesFor(object.kind, target)) {
    const { values = {}, warning } = rule(object) || {};
    const changed = Object.entries(values).filter(([field, value]) => !isDeepStrictEqual(value, read(object, field)));
    if (changed.length === 0) continue;
    const exchanged = exchange(object, Object.fromEntries(changed));
    object = exchanged.object;
    carried.push(exchanged.entry);
    if (warning) warnings = [...warnings, `${warning} (carried in annotation ${CARRIED})`];
  }
  if (target === 'go' && object.kind === 'ClusterConnection')
    warnings = [...warnings, 'this kind needs v1.10 or later; use --to go-1.14, or a Connection in each namespace'];
  const [spec, deployment] = [mapAt(object, 'spec'), mapAt(object, 'spec', 'deployment')];
  if (target === 'go' && object.kind === 'WorkerDeployment' && spec) {
    const stray = Object.keys(without(deployment ?? {}, OLD_FORM_FIELDS))[0];
    if (stray) throw new Error(`spec.deployment.${stray} is an unknown field; remove it`);
    if (!deployment?.template) throw new Error('spec.deployment.template is missing; add it');
    object = { ...object, spec: substituted(spec, ['deployment'], deployment) };
  }
  return { object: carrying(object, carried), warnings };
}
