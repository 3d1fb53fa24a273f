import { beforeAll, describe, expect, test } from 'vitest';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { resource } from '../../src/kube/resources.ts';
import { workerDeployments } from '../../src/model/resources.ts';
import { soon } from './eventually.ts';
import { conditionOf, progressive, standIn } from './specs.ts';
import { Tenant } from './tenant.ts';
import type { World } from './world.ts';

const definitions = resource<any>('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions');
const deployment = { replicas: 1, template: standIn('v1') };
const FALLING_RAMP = progressive([50, '1m'], [10, '1m']);

/** Does the work under a WorkerDeployment CRD that checks nothing, as an older release's might. */
async function withoutRules({ world, namespace }: Tenant, work: () => Promise<unknown>) {
  const { kube } = world.sandbox;
  const real: any = customResourceDefinitions().find((crd: any) => crd.spec.names.kind === 'WorkerDeployment');
  const dropRules = (key: string, value: unknown) => (key === 'x-kubernetes-validations' ? undefined : value);
  const invalid = new Tenant(world, namespace, 'a.b').manifest({ deployment });
  const admitsInvalid = () =>
    kube.create(workerDeployments, { namespace, dryRun: 'All' }, invalid).then(Boolean, () => false);

  await kube.patch(definitions, real.metadata, { spec: JSON.parse(JSON.stringify(real.spec, dropRules)) });
  await soon(admitsInvalid).toEqual(true);
  await work();
  await kube.patch(definitions, real.metadata, { spec: real.spec });
  await soon(admitsInvalid).toEqual(false);
}

/** From 1.33 the API server stores the status of an object whose spec breaks a rule of the CRD. */
async function storesStatusOfInvalid({ sandbox }: World) {
  const { serverVersion } = JSON.parse(await sandbox.kubectl(['version', '--output=json']));
  return Number.parseInt(serverVersion.minor) >= 33;
}

/** What becomes of objects that were stored before a rule that they break. Every Kubernetes version must pass these. */
export function describeStoredObjects(world: World) {
  describe('an object stored under older rules', () => {
    const [invalid, misnamed, servable] = ['orders', 'orders.v2', 'servable'].map(
      (name) => new Tenant(world, 'stored', name),
    );

    beforeAll(async () => {
      await withoutRules(await world.tenant('stored'), async () => {
        const strategy = { rollingUpdate: { maxSurge: 'some' } };
        await invalid.deploy({ deployment: { ...deployment, strategy }, sunset: { deleteDelay: '7d' } });
        await misnamed.deploy({ deployment: { ...deployment, replicas: -1 }, rollout: FALLING_RAMP });
        // The Go controller checks the steps only of a Progressive rollout.
        await servable.deploy({ deployment, rollout: { ...FALLING_RAMP, strategy: 'AllAtOnce' } });
      });
    });

    test.concurrent('says what is wrong, stays editable, and recovers when mended', async () => {
      const status = await invalid.untilPhase('Degraded', /spec.sunset.deleteDelay: .*write 7d as 168h/);
      expect(conditionOf(status, 'Stalled')).toMatchObject({ status: 'True', reason: 'InvalidSpec' });
      expect(await invalid.deployments()).toEqual([]);

      const strategy = { rollingUpdate: { maxUnavailable: 1 } };
      await invalid.patch({ spec: { deployment: { replicas: 2, strategy }, sunset: { scaledownDelay: '2h' } } });
      const hasStatus = await storesStatusOfInvalid(world);
      const lastWarning = async () => (await invalid.events('Warning')).at(-1).message;
      if (hasStatus) await invalid.untilPhase('Degraded');
      else await soon(lastWarning).toMatch(/the status is out of date.*write 7d as 168h/);

      const mended = { rollingUpdate: { maxSurge: '10%' } };
      await invalid.patch({ spec: { deployment: { strategy: mended }, sunset: { deleteDelay: '168h' } } });
      await invalid.untilPhase('Running');
      expect(await invalid.warnings()).toEqual(hasStatus ? ['InvalidSpec'] : ['InvalidSpec', 'StatusRefused']);
    });

    test.concurrent('rolls out, if the rule that it breaks is about a field that has no effect', async () => {
      const v2 = await servable.ship(standIn('v2'));
      expect((await servable.routing())?.current).toBe(v2);
      const worse = servable.patch({ spec: { rollout: { steps: progressive([60, '1m'], [10, '1m']).steps } } });
      await expect(worse).rejects.toThrow(/greater than the one before/);
    });

    test.concurrent('can be labelled and deleted, whatever its name', async () => {
      await misnamed.untilPhase('Degraded', /metadata.name: .*dot/);
      await misnamed.kubectl('label', 'wd', misnamed.name, 'team=payments');
      await misnamed.kubectl('delete', 'wd', misnamed.name);
      expect(await misnamed.object()).toBeUndefined();
    });
  });
}
