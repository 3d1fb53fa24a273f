import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http, { type RequestListener } from 'node:http';
import https from 'node:https';
import net from 'node:net';
import type { TLSSocket } from 'node:tls';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HttpKubeClient } from '../../../src/kube/client.ts';
import { loadClusterAccess } from '../../../src/kube/config.ts';
import { Election, LEASE_CALL_TIMEOUT_MS } from '../../../src/kube/lease.ts';
import { type Request, Transport } from '../../../src/kube/transport.ts';
import { systemClock } from '../../../src/support/clock.ts';
import { createLog } from '../../../src/support/log.ts';
import { authority, intermediate, issue } from '../../support/certificates.ts';
import { startForwardProxy, startSocksProxy } from '../../support/forward-proxy.ts';
import { listening, running, scratchFile, useEnvironment } from '../../support/local-network.ts';

const root = authority('root');
const issuer = intermediate(root, 'issuer');
const serverPair = issue(issuer, 'api.test');
const GET: Request = { method: 'GET', path: '/version' };
const LIST: Request = { method: 'GET', path: '/api/v1/pods', query: { limit: '1' } };
const trusting = (cert: string) => ({ 'certificate-authority-data': btoa(cert) });

const echo: RequestListener = ({ url, headers }, response) => response.end(JSON.stringify({ url, ...headers }));
const secureServer = (answer = echo) =>
  listening(https.createServer({ key: serverPair.key, cert: serverPair.cert + issuer.cert }, answer));
const plainServer = async (answer: RequestListener) => ({
  server: `http://127.0.0.1:${await listening(http.createServer(answer))}`,
});

function transportTo(cluster: object, user: object = {}, timeoutMs?: number) {
  const kubeconfig = {
    'current-context': 'main',
    clusters: [{ name: 'c', cluster }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'main', context: { cluster: 'c', user: 'u' } }],
  };
  const transport = new Transport(loadClusterAccess(scratchFile(JSON.stringify(kubeconfig))), timeoutMs);
  onTestFinished(() => transport.close());
  return transport;
}

describe('trust in the API server', () => {
  const get = async (cluster: object) =>
    transportTo({
      server: `https://127.0.0.1:${await secureServer()}`,
      'tls-server-name': 'api.test',
      ...cluster,
    }).json(GET);

  test('may come from the root, or from the intermediate alone', async () => {
    expect(await get(trusting(root.cert))).toMatchObject({ url: '/version' });
    expect(await get(trusting(issuer.cert))).toMatchObject({ url: '/version' });
  });

  test('does not come from another intermediate of that root, nor hold for another name', async () => {
    await expect(get(trusting(intermediate(root, 'sibling').cert))).rejects.toThrow('issuer certificate');
    await expect(get({ ...trusting(issuer.cert), 'tls-server-name': 'other.test' })).rejects.toThrow('altnames');
  });

  test.each(['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'])(
    'comes from %s only when the kubeconfig has no CA',
    async (name) => {
      await expect(get({})).rejects.toThrow('issuer certificate');
      useEnvironment({ [name]: scratchFile(root.cert) });
      expect(await get({})).toMatchObject({ url: '/version' });
      await expect(get(trusting(authority('other').cert))).rejects.toThrow('issuer certificate');
    },
  );

  test('is not needed when the kubeconfig skips the check', async () => {
    expect(await get({ 'insecure-skip-tls-verify': true })).toMatchObject({ url: '/version' });
  });
});

describe('a proxy', () => {
  const cluster = { server: 'https://api.test:6443', ...trusting(issuer.cert) };

  test.each([
    ['HTTPS_PROXY', startForwardProxy],
    ['https_proxy', startSocksProxy],
  ])('in %s carries every request in one tunnel', async (variable, start) => {
    const proxy = await running(start({ 'api.test:6443': await secureServer() }, { login: 'me:p%40ss' }));
    useEnvironment({ [variable]: proxy.url });
    const transport = transportTo(cluster, { token: 'secret' });
    await transport.json(GET);
    const seen = await transport.json(GET);
    expect(seen).toMatchObject({ host: 'api.test:6443', authorization: 'Bearer secret' });
    expect(seen).not.toHaveProperty('proxy-authorization');
    expect(proxy.requests).toEqual(['CONNECT api.test:6443']);
  });

  test("in the kubeconfig's proxy-url wins over the environment and its exceptions", async () => {
    const ports = { 'api.test:6443': await secureServer() };
    const [own, general] = [await running(startForwardProxy(ports)), await running(startForwardProxy(ports))];
    for (const NO_PROXY of ['', '*']) {
      useEnvironment({ HTTPS_PROXY: general.url, NO_PROXY });
      await transportTo({ ...cluster, 'proxy-url': own.url }).json(GET);
    }
    expect([own.requests.length, general.requests.length]).toEqual([2, 0]);
  });

  test('is handed a plain request whole', async () => {
    const ports = { 'api.test:8001': await listening(http.createServer(echo)) };
    const proxy = await running(startForwardProxy(ports, { login: 'me:pw' }));
    useEnvironment({ HTTP_PROXY: proxy.url });
    expect(await transportTo({ server: 'http://api.test:8001' }).json(LIST)).toMatchObject({ host: 'api.test:8001' });
    expect(proxy.requests).toEqual(['GET http://api.test:8001/api/v1/pods?limit=1']);
  });

  test('does not weaken the check of the server, and passes a client certificate', async () => {
    const server = https.createServer({ ...serverPair, ca: root.cert, requestCert: true }, ({ socket }, response) =>
      response.end(JSON.stringify((socket as TLSSocket).getPeerCertificate().subject.CN)),
    );
    const port = await listening(server);
    const proxy = await running(startForwardProxy({ 'api.test:6443': port, '[fd00::1]:6443': port }));
    useEnvironment({ HTTPS_PROXY: proxy.url });
    const { cert, key } = issue(root, 'operator');
    const user = { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) };
    const byAddress = { ...cluster, server: 'https://[fd00::1]:6443' };
    expect(await transportTo(cluster, user).json(GET)).toBe('operator');
    await expect(transportTo(byAddress, user).json(GET)).rejects.toThrow('altnames');
    expect(await transportTo({ ...byAddress, 'tls-server-name': 'api.test' }, user).json(GET)).toBe('operator');
  });

  test('that refuses is named without its password, also to requests that were queued', async () => {
    const proxy = await running(startForwardProxy({}, { login: 'me:right' }));
    useEnvironment({ HTTPS_PROXY: proxy.url.replace('right', 'hunter2') });
    const transport = transportTo(cluster);
    const failures = await Promise.all(Array.from({ length: 10 }, () => transport.json(LIST).catch((error) => error)));
    expect(new Set(failures.map(({ status, message }: any) => `${status} ${message}`))).toEqual(
      new Set([
        `0 GET /api/v1/pods: the proxy answered 407 Proxy Authentication Required (through the proxy ${proxy.name})`,
      ]),
    );
  });

  test('that says nothing cannot hold a request past its deadline', async () => {
    const address = `http://127.0.0.1:${await listening(net.createServer())}`;
    useEnvironment({ HTTPS_PROXY: address });
    await expect(transportTo(cluster).json({ ...GET, timeoutMs: 200 })).rejects.toThrow(
      `no answer within 0.2s (through the proxy ${address})`,
    );
  });
});

describe('a reset connection', () => {
  async function resetting(times: number) {
    const methods: unknown[] = [];
    const cluster = await plainServer((request, response) =>
      methods.push(request.method) <= times ? request.socket.resetAndDestroy() : response.end('"answer"'),
    );
    return { methods, transport: transportTo(cluster) };
  }

  test('is tried again for a read, but not for ever', async () => {
    expect(await (await resetting(2)).transport.json(GET)).toBe('answer');
    const { methods, transport } = await resetting(Infinity);
    await expect(transport.json(GET)).rejects.toMatchObject({ status: 0 });
    expect(methods).toHaveLength(4);
  });

  test('is not tried again for a write, which may have happened', async () => {
    const { methods, transport } = await resetting(1);
    await expect(transport.json({ method: 'POST', path: '/', body: {} })).rejects.toMatchObject({ status: 0 });
    expect(methods).toEqual(['POST']);
  });
});

test('a 403 passes by itself just after the API server has come back, and is a refusal before and later', async () => {
  const server = http.createServer((_, response) =>
    response.writeHead(403, { connection: 'close' }).end('{"message": "forbidden"}'),
  );
  const port = await listening(server);
  const transport = transportTo({ server: `http://127.0.0.1:${port}` });
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  await expect(transport.json(GET)).rejects.toMatchObject({ status: 403, transient: false });

  await once(server.close(), 'close');
  await expect(transport.json(GET)).rejects.toThrow('ECONNREFUSED');
  vi.advanceTimersByTime(60_000);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  await expect(transport.json(GET)).rejects.toMatchObject({
    message: 'the API server is starting: forbidden',
    transient: true,
  });

  vi.advanceTimersByTime(10_000);
  await expect(transport.json(GET)).rejects.toMatchObject({ status: 403, transient: false });
});

describe('a 401', () => {
  async function admitting(token: string) {
    const command = scratchFile(
      `#!/bin/sh\nprintf x >> "$0.runs"\nprintf '{"status":{"token":"%s"}}' "$(cat "$0.runs")"`,
    );
    writeFileSync(`${command}.runs`, '');
    const cluster = await plainServer(({ headers }, response) =>
      response.writeHead(headers.authorization === `Bearer ${token}` ? 200 : 401).end('{}'),
    );
    return {
      transport: transportTo(cluster, { exec: { command } }),
      runs: () => readFileSync(`${command}.runs`).length,
    };
  }

  test('runs the credential plugin again, once for all the requests that it refused', async () => {
    const { transport, runs } = await admitting('xx');
    await Promise.all([GET, LIST, { method: 'POST', path: '/', body: {} } as const].map((one) => transport.json(one)));
    expect(runs()).toBe(2);
  });

  test('is reported when the new credential is refused too', async () => {
    const { transport, runs } = await admitting('never');
    await expect(transport.json(GET)).rejects.toMatchObject({ status: 401 });
    expect(runs()).toBe(2);
  });
});

test('a leader keeps its Lease when a renewal hangs on a dead socket', async () => {
  const stopping = new AbortController();
  const lease = { metadata: { resourceVersion: '1' }, spec: { holderIdentity: 'leader' } };
  let writes = 0;
  let dead: unknown;
  const cluster = await plainServer(({ method, socket }, response) => {
    if (method === 'PATCH' && ++writes === 2) dead = socket;
    if (socket !== dead) response.end(JSON.stringify(lease));
    if (writes === 3) stopping.abort();
  });
  const kube = new HttpKubeClient(transportTo(cluster, {}, LEASE_CALL_TIMEOUT_MS));
  const election = new Election({ kube, clock: systemClock, log: createLog('silent') }, { name: 'lease' }, 'leader');
  await election.acquire(stopping.signal);
  await election.hold(stopping.signal);
  expect(writes).toBe(3);
});
