import { once, setMaxListeners } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WatchCache } from '../../../src/kube/cache.ts';
import { HttpKubeClient } from '../../../src/kube/client.ts';
import { completeLines } from '../../../src/kube/lines.ts';
import { pods, secrets } from '../../../src/kube/resources.ts';
import { Transport } from '../../../src/kube/transport.ts';
import { systemClock } from '../../../src/support/clock.ts';
import { createLog } from '../../../src/support/log.ts';
import { eventually } from '../../support/eventually.ts';

type Reply = (response: ServerResponse) => void;
const pod = (name: string, resourceVersion: number) => ({
  metadata: { name, uid: name, resourceVersion: String(resourceVersion) },
});
const page =
  (items: object[], metadata: object): Reply =>
  (response) =>
    response.end(JSON.stringify({ items, metadata }));
const stream =
  (...events: [string, object][]): Reply =>
  (response) =>
    response.end(events.map(([type, object]) => `${JSON.stringify({ type, object })}\n`).join(''));

const unavailable: Reply = (response) => response.writeHead(502).end('{}');

/** Answers requests with the given replies in turn, for what a real API server cannot be made to do. Later ones hang. */
async function scripted(...replies: Reply[]) {
  const requests: URL[] = [];
  const server = createServer((request, response) =>
    replies[requests.push(new URL(request.url!, 'http://server')) - 1]?.(response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const transport = new Transport({
    server: new URL(`http://127.0.0.1:${(server.address() as any).port}`),
    requestOptions: async () => ({}),
  });
  onTestFinished(() => {
    transport.close();
    server.close();
  });
  return { requests, transport, kube: new HttpKubeClient(transport) };
}

async function cacheAfter(...replies: Reply[]) {
  const { kube, requests } = await scripted(...replies);
  const cache = new WatchCache({ kube, clock: systemClock, log: createLog('silent'), resource: pods, onChange() {} });
  const stopping = new AbortController();
  const running = cache.run(stopping.signal);
  await eventually('the script to end', () => requests.length > replies.length);
  stopping.abort();
  await running;
  const held = () => cache.all().map(({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`);
  return { cache, held, resumedFrom: requests.map((url) => url.searchParams.get('resourceVersion')) };
}

test('a cache lists every page, resumes from a bookmark, and lists again after an error', async () => {
  const { held, resumedFrom } = await cacheAfter(
    page([pod('a', 1)], { continue: 'next' }),
    page([pod('b', 2)], { resourceVersion: '5' }),
    stream(['MODIFIED', pod('a', 6)], ['BOOKMARK', pod('', 9)]),
    unavailable,
  );
  expect(held()).toEqual(['a@6', 'b@2']);
  expect(resumedFrom).toEqual([null, null, '5', '9', null]);
});

test('after a restore of etcd, the list replaces newer objects, and the watch goes on from there', async () => {
  const { held } = await cacheAfter(
    page([pod('a', 80), pod('b', 81), pod('later', 82)], { resourceVersion: '90' }),
    unavailable,
    page([pod('a', 7), pod('b', 8)], { resourceVersion: '9' }),
    stream(['MODIFIED', pod('b', 10)]),
  );
  expect(held()).toEqual(['a@7', 'b@10']);
});

test('a cache that is stopped gives up the list that it waits for', async () => {
  const stopping = new AbortController();
  const { kube } = await scripted(() => stopping.abort());
  const list = vi.spyOn(kube, 'list');
  const cache = new WatchCache({ kube, clock: systemClock, log: createLog('silent'), resource: pods, onChange() {} });
  await cache.run(stopping.signal);
  await expect(list.mock.results[0].value).rejects.toThrow('cancelled');
});

test('a live read beside that list does not keep the object from before the restore', async () => {
  let cache: WatchCache<any>;
  const { kube, requests } = await scripted(
    page([pod('a', 80)], { resourceVersion: '90' }),
    unavailable,
    (response) => {
      cache.record(pod('a', 7));
      page([pod('a', 7)], { resourceVersion: '9' })(response);
    },
  );
  cache = new WatchCache({ kube, clock: systemClock, log: createLog('silent'), resource: pods, onChange() {} });
  const stopping = new AbortController();
  const running = cache.run(stopping.signal);
  await eventually('the next watch', () => requests.length > 3);
  stopping.abort();
  await running;
  expect(cache.all()).toMatchObject([pod('a', 7)]);
});

test('a cache whose version has expired lists again, and drops what went meanwhile', async () => {
  const { held } = await cacheAfter(
    page([pod('a', 1), pod('b', 2)], { resourceVersion: '5' }),
    stream(['ERROR', { code: 410 }]),
    page([pod('b', 8)], { resourceVersion: '9' }),
  );
  expect(held()).toEqual(['b@8']);
});

test('a cache takes in a newer answer, but not one that the watch has overtaken', async () => {
  const { cache, held } = await cacheAfter(
    page([pod('a', 1)], { resourceVersion: '5' }),
    stream(['ADDED', pod('gone', 8)], ['DELETED', pod('gone', 9)]),
  );
  for (const answer of [pod('gone', 8), pod('a', 11), pod('a', 10)]) cache.record(answer);
  expect(held()).toEqual(['a@11']);
});

test('a call that gets no answer, or half of one, ends at its deadline', async () => {
  const { transport } = await scripted((response) => response.write('{'));
  for (const path of ['/half', '/none']) {
    await expect(transport.json({ method: 'GET', path, timeoutMs: 200 })).rejects.toMatchObject({
      status: 0,
      message: `GET ${path}: no answer within 0.2s`,
    });
  }
});

test('a throttled write is sent again, and one that may have happened is not', async () => {
  const refuse =
    (status: number): Reply =>
    (response) =>
      response.writeHead(status, { 'retry-after': '0' }).end('{"message":"later"}');
  const { kube, requests } = await scripted(refuse(429), refuse(504));
  await expect(kube.create(pods, {}, {})).rejects.toMatchObject({ status: 504, message: 'later' });
  expect(requests).toHaveLength(2);
});

test('a name stays one segment of the path', async () => {
  const { kube, requests } = await scripted((response) => response.end('{}'));
  await kube.get(pods, { namespace: 'shop', name: '../../other/pods/a?b' });
  expect(requests[0].pathname).toBe('/api/v1/namespaces/shop/pods/..%2F..%2Fother%2Fpods%2Fa%3Fb');
  await expect(kube.get(pods, { namespace: 'shop', name: '..' })).rejects.toThrow(/not a valid Kubernetes name/);
});

test('a stream cut at any bytes gives the same complete lines', async () => {
  const lines = fc.array(fc.string({ unit: 'grapheme' }).map((text) => JSON.stringify(text)));
  const property = fc.asyncProperty(lines, fc.array(fc.nat()), async (sent, cuts) => {
    const bytes = Buffer.from(`${sent.map((line) => `${line}\n`).join('')}{"cut short`);
    const ends = [...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length];
    const received: string[] = [];
    for await (const line of completeLines(
      Readable.from(ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end))),
    ))
      received.push(line);
    expect(received).toEqual(sent);
  });
  await fc.assert(property, { seed: 1 });
});

test('the watches of many namespaces leave room for other calls', async () => {
  const watches = 100;
  const hanging = Array.from({ length: watches }, (): Reply => () => {});
  const { kube, requests } = await scripted(...hanging, (response) => response.end(JSON.stringify(pod('a', 1))));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const watch = { resourceVersion: '1', timeoutSeconds: 600, signal: stopping.signal, onEvent() {} };
  const ended = Promise.allSettled(hanging.map((_, index) => kube.watch(pods, { ...watch, namespace: `n${index}` })));
  await eventually('every watch to be sent', () => requests.length === watches);
  expect(await kube.get(pods, { namespace: 'default', name: 'a' })).toEqual(pod('a', 1));
  stopping.abort();
  await ended;
});

test('lists of one kind take turns, and hold up no other request', async () => {
  const unanswered: ServerResponse[] = [];
  const hold: Reply = (response) => void unanswered.push(response);
  const empty = page([], { resourceVersion: '1' });
  const { kube, requests } = await scripted(hold, hold, hold, hold, empty, empty);
  const lists = Promise.all(['a', 'b', 'c', 'd', 'e'].map((namespace) => kube.list(pods, { namespace })));
  await eventually('four lists to be sent', () => unanswered.length === 4);
  await kube.list(secrets);
  unanswered.forEach(empty);
  await lists;
  expect(requests.slice(4).map(({ pathname }) => pathname)).toEqual(['/api/v1/secrets', '/api/v1/namespaces/e/pods']);
});

test('a watch that ends at any byte, cleanly or not, delivers only whole events and in order', async () => {
  const sent = ['é', '日本', '🙂'].map((name, index) => ({ type: 'ADDED', object: pod(name, index) }));
  const bytes = Buffer.from(sent.map((event) => `${JSON.stringify(event)}\n`).join(''));
  const cuts = [...Array(bytes.length + 1).keys()].flatMap((length) =>
    [true, false].map((clean) => ({ part: bytes.subarray(0, length), clean })),
  );
  const { kube } = await scripted(
    ...cuts.map(
      ({ part, clean }): Reply =>
        (response) => {
          response.flushHeaders();
          if (clean) response.end(part);
          else response.write(part, () => response.socket?.end());
        },
    ),
  );
  for (const { part, clean } of cuts) {
    const received: unknown[] = [];
    const { signal } = new AbortController();
    const outcome = await kube
      .watch(pods, { resourceVersion: '0', timeoutSeconds: 30, signal, onEvent: (event) => received.push(event) })
      .catch((error) => error.status);
    const whole = part.filter((byte) => byte === 0x0a).length;
    expect(outcome).toBe(clean ? undefined : 0);
    // A broken connection may take unread events with it. The cache resumes from the last that it got.
    expect(received).toEqual(sent.slice(0, clean ? whole : Math.min(whole, received.length)));
  }
});

test.for([
  ['shares specs', true, [true, false]],
  ['does not', false, [false, false]],
] as const)('the spec through a change of status and an edit, in a cache that %s', async ([, sharesSpec, same]) => {
  const version = (resourceVersion: number, generation: number) => ({
    metadata: { ...pod('a', resourceVersion).metadata, generation },
    spec: {},
  });
  const { kube } = await scripted(
    page([version(1, 1)], { resourceVersion: '1' }),
    stream(['MODIFIED', version(2, 1)], ['MODIFIED', version(3, 2)]),
  );
  const kept: boolean[] = [];
  const onChange = (before: any, after: any) => before && kept.push(before.spec === after.spec);
  const ports = { kube, clock: systemClock, log: createLog('silent') };
  const stopping = new AbortController();
  const running = new WatchCache({ ...ports, resource: pods, sharesSpec, onChange }).run(stopping.signal);
  await eventually('both changes', () => kept.length === 2);
  stopping.abort();
  await running;
  expect(kept).toEqual(same);
});
