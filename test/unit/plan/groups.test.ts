import { expect, test } from 'vitest';
import { readSpec } from '../../../src/api/desired.ts';
import { decide, snapshotOf, stepsOf } from '../../support/snapshots.ts';
import { standIn } from '../../support/specs.ts';

const deployment = { replicas: 5, template: standIn('v1') };
const inGroupA = ({ metadata }: any) => (metadata.labels['temporal.io/worker-group'] = 'a');
const grouped = (own: object, top: object = {}) => ({
  target: 'v2',
  builds: [
    { id: 'v1', status: 'Draining', pods: 5, pinned: 1, saved: false, deployment: inGroupA },
    { id: 'v2', status: 'Current', pods: 5, deployment: inGroupA },
  ],
  spec: { deployment: undefined, workerGroups: [{ name: 'a', deployment, ...own }], ...top },
});
const draining = (replicas: number) => ({ drainingDeployment: { replicas } });

test("a group's drainingDeployment wins over the top-level one, which serves the other groups", () => {
  expect(stepsOf(grouped(draining(2), draining(3)))).toEqual(['scale v1 2']);
  expect(stepsOf(grouped({}, draining(3)))).toEqual(['scale v1 3']);
});

test("a group's deploymentLabels are laid over the top-level ones, on every build", () => {
  const scene = grouped({ deploymentLabels: { tier: 'gold' } }, { deploymentLabels: { team: 'shop', tier: 'none' } });
  const updates = decide(scene).actions.filter(({ kind }) => kind === 'updateDeployment');
  expect(updates.map(({ change }) => change.labels)).toEqual(Array(2).fill({ team: 'shop', tier: 'gold' }));
});

test("a group's drainingDeployment is reported without replicas, and refused beside autoscaling", () => {
  const read = (own: object) =>
    readSpec(snapshotOf(grouped({ ...draining(2), deployment: { template: standIn('v1') }, ...own })).object);
  expect(read({}).desired?.ineffective).toEqual([expect.stringContaining('workerGroups[0].drainingDeployment')]);
  expect(read({ autoscaling: { maxReplicas: 3 } }).problem).toMatch(/workerGroups\[0\].*autoscaling.draining/);
});
