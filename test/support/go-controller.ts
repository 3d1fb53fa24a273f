import { createHash } from 'node:crypto';
import { deployments, resource } from '../../src/kube/resources.ts';
import { eventually } from './eventually.ts';
import type { Tenant } from './tenant.ts';

// What Temporal's Go controller leaves behind, built without any of our rendering code.

const API_VERSION = 'temporal.io/v1alpha1';
export const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const kindOf = (kind: string) => resource<any>(API_VERSION, kind, `${kind.toLowerCase()}s`);

/** Serves the kind, and stores whatever it is given. */
export function looseCrd(kind: string, metadata: object = {}) {
  const { plural } = kindOf(kind);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.temporal.io`, ...metadata },
    spec: {
      group: 'temporal.io',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1alpha1', served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

export const ownedBy = ({ kind, metadata: { name, uid } }: any) => [
  { apiVersion: API_VERSION, kind, name, uid, controller: true, blockOwnerDeletion: true },
];

export interface Build {
  buildID: string;
  template: any;
  name?: string;
  /** Over the two hashes. Undefined removes one. */
  annotations?: Record<string, string | undefined>;
}

export function goDeployment(owner: any, hostPort: string, { buildID, template, name, annotations }: Build) {
  const { namespace, name: worker } = owner.metadata;
  const labels = { 'temporal.io/deployment-name': worker, 'temporal.io/build-id': buildID };
  const injected = Object.entries({
    TEMPORAL_ADDRESS: hostPort,
    TEMPORAL_NAMESPACE: 'default',
    TEMPORAL_DEPLOYMENT_NAME: `${namespace}/${worker}`,
    TEMPORAL_WORKER_BUILD_ID: buildID,
  }).map(([name, value]) => ({ name, value }));
  const hashes = {
    'temporal.io/connection-spec-hash': sha256(hostPort),
    'temporal.io/pod-template-spec-hash': sha256(`made another way: ${buildID}`),
  };
  const containers = template.spec.containers.map((one: any) => ({ ...one, env: [...(one.env ?? []), ...injected] }));
  return {
    metadata: { name: name ?? `${worker}-${buildID}`, namespace, labels, ownerReferences: ownedBy(owner) },
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: {
        metadata: { ...template.metadata, labels, annotations: { ...hashes, ...annotations } },
        spec: { ...template.spec, containers },
      },
    },
  };
}

export function goStatus(target: string, current = target, observedGeneration = 1) {
  const done = target === current;
  const reason = done ? 'RolloutComplete' : 'Ramping';
  const common = { reason, message: '', observedGeneration, lastTransitionTime: '2026-01-01T00:00:00Z' };
  return {
    targetVersion: { buildID: target, status: done ? 'Current' : 'Ramping', ...(!done && { rampPercentage: 25 }) },
    currentVersion: { buildID: current, status: 'Current' },
    versionCount: done ? 1 : 2,
    conditions: [
      { type: 'Ready', status: done ? 'True' : 'False', ...common },
      { type: 'Progressing', status: done ? 'False' : 'True', ...common },
    ],
  };
}

/** Plays the Go controller for one tenant. */
export class GoController {
  constructor(private readonly tenant: Tenant) {}

  create(kind: string, name: string, spec: object, metadata: object = {}) {
    const { world, namespace } = this.tenant;
    const object = { metadata: { name, finalizers: ['temporal.io/delete-protection'], ...metadata }, spec };
    return world.sandbox.kube.create(kindOf(kind), { namespace }, object);
  }

  get(kind: string, name = this.tenant.name) {
    return this.tenant.world.sandbox.kube.get(kindOf(kind), { namespace: this.tenant.namespace, name });
  }

  /** Resolves once the build's pod is ready and has registered. */
  async run(owner: any, build: Build) {
    const { tenant } = this;
    const { kube, temporalAddress } = tenant.world.sandbox;
    await kube.create(deployments, { namespace: tenant.namespace }, goDeployment(owner, temporalAddress, build));
    await eventually(
      `${build.buildID} to register`,
      async () =>
        (await tenant.deployment(build.buildID)).status.availableReplicas &&
        (await tenant.routing())?.records.includes(build.buildID),
    );
  }

  route(identity: string, buildId: string, percentage?: number) {
    const method = percentage ? 'setWorkerDeploymentRampingVersion' : 'setWorkerDeploymentCurrentVersion';
    return eventually(`routing to ${buildId}`, () => this.tenant.temporal(method, { buildId, percentage, identity }));
  }

  claim(identity: string) {
    return this.tenant.temporal('setWorkerDeploymentManager', { self: true, identity });
  }

  report({ kind, metadata: { namespace, name } }: any, status: object) {
    return this.tenant.world.sandbox.kube.patch(kindOf(kind), { namespace, name, subresource: 'status' }, { status });
  }
}
