import { API_VERSION } from '../../src/api/names.ts';

export const IDENTITY = 'shiftboss/home';
export const SETTLED_INTERVAL_MS = 384_000;

export const TENANT = { namespace: 'shop', name: 'orders', hostPort: 'temporal:7233' };
export const NEIGHBOUR = { namespace: 'neighbour', name: 'orders', hostPort: 'dead:7233' };
/** Other addresses for the tenant's Connection: of the same server, and of one that has never seen its workers. */
export const ADDRESSES = { alias: 'temporal.shop:7233', other: 'other:7233' };
export const TEMPORAL_NAME = `${TENANT.namespace}/${TENANT.name}`;
type Tenant = typeof TENANT;

export const apiKeyOf = ({ namespace }: Tenant) => `key-that-only-${namespace}-knows`;

const gate = { workflowType: 'Check' };
const step = (rampPercentage: number, pauseDuration?: string, more = {}) => ({
  rampPercentage,
  pauseDuration,
  ...more,
});
const ramp = (steps: object[], more = {}) => ({ strategy: 'Progressive', steps, ...more });
const errors = { name: 'errors', query: 'errors{build="{{temporal_worker_build_id}}"}', max: 0.5 };

export const ROLLOUTS = {
  atOnce: {},
  gated: { gate },
  alwaysGated: { gate, rollbackWindow: '0s' },
  deadline: { progressDeadlineAbort: true, allowRemovedTaskQueues: true },
  manual: { strategy: 'Manual' },
  ramp: ramp([step(10, '5s'), step(50, '20s')]),
  heldRamp: ramp([step(25)], { rollbackWindow: '0s' }),
  gatedRamp: ramp([step(10, '8s', { gate })], { progressDeadlineAbort: true }),
  metrics: ramp([step(20, '12s')], { analysis: { interval: '5s', failureLimit: 0, prometheus: [errors] } }),
  watched: { analysis: { interval: '10s', failureLimit: 0, watchFor: '30s', prometheus: [errors], workflows: {} } },
  workflows: ramp([step(50, '5s')], {
    analysis: { interval: '15s', maxWait: '15s', onInconclusive: 'Abort', workflows: { minSample: 1 } },
  }),
};

export const SUNSETS = {
  prompt: { scaledownDelay: '0s', deleteDelay: '0s' },
  pruning: { scaledownDelay: '0s', deleteDelay: '0s', minVersionsToKeep: 0 },
  delayed: { scaledownDelay: '20s', deleteDelay: '45s' },
  delayedPruning: { scaledownDelay: '45s', deleteDelay: '20s', minVersionsToKeep: 1 },
};

const AUTOSCALING = {
  maxReplicas: 2,
  targetBacklogPerReplica: 1,
  stabilizationWindow: '8s',
  draining: { minReplicas: 0 },
};

/** What the tenant has in Git. */
export interface Intent {
  tag: string;
  /** Counts what has been shipped. As a gate's input it makes the gate run again. */
  release?: number;
  /** Absent for a computed one. */
  customBuildID?: string;
  grouped: boolean;
  /** Null leaves the count to another autoscaler, and `backlog` to ours. */
  replicas: number | null | 'backlog';
  /** Whether each build has a ConfigMap of its own, under `holdConfig`. */
  configured?: boolean;
  /** A label that an override sets on every old build's pods. */
  hotfix?: string;
  rollout: keyof typeof ROLLOUTS;
  sunset: keyof typeof SUNSETS;
  paused?: boolean;
  invalid?: boolean;
  deletionPolicy?: string;
}

export function specOf(intent: Intent) {
  const { tag, customBuildID, grouped, replicas, rollout, sunset, paused, invalid, deletionPolicy } = intent;
  const { configured, hotfix } = intent;
  const deployment = (role: string, imageTag: string) => ({
    replicas: typeof replicas === 'number' ? replicas : undefined,
    progressDeadlineSeconds: 40,
    template: {
      spec: {
        containers: [
          {
            name: role,
            image: `orders:${imageTag}`,
            envFrom: configured ? [{ configMapRef: { name: imageTag } }] : undefined,
          },
        ],
      },
    },
  });
  const autoscaling = replicas === 'backlog' ? AUTOSCALING : undefined;
  // With a healthy group beside it, a build that cannot serve still registers.
  const groups = [
    { name: 'activities', deployment: deployment('activities', tag), autoscaling },
    { name: 'workflows', deployment: deployment('workflows', tag === 'failing' ? tag : 'base'), autoscaling },
  ];
  return {
    workerOptions: {
      connectionRef: { name: 'temporal' },
      temporalNamespace: 'default',
      unsafeCustomBuildID: customBuildID,
    },
    ...(grouped ? { workerGroups: groups } : { deployment: deployment('worker', tag), autoscaling }),
    // The one rule that the API server cannot check.
    rollout: {
      ...ROLLOUTS[rollout],
      paused,
      ...(rollout === 'alwaysGated' && { gate: { ...gate, input: intent.release } }),
      ...(invalid && { gate: { ...gate, input: 1, inputFrom: { secretKeyRef: { name: 'input', key: 'input' } } } }),
    },
    sunset: { ...SUNSETS[sunset], holdConfig: configured },
    versionOverrides: hotfix && [{ buildID: '*', patch: { metadata: { labels: { [hotfix]: 'v0' } } } }],
    deletionPolicy,
  };
}

export function workerDeployment({ namespace, name }: Tenant, intent: Intent) {
  return { apiVersion: API_VERSION, metadata: { namespace, name }, spec: specOf(intent) };
}

/** By kind. Both tenants use the same names. */
export function surroundings(tenant: Tenant, withKey: boolean) {
  const { namespace, hostPort } = tenant;
  const metadata = { namespace, name: 'temporal' };
  const apiKeySecretRef = withKey ? { name: 'temporal', key: 'key' } : undefined;
  return {
    Namespace: { metadata: { name: namespace } },
    Secret: { metadata, data: { key: btoa(apiKeyOf(tenant)) } },
    Connection: { apiVersion: API_VERSION, metadata, spec: { hostPort, apiKeySecretRef } },
  };
}
