import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { atMost, percentile } from '../../../bench/fleet/table.ts';
import { readCalls } from '../../../bench/fleet/temporal-metrics.ts';

test('a target is judged before the figure is rounded, and a missing figure misses it', () => {
  expect(atMost(1.004, 1, ' s', 2)).toEqual({ figure: '1.00 s', target: { text: '≤ 1 s', met: false } });
  expect(atMost(percentile([], 95), 1, ' s', 2).target?.met).toBe(false);
});

test('the 95th percentile of 20 samples is the second worst', () => {
  const samples = Array.from({ length: 20 }, (_, index) => 20 - index);
  expect([50, 95, 100].map((rank) => percentile(samples, rank))).toEqual([10, 19, 20]);
});

test("calls are the frontend's, in the fleet's namespace, and not those of workers", async () => {
  const series = (metric: string, namespace: string, operation: string, service: string, value: string) =>
    `${metric}{namespace="${namespace}",operation="${operation}",service_name="${service}"} ${value}\n`;
  const page = [
    series('service_requests', 'default', 'DescribeTaskQueue', 'frontend', '1.2e+06'),
    series('service_requests', 'default', 'DescribeTaskQueue', 'matching', '7'),
    series('service_requests', 'temporal_system', 'DescribeTaskQueue', 'frontend', '7'),
    series('service_requests', 'default', 'PollWorkflowTaskQueue', 'frontend', '7'),
    series('service_requests_other', 'default', 'DescribeTaskQueue', 'frontend', '7'),
    series('service_errors_resource_exhausted', 'default', 'DescribeTaskQueue', 'frontend', '3'),
  ].join('');
  const server = createServer((_, response) => response.end(page));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  expect(await readCalls(`http://127.0.0.1:${(server.address() as any).port}`)).toEqual({
    made: new Map([['DescribeTaskQueue', 1_200_000]]),
    refused: new Map([['DescribeTaskQueue', 3]]),
  });
});
