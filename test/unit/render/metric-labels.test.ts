import { expect, test } from 'vitest';
import { fillTokens, metricLabels } from '../../../src/api/metric-labels.ts';

const build = { owner: { namespace: 'my-shop', name: 'orders' }, buildID: 'v3.1-d4fb', temporalNamespace: 'pay.é😀' };

test.each([
  ['{{temporal_worker_build_id}}', false, 'v3.1-d4fb'],
  ['{{temporal_worker_build_id_sanitized}}', false, 'v3_1_d4fb'],
  ['{{temporal_worker_deployment_name}}', false, 'my-shop_orders'],
  ['{{temporal_worker_deployment_name_sanitized}}', false, 'my_shop_orders'],
  ['{{temporal_namespace_sanitized}}', false, 'pay___'],
  ['{{worker_build_id_sanitized}}', false, '{{worker_build_id_sanitized}}'],
  ['{{worker_build_id_sanitized}}', true, 'v3_1_d4fb'],
  ['{{temporal_worker_build_id_sanitized}}', true, '{{temporal_worker_build_id_sanitized}}'],
])('%s, with the prefix stripped %s, becomes %s', (token, strip, value) => {
  expect(fillTokens(token, metricLabels(build, strip))).toBe(value);
});
