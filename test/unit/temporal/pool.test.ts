import { once } from 'node:events';
import http2 from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { Credentials } from '../../../src/temporal/credentials.ts';
import { TemporalPool } from '../../../src/temporal/pool.ts';
import { authority, issue } from '../../support/certificates.ts';
import { eventually } from '../../support/eventually.ts';

test('the pool shares a socket only among equal credentials, and closes one that falls out of use', async () => {
  const ca = authority('ca');
  const open = new Set<unknown>();
  const server = http2.createSecureServer(issue(ca, 'temporal.test'));
  server.on('session', (session) => open.add(session.on('close', () => open.delete(session))));
  server.on('stream', (stream) =>
    stream.respond({ ':status': 200, 'content-type': 'application/grpc', 'grpc-status': 5 }, { endStream: true }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  let now = 0;
  const timers = new Set<() => void>();
  const after = (_: number, callback: () => void) => {
    timers.add(callback);
    return () => void timers.delete(callback);
  };
  const pool = new TemporalPool('tester', { now: () => now, random: () => 0, after });
  onTestFinished(() => {
    pool.close();
    server.close();
  });
  const hostPort = `127.0.0.1:${(server.address() as any).port}`;
  const call = (apiKey: string, namespace = 'default') =>
    pool
      .gatewayFor(
        { hostPort, namespace },
        new Credentials({ serverName: 'temporal.test', authorities: [ca.cert], apiKey }),
      )
      .describeDeployment('shop/orders');

  await Promise.all([call('first'), call('first', 'other'), call('second')]);
  expect(open.size).toBe(2);
  now += 100_000;
  await call('second');
  for (const fire of Array.from(timers)) fire();
  await eventually('the idle socket to close', () => open.size === 1, 20_000);
  await call('second');
  expect(open.size).toBe(1);
});
