import fc from 'fast-check';
import { readRevision } from '../../../src/render/revision.ts';
import { isTerminating } from '../../../src/kube/objects.ts';
import { memoised } from '../../../src/support/memo.ts';
import { ADDRESSES, NEIGHBOUR, TENANT } from '../manifests.ts';
import { isMisdirected, isWrongAddress } from '../misdirection.ts';
import type { World } from '../world.ts';
import { disturb } from './faults.ts';
import { step } from './step.ts';

const duration = fc.constantFrom(20_000, 90_000);

/** An admission policy that wants two pods in every Deployment. Returns the way to lift it. */
export function raiseReplicasOnAdmission({ api }: World) {
  api.admit = (deployment) =>
    deployment.spec.replicas >= 2 ? deployment : { ...deployment, spec: { ...deployment.spec, replicas: 2 } };
  return () => {
    api.admit = (deployment) => deployment;
  };
}

/** Another controller that sets every Deployment back, soon after each change. Returns the way to stop it. */
export function keepSettingReplicas({ api, clock }: World, replicas: number) {
  let [isOn, isDue] = [true, false];
  const setAll = () => {
    isDue = false;
    for (const deployment of isOn ? api.list('Deployment', TENANT) : [])
      if (!isTerminating(deployment)) api.patch('Deployment', deployment.metadata, { spec: { replicas } });
  };
  const listener = ({ kind, after }: any) => {
    if (kind !== 'Deployment' || !after || after.spec.replicas === replicas || isDue) return;
    isDue = true;
    clock.after(100, setAll);
  };
  api.listeners.add(listener);
  setAll();
  return () => {
    isOn = false;
    api.listeners.delete(listener);
  };
}

export function pointConnectionAt({ api }: World, hostPort: string) {
  api.patch('Connection', { namespace: TENANT.namespace, name: 'temporal' }, { spec: { hostPort } });
}

/** What the status asks of a person. A restore of etcd can bring a wrong address back. */
export function mendMisdirection(world: World) {
  const { api, deployments } = world;
  if (isWrongAddress(api.list('Connection', TENANT)[0]?.spec.hostPort)) pointConnectionAt(world, TENANT.hostPort);
  for (const { metadata } of deployments.filter(isMisdirected)) api.delete('Deployment', metadata);
  // A build that has only ever run at the other server would come back there from its saved templates.
  for (const revision of world.revisions.filter(isSavedMisdirected)) api.wipe(revision);
}

const isSavedMisdirected = memoised((revision: any) =>
  [...readRevision(revision).values()].some((template) => isMisdirected({ spec: { template } })),
);

/** Two neighbours at once would fight each other, ten times a second. */
const isCalm = ({ clock, disturbedUntil }: World) => clock.now() > disturbedUntil;

function forAWhile(world: World, ms: number, stop: () => void) {
  disturb(world, ms);
  world.clock.after(ms, stop);
}

/** Who else writes to what the controller looks after. */
export const NEIGHBOUR_STEPS = {
  admissionPolicy: step(2, duration, (world, ms) => {
    if (isCalm(world)) forAWhile(world, ms, raiseReplicasOnAdmission(world));
  }),
  otherController: step(2, fc.tuple(fc.constantFrom(0, 3), duration), (world, [replicas, ms]) => {
    if (isCalm(world)) forAWhile(world, ms, keepSettingReplicas(world, replicas));
  }),
  renameServer: step(2, fc.constantFrom(ADDRESSES.alias, TENANT.hostPort), pointConnectionAt),
  misdirectConnection: step(
    2,
    fc.tuple(fc.constantFrom(ADDRESSES.other, NEIGHBOUR.hostPort), duration),
    (world, [address, ms]) => {
      // A second tenant's address would be called with this one's key.
      if (world.setup.neighbour) return;
      pointConnectionAt(world, address);
      forAWhile(world, ms, () => pointConnectionAt(world, TENANT.hostPort));
    },
  ),
};
