import { expect, test } from 'vitest';
import { decide, type Scene } from '../../support/snapshots.ts';
import { standIn } from '../../support/specs.ts';

const CURRENT = { id: 'v1', status: 'Current', pods: 1 };
const shipping = (env: object[], v2: Scene['builds'] = []) =>
  decide({
    target: 'v2',
    builds: [CURRENT, ...v2],
    spec: { deployment: { replicas: 1, template: standIn('v2', {}, { env }) } },
  });
const createdEnv = ({ actions }: ReturnType<typeof decide>) =>
  actions.find(({ kind }) => kind === 'createDeployment').deployment.spec.template.spec.containers[0].env;
const reasons = ({ notices }: ReturnType<typeof decide>) => notices.map(({ reason }) => reason);

test.for([
  ['TEMPORAL_NAMESPACE', 'default'],
  ['TEMPORAL_DEPLOYMENT_NAME', 'shop/orders'],
  ['TEMPORAL_WORKER_BUILD_ID', 'v2'],
])("the template's %s is replaced, wherever it comes from", ([name, value]) => {
  for (const source of [{ value: 'mine' }, { valueFrom: { configMapKeyRef: { name: 'settings', key: 'k' } } }]) {
    const result = shipping([{ name, ...source }]);
    expect(createdEnv(result).filter((variable: any) => variable.name === name)).toEqual([{ name, value }]);
    expect([result.status.phase, reasons(result)]).toEqual(['RollingOut', ['FieldHasNoEffect']]);
  }
  expect(reasons(shipping([{ name, value }]))).toEqual([]);
});

test("the template's address wins with one Warning, and is in the message until the build registers", () => {
  const leftover = { name: 'TEMPORAL_ADDRESS', value: 'old:7233' };
  const passes = [
    shipping([leftover]),
    shipping([leftover], [{ id: 'v2', pods: 1 }]),
    shipping([leftover], [{ id: 'v2', pods: 1, status: 'Inactive' }]),
  ];
  expect(createdEnv(passes[0]!)).toContainEqual(leftover);
  for (const { notices } of passes) expect(notices).toEqual(passes[0]!.notices);
  expect(passes[0]!.notices).toMatchObject([{ type: 'Warning', reason: 'ConnectionOverridden' }]);
  expect(passes.map(({ status }) => status.message.includes('old:7233'))).toEqual([false, true, false]);
  expect(reasons(shipping([{ ...leftover, value: 'temporal:7233' }]))).toEqual([]);
});
