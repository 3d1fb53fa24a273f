import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { sleep, systemClock } from '../support/clock.ts';
import { parseJson } from '../support/json.ts';

/** Ends a request with this status. The page shows the message. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const LARGEST_BODY_BYTES = 64 * 1024;
const LOOK_MS = 50;
/** By these the page tells a quiet cluster from a dead server. */
const HEARTBEAT_MS = 3_000;

export function sendJson(response: ServerResponse, status: number, value: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

export async function readJson(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers['content-length']) <= LARGEST_BODY_BYTES))
    throw new Refusal(413, 'the body needs a Content-Length of at most 64 KiB');
  return parseJson(await text(request));
}

/** Aborts when the browser goes away. */
export function signalOf(response: ServerResponse): AbortSignal {
  const closed = new AbortController();
  response.on('close', () => closed.abort('the page was closed'));
  return closed.signal;
}

/** Sends what `news` has, whenever it has something. It is not asked while the browser lags, so nothing piles up. */
export async function stream(
  response: ServerResponse,
  signal: AbortSignal,
  news: () => object | undefined,
): Promise<void> {
  response.writeHead(200, { 'content-type': 'application/x-ndjson' });
  for (let sentAt = 0; !signal.aborted; await sleep(systemClock, LOOK_MS, signal)) {
    if (response.writableNeedDrain) continue;
    const message = news();
    if (!message && Date.now() - sentAt < HEARTBEAT_MS) continue;
    response.write(`${message ? JSON.stringify(message) : ''}\n`);
    sentAt = Date.now();
  }
}
