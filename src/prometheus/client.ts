import * as z from 'zod';
import { messageOf, systemCodeOf } from '../support/errors.ts';
import { send } from '../support/http.ts';
import { parseJson } from '../support/json.ts';
import { proxyFor, viaProxy } from '../support/proxy.ts';
import { type PrometheusAccess, readHeaders, withoutHeaders } from './headers.ts';

/** The port to Prometheus. */
export interface Prometheus {
  /** The value of each series that an instant query returns. */
  query(expression: string): Promise<number[]>;
}

const TIMEOUT_SECONDS = 10;
const LARGEST_REPLY_BYTES = 1 << 20;
/** Thanos, and Prometheus before 2.54, list these harmless notes among the warnings. */
const NOTE_PREFIX = 'PromQL info';

const sample = z.tuple([z.number(), z.string()]);
const reply = z.union([
  z
    .object({ data: z.object({ resultType: z.literal('vector'), result: z.array(z.object({ value: sample })) }) })
    .transform(({ data }) => data.result.map(({ value }) => value)),
  z
    .object({ data: z.object({ resultType: z.literal('scalar'), result: sample }) })
    .transform(({ data }) => [data.result]),
]);
const outcome = z.object({ error: z.string().optional(), warnings: z.array(z.string()).optional() });

interface Answer {
  status: number;
  body: unknown;
}

/** Only the administrator gives the address, so a tenant cannot aim the controller at anything. */
export function prometheusAt(access: PrometheusAccess | undefined): Prometheus {
  return {
    async query(expression) {
      if (!access) throw new Error('the controller was started without --prometheus-address');
      const headers = await readHeaders(access);
      const answer = await post(queryUrlOf(access.address), headers, expression);
      const complaint = complaintIn(answer, (words) => withoutHeaders(words, headers));
      if (complaint) throw new Error(complaint);
      const samples = reply.safeParse(answer.body).data;
      if (!samples) throw new Error('the query must return a scalar or an instant vector of numbers');
      return samples.map(([, text]) => Number(text.replace('Inf', 'Infinity')));
    },
  };
}

/** The query string stays, since a gateway may take the tenant from it. The user goes in a header. */
function queryUrlOf({ origin, pathname, search }: URL): URL {
  return new URL(`${origin}${pathname.replace(/\/$/, '')}/api/v1/query${search}`);
}

/** Why an answer cannot be trusted. The server's own words go through `quote`. */
function complaintIn({ status, body }: Answer, quote: (words: string) => string): string | undefined {
  // Following a redirect would hand the headers to whoever it names.
  if (status >= 300 && status < 400)
    return `Prometheus redirects the query (HTTP ${status}), which is not followed; check the credentials, or give --prometheus-address the final address`;
  const { error, warnings = [] } = outcome.safeParse(body).data ?? {};
  if (status !== 200) {
    const fix = status === 401 || status === 403 ? "; check the controller's token and headers for Prometheus" : '';
    return `Prometheus refuses the query: ${error ? quote(error) : `HTTP ${status}`}${fix}`;
  }
  // A warning means that part of the data may be missing.
  const warning = warnings.find((text) => !text.startsWith(NOTE_PREFIX));
  return warning === undefined ? undefined : `Prometheus warns: ${quote(warning)}`;
}

async function post(url: URL, headers: Record<string, string>, query: string): Promise<Answer> {
  const proxy = proxyFor(url);
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const response = await send(url, {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/x-www-form-urlencoded' },
      body: String(new URLSearchParams({ query, timeout: `${TIMEOUT_SECONDS}s` })),
      proxy,
      signal,
    });
    return { status: response.statusCode ?? 0, body: await jsonIn(response) };
  } catch (error) {
    // Node's error for a host with several addresses has only a code.
    const cause = messageOf(error) || systemCodeOf(error);
    const why = signal.aborted ? `no reply in ${TIMEOUT_SECONDS}s` : cause;
    throw new Error(`Prometheus does not answer${viaProxy(proxy)}: ${why}`);
  }
}

/** Undefined for a body that is not JSON, such as a gateway's error page. */
async function jsonIn(response: AsyncIterable<Buffer>): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > LARGEST_REPLY_BYTES) throw new Error('its reply is over 1 MiB; aggregate the query');
    chunks.push(chunk);
  }
  return parseJson(Buffer.concat(chunks).toString());
}
