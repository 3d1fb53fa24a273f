import { beforeAll, expect, test } from 'vitest';
import { CHART, helm } from '../../scripts/chart/helm.ts';
import { namespaces, pods, resource } from '../../src/kube/resources.ts';
import { OLDEST_KUBERNETES } from '../../src/sandbox/programs/versions.ts';
import { describeAdmission } from '../support/admission.ts';
import { eventually, soon } from '../support/eventually.ts';
import { progressive, standIn } from '../support/specs.ts';
import { describeStoredObjects } from '../support/stored-objects.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

// The other files run on the newest Kubernetes, which accepts CRDs and rules that the oldest does not.
const HOME = 'shiftboss-system';
const scalers = resource<any>('autoscaling/v2', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers');

const world = useWorld({
  kubernetesVersion: OLDEST_KUBERNETES,
  async install({ kube, kubectl, kubeconfig }) {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await kube.create(namespaces, {}, { metadata: { name: HOME, labels } });
    await helm(['install', 'boss', CHART, `--namespace=${HOME}`], undefined, kubeconfig);
    await eventually('the CRDs to be served', () => kubectl(['get', 'wd,connections,wrt', '--output=json']));
  },
});
let tenant: Tenant;

beforeAll(async () => {
  tenant = await world.tenant('shop');
  const KUBECONFIG = await world.sandbox.kubeconfigFor(HOME, 'boss-service-account');
  await world.startController([], { KUBECONFIG, POD_NAMESPACE: HOME });
});

test('the chart installs, and its pods are admitted', async () => {
  const { serverVersion } = JSON.parse(await world.sandbox.kubectl(['version', '--output=json']));
  expect(serverVersion.gitVersion).toBe(`v${OLDEST_KUBERNETES}`);
  await soon(async () => (await world.sandbox.kube.list(pods, { namespace: HOME })).items.length).toEqual(2);
});

test('the plain manifests are valid too', async () => {
  for (const part of ['crds', 'controller']) {
    const flags = ['--server-side', '--force-conflicts', '--dry-run=server', `--kustomize=deploy/${part}`];
    expect(await world.sandbox.kubectl(['apply', ...flags])).toContain('serverside-applied');
  }
});

describeAdmission(() => tenant);

test("a build ramps up with an autoscaler of its own, and the old one goes, on the chart's rights", async () => {
  await tenant.apply({
    apiVersion: 'temporal.io/v1alpha1',
    kind: 'WorkerResourceTemplate',
    metadata: { name: 'scaler' },
    spec: {
      workerDeploymentRef: { name: tenant.name },
      template: { apiVersion: scalers.apiVersion, kind: scalers.kind, spec: { scaleTargetRef: {}, maxReplicas: 3 } },
    },
  });
  const sunset = { scaledownDelay: '0s', deleteDelay: '0s', minVersionsToKeep: 0 };
  await tenant.deploy({ deployment: { template: standIn('v1') }, sunset });
  await tenant.untilPhase('Running');

  const v2 = await tenant.deploy({ deployment: { template: standIn('v2') }, sunset, rollout: progressive([25]) });
  await tenant.untilRamp(25);
  expect(await tenant.shiftboss('promote')).toMatchObject({ code: 0 });
  await tenant.untilPhase('Running');
  expect((await tenant.routing())?.current).toBe(v2);

  await soon(async () => (await tenant.deployments()).length).toEqual(1);
  const [{ metadata }] = await tenant.deployments();
  const scaled = async () =>
    (await world.sandbox.kube.list(scalers, { namespace: 'shop' })).items.map(({ spec }) => spec.scaleTargetRef.name);
  await soon(scaled).toEqual([metadata.name]);
});

describeStoredObjects(world);
