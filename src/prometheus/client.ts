import { z } from 'zod';
import { messageOf } from '../support/errors.ts';

/** The port to Prometheus. */
export interface Prometheus {
  /** The value of each series that an instant query returns. */
  query(expression: string): Promise<number[]>;
}

const TIMEOUT_SECONDS = 10;
const LARGEST_REPLY_BYTES = 1 << 20;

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

/** Only the administrator gives the address, so a tenant cannot aim the controller at anything. */
export function prometheusAt(address: URL | undefined): Prometheus {
  return {
    async query(expression) {
      if (!address) throw new Error('the controller was started without --prometheus-address');
      const { status, body } = await post(address, expression).catch((error: unknown) => {
        throw new Error(
          `Prometheus does not answer: ${messageOf(error instanceof Error && error.cause ? error.cause : error)}`,
        );
      });
      const { error, warnings = [] } = outcome.safeParse(body).data ?? {};
      if (status !== 200) throw new Error(`Prometheus refuses the query: ${error ?? `HTTP ${status}`}`);
      // A warning means that part of the data may be missing.
      if (warnings.length > 0) throw new Error(`Prometheus warns: ${warnings[0]}`);
      const samples = reply.safeParse(body).data;
      if (!samples) throw new Error('the query must return a scalar or an instant vector of numbers');
      return samples.map(([, text]) => Number(text.replace('Inf', 'Infinity')));
    },
  };
}

async function post(address: URL, query: string): Promise<{ status: number; body: unknown }> {
  const credentials =
    address.username && Buffer.from(decodeURIComponent(`${address.username}:${address.password}`)).toString('base64');
  const response = await fetch(`${address.origin}${address.pathname.replace(/\/$/, '')}/api/v1/query`, {
    method: 'POST',
    headers: credentials ? { authorization: `Basic ${credentials}` } : {},
    body: new URLSearchParams({ query, timeout: `${TIMEOUT_SECONDS}s` }),
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
  });
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > LARGEST_REPLY_BYTES) throw new Error('its reply is over 1 MiB; aggregate the query');
    chunks.push(chunk);
  }
  try {
    return { status: response.status, body: JSON.parse(Buffer.concat(chunks).toString()) };
  } catch {
    return { status: response.status, body: undefined };
  }
}
