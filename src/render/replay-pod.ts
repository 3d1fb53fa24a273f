import type { Container, EnvVar, Pod, PodTemplateSpec } from 'kubernetes-types/core/v1';
import { ENV, REPLAY_LABEL } from '../api/names.ts';
import type { StoredMeta } from '../kube/objects.ts';
import { ownerReference } from './deployment.ts';
import { nameLabelValue } from './names.ts';

/** The controller's own image and command, which the checker runs too. */
export interface CheckerProgram {
  image: string;
  command: string[];
}

export interface ReplayPod {
  name: string;
  owner: StoredMeta;
  /** Of a worker, as it runs or is about to. */
  template: PodTemplateSpec;
  labels?: Record<string, string>;
  port: number;
  deadlineSeconds: number;
  checker: Pick<Container, 'name' | 'image' | 'command' | 'env'>;
}

const CREDENTIAL_VARIABLE = /^TEMPORAL_(API_KEY|TLS)/;
const CREDENTIAL_VOLUME = /^temporal-(tls|tls-ca|sa-token)$/;
/** These would change how the checker's own image runs. */
const RUNTIME_VARIABLE = /^(PATH|HOME|NODE_.*|LD_.*)$/;
const SCRAPE_ANNOTATION = /^(prometheus\.io|ad\.datadoghq\.com|k8s\.grafana\.com)\//;

/** A worker's pod, whose way to Temporal leads to a checker beside it. Only the checker can reach the real server. */
export function renderReplayPod({ name, owner, template, labels, port, deadlineSeconds, checker }: ReplayPod): Pod {
  // Rules that spread workers apart could leave no node for one more.
  const {
    containers = [],
    initContainers,
    affinity,
    topologySpreadConstraints: _,
    readinessGates: __,
    ...spec
  } = template.spec ?? {};
  const annotations = Object.entries(template.metadata?.annotations ?? {}).filter(
    ([key]) => !SCRAPE_ANNOTATION.test(key),
  );
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      // With a worker's labels, Services, autoscalers and monitors would take it for one.
      labels: { ...labels, [REPLAY_LABEL]: nameLabelValue(owner.name) },
      annotations: Object.fromEntries(annotations),
      ownerReferences: [ownerReference(owner, false)],
    },
    spec: {
      ...spec,
      affinity: affinity?.nodeAffinity && { nodeAffinity: affinity.nodeAffinity },
      // A worker that starts before the checker listens may exit.
      restartPolicy: 'OnFailure',
      activeDeadlineSeconds: deadlineSeconds,
      terminationGracePeriodSeconds: 2,
      initContainers: initContainers?.map(withoutPreStop),
      containers: [
        checkerBeside(containers, checker),
        ...containers.map((container) => cutOff(withoutPreStop(container), port)),
      ],
    },
  };
}

/** Nothing needs draining, and the API server refuses a hook that sleeps for longer than the grace period. */
function withoutPreStop({ lifecycle, ...container }: Container): Container {
  return { ...container, lifecycle: lifecycle?.postStart && { postStart: lifecycle.postStart } };
}

function cutOff(container: Container, port: number): Container {
  const {
    livenessProbe: _,
    readinessProbe: __,
    startupProbe: ___,
    ports: ____,
    env = [],
    volumeMounts = [],
    ...rest
  } = container;
  const isReplaced = ({ name }: EnvVar) => name === ENV.address || CREDENTIAL_VARIABLE.test(name);
  return {
    ...rest,
    // Ours come first, since a later variable may refer to one.
    env: [
      { name: ENV.address, value: `127.0.0.1:${port}` },
      { name: 'TEMPORAL_TLS', value: 'false' },
      ...env.filter((one) => !isReplaced(one)),
    ],
    volumeMounts: volumeMounts.filter(({ name }) => !CREDENTIAL_VOLUME.test(name)),
  };
}

/** It gets the variables of the container that knows most of Temporal, and the mounts that those point into. */
function checkerBeside(containers: Container[], checker: ReplayPod['checker']): Container {
  const ofTemporal = ({ env = [] }: Container) => env.filter(({ name }) => name.startsWith('TEMPORAL_'));
  const [worker = { name: '' } as Container] = containers.toSorted(
    (a, b) => ofTemporal(b).length - ofTemporal(a).length,
  );
  const { env = [], envFrom, volumeMounts = [], securityContext } = worker;
  const holdsCredentials = ({ mountPath }: { mountPath: string }) =>
    ofTemporal(worker).some(({ name, value }) => CREDENTIAL_VARIABLE.test(name) && value?.startsWith(mountPath));
  return {
    ...checker,
    envFrom,
    env: [
      ...env.filter(({ name }) => !RUNTIME_VARIABLE.test(name)),
      { name: 'NODE_OPTIONS', value: '' },
      ...(checker.env ?? []),
    ],
    volumeMounts: volumeMounts.filter(holdsCredentials),
    // A quota on CPU limits refuses a container that has none.
    resources: {
      requests: { cpu: '100m', memory: '256Mi' },
      limits: { memory: '256Mi', ...(worker.resources?.limits?.cpu && { cpu: '1' }) },
    },
    securityContext: {
      // Files may be readable by the worker's user alone.
      runAsUser: securityContext?.runAsUser || undefined,
      runAsGroup: securityContext?.runAsGroup,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
      runAsNonRoot: securityContext?.runAsNonRoot,
    },
  };
}
