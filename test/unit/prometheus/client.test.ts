import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { prometheusAt } from '../../../src/prometheus/client.ts';
import { startForwardProxy } from '../../support/forward-proxy.ts';
import { mountVolume } from '../../support/mounted-volume.ts';

const SEVEN = { data: { resultType: 'scalar', result: [0, '7'] } };
const NOTE = 'PromQL info: metric might not be a counter, name does not end in _total/_sum/_count/_bucket: "failed"';

async function serve(body: object = SEVEN, status = 200, replyHeaders = {}) {
  const requests: any[] = [];
  const server = createServer((request, response) => {
    void text(request).then((form) => {
      requests.push({ url: request.url, headers: request.headers, query: new URLSearchParams(form).get('query') });
      response.writeHead(status, replyHeaders).end(JSON.stringify(body));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as any;
  return { requests, port, address: new URL(`http://127.0.0.1:${port}`) };
}

function mounted(token: string, headers: Record<string, string> = {}) {
  const root = mkdtempSync(join(tmpdir(), 'prometheus-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const rotate = (token: string, headers: Record<string, string>) => {
    mountVolume(join(root, 'auth'), { token });
    mountVolume(join(root, 'headers'), headers);
  };
  rotate(token, headers);
  return { rotate, files: { bearerTokenFile: join(root, 'auth/token'), headersDir: join(root, 'headers') } };
}

test('a PromQL note is no missing data, and does not hide a warning behind it', async () => {
  expect(await prometheusAt(await serve({ ...SEVEN, warnings: [NOTE] })).query('q')).toEqual([7]);
  const partial = await serve({ ...SEVEN, warnings: [NOTE, 'store eu is down'] });
  await expect(prometheusAt(partial).query('q')).rejects.toThrow('Prometheus warns: store eu is down');
});

test("each query has the present token and headers, and the address's path and query string", async () => {
  const { address, requests } = await serve();
  const { files, rotate } = mounted('first\n', { 'X-Scope-OrgID': 'north\n' });
  const prometheus = prometheusAt({ address: new URL('/prometheus/?namespace=a%26b', address), ...files });
  await prometheus.query('up{job="é&"}');
  rotate('second', { 'X-Scope-OrgID': 'south', 'X-New': 'yes' });
  await prometheus.query('up');
  const url = '/prometheus/api/v1/query?namespace=a%26b';
  expect(requests).toMatchObject([
    { url, query: 'up{job="é&"}', headers: { authorization: 'Bearer first', 'x-scope-orgid': 'north' } },
    { url, query: 'up', headers: { authorization: 'Bearer second', 'x-scope-orgid': 'south', 'x-new': 'yes' } },
  ]);
});

test('a user in the address is sent as basic authentication', async () => {
  const { port, requests } = await serve();
  await prometheusAt({ address: new URL(`http://me:p%40ss@127.0.0.1:${port}`) }).query('q');
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

test.for<[string, Record<string, string>, RegExp]>([
  ['\n', {}, /^--prometheus-bearer-token-file: .*token must hold one line/],
  ['hunter2\nhunter2', {}, /^--prometheus-bearer-token-file: .*token must hold one line/],
  ['t', { 'X-Key': 'hunter2é' }, /^--prometheus-headers-dir: .*X-Key must hold one line/],
  ['t', { 'two words': 'hunter2' }, /two words is not a header that can be set/],
  ['t', { 'Content-Length': '1' }, /Content-Length is not a header that can be set/],
  ['t', { Authorization: 'hunter2' }, /authorization is given twice/],
])('a file that cannot be used is named, not quoted, and nothing is sent (%#)', async ([token, headers, message]) => {
  const { address, requests } = await serve();
  const failure = await prometheusAt({ address, ...mounted(token, headers).files })
    .query('q')
    .catch((error) => error.message);
  expect(failure).toMatch(message);
  expect(failure).not.toContain('hunter2');
  expect(requests).toEqual([]);
});

test('a path that is not there is named with its flag', async () => {
  const { address } = await serve();
  const absent = join(mounted('t').files.headersDir, 'absent');
  await expect(prometheusAt({ address, bearerTokenFile: absent }).query('q')).rejects.toThrow(/token-file: .*ENOENT/);
  await expect(prometheusAt({ address, headersDir: absent }).query('q')).rejects.toThrow(/headers-dir .*ENOENT/);
});

test('a refusal that quotes the token or a header is passed on without them', async () => {
  const { address } = await serve({ error: 'bad token hunter2 for key hunter2-long' }, 401);
  const { files } = mounted('hunter2', { 'X-Key': 'hunter2-long' });
  await expect(prometheusAt({ address, ...files }).query('q')).rejects.toThrow(
    "Prometheus refuses the query: bad token [hidden] for key [hidden]; check the controller's token",
  );
});

test('a redirect is not followed', async () => {
  const elsewhere = await serve();
  const { address } = await serve({}, 307, { location: elsewhere.address.href });
  await expect(prometheusAt({ address, ...mounted('t').files }).query('q')).rejects.toThrow('redirects the query');
  expect(elsewhere.requests).toEqual([]);
});

test('a reply over 1 MiB is refused', async () => {
  const large = await serve({ ...SEVEN, padding: 'x'.repeat(1 << 20) });
  await expect(prometheusAt(large).query('q')).rejects.toThrow('over 1 MiB');
});

test('a query goes through the proxy that the environment names, which a failure names too', async () => {
  const proxy = await startForwardProxy({ 'prometheus.test:9090': (await serve()).port });
  onTestFinished(() => {
    proxy.close();
    vi.unstubAllEnvs();
  });
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY']) vi.stubEnv(name, proxy.url);
  for (const name of ['NO_PROXY', 'no_proxy']) vi.stubEnv(name, '');
  expect(await prometheusAt({ address: new URL('http://prometheus.test:9090?a=b') }).query('q')).toEqual([7]);
  expect(proxy.requests).toEqual(['POST http://prometheus.test:9090/api/v1/query?a=b']);
  await expect(prometheusAt({ address: new URL('https://unknown.test') }).query('q')).rejects.toThrow(
    `does not answer (through the proxy ${proxy.name})`,
  );
});
