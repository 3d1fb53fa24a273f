// Those under temporal.io/ are shared with Temporal's Go controller, and must never change.

export const API_GROUP = 'temporal.io';
export const API_VERSION = `${API_GROUP}/v1alpha1`;

/** The group of the kinds that are ours alone. */
export const OWN_API_GROUP = 'shiftboss.dev';
export const OWN_API_VERSION = `${OWN_API_GROUP}/v1alpha1`;

/** The one group of a spec that has no `workerGroups`. */
export const DEFAULT_GROUP = 'default';

/** They travel in the status. */
export const MOST_LISTED_WORKFLOWS = 50;

export const FINALIZER = 'temporal.io/delete-protection';
export const REVISION_FINALIZER = 'shiftboss/keep-revision';
export const TEMPLATE_FINALIZER = 'shiftboss/remove-copies';

/** On a WorkerDeployment, and in the metadata of a Temporal version. ledger.ts has what they hold. */
export const LEDGER_ANNOTATION = 'shiftboss/ledger';
export const HOLD_METADATA = 'shiftboss/hold';

/** On a WorkerDeployment: a copy of `status.history`, which a backup would leave out. */
export const HISTORY_ANNOTATION = 'shiftboss/history';

/** On a WorkerDeployment or its namespace: the destinations that it subscribes to, as a comma list. */
export const NOTIFY_ANNOTATION = 'shiftboss/notify';

/** On an Event: the rollout that it belongs to. */
export const EVENT_ANNOTATION = {
  build: 'shiftboss/build',
  previousBuild: 'shiftboss/previous-build',
  percentage: 'shiftboss/percentage',
} as const;

/** On a throwaway pod: the WorkerDeployment whose replay check it runs. */
export const REPLAY_LABEL = 'shiftboss/replay-of';

export const LABEL = {
  name: 'temporal.io/deployment-name',
  buildID: 'temporal.io/build-id',
  group: 'temporal.io/worker-group',
} as const;

export const ANNOTATION = {
  connectionHash: 'temporal.io/connection-spec-hash',
  templateHash: 'temporal.io/pod-template-spec-hash',
  /** The keys of `deploymentLabels` that were applied. Only those are ever removed. */
  managedLabels: 'temporal.io/managed-deployment-labels',
  /** The Deployment settings that the spec sets. Only those are ever reset. */
  managedSettings: 'shiftboss/managed-settings',
  /** Stands in for the template hash on an inherited Deployment whose pods lack it, since adding it would restart them. */
  assumedTemplateHash: 'shiftboss/assumed-template-hash',
  /** On a Deployment: how its pods use their Secret, which the connection hash leaves out. */
  credentialUse: 'shiftboss/credential-use',
  /** On a pod template: the variables and volumes that the user set, and a Connection therefore leaves alone. */
  usersOwn: 'shiftboss/set-by-user',
  /** On a copy: the template that made it. It outlasts the owner reference, so that a released copy can be adopted. */
  copyOf: 'shiftboss/copy-of',
  /** Tells our own scale-down from an autoscaler's. It is `true` after a count of zero, and `by-spec` under `replicas: 0`. */
  scaledDown: 'shiftboss/scaled-down',
  /** On a Deployment that `autoscaling` took to zero, and that must be woken if that stops watching it. */
  asleep: 'shiftboss/asleep',
  /** When a Deployment was last raised from zero. */
  wokenAt: 'shiftboss/woken-at',
  /** The rollout's start, the share of traffic and the current build's pods that a Deployment was last raised for. */
  sizedFor: 'shiftboss/sized-for',
  /** On a Deployment: the patches of `versionOverrides` that its pods run with, and its pod template without them. */
  override: 'shiftboss/override',
  /** On a pod template, as `kubectl rollout restart` sets it. */
  restartedAt: 'kubectl.kubernetes.io/restartedAt',
} as const;

export const ENV = {
  address: 'TEMPORAL_ADDRESS',
  namespace: 'TEMPORAL_NAMESPACE',
  deploymentName: 'TEMPORAL_DEPLOYMENT_NAME',
  buildID: 'TEMPORAL_WORKER_BUILD_ID',
} as const;

/** What Temporal calls the Worker Deployment behind a WorkerDeployment. */
export function temporalNameOf({ namespace, name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}

/** How the IDs of a Worker Deployment's gate workflows begin. */
export const gateIDPrefix = (temporalName: string) => `test-${temporalName}:`;

/** In a command. */
export const LONGEST_REASON = 500;
export const LONGEST_USER = 512;
