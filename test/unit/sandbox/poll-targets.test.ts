import { expect, test } from 'vitest';
import { pollTargets } from '../../../src/sandbox/agent/poll-targets.ts';

const INJECTED = {
  TEMPORAL_ADDRESS: '127.0.0.1:7233',
  TEMPORAL_NAMESPACE: 'shop',
  TEMPORAL_DEPLOYMENT_NAME: 'default/orders',
  TEMPORAL_WORKER_BUILD_ID: 'v1',
};
const withEnv = (env: Record<string, string>) => pollTargets(new Map(Object.entries({ ...INJECTED, ...env })));

test('the queue is named after the deployment unless the container names one', () => {
  const version = { deploymentName: 'default/orders', buildId: 'v1' };
  expect(withEnv({}).targets).toEqual([
    { address: '127.0.0.1:7233', namespace: 'shop', taskQueue: 'default/orders', version },
  ]);
});

test.each([
  ['a, b,a,', ['a', 'b']],
  ['', []],
])('TEMPORAL_TASK_QUEUE=%j', (TEMPORAL_TASK_QUEUE, queues) => {
  expect(withEnv({ TEMPORAL_TASK_QUEUE }).targets.map(({ taskQueue }) => taskQueue)).toEqual(queues);
});

test('without a build ID the stand-in is unversioned', () => {
  expect(withEnv({ TEMPORAL_WORKER_BUILD_ID: '' }).targets).toMatchObject([{ version: undefined }]);
});

test.each([
  ['localhost:7233', '127.0.0.1:7233'],
  ['127.1.2.3:1', '127.1.2.3:1'],
  ['[::1]:7233', '[::1]:7233'],
])('%s is dialled as %s', (TEMPORAL_ADDRESS, address) => {
  expect(withEnv({ TEMPORAL_ADDRESS }).targets).toMatchObject([{ address }]);
});

test.each([
  'temporal.invalid:7233',
  '127.0.0.1.invalid:7233',
  'localhost.invalid:7233',
  'localhost:7233@temporal.invalid:7233',
  '192.0.2.1:7233',
  'dns:///localhost:7233',
  '127.0.0.1',
  '127.0.0.1:70000',
])('%s is never polled', (TEMPORAL_ADDRESS) => {
  expect(withEnv({ TEMPORAL_ADDRESS })).toEqual({ targets: [], summary: expect.stringContaining('not a loopback') });
});
