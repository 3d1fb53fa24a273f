import { expect, test } from 'vitest';
import { fetchFacts } from '../../../src/controller/worker-deployment/fetch-facts.ts';

test('counts reach the budget in the order of their questions, also those that a joint count did not settle', async () => {
  const asked: string[] = [];
  const countPinned = async (_name: string, buildIDs: string[]) => asked.push(buildIDs.join('+'));
  const ports: any = { temporal: { gatewayFor: () => ({ countPinned }) } };
  const memory: any = { endpoint: {}, keys: { controller: { credentials: {} } } };
  const view: any = { object: { metadata: { namespace: 'shop', name: 'orders' } } };
  const question = (buildID: string, likelyZero: boolean): any => ({
    key: buildID,
    kind: 'pinned',
    about: { buildID },
    likelyZero,
  });
  await fetchFacts(ports, view, memory, [question('a', true), question('b', true), question('counted', false)]);
  expect(asked).toEqual(['a+b', 'a', 'b', 'counted']);
});
