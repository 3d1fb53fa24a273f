import { expect, test } from 'vitest';
import { resource } from '../../src/kube/resources.ts';
import { eventually } from '../support/eventually.ts';
import { NO_DELAYS, standIn } from '../support/specs.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const clusterRoles = resource<any>('rbac.authorization.k8s.io/v1', 'ClusterRole', 'clusterroles');

/** Takes one right from the controller. Resolves to the way to give it back. */
async function withdraw(verb: string, plural: string) {
  const { kube, kubectl } = world.sandbox;
  const { items } = await kube.list(clusterRoles);
  const role = items.find(
    ({ metadata, rules }) => metadata.name.startsWith('world') && JSON.stringify(rules).includes('controllerrevisions'),
  );
  const rules = role.rules
    .flatMap((rule: any) => rule.resources.map((one: string) => ({ ...rule, resources: [one] })))
    .map((rule: any) => ({
      ...rule,
      verbs: rule.verbs.filter((one: string) => one !== verb || rule.resources[0] !== plural),
    }))
    .filter(({ verbs }: any) => verbs.length > 0);
  const name = { name: role.metadata.name };
  await kube.patch(clusterRoles, name, { rules });
  const [kind, subresource = ''] = plural.split('/');
  const question = [
    'auth',
    'can-i',
    verb,
    kind!,
    `--subresource=${subresource}`,
    '--as=system:serviceaccount:default:world0-service-account',
  ];
  await eventually('the right to go', () =>
    kubectl(question).then(
      () => false,
      () => true,
    ),
  );
  return () => kube.patch(clusterRoles, name, { rules: role.rules });
}

test.for([
  ['create', 'deployments'],
  ['create', 'controllerrevisions'],
  ['list', 'controllerrevisions'],
  ['patch', 'workerdeployments'],
  ['patch', 'workerdeployments/status'],
] as const)(
  'without the right to %s %s, a Warning names it, and the rollout goes on when it is back',
  ([verb, plural]) =>
    world.withTemporaryTenants(async () => {
      const tenant = await world.tenant(`${verb}-${plural.replace('/', '-')}`);
      await tenant.ship(standIn('v1'), { sunset: NO_DELAYS });
      const giveBack = await withdraw(verb, plural);
      try {
        await tenant.patch({ spec: { deployment: { template: standIn('v2') } } });
        const namesIt = ({ message }: any) => message.includes(`cannot ${verb} resource "${plural}"`);
        await eventually('the Warning', async () => (await tenant.events('Warning')).some(namesIt), 25_000);
      } finally {
        await giveBack();
      }
      const { currentVersion } = await tenant.untilPhase('Running');
      expect(currentVersion.buildID).toMatch(/^v2/);
    }),
);
