import { describe, expect, test } from 'vitest';
import { conditionOf, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
const gate = (fields: object = {}) => ({ rollout: { gate: { workflowType: 'checkOrders', ...fields } } });
const gateID = (tenant: Tenant, buildID: string, queue = tenant.queue) =>
  `test-${tenant.deploymentName}:${buildID}-${queue}`;

async function startOf(workflowId: string) {
  const { events } = await world.client.workflow.getHandle(workflowId).fetchHistory();
  return events![0].workflowExecutionStartedEventAttributes!;
}

async function inputOf(workflowId: string) {
  const payloads = (await startOf(workflowId)).input?.payloads ?? [];
  return payloads.map(({ data, metadata }) => ({
    data: Buffer.from(data!),
    metadata: Object.fromEntries(Object.entries(metadata!).map(([key, value]) => [key, Buffer.from(value).toString()])),
  }));
}

describe.concurrent('a gate', () => {
  const bytes = Buffer.from([0, 255, 10]);
  const json = Buffer.from('{"region": "eu"}');
  const from = (kind: string, key: string) => ({ inputFrom: { [kind]: { name: 'input', key } } });

  test.for<[string, object, object[]]>([
    ['none', {}, []],
    ['inline', { input: { limit: 3 } }, [{ data: Buffer.from('{"limit":3}'), metadata: { encoding: 'json/plain' } }]],
    ['config-map', from('configMapKeyRef', 'json'), [{ data: json, metadata: { encoding: 'json/plain' } }]],
    [
      'binary-data',
      { ...from('configMapKeyRef', 'bytes'), encoding: 'binary/plain' },
      [{ data: bytes, metadata: { encoding: 'binary/plain' } }],
    ],
    [
      'secret',
      { ...from('secretKeyRef', 'bytes'), encoding: 'binary/protobuf', messageType: 'a.B' },
      [{ data: bytes, metadata: { encoding: 'binary/protobuf', messageType: 'a.B' } }],
    ],
    [
      'json-protobuf',
      { input: 'x', encoding: 'json/protobuf', messageType: 'a.B' },
      [{ data: Buffer.from('"x"'), metadata: { encoding: 'json/protobuf', messageType: 'a.B' } }],
    ],
    ['optional', { inputFrom: { secretKeyRef: { name: 'absent', key: 'json', optional: true } } }, []],
  ])('gets its input: %s', async ([name, fields, expected]) => {
    const tenant = await world.tenant(`input-${name}`);
    const [metadata, binary] = [{ name: 'input' }, { bytes: bytes.toString('base64') }];
    const items = [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { json: json.toString() }, binaryData: binary },
      { apiVersion: 'v1', kind: 'Secret', metadata, data: binary },
    ];
    await tenant.apply({ apiVersion: 'v1', kind: 'List', items });
    const v1 = await tenant.ship(standIn('v1'), gate(fields));
    expect(await inputOf(gateID(tenant, v1))).toEqual(expected);
  });

  test('runs on each workflow queue, pinned to the new build', async () => {
    const tenant = await world.tenant('each-queue');
    const template = (tag: string) => standIn(tag, { TEMPORAL_TASK_QUEUE: 'charges,refunds' });
    await tenant.ship(template('v1'));
    const v2 = await tenant.ship(template('v2'), gate());
    for (const queue of ['charges', 'refunds']) {
      expect(await world.client.workflow.getHandle(gateID(tenant, v2, queue)).result()).toBe(v2);
      expect(Number((await startOf(gateID(tenant, v2, queue))).workflowExecutionTimeout?.seconds)).toBe(3600);
    }
  });

  test('that fails holds the rollout and names the workflow, and runs again when the build is mended in place', async () => {
    const tenant = await world.tenant('failing');
    const v1 = await tenant.ship(standIn('v1'));
    const worker = (FAIL_CHECKS: string) => realWorker('v2', { TEMPORAL_TASK_QUEUE: tenant.queue, FAIL_CHECKS });
    await tenant.edit(worker('1'), { ...gate(), workerOptions: { unsafeCustomBuildID: 'v2' } });
    const status = await tenant.untilPhase('Degraded', new RegExp(`workflow ${gateID(tenant, 'v2')} ended Failed`));
    expect(conditionOf(status, 'Stalled')).toMatchObject({ status: 'True', reason: 'GateFailed' });
    expect(status.targetVersion.testWorkflows).toMatchObject([{ status: 'Failed', taskQueue: tenant.queue }]);
    expect((await tenant.routing())?.current).toBe(v1);

    await tenant.ship(worker('0'));
    expect((await tenant.routing())?.current).toBe('v2');
    expect(await tenant.warnings()).toEqual(['GateWorkflowFailed']);
  });

  test('says when its input is missing or unusable, without showing it, and is not held up once it has passed', async () => {
    const tenant = await world.tenant('late-input');
    await tenant.edit(standIn('v1'), gate(from('secretKeyRef', 'json')));
    const status = await tenant.untilPhase('Degraded', /key json of Secret input does not exist/);
    expect(conditionOf(status, 'Reconciling').status).toBe('True');

    const secret = (json: string) =>
      tenant.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'input' }, stringData: { json } });
    await secret('hunter2');
    await tenant.untilPhase('Degraded', /is not JSON/);
    await secret('"hunter2"');
    await tenant.untilPhase('Running');
    await tenant.kubectl('delete', 'secret', 'input');
    await tenant.ship(undefined, { deploymentLabels: { team: 'payments' } });
    expect(JSON.stringify([tenant.statuses(), await tenant.events(), world.controllerLog()])).not.toContain('hunter2');
  });
});
