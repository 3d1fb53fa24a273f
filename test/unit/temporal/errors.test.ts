import { expect, test } from 'vitest';
import { fromGrpc } from '../../../src/temporal/errors.ts';

test("a worker that the server says may be down is named as the server's own", () => {
  const { kind, message } = fromGrpc({
    code: 9,
    details: 'no poller seen for task queue recently, worker may be down',
  });
  expect(kind).toBe('refused');
  expect(message).toMatch(/may be down \(this is Temporal's own worker.*frontend\.namespaceCount/);
});
