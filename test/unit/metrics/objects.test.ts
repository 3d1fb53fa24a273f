import { Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { objectMetrics } from '../../../src/metrics/objects.ts';
import { decide, snapshotOf } from '../../support/snapshots.ts';
import { standIn } from '../../support/specs.ts';

test("an old build's outage, its missing configuration and its autoscaling each have a series", async () => {
  const load = [{ name: 'orders', type: 'workflow', backlog: 45, backlogAgeMs: 0, addRate: 2, dispatchRate: 1.5 }];
  const deployment = ({ spec }: any) => (spec.template.spec.imagePullSecrets = [{ name: 'registry' }]);
  const scene = {
    target: 'v2',
    builds: [
      { id: 'v1', status: 'Draining', pods: 1, available: 0, pinned: 3, load, deployment },
      { id: 'v2', status: 'Current', pods: 1 },
    ],
    spec: { deployment: { template: standIn('v1') }, autoscaling: { maxReplicas: 5 } },
  };
  const registry = new Registry();
  objectMetrics(registry, () => [{ ...snapshotOf(scene).object, status: decide(scene).status }]);
  const build = 'namespace="shop",name="orders",build_id="v1"';
  expect((await registry.metrics()).split('\n')).toEqual(
    expect.arrayContaining([
      `shiftboss_build_outage{${build}} 1`,
      `shiftboss_build_missing_config{${build}} 1`,
      `shiftboss_autoscaling_replicas{${build},worker_group="default"} 3`,
      `shiftboss_autoscaling_backlog{${build},worker_group="default"} 45`,
      `shiftboss_autoscaling_dispatch_rate{${build},worker_group="default"} 1.5`,
    ]),
  );
});

test("each build's workflows have series, and those with no version an empty build ID", async () => {
  const workflows = [
    { open: 4, autoUpgrade: 0, stuck: 0 },
    { buildID: 'v1', open: 9, autoUpgrade: 5, stuck: 2 },
  ];
  const registry = new Registry();
  objectMetrics(registry, () => [{ ...snapshotOf({ target: 'v1', builds: [] }).object, status: { workflows } }]);
  const object = 'namespace="shop",name="orders"';
  expect((await registry.metrics()).split('\n')).toEqual(
    expect.arrayContaining([
      `shiftboss_open_workflows{${object},build_id=""} 4`,
      `shiftboss_auto_upgrade_workflows{${object},build_id="v1"} 5`,
      `shiftboss_stuck_workflows{${object},build_id="v1"} 2`,
    ]),
  );
});
