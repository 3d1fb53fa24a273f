import dns from 'node:dns';
import http2, { type IncomingHttpHeaders } from 'node:http2';
import net from 'node:net';
import proto from '@temporalio/proto';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../../src/support/clock.ts';
import { CallBudget } from '../../../src/temporal/budget.ts';
import { Credentials, type TlsMaterial } from '../../../src/temporal/credentials.ts';
import { TooLarge } from '../../../src/temporal/errors.ts';
import { TemporalPool } from '../../../src/temporal/pool.ts';
import { authority, intermediate, issue } from '../../support/certificates.ts';
import { eventually } from '../../support/eventually.ts';
import { startForwardProxy, startSocksProxy } from '../../support/forward-proxy.ts';
import { listening, running, scratchFile, useEnvironment } from '../../support/local-network.ts';

const root = authority('root');
const issuer = intermediate(root, 'issuer');
const serverPair = issue(issuer, 'temporal.test');
const version = { deploymentName: 'shop/orders', buildID: 'v1' };

/** A frontend that answers each call with a message, or with the headers of an error. */
function frontend(secure: boolean, answer: () => Uint8Array | object = () => new Uint8Array()) {
  const calls: IncomingHttpHeaders[] = [];
  const server: http2.Http2Server = secure
    ? http2.createSecureServer({ key: serverPair.key, cert: serverPair.cert + issuer.cert })
    : http2.createServer();
  server.on('stream', (stream, headers) => {
    calls.push(headers);
    stream.on('error', () => {}).resume();
    const grpc = { ':status': 200, 'content-type': 'application/grpc' };
    const reply = answer();
    if (!(reply instanceof Uint8Array)) return stream.respond({ ...grpc, ...reply }, { endStream: true });
    const prefix = Buffer.alloc(5);
    prefix.writeUInt32BE(reply.length, 1);
    stream.respond(grpc, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 })).end(Buffer.concat([prefix, reply]));
  });
  return { server, calls };
}

function gatewayTo(hostPort: string, material?: TlsMaterial) {
  const pool = new TemporalPool('tester', systemClock);
  onTestFinished(() => pool.close());
  return pool.gatewayFor({ hostPort, namespace: 'default' }, new Credentials(material));
}

/** Makes every name resolve to these addresses on loopback. */
function resolveTo(...addresses: string[]) {
  const lookup = vi.spyOn(dns.promises, 'lookup');
  lookup.mockResolvedValue(addresses.map((address) => ({ address, family: 4 })) as never);
  onTestFinished(() => lookup.mockRestore());
}

describe('trust in the frontend', () => {
  const check = async (authorities: string[], serverName = 'temporal.test') =>
    gatewayTo(`127.0.0.1:${await listening(frontend(true).server)}`, { authorities, serverName })
      .checkAccess()
      .then(
        () => 'trusted',
        ({ kind }) => kind,
      );

  test('may come from the root or the intermediate alone, and from no other intermediate', async () => {
    expect(await check([root.cert])).toBe('trusted');
    expect(await check([issuer.cert])).toBe('trusted');
    expect(await check([issuer.cert], 'other.test')).toBe('badServerCertificate');
    expect(await check([intermediate(root, 'sibling').cert])).toBe('untrustedServer');
    expect(await check([])).toBe('untrustedServer');
  });

  test("comes from NODE_EXTRA_CA_CERTS beside a Secret's own CA", async () => {
    useEnvironment({ NODE_EXTRA_CA_CERTS: scratchFile(root.cert) });
    expect(await check([authority('of-clients').cert])).toBe('trusted');
  });
});

describe('a proxy', () => {
  test.each([
    ['HTTPS_PROXY', 'TLS', startForwardProxy],
    ['https_proxy', 'plain text', startForwardProxy],
    ['HTTPS_PROXY', 'TLS over SOCKS', startSocksProxy],
    ['HTTPS_PROXY', 'plain text over SOCKS', startSocksProxy],
  ])('in %s carries %s', async (variable, way, start) => {
    const secure = way.startsWith('TLS');
    const { server, calls } = frontend(secure);
    const proxy = await running(start({ 'temporal.test:7233': await listening(server) }, { login: 'me:p%40ss' }));
    useEnvironment({ [variable]: proxy.url });
    await gatewayTo(
      'dns:///temporal.test:7233',
      secure ? { authorities: [issuer.cert], apiKey: 'key' } : undefined,
    ).checkAccess();
    expect(proxy.requests).toEqual(['CONNECT temporal.test:7233']);
    expect(calls.map((call) => [call[':authority'], call.authorization])).toEqual([
      ['temporal.test:7233', secure ? 'Bearer key' : undefined],
    ]);
  });

  test.each([
    ['a host in NO_PROXY', 'temporal.test', (url: string) => ({ https_proxy: url, NO_PROXY: '.test' })],
    ['loopback', '127.0.0.1', (url: string) => ({ https_proxy: url })],
    ["gRPC's own variables", 'temporal.test', (url: string) => ({ http_proxy: url, grpc_proxy: url })],
  ])('is not used for %s', async (_, host, variables) => {
    const proxy = await running(startForwardProxy({}));
    useEnvironment(variables(proxy.url));
    resolveTo('127.0.0.1');
    await gatewayTo(`${host}:${await listening(frontend(false).server)}`).checkAccess();
    expect(proxy.requests).toEqual([]);
  });

  test('that refuses is named with its answer, and without its password', async () => {
    const proxy = await running(startForwardProxy({}, { login: 'me:hunter2' }));
    useEnvironment({ HTTPS_PROXY: proxy.url });
    await expect(gatewayTo('temporal.test:7233').checkAccess()).rejects.toMatchObject({
      kind: 'unavailable',
      message: `No connection established. Last error: Error: the proxy answered 403 Forbidden (through the proxy ${proxy.name})`,
    });
  });

  test('that hangs up is named, and one that leads to another server does not make it trusted', async () => {
    const address = `http://127.0.0.1:${await listening(net.createServer((socket) => socket.end()))}`;
    useEnvironment({ HTTPS_PROXY: address });
    await expect(gatewayTo('temporal.test:7233').checkAccess()).rejects.toThrow(`(through the proxy ${address})`);
    const proxy = await running(startForwardProxy({ 'other.test:443': await listening(frontend(true).server) }));
    useEnvironment({ HTTPS_PROXY: proxy.url });
    await expect(gatewayTo('other.test:443', { authorities: [root.cert] }).checkAccess()).rejects.toMatchObject({
      kind: 'badServerCertificate',
    });
  });
});

// Only Linux has more than one address on loopback without being set up for it.
test.runIf(process.platform === 'linux')('calls are shared among the addresses of a name', async () => {
  const [first, second] = [frontend(false), frontend(false)];
  const port = await listening(first.server);
  await listening(second.server, '127.0.0.2', port);
  useEnvironment({});
  resolveTo('127.0.0.1', '127.0.0.2');
  const gateway = gatewayTo(`temporal.test:${port}`);
  await eventually('both to be called', async () => {
    await gateway.checkAccess();
    return first.calls.length > 0 && second.calls.length > 0;
  });
  first.calls.length = second.calls.length = 0;
  for (let call = 0; call < 10; call++) await gateway.checkAccess();
  expect([first.calls.length, second.calls.length]).toEqual([5, 5]);
});

test('a reply over 4 MiB is read, and one over the limit is not mistaken for a rate limit', async () => {
  const listWithMemoOf = async (mebibytes: number) => {
    const reply = proto.temporal.api.workflowservice.v1.ListWorkflowExecutionsResponse.encode({
      executions: [
        { execution: { workflowId: 'big' }, memo: { fields: { m: { data: Buffer.alloc(mebibytes << 20) } } } },
      ],
    }).finish();
    const port = await listening(frontend(false, () => reply).server);
    return gatewayTo(`127.0.0.1:${port}`).list({ version }, { size: 50 }, 'housekeeping');
  };
  expect((await listWithMemoOf(5)).workflows).toMatchObject([{ workflowID: 'big' }]);
  const fault = await listWithMemoOf(33).catch((error: unknown) => error);
  expect(fault).toBeInstanceOf(TooLarge);
  expect(fault).toMatchObject({ kind: 'internal', message: expect.stringContaining('larger than max') });
});

describe('RESOURCE_EXHAUSTED', () => {
  function exhausted(message: string, cause?: number) {
    const value = proto.temporal.api.errordetails.v1.ResourceExhaustedFailure.encode({ cause }).finish();
    const details = [{ type_url: 'type.googleapis.com/temporal.api.errordetails.v1.ResourceExhaustedFailure', value }];
    const status = Buffer.from(proto.google.rpc.Status.encode({ code: 8, message, details }).finish());
    return {
      'grpc-status': 8,
      'grpc-message': encodeURI(message),
      ...(cause && { 'grpc-status-details-bin': status.toString('base64') }),
    };
  }

  test.each([
    ['namespace rate limit exceeded', 1, 'busy', true],
    ['Namespace Persistence Max QPS Reached.', 4, 'busy', true],
    ['local_rate_limited', undefined, 'busy', true],
    ['too many requests issued to Worker Deployment', 5, 'busy', false],
    ['maximum number of versions (100)', 10, 'limit', false],
    ['grpc: trying to send message larger than max (9 vs. 4)', undefined, 'internal', false],
  ])('with "%s" and cause %s is %s, and slows the budget: %s', async (message, cause, kind, slows) => {
    const slowDown = vi.spyOn(CallBudget.prototype, 'slowDown');
    onTestFinished(() => slowDown.mockRestore());
    const { server, calls } = frontend(false, () => exhausted(message, cause));
    const gateway = gatewayTo(`127.0.0.1:${await listening(server)}`);
    await expect(gateway.describeVersion(version, 'housekeeping')).rejects.toMatchObject({ kind, message });
    expect([calls.length, slowDown.mock.calls.length]).toEqual([1, Number(slows)]);
  });

  test("for a rate limit gives a rollout's call one more turn", async () => {
    const refused = new Set([1, 3, 4]);
    const { server, calls } = frontend(false, () =>
      refused.has(calls.length) ? exhausted('rate limit exceeded', 1) : new Uint8Array(),
    );
    const gateway = gatewayTo(`127.0.0.1:${await listening(server)}`);
    await gateway.checkAccess();
    await expect(gateway.checkAccess()).rejects.toMatchObject({ kind: 'busy' });
    expect(calls).toHaveLength(4);
  });
});
